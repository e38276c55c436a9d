"""What the `sweep` and `phase` commands share."""

from collections.abc import Callable, Sequence
from typing import Any

from netevo.cli.options import (
    Flags,
    count_option,
    seed_option,
    size_options,
    stack,
    start_options,
    worker_options,
)
from netevo.experiments.grid import first_model
from netevo.experiments.variations import Variation, variations_of
from netevo.model import Model

simulation_options: Callable[[Callable[..., Any]], Callable[..., Any]] = stack(
    count_option("--runs", default=1, help="Runs at each point."),
    size_options,
    start_options,
    seed_option,
    worker_options,
)


def varied_model(
    flags: Flags, vary: Sequence[str], default_count: int | None = None
) -> tuple[Model, list[Variation]]:
    """The model of the flags, completed by `--vary`, which may give a mechanism's required key."""
    variations = variations_of(vary, default_count)
    return first_model(flags.model, variations), variations
