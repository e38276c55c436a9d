"""Making one row of a sweep. This is what a worker does."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING, Any

from netevo.contract.loading import describe_error
from netevo.errors import NetevoError
from netevo.experiments.design import COUNTS, PREDICTIONS, Design
from netevo.hook_state.fingerprint import code_digest, imported_code
from netevo.measures import named as measuring
from netevo.version import __version__

if TYPE_CHECKING:
    from netevo.model import Model
    from netevo.run import Run
    from netevo.theory import Prediction

_MOST_KEPT = 4096
_MOST_NOTES = 4
log = logging.getLogger("netevo")


class _FewNotes(logging.Filter):
    """A note that suits one run would be repeated by thousands."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        note = record.getMessage()
        if note in self._shown or len(self._shown) == _MOST_NOTES:
            return False
        self._shown.add(note)
        if len(self._shown) == _MOST_NOTES:
            record.msg, record.args = f"{note} (later runs' notes are not shown)", ()
        return True


class RowMaker:
    """Called with a row's number, it gives the row's cells by column. Failures go into `error`."""

    def __init__(self, design: Design, seed: int) -> None:
        self._design = design
        self._seed = seed
        self._seeds: list[int] = []
        self._points: dict[int, tuple[Model, Prediction | None]] = {}
        self._notes = _FewNotes()

    def __getstate__(self) -> dict[str, Any]:
        code = imported_code(self._design.grid.model)
        return vars(self) | {"_code": code, "_sender": self._installed(code)}

    def _installed(self, code: list[Any]) -> tuple[str, str]:
        return __version__, code_digest(self._design.grid.model, code)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Installed plugins travel by name, and a cluster may have other code under that name.
        vars(self).update(state)
        if state["_sender"] != self._installed(state["_code"]):
            raise NetevoError(
                "its netevo, its plugins or the data that they read differ from those here"
            )

    def labels(self, index: int) -> dict[str, Any]:
        """The cells that say which run a row is."""
        self._seeds = self._seeds or self._design.seeds(self._seed)
        grid = self._design.grid
        point, run = divmod(index, self._design.runs)
        values = dict(zip(grid.names, grid.values(point), strict=True))
        return {**values, "run": run, "seed": self._seeds[index]}

    def __call__(self, index: int) -> dict[str, Any]:
        design, labels = self._design, self.labels(index)
        values = [labels[name] for name in design.grid.names]
        cells: dict[str, Any] = {}
        log.addFilter(self._notes)
        try:
            model, prediction = self._point(index // design.runs, values)
            if prediction is not None:
                predicted = (prediction.mean_degree, prediction.gamma, prediction.phase)
                cells.update(zip(PREDICTIONS, predicted, strict=True))
            self._measure(design.simulate(model, values, labels["seed"]), prediction, cells)
        except (Exception, SystemExit) as error:
            cells["error"] = _one_line(error)
        finally:
            log.removeFilter(self._notes)
        return cells | labels

    def _point(self, point: int, values: list[Any]) -> tuple[Model, Prediction | None]:
        known = self._points.get(point)
        if known is None:
            model = self._design.grid.model_with(values)
            try:
                known = model, model.theory()
            except NetevoError:  # A simulation is worth having where the solver gives up.
                known = model, None
            if len(self._points) < _MOST_KEPT:
                self._points[point] = known
        return known

    def _measure(self, run: Run, prediction: Prediction | None, cells: dict[str, Any]) -> None:
        counts = (run.node_count, run.edge_count, run.steps, run.mean_degree)
        cells.update(zip(COUNTS, counts, strict=True))
        if self._design.keeps_degrees:
            cells["degree_counts"] = run.degree_counts.tolist()
        for name, measure in self._design.measures.items():
            try:
                if measure is measuring.gamma:  # The point's prediction saves solving again.
                    cells[name] = prediction and measuring.fitted_gamma(prediction, run)
                else:
                    cells[name] = measuring.take(name, measure, run)
            except Exception as error:
                cells.setdefault("error", f"{name}: {_one_line(error)}")


def _one_line(error: BaseException) -> str:
    return " ".join(str(error).split()) if isinstance(error, NetevoError) else describe_error(error)
