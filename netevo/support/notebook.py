"""HTML for results' ``_repr_html_`` methods, with every piece of text escaped."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape


def fields_html(title: str, fields: Mapping[str, object]) -> str:
    """Return a titled table with one name and value to a line."""
    lines = "".join(
        f'<tr><th style="text-align:left">{escape(name)}</th>'
        f'<td style="text-align:left">{_text(value)}</td></tr>'
        for name, value in fields.items()
    )
    return f"<p><strong>{escape(title)}</strong></p><table>{lines}</table>"


def table_html(columns: Sequence[str], rows: Iterable[Sequence[object]], limit: int = 20) -> str:
    """Return a table of the first ``limit`` rows, and a line that counts the others."""
    rows = list(rows)
    head = "".join(f"<th>{escape(column)}</th>" for column in columns)
    body = "".join(
        "<tr>" + "".join(f"<td>{_text(value)}</td>" for value in row) + "</tr>"
        for row in rows[:limit]
    )
    rest = f"<p>and {len(rows) - limit:,} more rows</p>" if len(rows) > limit else ""
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{rest}"


def _text(value: object) -> str:
    if value is None:
        return ""
    return f"{value:.5g}" if isinstance(value, float) else escape(str(value))
