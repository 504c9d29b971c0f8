"""The options of a hyperparameter search, which `tune` and `study b` share."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from thermafield.forecast.tuning import Plan

Wolves = Annotated[
    int | None, typer.Option("--wolves", metavar="N", help="How many settings are tried in each round. [default: 12]")
]
Rounds = Annotated[
    int | None, typer.Option("--rounds", metavar="N", help="How many rounds the search has. [default: 12]")
]
Minutes = Annotated[
    float | None,
    typer.Option("--minutes", help="End the search after this long. [default: 4, and none with --work or --paper]"),
]
Work = Annotated[
    float | None,
    typer.Option("--work", help="End it after this much training, in millions of windows; the same on every machine."),
]
Paper = Annotated[bool, typer.Option("--paper", help="The paper's 60 wolves × 30 rounds: many hours without a GPU.")]
Seed = Annotated[int, typer.Option("--seed", min=0, metavar="N", help="Decides the starting pack and weights.")]


def plan_from(
    paper: bool, wolves: int | None, rounds: int | None, minutes: float | None, work: float | None, **more: Any
) -> "Plan":
    from thermafield.forecast.tuning import PAPER_PLAN, Plan

    usual = PAPER_PLAN if paper else Plan()
    if work is not None:
        usual = replace(usual, minutes=None)
    given: dict[str, Any] = {"wolves": wolves, "rounds": rounds, "minutes": minutes, "work": work} | more
    return replace(usual, **{name: value for name, value in given.items() if value is not None})
