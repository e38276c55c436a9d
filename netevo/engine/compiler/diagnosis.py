"""One line on why a hook did not compile, from numba's many."""

import dis
import re
from pathlib import Path
from types import CodeType, FunctionType

from netevo.engine.source import Reading, kind_of

# Tried in order. The groups of a pattern fill its reason.
REASONS = {
    r"yield in a closure": "it uses a generator expression; a list comprehension compiles",
    r"Cannot capture the non-constant": "it passes a lambda that uses the hook's variables",
    r"opcode \(IMPORT_\w+\)": "it has an import inside; move that to the top of the file",
    r"format spec in f-strings": "it builds text with an f-string",
    r"exception_match|Exception matching|[Ee]xception object": "it has an except clause",
    r"(?:assigns to the attribute |resolve setattr: .*\)\.|\(\w+\)\.)(\w+)(?: =|$)": (
        "it assigns to the attribute {}; node state is how compiled hooks remember"
    ),
    r">>> \w*setitem\(readonly|Cannot modify readonly": (
        "it writes to an array that it did not create; node state is how compiled hooks remember"
    ),
    r"Cannot unify .* for '([A-Za-z_]\w*)": "the variable {} holds values of different types",
    r"^<class 'tuple'>$": "it takes *arguments",
    r"Can't unify return type": "it returns values of different types",
    r">>> checked_(node|edge)\(Core, float": "it uses a float as a {} id; convert it with int()",
    r">>> (\w+)\(.*\bkey=": "numba does not support {}() with key=",
    r"operation: unknown operation": "numba cannot follow its branches, as with := before `and`",
    r"DictType\[undefined": "it reads a dict that starts empty, whose types numba cannot tell",
    r"list\(undefined\)": "it has an empty list whose type numba cannot tell",
    r"Untyped global name '(\w+)'": "numba does not support {}",
    r">>> (\w+)\((.*)\)$": "numba does not support {}({})",
}
FORMATTING = ("FORMAT_VALUE", "FORMAT_SIMPLE", "FORMAT_WITH_SPEC")


def explain(function: FunctionType, error: Exception, reading: Reading) -> str:
    """The reason, with the file and line. `function` is the innermost one that failed."""
    code = function.__code__ if function.__name__ != "entry" else reading.function.__code__
    file = Path(code.co_filename).name
    text = re.sub(r"\x1b\[\d+m|#\d+", "", str(error))
    reason = _reason(text, reading)
    named = re.findall(rf'{re.escape(file)}"?(?:, line | \()(\d+)', text)
    line = named[0] if named else code.co_firstlineno
    if found := _find_in_code(code, text):
        reason, line = found[0] or reason, found[1]
    return f"{reason} ({file}, line {line})"


def _find_in_code(code: CodeType, text: str) -> tuple[str | None, int] | None:
    """The reason and line of a failure that comes too late for numba to place it."""
    assigned = re.search(r"assigns to the attribute (\w+)", text)
    raised = None
    for op in dis.get_instructions(code):
        line = (op.positions and op.positions.lineno) or code.co_firstlineno
        if assigned and op.opname == "STORE_ATTR" and op.argval == assigned[1]:
            return None, line
        if not text and op.argval in ("min", "max") and ("key",) in code.co_consts:
            return f"numba does not support {op.argval}() with key=", line  # older numba is silent
        if "needs the interpreter" in text and op.opname in FORMATTING:
            return "it builds text with an f-string", line
        if "needs the interpreter" in text and op.argval in ("print", "str", "repr"):
            return f"it calls {op.argval}()", line
        if "needs the interpreter" in text and op.opname == "RAISE_VARARGS":
            raised = line
    if raised:
        return "it raises an exception that holds a computed value", raised
    return None


def _reason(text: str, reading: Reading) -> str:
    # What follows this is about numba's own attempts, not about the hook.
    text = text.partition("There are ")[0].strip()
    if match := re.search(r"Unknown attribute '(\w+)' of type (Module\(<module ')?([\w.]+)", text):
        name, module, owner = match.groups()
        if not module and name in reading.shape.unsupported:
            return _unsupported_field(name, reading.shape.unsupported[name])
        owner = "net" if owner in ("Network", "NodeView") else owner
        return f"numba does not support {owner}.{name}"
    for pattern, reason in REASONS.items():
        if match := re.search(pattern, text, re.MULTILINE):
            return reason.format(*map(_plain_types, match.groups()))
    lines = (line.strip(" -") for line in text.splitlines())
    first = next((s for s in lines if s and not s.startswith("Failed in")), "numba failed")
    return first.partition(" Raised from")[0].rstrip(".")[:200]


def _unsupported_field(name: str, value: object) -> str:
    if kind_of(value):
        return f"it reads self.{name}, which a hook running in Python can change"
    if dimensions := getattr(value, "ndim", 0):
        return f"self.{name} is not a plain one-dimensional array of numbers (ndim={dimensions})"
    return f"self.{name} is a Python {type(value).__name__}, which compiled code cannot hold"


def _plain_types(text: str) -> str:
    """numba's names for types, as Python calls them."""
    for pattern, plain in (
        (r"Literal\[(\w+)\]\([^)]*\)", r"\1"),
        (r"(?:readonly )?array\([^)]*\)", "array"),
        (r"OptionalType\((\w+)\)", r"\1 or None"),
        (r"<iv=[^>]*>", ""),
        (r"\b(int|float)64\b", r"\1"),
        (r"unicode_type", "str"),
    ):
        text = re.sub(pattern, plain, text)
    return text
