import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.image import imread

import netevo
from netevo.plots import canvas
from netevo.plots.network import draw_network

BA = netevo.Model.load("ba")


@pytest.fixture(scope="module")
def swept():
    vary = ["node-deletion.r=0.2,0,1", "external.a=0,2"]
    return netevo.sweep(BA, vary, runs=3, nodes=300, seed=1, workers=1)


def test_curves_show_means_errors_and_theory_on_the_callers_axes(swept):
    ax = Figure().add_subplot()
    assert swept.plot("mean_degree", ax) is ax
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("node-deletion.r", "mean degree")
    points, _, [bars] = ax.containers[1]
    at = (swept["node-deletion.r"] == 0.2) & (swept["external.a"] == 2)
    mean, error = swept["mean_degree"][at].mean(), swept["mean_degree"][at].std(ddof=1) / 3**0.5
    assert points.get_xydata()[1] == pytest.approx([0.2, mean])
    assert bars.get_segments()[1][:, 1] == pytest.approx([mean - error, mean + error])
    names = [text.get_text() for text in ax.get_legend().get_texts()]
    assert names == ["external.a = 0", "external.a = 2", "theory"]


def test_a_heat_map_puts_each_mean_in_its_cell_and_leaves_failures_empty(swept):
    cells = swept.heat_map("edges").collections[0].get_array()
    at = (swept["node-deletion.r"] == 0.2) & (swept["external.a"] == 2)
    assert cells[1, 1] == pytest.approx(swept["edges"][at].mean())
    assert cells.mask.tolist() == [[False, False, True]] * 2
    assert swept.heat_map("edges").get_yticks().tolist() == [0, 2]


def test_a_phase_diagram_is_painted_as_its_legend_says(tmp_path):
    model = BA.with_values({"external.c": 3, "internal.m": 2})
    vary = ["node-deletion.r=0:1:9", "external.a+internal.s=0:20:9"]
    diagram = netevo.phase_diagram(model, vary)
    ax = diagram.plot()
    ax.figure.savefig(tmp_path / "p.png", dpi=ax.figure.dpi)
    pixels = imread(tmp_path / "p.png")[::-1]
    places = {"exponential": (0.8, 15), "> 3": (0.2, 8), r"\leq 3": (0.1, 1)}
    for patch, (name, place) in zip(ax.get_legend().get_patches(), places.items(), strict=True):
        x, y = ax.transData.transform(place).astype(int)
        assert name in patch.get_label()
        assert pixels[y, x, :3] == pytest.approx(to_rgb(patch.get_facecolor()), abs=0.01)
    assert "data:image/png" in diagram._repr_html_()


def test_parameters_that_are_words_get_named_ticks():
    vary = ["external.distribution=fixed,poisson", "external.a=0,1"]
    result = netevo.sweep(BA, vary, nodes=100, seed=1, workers=1)
    for ax in (result.plot(), result.heat_map(), netevo.phase_diagram(BA, vary).plot()):
        assert [tick.get_text() for tick in ax.get_xticklabels()] == ["fixed", "poisson"]


def test_histories_and_ensembles_are_drawn_from_their_own_numbers():
    history = netevo.History("max_degree", track=[0, 20])
    BA.run(nodes=200, seed=1, observers=[history])
    ax = history.plot()
    assert ax.get_xscale() == "log"
    assert list(ax.lines[0].get_ydata()) == history.values("max_degree")[1:]
    line = history.plot_trajectories().lines[1]
    np.testing.assert_array_equal(line.get_ydata(), history.trajectories[20][1:])
    made = netevo.ensemble(BA, 5, nodes=200, seed=1, workers=1)
    assert sum(bar.get_height() for bar in made.plot("gamma").patches) == 5
    assert made.plot_degrees(cumulative=True).lines[0].get_ydata()[0] == pytest.approx(1)


def test_a_small_network_is_drawn_and_a_large_one_refused():
    run = netevo.Model.load("fig2b").run(nodes=30, seed=1)
    [artist] = draw_network(run).artists
    assert len(artist.get_vertices().get_offsets()) == 30
    with pytest.raises(netevo.InputError, match="2,000 nodes"):
        draw_network(BA.run(nodes=2001, seed=1))


@pytest.mark.parametrize(
    ("name", "opening"), [("f.png", b"\x89PNG"), ("f.SVG", b"<?xml"), ("f.pdf", b"%PDF")]
)
def test_formats(tmp_path, name, opening):
    canvas.save(canvas.axes(), tmp_path / name)
    assert [file.name for file in tmp_path.iterdir()] == [name]
    assert (tmp_path / name).read_bytes().startswith(opening)


def test_the_sweep_command_draws_what_is_asked(cli):
    vary = "--vary external.a=0,1 --vary external.c=1,2 --workers 1"
    cli("sweep -n 60", vary, "--show edges --plot curves.svg --heat-map map.svg")
    for name in ("curves.svg", "map.svg"):
        with open(name) as file:
            assert "<!-- edges -->" in file.read()
