"""The rule for what stands above the data, applied to the fields of a file's first lines."""

import re
from collections import Counter

from netevo.io.tables.columns import NUMBER, names_columns

Rows = list[list[str]]


def usual_width(rows: Rows) -> int:
    # Reversed, so that a tie goes to the lower lines and not to a title.
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def count_titles(rows: Rows) -> int:
    """A title stands above the header, or has another number of fields than the data."""
    for index, fields in enumerate(rows[:-1]):
        below = rows[index + 1 :]
        odd = len(fields) != usual_width(rows)
        words = not any(re.fullmatch(NUMBER, field) for field in fields)
        above_header = names_columns(below[0]) or (words and is_header(below))
        # A header may name last columns that the rows leave empty.
        header = names_columns(fields) and usual_width(below) > 1 and not names_columns(below[0])
        if header or _starts_a_row(fields, below) or not (odd or above_header):
            return index
    return len(rows) - 1


def is_header(rows: Rows) -> bool:
    """Whether the first row has known column names, or a word where a time or degree belongs."""
    fields, below = rows[0], rows[1:]
    if names_columns(fields):
        return True
    if not below or len(fields) != usual_width(below):
        return False
    if any(_starts_a_row([node], below) for node in fields[:2]):
        return False
    first = 0 if len(fields) == 1 else 2
    pairs = zip(fields[first:], below[-1][first:], strict=False)
    return any(re.match(r"[^\W\d]", name) and re.match(r"[-+.]?\d", value) for name, value in pairs)


def could_be_header(rows: Rows) -> bool:
    """Whether the first row is two unknown words above nodes that are all numbers."""
    words = len(rows[0]) == 2 and not any(re.fullmatch(NUMBER, name) for name in rows[0])
    return words and len(rows) > 3 and all(name.isdigit() for row in rows[1:] for name in row)


def _starts_a_row(fields: list[str], below: Rows) -> bool:
    """Whether a line starts with a number, or with a node that the rows below also name."""
    nodes = {name for row in below for name in row[:2] if name}
    return bool(re.fullmatch(NUMBER, fields[0])) or fields[0] in nodes
