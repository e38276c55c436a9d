"""The four processes, against values from an independent solver and the rows' own formulas."""

import json
from pathlib import Path

import numpy as np
import pytest

from netevo.cli.options import parse_model
from netevo.theory import registered

BASE = json.loads((Path(__file__).parent / "reference_values.json").read_text())["base"]
ROWS = [entry for entry in registered() if entry.table]
FOUR = "--external c={c},a={a},b={b} --internal m={m},s={s},t={t}"
FOUR += " --node-deletion r={r} --edge-deletion q={q}"


def predict(flags):
    return parse_model(flags).theory()


def close(value):
    return None if value is None else pytest.approx(value, rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("reference", BASE, ids=lambda reference: reference["name"])
def test_reference_values(reference):
    p = reference["parameters"]
    prediction = predict(FOUR.format(**p))
    assert prediction.exact
    assert prediction.phase == reference["phase"]
    for key in ("mean_degree", "gamma", "k0", "k_shift", "Omega", "r_c"):
        assert getattr(prediction, key.lower()) == close(reference[key]), key
    on_line = p["m"] == 0 or p["a"] * p["t"] == p["s"] * p["b"]
    for key in ("a_c", "a_c_star"):
        assert getattr(prediction, key) == close(reference[key] if on_line else None), key
    shares = prediction.p_k(1000)
    for k, share in reference["p_k"].items():
        assert shares[int(k)] == pytest.approx(share, rel=1e-9, abs=1e-300), k
    if reference["name"][0] == "T":
        assert reference["name"].startswith(f"T{prediction.table}.{prediction.row} ")


def test_the_registry_has_every_row():
    expected = [(2, row) for row in range(1, 10)] + [(3, row) for row in range(1, 12)]
    assert [(entry.table, entry.row) for entry in ROWS] == expected


@pytest.mark.parametrize("entry", ROWS, ids=lambda entry: entry.name)
def test_each_printed_formula_gives_the_numbers_of_the_rates(entry):
    rng = np.random.default_rng(entry.row)
    for _ in range(5):
        c, m, b, t = rng.uniform(1, 4, 4)
        x, y, r, q = rng.uniform(0.05, 0.4, 4)
        y = x if "Re+Ri+D" in entry.label else y
        x, y, m = x * ("Re" in entry.label), y * ("Ri" in entry.label), m * ("i" in entry.label)
        r, q = r * ("Dn" in entry.label), q * ("Dl" in entry.label)
        p = dict(c=c, m=m, a=x * b, s=y * t, r=r, q=q)
        p |= dict(b=b * ("Pe" in entry.label), t=t * ("Pi" in entry.label))
        prediction = predict(FOUR.format(**p))
        assert (prediction.label, prediction.entry.name) == (entry.label, entry.name)
        K = 2 * (c + m * (1 - q)) / (1 + r)
        symbols = p | dict(x=x, y=y, K=K, W=K * (K - c), gamma=prediction.gamma)
        symbols |= dict(h=c * x / (x + K) + 2 * m * y / (y + K), l=r + 2 * q * m / K)
        assert eval(entry.formula, symbols) == close(prediction.gamma)
        assert eval(entry.k0, symbols) == close(prediction.k0)


@pytest.mark.parametrize(
    "flags",
    [
        "fig2a",
        "fig2b",
        "--external c=3,a=1 --internal m=2,s=2 --node-deletion r=0.3",
        "--external c=3 --internal m=2 --edge-deletion q=0.3,m=1",
        "--external c=3 --edge-deletion q=0.3,m=1",
    ],
)
def test_other_combinations_get_the_general_solution(flags):
    prediction = predict(flags)
    assert (prediction.table, prediction.formula) == (None, "1 + 1/(g - l)")


@pytest.mark.parametrize(
    "flags",
    [
        "--external c=3 --directed",
        "--external c=3,alpha=0.9",
        "--external c=3,a=1 --node-deletion r=0.2,alpha=1",
        "--external c=3 --rewiring w=1",
    ],
)
def test_no_row_holds_outside_the_papers_model(flags):
    prediction = predict(flags)
    assert prediction.available
    assert (prediction.table, prediction.a_c, prediction.r_c) == (None, None, None)


def test_the_label_keeps_its_order_whatever_the_flags_do():
    flags = "--edge-deletion q=0.1 --node-deletion r=0.2 --internal m=2,s=1 --external c=3,a=1"
    assert predict(flags).label == "Pe+Pi+Re+Ri+Dn+Dl"
    assert predict(f"--rewiring w=1 {flags}").label == "Pe+Pi+Re+Ri+Dn+Dl+rewiring"


def test_edge_deletion_with_its_own_m_removes_q_times_that():
    own = predict("--external c=3 --internal m=2 --edge-deletion q=0.6,m=1")
    shared = predict("--external c=3 --internal m=2 --edge-deletion q=0.3")
    assert (own.gamma, own.a_c, own.r_c) == pytest.approx((shared.gamma, shared.a_c, shared.r_c))


@pytest.mark.parametrize(
    "flags",
    [
        "--external c=3,a=1,b=2 --internal m=1 --node-deletion r=0.6",
        "--external c=3 --internal m=2,s=1,t=3 --node-deletion r=0.6",
        "--external c=3 --internal m=2,s=1 --edge-deletion q=0.9",
    ],
)
def test_a_rows_own_threshold_is_where_the_power_law_ends(flags):
    model = parse_model(flags)
    parameter, value = model.theory().threshold
    phases = [model.with_values({parameter: value * f}).theory().phase for f in (0.99, 1, 1.01)]
    assert phases == ["power-law", "critical", "exponential"]
    assert model.theory().a_c is None


def test_a_row_that_never_turns_critical_has_no_threshold():
    assert predict("--external c=3,a=1 --internal m=2 --edge-deletion q=0.9").threshold is None


@pytest.mark.parametrize(
    ("a", "regime"), [(4 / 3, "gamma<=3"), (1.34, "gamma>3"), (20, "critical"), (21, "exponential")]
)
def test_regimes_of_figure_3(a, regime):
    model = parse_model("fig2b").with_values({"external.a": a, "internal.s": a})
    assert model.theory().regime == regime


def test_a_fractional_c_is_a_mixture_of_two_birth_degrees():
    shares = predict("--external c=1.25").p_k(2)
    assert shares == pytest.approx([0, 0.75 / 1.5, (0.25 + 0.5 * 0.5) / 2])


@pytest.mark.parametrize("a", [0.5, 19.9, 20, 20.1])
def test_p_k_does_not_depend_on_how_far_it_is_asked_for(a):
    prediction = parse_model("fig2b").with_values({"external.a": a, "internal.s": a}).theory()
    assert prediction.p_k(50) == pytest.approx(prediction.p_k(5000)[:51], rel=1e-11)
