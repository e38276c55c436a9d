"""A text file as a table. Ours is the rule for comments and separator: polars reads the fields."""

import csv
import itertools
import logging
import re
from pathlib import Path

import attrs
import polars as pl

from netevo.errors import InputError
from netevo.io.description import Description, description_path
from netevo.io.formulas import SPREADSHEET_ENDINGS
from netevo.io.options import ReadOptions
from netevo.io.streams import extension, read_bytes
from netevo.io.tables.columns import names_columns
from netevo.io.tables.heading import could_be_header, count_titles, is_header, usual_width
from netevo.io.tables.table import RawTable

SAMPLE_LINES = 50
QUOTED = r'"[^"\n]*"'


def read_table(path: Path, reading: ReadOptions, record: Description | None = None) -> RawTable:
    """`record` is netevo's own record of the set of files, by default the one beside this file."""
    text = _read_text(path, reading.encoding)
    record = record or Description.beside(path)
    if record and _is_as_written(path, text, record, reading):
        pairs = RawTable(str(path), [pl.Series(dtype=pl.String)] * 2, path=path)
        return _with_rows(pairs, pl.Series([text]), " ", 0, empty_name=False)
    empty_name = bool(record and record.empty_name)
    if empty_name and reading.skip is None and re.match("source[,\t]target\n", text):
        reading = attrs.evolve(reading, skip=0)  # Or it could pass for a title over short rows.
    konect = re.match(r"% *((?:sym|asym|bip)\b.*)", text)
    if reading.skip:
        lines = text.split("\n", reading.skip)
        text = "\n" * (len(lines) - 1) + (lines[-1] if len(lines) > reading.skip else "")

    # Whatever is dropped leaves an empty line, so that line numbers stay true.
    marks = {None: "#%", "none": ""}.get(reading.comments, reading.comments)
    comment = rf"(?m)^[ \t]*[{re.escape(marks)}].*" if marks else r"\A\z"
    body = pl.Series([text]).str.replace_all(comment, "")
    separator = reading.separator or _separator([line for _, line in _sample(body.item())])
    body = _without_padding(body, separator)
    sample = [(number, _fields(line, separator)) for number, line in _sample(body.item())]
    sample = [(number, fields) for number, fields in sample if any(fields) or empty_name]
    if reading.comments is None:
        _refuse_rows_as_comments(path, text, [fields for _, fields in sample], separator)
    if not sample:
        return RawTable(str(path), [], path=path)

    rows = [fields for _, fields in sample]
    titles = 0 if reading.skip is not None else count_titles(rows)
    if titles:
        logging.getLogger("netevo").warning(
            "%s: skipped the title above line %d; --skip 0 reads it", path, sample[titles][0]
        )
    has_header = is_header(rows[titles:]) if reading.header is None else reading.header
    first = titles + has_header
    header = rows[titles] if has_header else None
    width = len(header) if header else usual_width(rows[first:])
    if reading.header is None and not has_header:
        header = _header_in_comment(text, sample[first][0], separator, width)
        if not header and could_be_header(rows[first:]) and not description_path(path).exists():
            raise InputError(
                f"{path}, line {sample[first][0]}: {' and '.join(rows[first])} could be nodes or "
                "the names of the columns; say which with --no-header or --header"
            )
    table = RawTable(
        str(path),
        [pl.Series(dtype=pl.String)] * width,
        header,
        path,
        declared=frozenset(konect[1].split() if konect else ()),
        decimal=reading.decimal or (None if separator in ";\t" or width == 1 else "point"),
    )
    if first == len(sample):
        return table
    return _with_rows(table, body, separator, sample[first][0] - 1, empty_name)


def _is_as_written(path: Path, text: str, record: Description, reading: ReadOptions) -> bool:
    """Whether this is netevo's own list of names between spaces, which needs no guessing."""
    told = (reading.separator, reading.header, reading.skip, reading.comments)
    if extension(path) in SPREADSHEET_ENDINGS or any(option is not None for option in told):
        return False
    two_a_row = text.count("\n") == text.count(" ") == record.rows
    return two_a_row and '"' not in text and "#" not in text


def _read_text(path: Path, encoding: str | None) -> str:
    content = read_bytes(path, growth=9)
    try:
        text = content.decode(encoding or "utf-8").removeprefix("\ufeff")
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{path}, line {line}: this is not {encoding or 'UTF-8'} text; "
            "name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text; if it is UTF-16, add --encoding utf-16-le")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _sample(text: str) -> list[tuple[int, str]]:
    """The first lines that hold something, with their numbers."""
    sample, line, position = [], 1, 0
    for found in itertools.islice(re.finditer(r"[^\s,;].*", text), SAMPLE_LINES):
        start = text.rfind("\n", 0, found.start()) + 1
        line, position = line + text.count("\n", position, start), start
        sample.append((line, text[start : found.end()]))
    return sample


