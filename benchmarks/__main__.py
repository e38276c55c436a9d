"""python -m benchmarks [AREA ...] [--small] [--only TEXT]: print a Markdown table of ratios."""

import os
from importlib import import_module
from pathlib import Path

import click

from benchmarks.harness import measure

AREAS = sorted(
    path.stem for path in Path(__file__).parent.glob("*.py") if "def cases(" in path.read_text()
)
AREAS.remove("__main__")


@click.command(help=__doc__)
@click.argument("areas", nargs=-1, type=click.Choice(AREAS))
@click.option("--small", is_flag=True, help="Small inputs only.")
@click.option("--only", default="", help="Only cases whose name contains this.")
def main(areas: tuple[str, ...], small: bool, only: str) -> None:
    for threads in (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "RAYON_NUM_THREADS",
        "POLARS_MAX_THREADS",
    ):
        os.environ[threads] = "1"
    for area in areas or AREAS:
        print(f"\n### {area}\n\n| Case | netevo | Baseline | Its time | Ratio | Target |")
        print("|---|--:|---|--:|--:|---|")
        for case in import_module(f"benchmarks.{area}").cases(not small):
            if only not in case.name:
                continue
            ours, theirs = measure(case)
            ratio = case.scale * theirs / ours
            goal = f"{case.target:.3g}" if case.target else ""
            missed = " MISSED" if case.target and ratio < case.target else ""
            shown = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"
            cells = case.name, f"{ours:.3g} s", case.baseline_name, f"{theirs:.3g} s", shown
            print(f"| {' | '.join(cells)} | {goal}{missed} |", flush=True)


if __name__ == "__main__":
    main()
