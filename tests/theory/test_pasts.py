"""A run is set beside a theory only if that theory is about its whole past."""

import pytest

import netevo
from netevo.cli.options import parse_model
from netevo.measures.named import gamma

BA, UNIFORM = parse_model("ba"), parse_model("--external c=3,a=1,b=0")
TURNOVER = parse_model("--external c=3,a=1 --node-deletion r=1")


def curves(ax):
    return [text.get_text().split(",")[0] for text in ax.get_legend().get_texts()][:-1]


def test_stages_under_different_models_get_no_curve_and_no_exponent(tmp_path):
    run = UNIFORM.run(2000, seed=1).resume(BA, nodes=4000)
    run.save_checkpoint(tmp_path / "run.npz")
    later = netevo.load_checkpoint(tmp_path / "run.npz").resume(nodes=5000, seed=2)
    for staged in (run, later):
        ax = staged.plot()
        assert (curves(ax), gamma(staged)) == ([], None)
        assert "different models" in ax.get_title()


@pytest.mark.parametrize(
    "make",
    [
        lambda: BA.run(2000, seed=1).resume(nodes=4000),
        lambda: BA.run(2000, seed=1).resume(nodes=4000, seed=2),
        lambda: UNIFORM.run(steps=1, seed=1).resume(BA, nodes=4000),
        lambda: BA.run(300, seed=1).resume(TURNOVER, steps=4000),
        lambda: TURNOVER.run(start_nodes=300, steps=4000, seed=1),
        lambda: parse_model("--external c=9 --edge-deletion q=1,m=8").run(100, seed=1),
    ],
    ids=["resumed", "another seed", "one step", "stage died", "start died", "usual start"],
)
def test_a_past_that_leaves_no_trace_keeps_the_curve(make):
    assert curves(make().plot()) == ["theory"]


@pytest.mark.parametrize(
    ("start", "drawn"),
    [
        ({"start_nodes": 4}, ["theory"]),
        ({"start_nodes": 100}, ["approximate theory"]),
        ({"start_nodes": 2000}, []),
        ({"start_nodes": 100, "start_edges": 4000}, []),
    ],
)
def test_a_start_weakens_the_curve_and_then_removes_it(start, drawn):
    assert curves(BA.run(4000, seed=1, **start).plot()) == drawn
    ensemble = netevo.ensemble(BA, 2, nodes=4000, seed=1, workers=1, **start)
    assert curves(ensemble.plot_degrees()) == drawn
