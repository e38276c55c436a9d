"""The paper's phase transition: random attachment turns a power law into an exponential."""

import argparse

import netevo
from netevo.plots import canvas
from netevo.plots.degrees import draw_counts, draw_theory, label_axes
from netevo_plugins import ExternalAddition, InternalAddition, NodeDeletion

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--nodes", type=int, default=100_000)
nodes = parser.parse_args().nodes

model = netevo.Model([ExternalAddition(c=3), InternalAddition(m=2), NodeDeletion(r=0.4)])
a_c, a_c_star = model.theory().a_c, model.theory().a_c_star
print(f"gamma <= 3 up to a = s = {a_c_star:.3f}; the power law ends at {a_c:.3f}")

figure = canvas.figure(13, 3.8)
panels = figure.subplots(1, 4, sharey=True)
points = {
    "below $a_c^*$": a_c_star / 2,
    "below $a_c$": a_c / 4,
    "at $a_c$": a_c,
    "above $a_c$": 4 * a_c,
}
for ax, (place, a) in zip(panels, points.items(), strict=True):
    comparison = model.with_values({"external.a": a, "internal.s": a}).compare(nodes=nodes, seed=1)
    print(f"a = s = {a:6.3f}  {comparison.prediction.regime:12} {comparison.verdict}")
    counts = comparison.checks[0].counts
    draw_counts(ax, counts, label="simulation")
    ax.set(xlim=(0.8, nodes / 10), ylim=(0.01 / nodes**1.5, 2))
    draw_theory(ax, comparison.prediction)
    label_axes(ax, "total", False, counts)
    ax.set(title=f"a = s = {a:.3g}, {place}", xlabel="degree $k$")
    ax.legend(frameon=False, loc="upper right", fontsize=9)
    ax.label_outer()
canvas.save(figure, "three_phases.png")
