"""The values in a table's columns: node names, times and changes."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from netevo.data.networks import Labels
from netevo.errors import InputError
from netevo.io.tables.columns import CHANGES
from netevo.io.tables.table import RawTable

ISO_FORMATS = (
    "%Y-%m-%dT%H:%M:%S%.f",
    "%Y-%m-%dT%H:%M:%S%.f%#z",
    "%Y-%m-%d",
    "%Y-%m-%dT%H:%M",
    "%Y-%m-%dT%H:%M%#z",
    "%Y-%m",
)


def as_names(table: RawTable, index: int, required: NDArray[np.bool_] | None = None) -> pl.Series:
    """A column of names, as Int64 only if that loses nothing: `007` and `+7` stay text."""
    column = table.columns[index]
    missing = column.is_null()
    if column.dtype == pl.String and not table.empty_name:
        missing |= column == ""
    if required is not None:
        missing &= pl.Series(required)
        column = column.set(pl.Series(~required), None)
    table.check(missing, f"column {index + 1} has no node")
    if column.dtype != pl.String and not column.dtype.is_numeric():
        column = column.cast(pl.String)
    numbers = column.cast(pl.Int64, strict=False)
    if numbers.null_count() == column.null_count() and _same(numbers, column):
        return numbers
    return column.cast(pl.String)


def _same(numbers: pl.Series, column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return (numbers == column).all()
    # Any other spelling of an integer is longer, so it is enough to count characters.
    values = numbers.drop_nulls().to_numpy()
    if len(values) == 0 or values.min() < 0:
        return (numbers.cast(pl.String) == column).all()
    powers = range(1, len(str(values.max())))
    digits = len(values) + sum(np.count_nonzero(values >= 10**power) for power in powers)
    return bool(digits == column.str.len_bytes().cast(pl.Int64).sum())


def as_labels(names: pl.Series) -> Labels:
    return names.to_list() if names.dtype == pl.String else names.to_numpy()


def spelled_alike(source: pl.Series, target: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Give a node one spelling, where a file has both 7 and 7.0, or two forms of an accent."""

    def without_point(names: pl.Series, others: pl.Series) -> pl.Series:
        # pandas writes 7 as 7.0 throughout a column that has empty cells.
        if others.dtype == pl.Int64 != names.dtype and names.str.contains(r"^\d+\.0$").all():
            return names.str.strip_suffix(".0")
        return names

    source, target = without_point(source, target), without_point(target, source)
    if source.dtype == target.dtype == pl.String:
        # An accent can be part of its letter or follow it.
        both = pl.concat([source.alias(""), target.alias("")])
        accented = both.filter(both.str.len_bytes() != both.str.len_chars()).unique()
        if accented.str.normalize().n_unique() < len(accented):
            return source.str.normalize(), target.str.normalize()
    return source, target


def number_nodes(
    source: pl.Series, target: pl.Series
) -> tuple[NDArray[np.int32], NDArray[np.int32], Labels]:
    """Number the names in sorted order, which the order of rows cannot change. Null gives -1."""
    if source.dtype != target.dtype:
        source, target = source.cast(pl.String), target.cast(pl.String)
    both = pl.concat([source.alias(""), target.alias("")])
    values = None if both.dtype == pl.String else both.drop_nulls().to_numpy()
    labels: Labels
    if values is not None and len(values) and 0 <= values.min() <= values.max() < 8 * len(values):
        # Small integers index a table, whose spare last entry serves the nulls.
        seen = np.zeros(values.max() + 2, dtype=bool)
        seen[values] = True
        place = np.cumsum(seen, dtype=np.int32) - 1
        place[-1] = -1
        numbers = place[both.fill_null(-1).to_numpy() if both.has_nulls() else values]
        labels = np.flatnonzero(seen)
    else:
        distinct = both.drop_nulls().unique().sort()
        order = pl.int_range(len(distinct), dtype=pl.Int32, eager=True)
        numbers = both.replace_strict(distinct, order, default=-1, return_dtype=pl.Int32).to_numpy()
        labels = as_labels(distinct)
    return numbers[: len(source)], numbers[len(source) :], labels


