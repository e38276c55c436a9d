"""One line on why a hook did not compile, from numba's many."""

import re
from pathlib import Path
from types import FunctionType

from netevo.engine.source import Reading, scan


def explain(function: FunctionType, error: Exception, reading: Reading) -> str:
    code = function.__code__ if function.__name__ != "entry" else reading.function.__code__
    text = re.sub(r"\x1b\[\d+m|#\d+", "", str(error))
    lines = re.findall(rf'{re.escape(Path(code.co_filename).name)}"?(?:, line | \()(\d+)', text)
    line = lines[0] if lines else _line_of_print(function) or code.co_firstlineno
    return f"{_reason(text, reading)} ({Path(code.co_filename).name}, line {line})"


def _line_of_print(function: FunctionType) -> int | None:
    return next((r.line for r in scan(function.__code__).references if r.names == ("print",)), None)


def _reason(text: str, reading: Reading) -> str:
    if match := re.search(r"Unknown attribute '(\w+)' of type (Module\(<module ')?([\w.]+)", text):
        name, module, owner = match.groups()
        if not module and name in reading.shape.unsupported:
            kind = type(reading.shape.unsupported[name]).__name__
            return f"self.{name} is a Python {kind} that compiled code cannot hold or follow"
        return f"numba does not support {owner}.{name}"
    if match := re.search(r"Untyped global name '(\w+)'", text):
        return f"numba does not support {match[1]}"
    if match := re.search(r"found for signature:\s+>>> (.*)", text):
        return f"numba has no {match[1]}"
    lines = (line.strip(" -") for line in text.splitlines())
    return next((s for s in lines if s and not s.startswith("Failed in")), "numba failed")[:200]
