"""The options of reading, declared once for Python and the command line."""

import codecs
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypedDict, TypeVar

import attrs

from netevo.errors import InputError, unknown

LAYOUTS = ("edges", "changes", "snapshots")
ROLES = ("source", "target", "time", "change", "event", "mechanism", "degree", "count")
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}
Reader = TypeVar("Reader", bound=Callable[..., Any])


def _option(help: str, metavar: str | None = None, converter: Any = None) -> Any:
    return attrs.field(
        default=None,
        converter=converter and attrs.converters.optional(converter),
        metadata={"help": help, "metavar": metavar},
    )


def _columns(value: str | Sequence[str]) -> tuple[str, ...]:
    roles = [role.strip() for role in (value.split(",") if isinstance(value, str) else value)]
    for role in roles:
        if role not in (*ROLES, "-", "weight"):
            raise InputError(f"--columns takes {', '.join(ROLES)} or - to skip one, not {role!r}")
        if role in ROLES and roles.count(role) > 1:
            raise InputError(f"--columns names {role} twice")
    return tuple(roles)


def _layout(value: str) -> str:
    if value not in LAYOUTS:
        raise InputError(f"--layout is one of {', '.join(LAYOUTS)}, not {value!r}")
    return value


def _decimal(value: str) -> str:
    if value not in ("point", "comma"):
        raise InputError(f"--decimal is point or comma, not {value!r}")
    return value


def _separator(value: str) -> str:
    value = SEPARATORS.get(value, value)
    if len(value.encode()) != 1 or value in '"\r\n':
        raise InputError(
            f"--separator is comma, semicolon, tab, space or one ASCII character, not {value!r}"
        )
    return value


def _skip(value: int) -> int:
    if value < 0:
        raise InputError(f"--skip is a number of lines, 0 or more, not {value}")
    return value


def _encoding(value: str) -> str:
    try:
        "a".encode(value)
    except LookupError as error:
        raise InputError(f"--encoding {value} is unknown: try cp1252 or utf-16") from error
    return codecs.lookup(value).name


@attrs.frozen(kw_only=True)
class ReadOptions:
    """How to read a source. None leaves a choice to the rules in the manual's page on files."""

    columns: tuple[str, ...] | None = _option(
        "What each column holds, in order, with - to skip one: source,target,-,time. "
        "Also change, degree and count.",
        "ROLES",
        _columns,
    )
    layout: str | None = _option(
        "What a row means. edges: an edge appears. changes: +1 adds it, -1 removes it. "
        "snapshots: it exists at that time only.",
        "|".join(LAYOUTS),
        _layout,
    )
    separator: str | None = _option(
        "comma, semicolon, tab, space or any one character.", "NAME", _separator
    )
    header: bool | None = _option("Whether the first row names the columns.")
    skip: int | None = _option("Lines to skip at the top of the file.", "LINES", _skip)
    comments: str | None = _option(
        "Characters that start a comment line (# and % by default), or none.", "CHARACTERS"
    )
    date_format: str | None = _option("Format of dates that are not ISO, as %d/%m/%Y.", "FORMAT")
    decimal: str | None = _option(
        "The decimal mark. The other one, or a space, may then group thousands.",
        "point|comma",
        _decimal,
    )
    encoding: str | None = _option("Encoding of a file that is not UTF-8.", "NAME", _encoding)
    keep_repeats: bool | None = _option(
        "Keep parallel edges and loops. By default they are merged and dropped in tables from "
        "outside netevo."
    )
    keep_isolated: bool | None = _option(
        "Keep a node that loses its last edge. By default it leaves."
    )
    directed: bool | None = _option(
        "Edges run from source to target. By default, as the file says."
    )

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "ReadOptions":
        known = attrs.fields_dict(cls)
        for name in options.keys() - known.keys():
            raise unknown("option", name, known)
        return cls(**options)


class ReadKeywords(TypedDict, total=False):
    """`ReadOptions` as the keyword arguments of a function, for editors and type checkers."""

    columns: str | Sequence[str] | None
    layout: str | None
    separator: str | None
    header: bool | None
    skip: int | None
    comments: str | None
    date_format: str | None
    decimal: str | None
    encoding: str | None
    keep_repeats: bool | None
    keep_isolated: bool | None
    directed: bool | None


def reader(function: Reader) -> Reader:
    """Make `help()` list and explain each of the `ReadKeywords` that a function ends in."""
    signature = inspect.signature(function)
    *own, _ = signature.parameters.values()
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in ReadKeywords.__annotations__.items()
    ]
    vars(function)["__signature__"] = signature.replace(parameters=[*own, *keywords])
    helps = (f"\n    {each.name}: {each.metadata['help']}" for each in attrs.fields(ReadOptions))
    function.__doc__ = f"{inspect.getdoc(function)}\n\nHow to read the source:{''.join(helps)}"
    return function
