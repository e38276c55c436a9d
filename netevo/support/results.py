"""How a result becomes text, JSON and notebook HTML."""

import json
import math
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import Any

import attrs

_MOST_HTML_ROWS = 50


@attrs.frozen(kw_only=True)
class Section:
    """A paragraph of a report. It shows the parts that it is given, in this order.

    Attributes:
        heading, aside: A line in bold, and plain words that follow on that line.
        text: Sentences, shown as they are.
        columns, rows: A table.
        fields: One name and value to a line.
        bullets: A list of sentences.
    """

    heading: str = ""
    aside: str = ""
    text: str = ""
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Any]] = ()
    fields: Mapping[str, Any] = attrs.Factory(dict)
    bullets: Sequence[str] = ()


class Result(ABC):
    """A result lists its content, and gets `str()`, `to_json` and a display in notebooks."""

    __slots__ = ()

    @abstractmethod
    def sections(self) -> Iterator[Section]:
        """The report for people, which `print` and the command show."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The values for programs, which the command prints with `--json`."""

    def to_json(self) -> str:
        """`to_dict` as strict JSON, in which NaN and infinity are null."""
        return as_json(self.to_dict())

    def __str__(self) -> str:
        return as_text(self.sections())

    def _repr_html_(self) -> str:
        return as_html([Section(heading=type(self).__name__), *self.sections()])


def as_json(values: Mapping[str, Any]) -> str:
    """Strict JSON, in which NaN and infinity are null."""
    return json.dumps(_plain(values), allow_nan=False)


def as_text(sections: Iterable[Section], bold: Callable[[str], str] = str) -> str:
    """Text in columns that are never cut or wrapped, so that they can be piped and searched."""
    return "\n\n".join("\n".join(_lines(section, bold)) for section in sections)


def as_html(sections: Iterable[Section]) -> str:
    """HTML with every piece of text escaped. A long table shows only its first rows."""
    return "".join(element for section in sections for element in _elements(section))


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [item if type(item) is int else _plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.5g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _lines(section: Section, bold: Callable[[str], str]) -> Iterator[str]:
    if section.heading:
        yield f"{bold(section.heading)} {section.aside}".rstrip()
    if section.text:
        yield section.text
    if section.columns:
        header, *rows = _aligned([section.columns, *section.rows])
        yield from (bold(header), *rows)
    yield from _aligned(section.fields.items())
    for sentence in section.bullets:
        yield textwrap.fill(sentence, 100, initial_indent="- ", subsequent_indent="  ")


def _aligned(rows: Iterable[Sequence[Any]]) -> list[str]:
    lines = [[_cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]


def _elements(section: Section) -> Iterator[str]:
    if section.heading:
        yield f"<p>{_each('strong', [section.heading])} {escape(section.aside)}</p>"
    if section.text:
        yield _each("p", [section.text])
    if section.columns:
        body = "".join(f"<tr>{_each('td', row)}</tr>" for row in section.rows[:_MOST_HTML_ROWS])
        yield f"<table><thead><tr>{_each('th', section.columns)}</tr></thead>{body}</table>"
        if (hidden := len(section.rows) - _MOST_HTML_ROWS) > 0:
            yield f"<p>and {hidden:,} more rows</p>"
    if section.fields:
        left = ' style="text-align:left"'
        body = "".join(
            f"<tr>{_each('th', [name], left)}{_each('td', [value], left)}</tr>"
            for name, value in section.fields.items()
        )
        yield f"<table>{body}</table>"
    if section.bullets:
        yield f"<ul>{_each('li', section.bullets)}</ul>"


def _each(tag: str, values: Iterable[Any], attributes: str = "") -> str:
    return "".join(f"<{tag}{attributes}>{escape(_cell(value))}</{tag}>" for value in values)
