"""`netevo compare`: simulation against theory, with a verdict."""

from typing import Any

import click

from netevo.cli import files
from netevo.cli.options import (
    count_option,
    json_option,
    model_command,
    parse_model,
    seed_option,
    start_options,
    worker_options,
)
from netevo.cli.output import print_result
from netevo.cli.reading import reading_options
from netevo.errors import InputError
from netevo.model import Model

EXIT_STATUS = {"agree": 0, "approximate": 0, "disagree": 1, "no-theory": 3}


@model_command
@count_option("-n", "--nodes", help="Nodes in each run.  [default: 100000]")
@count_option("--steps", help="Steps in each run, instead.")
@count_option("--runs", default=8, help="Runs.  [default: 8]")
@seed_option
@start_options
@worker_options
@click.option("--against", metavar="MODEL", help="Take the theory from these flags, name or file.")
@click.option("--plot", metavar="FILE", help="Draw the figure: .png, .svg or .pdf.")
@click.option("--no-compile", is_flag=True, help="Run the hooks as plain Python.")
@json_option
@click.option("--data", metavar="FILE", help="Lay this network's degrees over the prediction.")
@reading_options
def command(
    model: Model,
    against: str | None,
    plot: str | None,
    no_compile: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Simulate a model several times and test it against its theory.

    \b
    netevo compare --model fig2b --plot fig2b.png
    netevo compare --model fig2b --against "--external c=3"
    netevo compare --model ba --data network.gml --plot data.png

    Exit status: 0 if they agree or the theory is approximate, 1 if they disagree, 3 if there is
    no theory.
    """
    if options["reading"] and options["data"] is None:
        flag = next(iter(options["reading"])).replace("_", "-")
        raise InputError(f"--{flag} says how to read --data, which is not given")
    files.check_figures(plot)
    files.check_clashes(
        {"--start": [options["start"]], "--data": [options["data"]], "--against": [against]},
        {"--plot": [plot]},
    )
    theory = None if against is None else parse_model(against)
    comparison = model.compare(against=theory, compile=not no_compile, progress=True, **options)
    if plot and comparison.checks:
        files.draw(plot, comparison.plot)
    elif plot:
        click.echo(f"netevo: there is no theory, so {plot} was not drawn", err=True)
    print_result(comparison, as_json, figure=plot if comparison.checks else None)
    click.get_current_context().exit(EXIT_STATUS[comparison.verdict])
