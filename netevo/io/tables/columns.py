"""Which column holds what: from `--columns`, from the header, or by position."""

import re

import polars as pl

from netevo.data.events import Event
from netevo.errors import InputError
from netevo.io.options import ReadOptions
from netevo.io.tables.table import RawTable

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
EVENT_WORDS = [event.name.lower() for event in Event]
CHANGES = dict.fromkeys(["1", "+1", "1.0", "+", "add"], 1) | dict.fromkeys(
    ["-1", "\u22121", "-1.0", "-", "remove", "delete"], -1
)

_NAMES = {
    "source": "source src from sender node1 nodea id1 sourceid fromid fromnodeid sourcenode",
    "target": "target tgt dst dest destination to receiver recipient node2 nodeb id2 targetid "
    "toid tonodeid targetnode",
    "time": "time timestamp ts date datetime unixtime year month day step snapshot wave",
    "change": "change delta",
    "event": "event",
    "mechanism": "mechanism",
    "weight": "weight rating score value amount",
    "degree": "degree degrees k",
    "count": "count frequency",
}
ROLE_OF_NAME = {name: role for role, names in _NAMES.items() for name in names.split()}


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def names_columns(fields: list[str]) -> bool:
    """Whether a row is a header by its words. One known word could be a node's name."""
    roles = {ROLE_OF_NAME.get(plain_name(field)) for field in fields}
    if any(re.fullmatch(NUMBER, field) for field in fields):
        return False
    degrees = {plain_name(field) for field in fields} & {"degree", "degrees"}
    return {"source", "target"} <= roles or {"degree", "count"} <= roles or bool(degrees)


def named_roles(table: RawTable, reading: ReadOptions) -> list[str | None]:
    """Each column's role according to `--columns` or the header. None where neither says."""
    width = len(table.columns)
    if reading.columns is not None:
        if len(reading.columns) > width and len(table):
            raise InputError(f"--columns names {len(reading.columns)} and {table.name} has {width}")
        return [*reading.columns[:width], *["-"] * (width - len(reading.columns))]
    return [ROLE_OF_NAME.get(plain_name(name)) for name in table.header or [""] * width]


def edge_columns(table: RawTable, reading: ReadOptions) -> tuple[str, dict[str, int]]:
    """The table's layout, and the column of each role."""
    roles = named_roles(table, reading)
    if reading.columns is None:
        numbering = table.header and plain_name(table.header[0]) in ("", "id", "index", "row")
        if numbering and sum(role in (None, "source", "target") for role in roles) > 2:
            roles[0] = "-"  # The row numbers that pandas and R write first.
        for role in ("source", "target"):
            if role not in roles and None in roles:
                roles[roles.index(None)] = role
    if "source" not in roles or "target" not in roles:
        found = "other columns; name them, as in --columns source,target,time"
        if len(roles) == 1:
            found = "one column; if it has more, give --separator"
        raise InputError(f"{table.name} needs a source and a target, and has {found}")
    for role in ("source", "target", "time", "change"):
        if roles.count(role) > 1:
            raise InputError(
                f"{table.name} has {roles.count(role)} columns that could be the {role}; "
                "choose one, as in --columns source,target,-,time"
            )
    if "event" in roles and "time" in roles and reading.layout is None:
        events = table.columns[roles.index("event")].cast(pl.String)
        if events.is_empty() or events.head(1000).str.to_lowercase().is_in(EVENT_WORDS).any():
            return "netevo", _places(roles)

    layout = reading.layout
    if layout is None and ("change" in roles or "dynamic" in table.declared):
        layout = "changes"
    if reading.columns is None:
        roles = [None if role == "event" else role for role in roles]
        _assign_change(table, roles, layout)
        _assign_time(table, roles)
    if layout == "changes" and "change" not in roles:
        raise InputError(
            f"{table.name} has no column of +1 and -1; name it, as in "
            "--columns source,target,change,time"
        )
    panel = {"snapshot", "wave"} & set(map(plain_name, table.header or ()))
    return layout or ("snapshots" if panel else "edges"), _places(roles)


def _places(roles: list[str | None]) -> dict[str, int]:
    return {role: index for index, role in enumerate(roles) if role}


def _assign_change(table: RawTable, roles: list[str | None], layout: str | None) -> None:
    unknown = [index for index, role in enumerate(roles) if role is None]
    signs = [index for index in unknown if _holds_signs(table.columns[index])]
    if layout == "changes":
        if "change" not in roles and unknown:
            roles[(signs or unknown)[0]] = "change"
    elif signs:
        if layout is None and not table.declared & {"signed", "multisigned", "weighted"}:
            raise InputError(
                f"column {signs[0] + 1} of {table.name} holds only +1 and -1, or their words: add "
                "--layout changes if -1 removes an edge, or --layout edges if it is a rating"
            )
        roles[signs[0]] = "weight"


def _holds_signs(column: pl.Series) -> bool:
    def signs(values: pl.Series) -> pl.Series:
        return values.cast(pl.String).str.to_lowercase().replace_strict(CHANGES, default=0)

    if not signs(column.head(100)).ne(0).all():
        return False
    return set(signs(column.unique().drop_nulls())) in ({1, -1}, {-1})


def _assign_time(table: RawTable, roles: list[str | None]) -> None:
    """The time is the last of three or four columns, as in SNAP's and KONECT's files."""
    unknown = [index for index, role in enumerate(roles) if role is None]
    if "time" in roles or not unknown:
        return
    is_konect_weight = len(roles) == 3 and table.declared  # KONECT's third column is no time.
    if table.header is not None:
        if len(unknown) == 1:
            roles[unknown[0]] = "time"
    elif len(roles) <= 4 and not is_konect_weight:
        roles[unknown[-1]] = "time"
    if table.header is None or (roles[0] == "source" and "time" in roles):
        stamped = [_holds_time_stamps(column) for column in table.columns]
        if stamped[0] and not any(stamped[1:]):
            raise InputError(
                f"column 1 of {table.name} looks like times; name the columns, as in "
                "--columns time,source,target"
            )
        if len(roles) == 4 and stamped[2] and roles[2] is None:
            raise InputError(
                f"column 3 of {table.name} looks like times, where a weight is usual; name the "
                "columns, as in --columns source,target,time,-"
            )


def _holds_time_stamps(column: pl.Series) -> bool:
    """Dates, or Unix times since 2001."""
    stamps = column.head(100).cast(pl.String).str.contains(r"^(\d{4}-\d\d-\d\d|1\d{9}(\.\d*)?$)")
    return len(column) > 0 and stamps.all()
