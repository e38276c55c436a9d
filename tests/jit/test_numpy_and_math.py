"""Every function for which numba's version is used gives NumPy's or `math`'s answers."""

import math

import numpy as np
import pytest

from netevo.jit.compiler.hooks import numpy_functions as table

SPECIAL = np.array([math.nan, -math.inf, 0.0, -0.0, math.inf, 1e308])
INPUTS = [
    {},
    {"i": 0, "j": 0, "x": 0.0, "y": -0.0, "floats": np.zeros(0), "ints": (0,)},
    {"i": -3, "j": 4, "x": -1.0, "y": 0.25, "floats": np.array([2.5, 2.5, -1]), "ints": (2, 2, 5)},
    {"i": 6, "j": 1, "x": math.inf, "y": 800.0, "floats": SPECIAL, "ints": (9, 0, 3, 3, 1, 0)},
    {"i": 1, "j": 2, "x": 1.0, "y": math.nan, "floats": SPECIAL[::-1].copy(), "ints": (1,) * 6},
    {"x": 1e-300, "y": 171.5, "floats": SPECIAL[1:5].copy(), "ints": (2**62, 2**62, -3, 1)},
]
ARRAYS = ["f", "n", "b", "MATRIX"]
PAIRS = ["f, f[::-1]", "f, x", "n, j", "n, f", "y, n", "b, b[::-1]", "b, i", "x, y", "i, j"]
SPECIAL_CALLS = {
    np.concatenate: ["(f, f)", "(n, f)", "(b, n)"],
    np.zeros: ["j", "(2, j)", "j, int", "2, dtype=bool"],
    np.ones: ["j", "(j, 2), dtype=np.int64"],
    np.empty: ["0 * j"],
    np.empty_like: ["f[:0]"],
    np.full: ["j, x", "2, i", "(2, 1), i > 0"],
    np.searchsorted: ["np.sort(f), x", "np.sort(n), f", "np.sort(f), i, side='right'"],
    np.append: ["f, x", "n, f", "n, j"],
    np.where: ["b", "b, n, x", "f > 0, f, j"],
    np.arange: ["j", "i, j", "i, 9, j"],
    np.argsort: ["f", "n", "b", "f, kind='mergesort'", "n, kind='mergesort'"],
    np.interp: ["x, np.arange(len(f)), f", "f, np.sort(n), n * 2.0", "i, np.sort(f), f", "y, f, f"],
    np.clip: ["f, y, x", "n, j, i", "n, x, 3", "f, 0, j"],
    np.linspace: ["x, y, j", "i, j, 3", "0, y"],
    np.digitize: ["x, np.sort(f)", "f, np.sort(n)", "i, f", "n, np.sort(n)[::-1]"],
    np.sum: ["f", "n", "b", "MATRIX", "MATRIX, axis=j", "f, axis=j"],
    math.nextafter: ["x, y"],
    math.ldexp: ["x, i"],
    math.gcd: ["i, j"],
    **{
        function: ["x, y", "i, j"] for function in (math.pow, math.atan2, math.hypot, math.copysign)
    },
}


def calls_of(function):
    if function in SPECIAL_CALLS:
        return SPECIAL_CALLS[function]
    if function in table.MATH:
        return ["x", "y", "i"]
    is_unary = function in (table.operator.neg, table.operator.invert)
    if (table.COMPUTING | table.ARRANGING)[function] == 1 or is_unary:
        return ARRAYS + ["x", "y", "j"] * (function in table.UFUNCS)
    return PAIRS


QUICK = (np.sum, np.argmax, np.log, np.searchsorted, math.gamma)


@pytest.mark.parametrize(
    "function",
    [
        pytest.param(function, marks=[pytest.mark.slow] * (function not in QUICK))
        for function in table.COMPUTING | table.ARRANGING
    ],
    ids=lambda function: f"{getattr(function, '__module__', '')}.{function.__name__}",
)
def test_function(function, hook):
    owner = "math" if function in table.MATH else "np" if table.is_pure(function) else "operator"
    calls = calls_of(function)
    body = "f, n = self.floats, np.zeros(len(self.ints), int)\nn[:] = self.ints\nb = n > 1\n"
    for number, arguments in enumerate(calls):
        body += f"if self.case == {number}: print(({owner}.{function.__name__}({arguments}),))\n"
    subject = hook(body, "import operator")
    # In NumPy some functions of booleans give 16-bit floats, which compiled code does not hold.
    if "gives a ndarray" in (subject.obstacle or ""):
        subject = hook(body.replace("b = n > 1", "b = n"), "import operator")
    assert subject.obstacle is None
    for number in range(len(calls)):
        for given in INPUTS:
            subject.check(case=number, **given)
