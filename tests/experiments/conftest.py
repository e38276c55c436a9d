import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

# Its runs sign a visitors' book, and after the sixth they wait for as long as `hold` exists, so a
# test can catch a sweep in the middle without racing it.
PLUGIN = """
import os, pathlib, time
import attrs
import netevo

TABLE = {"a": 1}

@attrs.frozen
class Closure:
    '''A node introduces two of its neighbours.'''

    p: float = netevo.param(0.5, "Chance per step.", min=0)

    @netevo.hookimpl
    def netevo_step(self, net):
        host = net.random_node()
        if net.random() < self.p and net.degree(host) > 1:
            net.add_edge(net.random_neighbor(host), net.random_neighbor(host))

    @netevo.hookimpl
    def netevo_prepare(self, plan):
        if plan.running:
            folder = pathlib.Path(FOLDER)
            if self.p > TABLE["a"]:
                os._exit(1)
            (folder / "book" / f"{time.time_ns()}-{os.getpid()}-{os.urandom(4).hex()}").touch()
            if len(os.listdir(folder / "book")) > 6:
                while (folder / "hold").exists():
                    time.sleep(0.02)

@netevo.hookimpl
def netevo_mechanisms():
    return {"closure": Closure}
"""


class Lab:
    """A folder with that plugin, and the processes that a test started in it."""

    sweep = "sweep --plugin closure.py --external c=2 --vary closure.p=0:1:5 --runs 4 -n 100"

    def __init__(self, folder):
        self.folder = folder
        self.processes = []
        self.book = folder / "book"  # a file for each visit, since Windows garbles shared appends
        self.book.mkdir()
        source = PLUGIN.replace("FOLDER", repr(str(folder)))
        (folder / "closure.py").write_text(source, encoding="utf-8")

    def start(self, module, arguments, **options):
        pipes = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [sys.executable, "-m", module, *arguments.split()]
        process = subprocess.Popen(command, text=True, start_new_session=True, **pipes | options)
        self.processes.append(process)
        return process

    def start_held(self, arguments):
        """Start the sweep, and return once it has saved some rows and is held before others."""
        (self.folder / "hold").touch()
        process = self.start("netevo", f"{self.sweep} {arguments} --out s.csv")
        progress = self.folder / "s.csv.progress"

        def lines_saved():
            with progress.open("rb") as file:
                file.seek(1)  # On Windows, the lock bars the first byte.
                return sum(line.endswith(b"\n") and b"opened" not in line for line in file)

        def held():
            assert process.poll() is None, process.stderr.read()
            return len(self.visitors()) > 6 and lines_saved() > 2

        self.wait_until(held)
        return process

    def python_of(self, process):
        """On Windows, a virtual environment's python.exe only starts the real one."""
        launcher = psutil.Process(process.pid)
        same = [one for one in launcher.children() if one.cmdline()[1:] == process.args[1:]]
        return same[0] if same and sys.platform == "win32" else launcher

    def release(self):
        (self.folder / "hold").unlink()

    def visitors(self):
        return [int(visit.name.split("-")[1]) for visit in sorted(self.book.iterdir())]

    def wait_until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)


def kill_with_children(process):
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        for one in (*parent.children(recursive=True), parent):
            with suppress(psutil.NoSuchProcess):
                one.kill()


@pytest.fixture
def lab(tmp_path):
    made = Lab(tmp_path)
    yield made
    for process in made.processes:
        if process.poll() is None:
            kill_with_children(process)
        process.communicate()
