import numpy as np
import pandas
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import netevo
from netevo.data import seeds
from netevo.experiments.grid import Grid
from netevo.experiments.variations import variations_of
from netevo.support.spacing import is_geometric

MODEL = netevo.Model.load("ba")


def grid(*vary):
    return Grid.of(MODEL, variations_of(vary))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("external.a=0:0.8:9", (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)),
        ("external.a=2:1:3", (2, 1.5, 1)),
        ("external.a=0.01:10:4:log", (0.01, 0.1, 1, 10)),
        ("external.a= 1, 2,5", (1, 2, 5)),
        ("external.a=7", (7,)),
        ("nodes=1e2:1e3:3:log", (100, 316, 1000)),
        ("external.distribution=fixed,poisson", ("fixed", "poisson")),
        ("external.c=1:2:3,3:2:1", ("1:2:3", "3:2:1")),
        ("aging.on=external,", ("external",)),
    ],
)
def test_values(text, values):
    model = MODEL.with_values({"aging.nu": 1})
    assert Grid.of(model, variations_of(text)).variations[0].values == values


def test_the_last_variation_changes_fastest_and_tied_keys_move_together():
    made = grid("node-deletion.r=0,0.5", "external.a+internal.s=1,2,3")
    assert [made.values(point) for point in (0, 1, 3)] == [[0, 1], [0, 2], [0.5, 1]]
    values = made.model_with(made.values(5)).to_dict()
    assert values["node-deletion"]["r"] == 0.5
    assert values["external"]["a"] == values["internal"]["s"] == 3


def test_a_default_that_follows_another_key_follows_it_at_every_point():
    made = grid("internal.m=1,4", "edge-deletion.q=0.5")
    assert made.model_with(made.values(1)).to_dict()["edge-deletion"]["m"] == 4


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        (["external.a"], "NAME=VALUES"),
        (["a=1,2"], "MECHANISM.KEY"),
        (["external.a="], "no values"),
        (["external.a=0:1"], "start:stop:count"),
        (["external.a=0:1:2.5"], "whole number"),
        (["external.a=0:1:1e9"], "whole number"),
        (["external.a=0:inf:3"], "finite"),
        (["external.a=0:1:3:log"], "positive"),
        (["external.a=1,x"], "a=x"),
        (["external.a=1,1.0"], "repeated"),
        (["external.alpah=1,2"], "did you mean alpha"),
        (["extrenal.a=1,2"], "did you mean external"),
        (["external.a=1,2", "external.a+internal.s=1"], "twice"),
        (["external.a=0:1:2000", "external.b=1:2:2000"], "limit"),
    ],
)
def test_refusals_name_the_cause(vary, message):
    with pytest.raises(netevo.InputError, match=message):
        grid(*vary)


KEYS = ["external.a", "external.c", "external.trials", "external.by", "node-deletion.r"]
KEYS += ["aging.on", "aging.nu", "fitness.distribution", "nodes", "external.kernel", ".", "a.b.c"]
WORDS = ["0", "1", "3", "-1", "0.5", "1e308", "-1e308", "1.7976931348623157e308", "5e-324", "1e400"]
WORDS += ["nan", "log", "", " ", "true", "in", "external", "9" * 5000, "1_0", "\N{SUPERSCRIPT TWO}"]
names = st.lists(st.sampled_from(KEYS) | st.text(max_size=4), min_size=1, max_size=2).map("+".join)
words = st.lists(st.sampled_from(WORDS) | st.text(max_size=2), max_size=4)
values = st.builds(str.join, st.sampled_from(":,"), words)


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.lists(st.builds("{}={}".format, names, values) | st.text(), min_size=1, max_size=2))
@example(["external.a=1.7976931348623157e308:1.7976931348623157e308:3:log"])
@example(["external.a=-1e308:1e308:3"])
@example(["nodes=1:1e308:3"])
@example(["nodes=" + "0" * 5000 + "1"])
def test_any_text_gives_a_grid_or_an_input_error(texts):
    try:
        made = grid(*texts)
    except netevo.InputError as error:
        assert str(error)
    else:
        assert len(made.values(len(made) - 1)) == len(texts)


def test_an_axis_is_logarithmic_only_if_its_values_are():
    assert is_geometric([100, 1000, 10_000])
    assert is_geometric([1, 2, 5, 10, 20])
    assert not is_geometric([1, 11, 21, 31])
    assert not is_geometric([0, 1, 10, 100])


def test_derived_seeds_are_distinct_extensible_and_safe_in_a_spreadsheet():
    many = seeds.spawn(42, 5000)
    assert len({*many, *seeds.spawn(43, 5000)}) == 10_000
    assert seeds.spawn(42, 10) == many[:10]
    assert max(many) < 10**15


FAST = {"nodes": 30, "seed": 1, "workers": 1, "fit": False}


@pytest.mark.parametrize(
    ("vary", "points"),
    [
        ([{"external.c": 1, "external.a": 2}, {"external.a": 0.5, "external.c": 2}], "1,2 2,0.5"),
        ([{"external.c": 1}, {"external.a": np.float32(2)}], "1,0 3,2"),
        ([{"external.c": [1, 2], "external.a": 1}, {"external.c": 4}], "1,1 2,1 4,0"),
        ([{"external.c": iter([1, 2])}, {"external.a": range(2)}], "1,0 1,1 2,0 2,1"),
        ([{"external.c": 2, "external.a": 1}], "2,1"),
        (pandas.DataFrame({"external.c": [2, 1], "external.a": [0, 1]}), "2,0 1,1"),
    ],
)
def test_a_list_of_dicts(vary, points):
    made = netevo.sweep(netevo.Model.load("ba"), vary, **FAST)
    assert " ".join(f"{row['external.c']:g},{row['external.a']:g}" for row in made) == points
    for row in made:
        model = netevo.Model.load("ba").with_values({name: row[name] for name in made.parameters})
        assert model.run(30, seed=row["seed"]).edge_count == row["edges"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"vary": [{"external.a": 1}, {"external.a": 1.0}]}, "a point twice"),
        ({"vary": [{"external.a": 1}, {"aging.nu": 1}]}, "needs aging.nu"),
        ({"vary": [1, 2]}, "cannot vary 1"),
        ({"vary": {"external": {"a": [1]}}}, "cannot vary external"),
        ({"measures": 3}, "names or functions"),
        ({"workers": "many"}, "workers=many"),
    ],
)
def test_other_arguments_get_one_line(arguments, said):
    with pytest.raises(netevo.InputError, match=said):
        netevo.sweep(netevo.Model.load("ba"), **FAST | arguments)


def test_seeds_and_measures_as_python_has_them():
    def seeds(seed):
        made = netevo.ensemble(netevo.Model.load("ba"), np.int8(2), **FAST | {"seed": seed})
        return made.values("seed")

    assert seeds(np.uint64(2**63 + 5)) == seeds(2**63 + 5) != seeds(5)
    assert seeds(np.random.default_rng(1)) == seeds(np.random.default_rng(1)) != seeds(1)
    made = netevo.sweep(netevo.Model.load("ba"), None, measures=lambda run: run.steps, **FAST)
    assert made.values("<lambda>") == made.values("steps")


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_missing_cell_of_a_data_frame_keeps_the_models_value(library):
    points = [{"external.c": 1, "external.a": 2}, {"external.c": 2}, {"external.a": 1}]
    frame = pytest.importorskip(library).DataFrame(points)
    options = {"nodes": 30, "seed": 1, "workers": 1, "fit": False}
    tables = [netevo.sweep(netevo.Model.load("ba"), one, **options).rows for one in (frame, points)]
    assert tables[0] == tables[1]
