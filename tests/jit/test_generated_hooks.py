"""Random small hooks: compiled, each prints, changes and raises what it does in Python."""

import math
import random
import textwrap

import numpy as np
import pytest

from netevo.jit.compiler.hooks import numbers

# N is a number, W one that is likely whole, S a list or tuple, A an array, and C a condition.
GRAMMAR = {
    "N": """
        (N + N) | (N - N) | (N * N) | (N / N) | (N // N) | (N % N) | (-N) | abs(N) | W | W | C
        ((N % 9 - 3) ** (N % 70 - 2)) | (N ** 0.5) | (N ** 2) | min(N, N) | max(N, N, N) | float(N)
        (N if C else N) | (N or N) | S[W] | A[W] | sum(S) | max(S) | min(S, default=N) | A.sum()
        math.sqrt(N) | math.log(N) | math.exp(N) | np.exp(N) | round(N, 1) | np.float64(N)
        helper(N, N) | self.method(net, S) | self.mark[W] | net.random() | np.mean(S) | A.max()
        """,
    "W": """
        (W + W) | (W - W) | (W * W) | (W // W) | (W % W) | (W & W) | (W ^ W) | (W >> W) | int(N)
        (W << W % 70) | round(N) | math.floor(N) | len(S) | S.index(N) | np.argmax(A) | S.count(N)
        net.degree(W) | net.random_node() | net.random_neighbor(W) | net.round(N % 5) | len(set(S))
        """,
    "S": """
        [N, N] | [W, W, W] | (N, W) | [] | S[W:] | S[::-1] | S[:W:2] | sorted(S) | list(A)
        (list(S) + list(S)) | (list(S) * (W % 3)) | [N + v for v in S] | [v for v in S if v > N]
        list(range(W % 4, W % 7)) | net.neighbors(W) | sorted(set(S) - {N}) | net.ends(W)
        [u * v for u, v in zip(S, S)] | [k for k, v in enumerate(S) if v] | (S if C else S)
        """,
    "A": "np.array(S) | (A + N) | (A * A) | (A / N) | A[W:] | np.cumsum(A) | np.zeros(W % 4)",
    "C": "(N < N) | (N == N) | (N >= N) | (not N) | (N in S) | bool(S) | (C and C) | (S == S)",
}
LEAVES = {
    "N": "a | b | a | b | x | y | i | 0 | 1 | 2.5 | -0.5 | 0.0 | True",
    "W": "i | j | k | k | 0 | 1 | 2 | -1 | 3",
    "S": "p | p | q | self.ints | self.mixed | self.listed",
    "A": "r | self.floats",
    "C": "(i > j) | (a < 1) | net.has_edge(0, k % 6) | (self.mode == 'log')",
}
STATEMENTS = """
    a = N | b = N | k = W | a += N | b /= N | a, b = b, N | a = b = N | q = S | p = list(S)
    p.append(N) | p[W] = N | p[W] /= N | a = p.pop() | p.sort() | p.insert(W, N) | a, k = S
    r = A.copy() | r[W] = N | r *= N | late = N | a = 1 * late | b = None | print((N, S)) | print(A)
    net.add_edge(W, W) | self.mark[W] = N | net.remove_node(W) | k = net.add_node() | assert C
    """
BLOCKS = ["if C:", "for b in list(S):", "for k in range(W % 4):", "while fuel > 0 and C:"]
HELPERS = """
def helper(u, v=2):
    if u > v:
        return u // 2
    return v / 2 if u else 0

def method(self, net, items):
    best = None
    for one in items:
        if best is None or one > best:
            best = one
    return best

Subject.method = method
"""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        # Arrays take long to compile, and `try` never does, so only some hooks have them.
        self.left_out = [] if seed % 4 == 1 else ["A", "np.", "r ", "r["]
        self.catches = seed % 16 == 7

    def choose(self, text):
        options = [one.strip() for one in text.replace("\n", "|").split("|") if one.strip()]
        return self.random.choice(
            [one for one in options if not any(map(one.count, self.left_out))]
        )

    def expand(self, template, depth):
        def replace(symbol):
            is_leaf = depth == 0 or self.random.random() < 0.4
            return self.expand(self.choose((LEAVES if is_leaf else GRAMMAR)[symbol]), depth - 1)

        pieces = template.replace("None", "\0")
        return "".join(replace(c) if c in GRAMMAR else c for c in pieces).replace("\0", "None")

    def statements(self, count, depth):
        return "".join(self.statement(depth) for _ in range(count))

    def statement(self, depth):
        if depth == 0 or self.random.random() < 0.7:
            return self.expand(self.choose(STATEMENTS), 2) + "\n"
        head, body = self.random.choice(BLOCKS), self.statements(2, depth - 1)
        other = textwrap.indent(self.statement(0), "    ")
        if self.catches:
            return f"try:\n{textwrap.indent(body, '    ')}except Exception:\n{other}"
        if not head.startswith("if"):
            leave = self.expand(f"if C:\n    {self.random.choice(['break', 'continue'])}\n", 1)
            body = f"fuel -= 1\n{leave * (self.random.random() < 0.3)}{body}"
        ending = f"else:\n{other}" * (self.random.random() < 0.4)
        return f"{self.expand(head, 1)}\n{textwrap.indent(body, '    ')}{ending}"

    def hook(self):
        array = "r = np.arange(3)\n" * (not self.left_out)
        start = (
            f"a, b, k, fuel, p, q = i, x, 1, 4, [1, 2, i], self.ints\n{array}if j > 0: late = 1\n"
        )
        end = f"print((a, b, k, p, q{', r' * bool(array)}))"
        return start + self.statements(4, 2) + end

    def inputs(self):
        whole, real = [0, 1, 1, 2, 2, 3, 4, -1, -3], [0.0, 0.5, 1.0, 1.5, 2.0, 7.25, -2.5, 1e-3]
        if self.random.random() < 0.15:
            real += [math.inf, math.nan, 1e300]
        pick, size = self.random.choice, self.random.randrange
        return {
            **{name: pick(whole) for name in "ij"},
            **{name: pick(real) for name in "xy"},
            "ints": tuple(pick(whole) for _ in range(1 + size(4))),
            "floats": np.array([pick(real) for _ in range(size(4))]),
        }


def check(hook, seed):
    """The ways in which its runs ended, or nothing if it did not compile."""
    writer = Writer(seed)
    subject = hook(writer.hook(), HELPERS)
    assert "compiler failed" not in (subject.obstacle or ""), subject.source
    ends = [subject.check(**writer.inputs()) for _ in range(12)]
    return [] if subject.obstacle else ends


def test_a_few(hook):
    results = [check(hook, seed) for seed in range(24)]
    assert sum(map(bool, results)) >= 18
    endings = {end.split()[0] for ends in results for end in ends}
    assert {"ZeroDivisionError", "IndexError", "TypeError", "([[0,"} <= endings


@pytest.mark.slow
@pytest.mark.parametrize("first", range(100, 1100, 20))
def test_many(first, hook):
    assert sum(bool(check(hook, seed)) for seed in range(first, first + 20)) >= 10


def test_a_fault_in_the_compiler_would_be_found(hook, monkeypatch):
    monkeypatch.setitem(numbers.SYMBOLS, numbers.operator.lt, "<=")
    monkeypatch.setattr("netevo.jit.native._known", {})
    monkeypatch.setattr("netevo.jit.code_cache.write", lambda *_: None)
    with pytest.raises(AssertionError, match="compiled: "):
        for seed in range(5000, 5200, 4):
            check(hook, seed)