def _separator(lines: list[str]) -> str:
    """The first of tab, semicolon, comma and bar that half of the lines hold, or else spaces."""
    lines = [re.sub(QUOTED + r"| \{.*\}$", "q", line).strip() for line in lines]

    def usual(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in lines) >= max(len(lines), 1)

    if usual(r"^[-+.\d\s]*\d +[-+\d][-+.\d\s]*$"):
        return " "  # Numbers alone, between a mixture of tabs and spaces.
    return next((mark for mark in "\t;,|" if usual(re.escape(mark))), " ")


def _without_padding(body: pl.Series, separator: str) -> pl.Series:
    """Remove the blanks around fields, outside quotes."""
    if separator == " ":
        body = body.str.replace_all("\t", " ", literal=True)
        body = body.str.replace_all(r"(?m) \{('.*)?\}$", "")  # NetworkX's edge attributes
        body = body.str.replace_all(r"(?m)(-\d\d-\d\d) (\d\d:\d\d[^\s\x22]*(?: |$))", "${1}T$2")
    blank = " \xa0" if separator == "\t" else " \t\xa0"
    mark = f"\\x{ord(separator):02x}"
    padding = rf"(?m)^[{blank}]+|[{blank}]+$|[{blank}]+({mark})[{blank}]*|({mark})[{blank}]+"
    if not body.str.contains(padding).item():
        return body
    return body.str.replace_all(rf"{padding}|({QUOTED})", "$1$2$3")


def _fields(line: str, separator: str) -> list[str]:
    fields = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator))
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _comment_fields(line: str, separator: str) -> list[str]:
    return line.split() if separator == " " else _fields(line, separator)


def _header_in_comment(text: str, first_line: int, separator: str, width: int) -> list[str] | None:
    """The names in a comment just above the rows, such as `# time source target`."""
    above = text.split("\n", first_line - 1)[-2] if first_line > 1 else ""
    fields = _comment_fields(above.lstrip("#% "), separator)
    return fields if len(fields) == width and names_columns(fields) else None


def _refuse_rows_as_comments(path: Path, text: str, rows: list[list[str]], separator: str) -> None:
    """A network of hashtags must not lose its rows as comments."""
    for line in re.findall(r"\n([#%][^\s#%].*)", "\n" + text):
        fields = _comment_fields(line, separator)
        as_long = len(fields) > 1 and len(fields) == usual_width(rows or [fields])
        prose = separator == " " and len(fields) > 2 and not re.search(r"\d", fields[-1])
        if not rows or (as_long and not prose and not names_columns(fields)):
            number = ("\n" + text).count("\n", 0, ("\n" + text).index("\n" + line)) + 1
            raise InputError(
                f"{path}, line {number}: {line[:40]!r} could be a comment or a row; "
                f"say which with --comments '{line[0]}' or --comments none"
            )


def _with_rows(
    table: RawTable, body: pl.Series, separator: str, skip: int, empty_name: bool
) -> RawTable:
    width = len(table.columns)
    # One column more than expected, to catch rows that are too long.
    header = separator.join(f'"column_{index}"' for index in range(width + 1)) + "\n"
    content = header.encode() + body.cast(pl.Binary).item().split(b"\n", skip)[-1]
    try:
        frame = pl.read_csv(
            content, separator=separator, infer_schema=False, truncate_ragged_lines=True
        )
    except pl.exceptions.PolarsError as error:
        well_formed = rf'^(?:(?:"(?:[^"]|"")*"|[^"]*?)(?:\x{ord(separator):02x}|$))*$'
        lines = body.str.split("\n").item()
        stray = (~lines.str.contains(well_formed)).arg_true()
        where = f", line {stray[0] + 1}" if len(stray) else ""
        raise InputError(
            f'{table.name}{where}: a stray quote; write a field that holds " as "a ""b"" c"'
        ) from error
    frame = frame.with_row_index("line", offset=skip + 1)
    if frame["column_0"].has_nulls() or (frame["column_0"] == "").any():
        fields = pl.exclude("line")
        filled = fields.is_not_null() if empty_name else fields != ""
        frame = frame.filter(pl.any_horizontal(filled))
    lines, *columns, extra = frame.get_columns()
    table = attrs.evolve(table, columns=columns, lines=lines)
    table.check(extra != "", f"more than the {width} fields of the other rows")
    return table
