"""Printing results: JSON for programs, aligned text for people."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import redirect_stdout
from functools import partial
from typing import Any

import click

from netevo.support import results

_RESERVED = "netevo.stdout"


def reserve_stdout(ctx: click.Context) -> None:
    """Keep standard output for `print_json`: what a plugin prints goes to standard error."""
    ctx.meta[_RESERVED] = sys.stdout
    ctx.with_resource(redirect_stdout(sys.stderr))


def print_result(result: results.Result, as_json: bool, **details: Any) -> None:
    """Print a result in the form that was asked for. `details` are for its `sections`."""
    if as_json:
        print_json(result.to_dict())
    else:
        print_sections(result.sections(**details))


def print_json(values: Mapping[str, Any]) -> None:
    """Print one line of JSON to the real standard output."""
    click.echo(results.as_json(values), file=click.get_current_context().meta.get(_RESERVED))


def print_sections(sections: Iterable[results.Section]) -> None:
    """Print a report, with bold headings on a terminal."""
    click.echo(results.as_text(sections, bold=partial(click.style, bold=True)))
