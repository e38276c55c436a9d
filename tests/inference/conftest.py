from pathlib import Path

import pytest

import netevo
from netevo.cli.options import parse_model

SATURATION = '''
import attrs
import netevo

@attrs.frozen
class Saturation:
    """Hubs stop attracting edges."""

    scale: float = netevo.param(50.0, "Degree at which the weight is halved.", min=1)

    @netevo.hookimpl
    def netevo_weight(self, net: netevo.Network, node: int) -> float:
        return 1 / (1 + net.degree(node) / self.scale)

@netevo.hookimpl
def netevo_mechanisms():
    return {"saturation": Saturation}
'''


@pytest.fixture
def simulate(tmp_path):
    """Run a model given as flags, and read its event log back."""

    def run(flags, steps, seed=1, **options):
        path = tmp_path / "events.csv"
        parse_model(flags).run(steps=steps, seed=seed, events=path, **options)
        return netevo.read_events(path)

    return run


@pytest.fixture
def saturation_file(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(SATURATION)
    return path


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).parents[3] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not here")
    return folder
