"""The tail fit against igraph, against known distributions and against published figures."""

import json
from pathlib import Path

import igraph
import numpy as np
import pytest
from scipy import stats
from scipy.special import zeta

import netevo
from netevo.tails.families import families
from netevo.tails.resampling import draw

DATA = Path(__file__).parents[3] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real data files are not here")


def zipf(gamma, size, seed=0):
    return np.random.default_rng(seed).zipf(gamma, size)


def weighted(weight, size, seed=0):
    k = np.arange(1, 200_000)
    return np.random.default_rng(seed).choice(k, size, p=weight(k) / weight(k).sum())


def test_the_exact_likelihood_is_unbiased_at_degree_one():
    degrees = zipf(2.5, 100_000)
    for result in (netevo.tail(degrees), netevo.tail(degrees, k_min=1)):
        assert result.gamma == pytest.approx(2.5, abs=0.02)
    shortcut = 1 + 1 / np.log(degrees / 0.5).mean()
    assert shortcut != pytest.approx(2.5, abs=0.4)


@pytest.mark.parametrize("gamma", [2.2, 2.6, 3.5])
@pytest.mark.parametrize("shift", [0, 4])
def test_the_exponent_is_igraphs(gamma, shift):
    degrees = zipf(gamma, 5000) + shift
    ours = netevo.tail(degrees)
    theirs = igraph.power_law_fit(degrees.tolist(), xmin=ours.k_min, p_precision=0.5)
    assert ours.gamma == pytest.approx(theirs.alpha, abs=1e-4)


def test_a_very_heavy_tail():
    result = netevo.tail(zipf(1.3, 5000), k_min=1)
    assert result.gamma == pytest.approx(1.3, abs=4 * result.gamma_error)


@pytest.mark.parametrize("seed", range(4))
def test_k_min_is_the_one_that_a_plain_search_finds(seed):
    degrees = weighted(lambda k: (k + 3.0) ** -3, 3000, seed)

    def distance(k_min):
        tail = np.sort(degrees[degrees >= k_min])
        gamma = netevo.tail(degrees, k_min=int(k_min)).gamma
        k = np.arange(k_min, tail[-1] + 2)
        seen = 1 - np.searchsorted(tail, k) / len(tail)
        return np.abs(seen - zeta(gamma, k) / zeta(gamma, k_min)).max()

    candidates = [k for k in np.unique(degrees) if (degrees >= k).sum() >= 50]
    result = netevo.tail(degrees)
    assert result.k_min == min(candidates, key=distance)
    assert result.power_law.distance == pytest.approx(distance(result.k_min), rel=1e-4)


def test_the_standard_error_is_the_spread_of_the_exponent():
    fits = [netevo.tail(zipf(2.5, 2000, seed), k_min=1) for seed in range(200)]
    spread = np.std([fit.gamma for fit in fits])
    # The spread of 200 fits is itself uncertain by 5%.
    assert spread == pytest.approx(np.mean([fit.gamma_error for fit in fits]), rel=0.15)


def test_zeros_are_counted_and_left_out():
    degrees = zipf(2.2, 3000)
    plain, padded = (
        netevo.tail(data, resamples=40).to_dict() for data in (degrees, [*degrees, *[0] * 100])
    )
    assert padded == plain | {"zeros": 100}


@pytest.mark.parametrize("degrees", [[8, 8, 3, 1], [5] * 1000, [0] * 100, [1, 2] * 500, []])
def test_too_little_data(degrees):
    result = netevo.tail(degrees)
    assert result.verdict == "too little data"
    assert (result.gamma, result.power_law_plausible, result.to_dict()["best"]) == (None,) * 3
    assert result.plot().get_title() == "Too little data"


@pytest.mark.parametrize("c", [1, 3, 10])
@pytest.mark.parametrize("seed", range(3))
def test_random_attachment_is_not_called_scale_free(c, seed):
    rng = np.random.default_rng(seed)
    sources = np.repeat(np.arange(1, 10_000), c)
    result = netevo.tail(np.column_stack([sources, rng.integers(sources)]))
    assert (result.verdict, result.power_law_plausible) == ("no evidence of a power law", False)
    assert f"{result.tail_size:,} degrees from {result.k_min} to {result.k_max}" in result.reason


@pytest.mark.parametrize("mean", [4, 2000])
def test_a_random_graph_is_not_called_scale_free(mean):
    result = netevo.tail(np.random.default_rng(0).poisson(mean, 10_000), resamples=20)
    assert result.verdict == "no evidence of a power law"
    assert all(np.isfinite(fit.log_likelihood) for fit in result.fits.values())


def test_the_p_value_is_uniform_for_power_laws_and_small_for_others():
    true = [netevo.tail(zipf(2.3, 1000, seed), resamples=39).p_value for seed in range(40)]
    assert stats.kstest(true, "uniform").pvalue > 0.01
    wrong = netevo.tail(weighted(lambda k: (k + 2.0) ** -2.3, 5000), k_min=1, resamples=100)
    assert wrong.p_value < 0.02
    assert (wrong.verdict, wrong.best) == ("not a power law", "shifted_power_law")


