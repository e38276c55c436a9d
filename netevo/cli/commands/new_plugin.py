import click

from netevo.cli.options import ModelCommand
from netevo.errors import InputError


@click.command()
@click.argument("name")
@click.pass_context
def command(ctx: click.Context, name: str) -> None:
    """Write a working plugin package, with a test, into the new folder NAME.

    NAME becomes the mechanism's flag: use lower-case letters, digits and hyphens.
    """
    from netevo.scaffold import new_plugin

    _check_not_an_option(ctx.find_root(), name)
    folder = new_plugin(name)
    for file in sorted(path for path in folder.rglob("*") if path.is_file()):
        click.echo(f"wrote {file}")
    click.echo(
        f"\nNext:\n  pip install -e ./{folder} pytest\n  pytest {folder}\n"
        f"  netevo run --external c=3 --{name} p=0.5 -n 100000"
    )


def _check_not_an_option(root: click.Context, name: str) -> None:
    assert isinstance(root.command, click.Group)
    for title in root.command.list_commands(root):
        other = root.command.get_command(root, title)
        options = other.get_params(root) if isinstance(other, ModelCommand) else []
        if any(f"--{name}" in (*option.opts, *option.secondary_opts) for option in options):
            raise InputError(
                f"--{name} is already an option of netevo {title}: choose another name"
            )
