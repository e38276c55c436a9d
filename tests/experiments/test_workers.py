import threading

import joblib
import pytest
from joblib.parallel import ThreadingBackend

import netevo
from netevo.experiments import workers


def test_a_pool_that_grows_is_planned_again_and_no_task_is_lost(monkeypatch):
    class Growing(ThreadingBackend):
        size, planned = 2, ()

        def effective_n_jobs(self, n_jobs):
            return self.size

        def configure(self, *arguments, **options):
            self.planned += (super().configure(*arguments, **options),)
            return self.planned[-1]

    monkeypatch.setattr(workers, "_SECONDS_BETWEEN_LOOKS", 0)
    backend, done = Growing(), []
    with joblib.parallel_config(backend=backend):
        # Each task takes a little while, so that they are not all handed out before the first look.
        work = lambda task: threading.Event().wait(0.005) or -task  # noqa: E731
        for pair in workers.spread(work, range(400)):
            backend.size = 8
            done.append(pair)
    assert backend.planned == (2, 8)
    assert sorted(done) == [(task, -task) for task in range(400)]


def test_work_that_cannot_travel_is_refused():
    lock = threading.Lock()
    with pytest.raises(netevo.InputError, match="use one worker"):
        list(workers.spread(lambda task: lock.locked(), range(2), workers=2))