def as_changes(table: RawTable, index: int) -> NDArray[np.int64]:
    text = table.columns[index].cast(pl.String).fill_null("")
    changes = text.str.to_lowercase().replace_strict(CHANGES, default=0, return_dtype=pl.Int64)
    table.check(changes == 0, "the change {} is not +1 or -1", text)
    return changes.to_numpy()


def as_numbers(table: RawTable, index: int) -> pl.Series:
    """Int64 if all are whole, else Float64. Null where a field is not a finite number."""
    column = table.columns[index]
    if not column.dtype.is_float():
        whole = column.cast(pl.Int64, strict=False)
        if not whole.has_nulls():
            return whole
        column = _with_decimal_point(table, column.cast(pl.String))
    numbers = column.cast(pl.Float64, strict=False)
    numbers = numbers.set(~numbers.is_finite().fill_null(False), None)
    whole = numbers.cast(pl.Int64, strict=False)
    return whole if whole.eq_missing(numbers).all() else numbers


def _with_decimal_point(table: RawTable, text: pl.Series) -> pl.Series:
    text = text.str.replace("\u2212", "-", literal=True)
    if not text.head(1000).str.contains(r"^[-+\d][\d.,\s]*$").any():
        return text  # Dates, which have no need of this.
    marks = {"point": r"[,\s]", "comma": r"[.\s]", None: r"\s"}[table.decimal]
    if table.decimal is None:
        marked = text.str.contains("[.,]")
        grouped = text.str.contains(r"^-?[1-9]\d{0,2}([.,]\d{3})+$")
        if (marked == grouped).all():
            fault = "{} could hold thousands or a fraction; add --decimal point or --decimal comma"
            table.check(grouped, fault, text)
    grouped = text.str.contains(rf"^-?\d{{1,3}}({marks}\d{{3}})+([.,]\d*)?$").fill_null(False)
    if grouped.any():
        text = text.str.replace_all(marks, "").zip_with(grouped, text)
    return text if table.decimal == "point" else text.str.replace(",", ".", literal=True)


def as_times(table: RawTable, index: int, date_format: str | None) -> tuple[NDArray[Any], bool]:
    """The times, and whether they were dates, which become seconds since 1970 in UTC."""
    column = table.columns[index]
    table.check(column.is_null(), f"column {index + 1} has no time")
    if column.dtype in (pl.Date, pl.Datetime):
        return _seconds(column), True
    if date_format is None:
        numbers = as_numbers(table, index)
        if 2 * numbers.null_count() <= len(numbers):
            table.check(numbers.is_null(), "the time {} is not a number like the others", column)
            return numbers.to_numpy(), False
    dates = _dates(column.cast(pl.String), date_format)
    fault = (
        f"does not match the format {date_format}"
        if date_format
        else "is not a number or an ISO date; give its format, as in --date-format %d/%m/%Y, "
        "or choose another column with --columns"
    )
    table.check(dates.is_null(), "the time {} " + fault, column)
    return _seconds(dates), True


def _dates(text: pl.Series, date_format: str | None) -> pl.Series:
    def parse(pattern: str) -> pl.Series:
        return text.str.to_datetime(pattern, time_unit="us", time_zone="UTC", strict=False)

    if date_format is not None:
        try:
            return parse(date_format)
        except pl.exceptions.PolarsError as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"--date-format {date_format}: {cause}") from error
    # A year of four digits must come first: 01-02-03 is anyone's guess.
    text = text.set(~text.str.contains(r"^\d{4}[-/]"), None).str.replace_all("/", "-", literal=True)
    text = text.str.replace(" ", "T", literal=True).str.replace(r" ?UTC$", "Z")
    dates = parse(ISO_FORMATS[0])
    for pattern in ISO_FORMATS[1:]:
        if dates.has_nulls():
            dates = dates.fill_null(parse(pattern))
    return dates


def _seconds(dates: pl.Series) -> NDArray[Any]:
    microseconds: NDArray[np.int64] = dates.dt.epoch("us").to_numpy()
    return microseconds / 1e6 if (microseconds % 10**6).any() else microseconds // 10**6