def test_synthetic_tails_follow_the_power_law():
    drawn = draw(1.5, 3, 200_000, np.random.default_rng(0))
    for k in (4, 30, 1003, 50_000):
        expected = 200_000 * zeta(1.5, k) / zeta(1.5, 3)
        assert drawn.from_degree(k).size == pytest.approx(expected, abs=4 * expected**0.5)


@pytest.mark.parametrize(
    ("family", "weight", "truth"),
    [
        ("power_law", lambda k: k**-2.5, {"gamma": 2.5}),
        ("shifted_power_law", lambda k: (k + 5.0) ** -3, {"gamma": 3, "shift": 5}),
        ("cutoff", lambda k: k**-1.5 * np.exp(-k / 800), {"gamma": 1.5, "rate": 1 / 800}),
        ("exponential", lambda k: np.exp(-k / 20), {"rate": 0.05}),
        (
            "lognormal",
            lambda k: -np.diff(stats.lognorm(1.2, scale=np.e**2).sf([k - 0.5, k + 0.5]), axis=0)[0],
            {"mu": 2, "sigma": 1.2},
        ),
    ],
)
def test_each_family_is_recognised_with_its_parameters(family, weight, truth):
    result = netevo.tail(weighted(weight, 30_000), k_min=2)
    assert result.best == family
    fit = result.fits[family]
    for name, value in truth.items():
        low, high = fit.intervals[name]
        assert low < fit.parameters[name] < high
        assert abs(fit.parameters[name] - value) < high - low < 0.3 * value  # Four errors.
    k, at_least = fit.at_least(200)
    exact = np.cumsum(weight(np.arange(2, 200_000))[::-1])[::-1]
    assert at_least[:30] == pytest.approx(exact[:30] / exact[0], rel=0.1)
    assert k[0] == 2


def test_each_family_sums_to_one():
    k = np.arange(3.0, 2e6)
    values = [(3.0,), (3.5, 7.0), (0.7, 1e-4), (3.0, 1.5), (0.01,)]
    for family, parameters in zip(families(3, 1000), values, strict=True):
        assert np.exp(family.log_p(k, 3, *parameters)).sum() == pytest.approx(1, abs=1e-7)


@pytest.mark.slow
def test_intervals_cover_about_95_percent():
    fits = [
        netevo.tail(weighted(lambda k: (k + 5.0) ** -3, 3000, seed), k_min=1).fits
        for seed in range(200)
    ]
    for name, value in {"gamma": 3, "shift": 5}.items():
        intervals = [fit["shifted_power_law"].intervals[name] for fit in fits]
        assert 0.905 <= np.mean([low < value < high for low, high in intervals]) <= 0.99


@needs_data
def test_moby_dick_gives_the_published_figures():
    words = np.loadtxt(DATA / "words.txt", dtype=int)
    result = netevo.tail(np.append(words, [0] * 100), resamples=200)
    assert (result.n, result.zeros, result.k_min, result.tail_size) == (18_855, 100, 7, 2958)
    assert (round(result.gamma, 2), round(result.gamma_error, 2)) == (1.95, 0.02)
    assert (result.verdict, result.best) == ("plausible", "power_law")
    published = {"lognormal": (0.395, 0.69), "exponential": (9.09, 0), "cutoff": (-0.899, 0.18)}
    for name, (ratio, p_value) in published.items():
        assert result.fits[name].ratio == pytest.approx(ratio, rel=0.03)
        assert result.fits[name].p_value == pytest.approx(p_value, abs=0.02)


@needs_data
@pytest.mark.parametrize(
    ("name", "gamma", "k_min"),
    [
        ("as-22july06.gml", 2.09, 5),
        ("CollegeMsg.txt", 2.83, 35),
        ("soc-sign-bitcoinotc.csv", 2.05, 7),
    ],
)
def test_real_networks_give_igraphs_fit(name, gamma, k_min):
    result = netevo.tail(DATA / name)
    assert (round(result.gamma, 2), result.k_min) == (gamma, k_min)


def test_the_command(cli, tmp_path):
    degrees = zipf(2.2, 3000)
    np.savetxt(tmp_path / "degrees.txt", degrees, fmt="%d")
    report = json.loads(cli("tail degrees.txt --resamples 40 --json --plot tail.png").stdout)
    assert report["gamma"] == netevo.tail(degrees).gamma
    assert {"n", "gamma_error", "k_min", "power_law_plausible", "best"} <= report.keys()
    assert report["fits"]["power_law"]["parameters"]["gamma"] == pytest.approx(
        report["gamma"], 1e-4
    )
    assert (tmp_path / "tail.png").read_bytes().startswith(b"\x89PNG")
    assert "shifted power law" in cli("tail degrees.txt --resamples 40").stdout
    assert "lognormal" in netevo.tail(degrees, resamples=40)._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.txt", "cannot read missing.txt"),
        ("degrees.txt --k-min 0", "k_min"),
        ("degrees.txt --by in", "no in-degrees"),
        ("degrees.txt --plot tail.bmp", ".png"),
        ("degrees.txt --separator xy", "--separator"),
    ],
)
def test_bad_input_gets_one_line(cli, tmp_path, arguments, message):
    (tmp_path / "degrees.txt").write_text("1\n2\n")
    result = cli("tail", arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
