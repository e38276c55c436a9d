"""Printing results: JSON for programs, aligned text for people."""

import json
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any

import click

_RESERVED = "netevo.stdout"


def reserve_stdout(ctx: click.Context) -> None:
    """Keep standard output for `print_json`: what a plugin prints goes to standard error."""
    ctx.meta[_RESERVED] = sys.stdout
    ctx.with_resource(redirect_stdout(sys.stderr))


def print_json(result: Mapping[str, Any]) -> None:
    """Print strict JSON, in which NaN and infinity are null."""
    stdout = click.get_current_context().meta.get(_RESERVED)
    click.echo(json.dumps(_plain(result), allow_nan=False), file=stdout)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [item if type(item) is int else _plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def show(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.5g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def print_fields(fields: Mapping[str, Any]) -> None:
    """Print one name and value a line."""
    print_table([], fields.items())


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print columns that are never cut or wrapped, so that they can be piped and searched."""
    lines = [[show(cell) for cell in row] for row in ([header, *rows] if header else rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        text = "  ".join(map(str.ljust, line, widths)).rstrip()
        click.secho(text, bold=True if header and number == 0 else None)
