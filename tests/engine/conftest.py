import numpy as np
import pytest

import netevo


@pytest.fixture(scope="session")
def replays_to():
    """Whether a log gives a run's network. It does not say which of two parallel edges went."""

    def check(path, run):
        replayed = netevo.replay(path)
        ends = (e if run.model.directed else np.sort(e) for e in (replayed.edges, run.edges))
        first, second = (sorted(edges.tolist()) for edges in ends)
        return first == second and replayed.names == list(map(str, run.node_ids))

    return check
