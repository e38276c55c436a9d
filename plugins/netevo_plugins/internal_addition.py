from __future__ import annotations

import attrs

import netevo


@attrs.frozen
class InternalAddition:
    """Join m pairs of existing nodes, each end picked with weight s + t k^alpha.

    `kernel` picks both ends.
    """

    m: float = netevo.param(1, "Edges per step.", min=0)
    s: float = netevo.param(0, "Weight of random attachment.", min=0)
    t: float = netevo.param(1, "Weight of preferential attachment.", min=0)
    alpha: float = netevo.param(1, "Power of the degree.")
    by: str = netevo.param(
        "total", "Which degree k is, if directed.", choices=("total", "in", "out")
    )
    kernel: netevo.Kernel = netevo.kernel(offset="s", slope="t", power="alpha", by="by")

    @netevo.hookimpl
    def netevo_step(self, net: netevo.Network) -> None:
        for _ in range(net.round(self.m)):
            net.link(self.kernel, self.kernel)

    @netevo.hookimpl
    def netevo_rates(self, rates: netevo.Rates) -> None:
        rates.label("Pi", position=2, when=self.m and self.t)
        rates.label("Ri", position=4, when=self.m and self.s)
        rates.attach(2 * self.m, self.kernel, end="either")

    @netevo.hookimpl
    def netevo_prepare(self, plan: netevo.Plan) -> None:
        if self.m and self.kernel.is_zero:
            raise ValueError("s and t are both 0, so no node can be picked: make one positive")
        plan.expect(edges=self.m)


@netevo.hookimpl
def netevo_mechanisms() -> dict[str, type]:
    return {"internal": InternalAddition}
