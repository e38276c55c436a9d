import csv
import json

import numpy as np
import pytest

import netevo
from netevo.experiments import phases, runner

C, M = 3, 2
MODEL = netevo.Model.load("ba").with_values({"external.c": C, "internal.m": M})
TIED = "external.a+internal.s"


def closed_forms(r=0.0, q=0.0):
    """Equations 9 and 11 of Ghoshal, Chi and Barabasi."""
    mean = 2 * (C + M * (1 - q)) / (1 + r)
    loss = r + 2 * q * M / mean
    with np.errstate(divide="ignore"):
        return {"a_c": (mean - C) / loss, "a_c_star": (mean - 2 * C) / (1 + 2 * loss)}


@pytest.mark.parametrize("key", ["node-deletion.r", "edge-deletion.q"])
def test_figure_3_has_the_papers_curves_and_regions(key):
    diagram = netevo.phase_diagram(MODEL, {key: "0:1:12", TIED: "0:20:14"})
    for name, [line] in diagram.curves.items():
        assert len(line) > 8
        expected = closed_forms(**{key[-1]: line[:, 0]})[name]
        assert line[:, 1] == pytest.approx(expected, abs=1e-5)
    borders, a = closed_forms(**{key[-1]: diagram[key]}), diagram[TIED]
    power_law = np.where(a <= borders["a_c_star"] + 1e-9, "gamma<=3", "gamma>3")
    expected = np.where(a > borders["a_c"], "exponential", power_law)
    assert set(expected) == set(phases.REGIMES)
    assert list(diagram["regime"]) == list(expected)


def test_off_the_papers_line_the_border_is_where_gamma_is_3():
    diagram = netevo.phase_diagram(MODEL, ["internal.m=0.5:3:5", "external.a=0:200:6"])
    [line] = diagram.curves["a_c_star"]
    for m, a in line:
        gamma = MODEL.with_values({"internal.m": m, "external.a": a}).theory().gamma
        assert gamma == pytest.approx(3, abs=1e-6)
    assert diagram.curves["a_c"] == []


def test_simulated_points_measure_the_regime_that_they_lie_in():
    diagram = netevo.phase_diagram(MODEL, {"edge-deletion.q": "0:1:3", TIED: "0.1:60:4:log"})
    diagram.simulate(4, nodes=20_000, seed=1, workers=1)
    clear = []
    for point in diagram.simulated_points():
        values = dict.fromkeys(TIED.split("+"), point[TIED])
        theory = MODEL.with_values(values | {"edge-deletion.q": point["edge-deletion.q"]}).theory()
        drift = theory.law.linear.drift
        # One run of this size fixes the drift to about 0.01, so 0.04 is four standard errors.
        assert point["drift"] == pytest.approx(drift, abs=0.04)
        if min(abs(drift), abs(drift - 0.5)) > 0.04:
            clear.append((point["regime"], theory.regime))
    assert set(clear) == {(regime, regime) for regime in phases.REGIMES}


def test_points_without_a_model_are_marked_and_counted(caplog):
    diagram = netevo.phase_diagram(MODEL, ["external.a=0,1", "external.b=0,1"])
    assert diagram.matrix("regime").tolist()[0][0] == "invalid"
    assert diagram.shares["invalid"] == 0.25
    assert "1 of 4 points" in caplog.text


def test_a_slow_theory_is_spread_over_workers_with_the_same_result(monkeypatch):
    vary = ["node-deletion.r=0:1:4", f"{TIED}=0:20:4"]
    alone = netevo.phase_diagram(MODEL, vary)
    monkeypatch.setattr(runner, "monotonic", iter(range(0, 1000, 2)).__next__)
    assert netevo.phase_diagram(MODEL, vary, workers=2).rows == alone.rows


def test_the_command_takes_a_mechanism_and_its_required_key_from_vary(cli):
    result = cli(
        f"phase --external c=3 --internal m=2 --vary node-deletion.r=0:1 --vary {TIED}=0:20:3",
        "--out phase.csv --plot phase.svg --json",
    )
    answer = json.loads(result.stdout)
    assert len(answer["x"]["values"]) == phases.RESOLUTION
    assert [1, 2] in np.round(answer["curves"]["a_c"][0], 6).tolist()
    with open("phase.csv") as file:
        assert [row["regime"] for row in csv.DictReader(file)] == [
            point["regime"] for point in answer["points"]
        ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "twice"),
        ("--vary external.b=1", "needs a range"),
        ("--vary nodes=10,20", "large networks"),
        ("--vary external.b=1:2 -n 100", "--simulate"),
        ("--vary external.b=1:2 --simulate 3", "-n or --steps"),
        ("--vary external.b=1:2 --plot a.jpg", ".png"),
        ("--vary external.b=1:2 --out missing/a.csv", "no folder"),
    ],
)
def test_the_command_refuses_in_one_line(cli, arguments, message):
    result = cli("phase --external c=3 --vary external.a=0:1", arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
