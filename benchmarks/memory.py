"""python -m benchmarks.memory: the peak memory of whole `netevo run` processes."""

import json
import os
import subprocess
import sys

RUNS = (
    "--external c=3 -n 33333334",
    "--external c=3 --simple -n 33333334",
    "--model fig2b -n 25000000",
    "--external c=3 --node-deletion r=1 --start-nodes 100000 --steps 1000000",
    "--external c=3 --node-deletion r=1 --start-nodes 100000 --steps 100000000",
)


def main() -> None:
    print("| `netevo run` | Edges | Peak | Bytes an edge | Time |\n|---|--:|--:|--:|--:|")
    for flags in RUNS:
        command = [sys.executable, "-m", "netevo", "run", *flags.split(), "--seed", "1", "--json"]
        child = subprocess.Popen(command, stdout=subprocess.PIPE)
        edges = json.load(child.stdout)["edges"]
        usage = os.wait4(child.pid, 0)[2]
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        time = usage.ru_utime + usage.ru_stime
        print(
            f"| `{flags}` | {edges:,} | {peak / 1e6:,.0f} MB | {peak / edges:.1f} | {time:.1f} s |"
        )


if __name__ == "__main__":
    main()
