"""`netevo theory`: what the rate equation predicts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from netevo.cli.options import Flags, WholeNumber, json_option, model_command
from netevo.cli.output import print_fields, print_json, print_table
from netevo.errors import InputError

if TYPE_CHECKING:
    from netevo.model import Model
    from netevo.theory import Prediction


@model_command
@click.option("--pk", "k_max", type=WholeNumber(), metavar="K", help="Also give p_0 to p_K.")
@click.option("--table", is_flag=True, help="List the registry of closed forms instead.")
@click.option(
    "--solve",
    "parameter",
    metavar="MECHANISM.KEY",
    help="Find the value of this parameter that gives --gamma or --mean-degree.",
)
@click.option("--gamma", type=float, help="The exponent that --solve aims at.")
@click.option("--mean-degree", type=float, help="The mean degree that --solve aims at.")
@json_option
def command(
    flags: Flags,
    k_max: int | None,
    table: bool,
    parameter: str | None,
    as_json: bool,
    **target: float | None,
) -> None:
    """Predict a model's degree distribution, without simulating it.

    \b
    netevo theory --model fig2b
    netevo theory --external c=3 --node-deletion r=0.3 --pk 20
    netevo theory --model fig2b --solve node-deletion.r --gamma 2.8
    """
    if (parameter is None) != all(value is None for value in target.values()):
        raise InputError("--solve goes with one target: --gamma or --mean-degree")
    if table:
        if flags or parameter or k_max is not None:
            raise InputError("--table lists the whole registry: give it no model, --pk or --solve")
        _print_registry(as_json)
    elif parameter:
        _print_solution(_model_to_solve(flags, parameter), parameter, target, k_max, as_json)
    else:
        _print_prediction(flags.model().theory(), k_max, as_json)


def _model_to_solve(flags: Flags, parameter: str) -> Model:
    try:
        return flags.model()
    except InputError:
        # The unknown may be a required key, as in `--node-deletion --solve node-deletion.r`.
        return flags.model(dict.fromkeys(parameter.split("+"), 1))


def _print_prediction(prediction: Prediction, k_max: int | None, as_json: bool) -> None:
    if as_json:
        print_json(prediction.to_dict(k_max))
        return
    columns = {}
    if k_max is not None and prediction.available:
        named = {f"p_k ({degree})": one for degree, one in prediction.directions.items()}
        columns = {name: one.p_k(k_max) for name, one in (named or {"p_k": prediction}).items()}
    print_fields(prediction.summary())
    if columns:
        click.echo()
        rows = enumerate(zip(*columns.values(), strict=True))
        print_table(["k", *columns], ([str(k), *(f"{p:.8g}" for p in row)] for k, row in rows))


def _print_solution(
    model: Model, parameter: str, target: dict[str, Any], k_max: int | None, as_json: bool
) -> None:
    solution = model.solve(parameter, **target)
    prediction = solution.model and solution.model.theory()
    if as_json:
        print_json(solution.to_dict() | {"prediction": prediction and prediction.to_dict(k_max)})
        return
    click.echo(solution)
    if prediction:
        click.echo()
        _print_prediction(prediction, k_max, as_json)


def _print_registry(as_json: bool) -> None:
    from netevo.theory import registered

    entries = registered()
    if as_json:
        print_json({"entries": [entry.to_dict() for entry in entries]})
        return
    rows = [[entry.name, entry.formula, entry.k0, entry.range] for entry in entries]
    print_table(["entry", "gamma", "k0", "range"], rows)
    notes: dict[tuple[str, str], list[str]] = {}
    for entry in entries:
        name = f"Table {entry.table}" if entry.table else entry.label
        notes.setdefault((name, entry.source), [entry.where] * bool(entry.where))
    click.echo()
    print_fields({name: "; ".join([source, *where]) for (name, source), where in notes.items()})
