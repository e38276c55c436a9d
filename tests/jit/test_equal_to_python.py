"""Each line compiles, and gives Python's values, types and errors for ordinary and odd inputs."""

import math

import numpy as np
import pytest

INPUTS = [
    {},
    {"i": 0, "j": 0, "x": 0.0, "y": -0.0, "floats": np.zeros(0)},
    {"i": -7, "j": 2, "x": -2.5, "y": 3.0, "ints": (1,), "floats": np.array([math.inf, 1.0])},
    {"i": 1, "j": 70, "x": 1e308, "y": math.inf, "ints": (3, 1, 2), "mode": "other"},
    {"i": 2, "j": -1, "x": math.nan, "y": 2.5, "floats": np.array([1.0, math.nan, -3.0, 0.0])},
]
EXTREMES = [{"i": 2**53 + 1, "j": 3, "x": 2.0**53}, {"i": -(2**63), "j": -1}, {"i": 3, "j": 40}]

NUMBERS = """
i + j, i - j, i * j, -i, +i, abs(j), ~i, i & j, i | j, i ^ j
i / j
i // j, i % j, divmod(i, j)
x / y
x // y, x % y, divmod(x, y), i // x, x % j
i ** j
x ** y, x ** j, i ** x
(1 - i / 2) ** 0.5 < x
i << j
i >> j
i < x, i == x, x != x, x >= y, i <= j, j < i < 5
int(x), int(True), float(i), bool(x), bool(i), not x
round(x), round(y), round(i), math.floor(y), math.ceil(y), math.trunc(y)
round(x, 1), round(2.675 + j, 2), round(y, j), round(1234, j)
True + (i > 0), (i > 0) & (j > 0), -(i > 0), (i > 0) * x, (i > 0) // True
min(i, x), max(i, x, y), min(1, i / 3), max(0, x), max((i, j)), min(True, i)
math.sqrt(y)
math.log(x), math.log(i, 2), math.log1p(y)
math.exp(x), math.expm1(y), math.pow(y, x)
math.sin(y), math.tanh(x), math.atan2(x, y), math.hypot(i, x), math.erf(x), math.fabs(j)
math.acos(y)
math.gamma(j + 3), math.lgamma(x)
math.isnan(x), math.isinf(y), math.isfinite(i), math.copysign(i, y), math.gcd(i, j)
1 / (1 + 3 ** abs(j)), 2 ** abs(j) > i, x * 3 ** min(abs(j), 70), math.log(2 ** abs(j))
i or x, i and x, x if i > j else i, None if i else 2.5
self.cap + i
self.cap is None, self.cap == i, self.cap or 4, i is not None, (i > 0) is True
self.mode == "log", self.mode in ("ln", "log"), self.mode != self.mode, self.mode, bool(self.mode)
self.mixed[i], self.mixed[-1] + 1, sum(self.mixed), LONG[i], len(LONG)
isinstance(i, int), isinstance(x if i else j, float), type(self.mixed[j]) is bool
np.float64(x) / j, np.int64(i) // j, np.float64(y) ** x, np.int64(i) * j, np.int64(i) / j
np.int64(i) ** j
np.bool_(i) + np.bool_(j), ~np.bool_(i), np.bool_(i) + 1, np.float64(x) < i
SMALL[0] + SMALL[2], SMALL[1] - 4, -SMALL[1], SMALL[0] > i, SMALL[0] / j, SMALL[0] * x
SMALL[1] + i
SINGLE[0] * 3, SINGLE[0] == 0.1, SINGLE[1] + x, SINGLE[0] * np.float64(x), float(SINGLE[0])
np.exp(x), np.log(y), np.sqrt(i), np.abs(j), np.floor(y), np.maximum(x, i), np.clip(i, 1, 2)
"""
CONTAINERS = """
self.ints[i], self.ints[j:], self.ints[::j], self.ints[i:j:-1]
self.listed[i], self.listed[:j], self.listed + [x], len(self.listed), sorted(self.listed)
i in self.ints, x in self.mixed, j not in [i, 2], i in {1, 3}, i in range(j, 9, 2)
self.ints.index(j + 1), self.ints.count(4), [i, x].index(x)
[i, x] * j, 2 * [i], [i] + [x], (i,) + (x, None), [[i], [x, j]][j]
[i, x] == [i, x * 1], (i, x) < (i, y), [i] <= [i, j], self.ints == (1,), (i, j) != [i, j]
sum(self.ints), sum([x, i], 1), sum([]), sum(range(j)), sum(self.floats)
min(self.ints), max([x, i, y]), max(self.ints[2:], default=None), min(range(j))
any(self.ints), all(self.ints), any([v > i for v in self.ints]), bool(self.ints[3:])
sorted([x, i, y, j, 3.0]), sorted(self.ints, reverse=True), sorted([(v % 2, x) for v in self.ints])
list(range(i, j, -2)), list(reversed(self.ints)), list(enumerate(self.ints, i)), len(range(j, i))
list(zip(self.ints, self.floats)), [(u, v) for u in range(i) for v in range(u) if v != j]
list(zip(self.ints, self.floats, strict=True))
list(range(0, 3, j))
sorted({v % 3 for v in self.ints} | {i}), len(set(range(99)) - {i, x}), x in {1, 0.5, i}
sorted(set(self.ints) & {4, j}), set(self.ints) <= {4, 0, -1}, (i, j) in {(3, -2), (j, i)}
Point(i, x).v, Point(j), Point(v=i, u=x)[0]
net.neighbors(i), net.ends(net.random_edge()), net.degree(np.int64(i)), self.mark[i]
net.degree(x)
net.degree(i > 0)
net.degree(self.cap)
net.round(y), net.add_edge(v=i, u=1), net.has_edge(*net.ends(0))
"""
ARRAYS = """
self.floats[i], self.floats[j:], self.floats[::-1][0], self.floats.shape, self.floats.size
MATRIX[i % 2, j], MATRIX[j], MATRIX[:, j], MATRIX.T[i], MATRIX.sum(axis=0), MATRIX.ndim
self.floats * i + 1, self.floats / j, -self.floats, self.floats > x, abs(self.floats)
self.floats + np.array(self.ints)
np.array(self.ints[2:]), np.array([i, x]), np.array([i > 0]), np.array([[i], [j]])
np.array(self.ints) ** j
np.array(self.ints, dtype=float), np.asarray(self.listed), np.array([x], dtype=np.int64)
self.floats[self.floats > 0], self.floats[np.array([i, j])], self.floats[[0, j]]
np.zeros(i), np.ones((2, j % 3), dtype=int), np.full(2, x), np.arange(j, i), np.arange(0, 1, 0.25)
self.floats.sum(), self.floats.max(), np.argmax(self.floats), np.mean(self.ints)
np.argsort(self.ints), np.argsort(self.floats)
np.argsort(np.arange(40) % 3), np.argsort(np.arange(40) % 3, kind="mergesort")
np.searchsorted(np.cumsum(self.floats), x), np.searchsorted(self.listed, i, side="right")
self.floats @ self.floats, self.floats.astype(int), (self.floats * x).astype(np.int64)
self.floats[[v for v in self.ints if v < i]], MATRIX[[v for v in range(i % 3)]]
self.floats[[v > 0 for v in self.ints]]
self.floats[[i, True]]
self.floats[[x]]
np.where(self.floats > 0, i, x), x in self.floats
np.linalg.norm(self.floats), np.round(self.floats, 1)
np.arange(6).reshape(2, 3), np.unique(self.ints)
bool(self.floats > x)
np.array([[1 - x, x], [x, i]])[1][j], np.array([[i, j], [1, 2]])[1, 1], np.array([[i], self.ints])
MATRIX[i, :], MATRIX[:, j:], MATRIX[j:, i], MATRIX @ self.floats[:3], MATRIX.sum(axis=j)
MATRIX[:, 0].ravel(), np.ascontiguousarray(self.floats[::2])
MATRIX.T.reshape(-1), MATRIX.reshape(6)
np.isclose(x, y), np.isclose(i, 3.00001), np.round(y), np.finfo(float).eps, np.clip(y, j, i)
np.median(self.floats), np.median(self.ints), np.bincount(self.ints), np.interp(x, (0, 1), (i, j))
"""
STATEMENTS = """
share = list(self.ints); share[0] /= 8; share[j] = None; print(share)
a = [i]; b = a; b += [x]; a.extend(a); a.insert(j, 9); print(a.pop(), a.pop(i), b)
a = [i, j, x]; a.reverse(); a.remove(j); del a[0]; a[1:] = [y, y]; a *= 2; print(a)
rows = [[0] * 2] * 2; rows[0][j] = x; rows.append([]); rows[-1].append(i); print(rows)
u, v = self.ints[:j]; print(u, v)
u, (v, w) = i, [x, y]; u, v = v, u; print(u, v, w, i + (i := 2), i)
u, v = self.cap
s = set(self.ints); s.discard(4); s.add(x); s.add(4); s.remove(j + 1); print(sorted(s), len(s))
a = np.zeros(3, dtype=int); a[j] = y; a[0] += 1.5; print(a)
a = np.array(self.ints); a += x; print(a)
a = self.floats.copy(); b = a[1:]; b *= 2; a[:1] = i; a[a < 0] = 0; a.sort(); print(a, b)
a = np.arange(6.0); m = a.reshape(2, 3); m[1, j] = x; m[0] += 1; a[1:] = a[:-1]; print(a, m)
a = np.zeros(2, np.uint8); a[0] = 100 * i; print(a)
self.mark[0] = i; self.mark[1] = self.mixed[j] > 1; self.mark[2] = x ** y
d = np.diag(np.ones((2, 2)) * x); e = np.zeros((2, 2)) - 1; print(d, e)
m = np.zeros((2, 3)); m[i % 2, 1:] = x; m[0, j] += 1; m[1] = 2; m[:, 0] = i; print(m)
m = np.zeros((2, 3), int); m[j] = y; m[j:, i] = x; m[0] += 1; print(m)
m = np.zeros((4, 4)); m[j] = self.floats; m[:, i] = m[j]; m[0] = m[:, 1]; print(m)
a = np.arange(8); a[1::2] = a[2:6]; a[:4] = a[::-2]; a[::-1] = a; a[:0:-1] = a[-2::-1]; print(a)
assert i > 0, "not positive"
assert self.ints[2:]
print("text", i, x, self.mode, None, sep=", ", end="!\\n")
raise ValueError("too many", i)
"""


def lines(text, size):
    """In groups that share one compilation."""
    found = text.strip().splitlines()
    return [found[first : first + size] for first in range(0, len(found), size)]


def check_each(hook, statements, inputs):
    subject = hook("\n".join(f"if self.case == {n}:\n    {s}" for n, s in enumerate(statements)))
    assert subject.obstacle is None
    return {subject.check(case=n, **given) for n in range(len(statements)) for given in inputs}


def printing(expressions):
    return [f"print(({expression},))" for expression in expressions]


@pytest.mark.parametrize("expressions", lines(NUMBERS, 13), ids=lambda group: group[0])
def test_numbers(expressions, hook):
    check_each(hook, printing(expressions), INPUTS + EXTREMES[: 3 * ("i << j" not in expressions)])


@pytest.mark.parametrize("expressions", lines(CONTAINERS, 6) + lines(ARRAYS, 4), ids=lambda g: g[0])
def test_containers(expressions, hook):
    check_each(hook, printing(expressions), INPUTS)


@pytest.mark.parametrize("statements", lines(STATEMENTS, 6), ids=lambda group: group[0])
def test_statements(statements, hook):
    check_each(hook, statements, INPUTS)
