"""`netevo theory`: what the rate equation predicts."""

from typing import Any

import click

from netevo.cli.options import Flags, count_option, json_option, model_command
from netevo.cli.output import print_json, print_sections
from netevo.errors import InputError
from netevo.model import Model
from netevo.support.results import Section


@model_command
@count_option("--pk", "k_max", metavar="K", help="Also give p_0 to p_K.")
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
    elif as_json:
        print_json(flags.model().theory().to_dict(k_max))
    else:
        print_sections(flags.model().theory().sections(k_max))


def _model_to_solve(flags: Flags, parameter: str) -> Model:
    try:
        return flags.model()
    except InputError:
        # The unknown may be a required key, as in `--node-deletion --solve node-deletion.r`.
        return flags.model(dict.fromkeys(parameter.split("+"), 1))


def _print_solution(
    model: Model, parameter: str, target: dict[str, Any], k_max: int | None, as_json: bool
) -> None:
    solution = model.solve(parameter, **target)
    prediction = solution.model and solution.model.theory()
    if as_json:
        print_json(solution.to_dict() | {"prediction": prediction and prediction.to_dict(k_max)})
    else:
        print_sections([*solution.sections(), *(prediction.sections(k_max) if prediction else ())])


def _print_registry(as_json: bool) -> None:
    from netevo.theory import registered

    entries = registered()
    if as_json:
        print_json({"entries": [entry.to_dict() for entry in entries]})
        return
    rows = [[entry.name, entry.formula, entry.k0, entry.range] for entry in entries]
    notes: dict[tuple[str, str], list[str]] = {}
    for entry in entries:
        name = f"Table {entry.table}" if entry.table else entry.label
        notes.setdefault((name, entry.source), [entry.where] * bool(entry.where))
    sources = {name: "; ".join([source, *where]) for (name, source), where in notes.items()}
    table = Section(columns=["entry", "gamma", "k0", "range"], rows=rows)
    print_sections([table, Section(fields=sources)])
