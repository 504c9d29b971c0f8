"""Training a pack of wolves, and dropping the hopeless ones on the way (successive halving)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

import jax
import numpy as np
import xarray as xr

from thermafield.core import progress
from thermafield.core.arrays import Floats
from thermafield.core.clock import step_of
from thermafield.core.errors import InputError
from thermafield.core.schema import sensor_names
from thermafield.forecast.leads import Span, leads_in, parse_span
from thermafield.forecast.network import training_examples
from thermafield.forecast.network_inputs import Encoding
from thermafield.forecast.past import Past, factor_names, past_of
from thermafield.forecast.wolf import RANGES, Wolf
from thermafield.neural.forecast_networks import BiLstmNetwork
from thermafield.neural.network import Predictor
from thermafield.neural.training import Examples, Pack, Run

CHECKPOINTS = (4, 15, 50, 100, 150, 200, 250, 300)
"""The epochs after which wolves are scored, besides each one's last."""
KEPT = 1 / 3
_FEWEST_EPOCHS = RANGES["epochs"][0]
_BEHIND = 1000.0
_FEWEST_SEEN = 2000
"""Windows that a wolf learns from before it may be dropped. On a short record, a few epochs tell nothing."""
VALIDATION_SHARE = 0.2
VALIDATION_WINDOWS = 2048
_CPU_WIDTHS = (32, 48, 64, 96, 144, 200)
"""Each costs a compilation, and a wolf costs as much as the next one up."""

Outcome = Literal["finished", "dropped", "overfitted", "diverged", "out of budget"]
AfterEpoch = Callable[[float, float], bool]
"""Given the work just done and the share of the race that is over, it says whether to go on."""


@dataclass
class Trial:
    wolf: Wolf
    errors: dict[int, float] = field(default_factory=dict)
    """Validation RMSE in °C, by epoch."""
    outcome: Outcome = "finished"

    @property
    def best_epoch(self) -> int:
        """Within the paper's range if the wolf came that far, and else its last. An earlier low is mostly chance."""
        in_range = [epoch for epoch in self.errors if epoch >= _FEWEST_EPOCHS]
        return min(in_range, key=self.errors.__getitem__) if in_range else max(self.errors, default=0)

    @property
    def error(self) -> float:
        return self.errors.get(self.best_epoch, np.inf)

    @property
    def loss(self) -> float:
        """What ranks wolves: the error, with those that stopped short of the paper's range behind all others."""
        return self.error + _BEHIND * (self.best_epoch < min(_FEWEST_EPOCHS, self.wolf.epochs))


@dataclass(frozen=True)
class Course:
    """What all wolves learn from, and the later readings that they are scored on."""

    training: Examples
    validation: Examples
    degrees: Floats
    """°C for one unit of each output."""

    @classmethod
    def of(cls, encoding: Encoding, past: Past) -> Self:
        rows = encoding.teachable(past, past.observed.size)[0]
        cut = int(rows[int((1 - VALIDATION_SHARE) * len(rows))])
        later = encoding.teachable(past, VALIDATION_WINDOWS, first_row=cut)
        validation = Examples(encoding.inputs(past, *later), encoding.targets(past, *later))
        return cls(training_examples(encoding, past.head(cut + 1)), validation, encoding.usual_change)

    @classmethod
    def of_readings(cls, readings: xr.Dataset, horizon: Span) -> Self:
        past = whole_past(readings)
        return cls.of(Encoding.fit(past, leads_in(parse_span(horizon), past.step)), past)

    def error(self, network: BiLstmNetwork) -> float:
        misses = (Predictor(network)(self.validation.inputs) - self.validation.targets) * self.degrees
        return float(np.sqrt(np.mean(np.square(misses[np.isfinite(self.validation.targets)]))))


def whole_past(readings: xr.Dataset) -> Past:
    step = step_of(readings)
    if step is None:
        raise InputError("One reading is too little to learn from.", "Give a longer record.")
    return past_of(readings, step, sensor_names(readings), factor_names(readings))


@dataclass(frozen=True)
class Race:
    course: Course
    epoch_windows: int | None
    seed: int = 0
    drop_hopeless: bool = True
    batched: bool = field(default_factory=lambda: jax.default_backend() != "cpu")

    def run(self, wolves: Sequence[Wolf], earlier: Sequence[Trial], after_epoch: AfterEpoch) -> list[Trial]:
        """A trial for each wolf. To go on past a checkpoint, it must do well beside these and the `earlier` ones."""
        trials, pack = [Trial(wolf) for wolf in wolves], self.pack(wolves)
        windows = min(len(self.course.training.inputs), self.epoch_windows or np.inf)
        epoch = 0
        while not pack.finished:
            running = [index for index, run in enumerate(pack.runs) if run.active]
            with progress.shown_by(None):
                pack.advance(1)
            epoch += 1
            work = sum(wolves[index].cost for index in running) * windows / 1e6
            go_on = after_epoch(work, float(np.log(epoch) / np.log(CHECKPOINTS[-1])))
            for index in running:
                if epoch in CHECKPOINTS or not (go_on and pack.runs[index].active):
                    self._score(trials[index], pack.runs[index])
            going = [index for index in running if pack.runs[index].active]
            stopped: dict[int, Outcome] = {}
            if not go_on:
                stopped = dict.fromkeys(going, "out of budget")
            elif self.drop_hopeless and epoch in CHECKPOINTS and epoch * windows >= _FEWEST_SEEN:
                stopped = _hopeless(trials, going, earlier, epoch)
            pack.drop(stopped)
            for index, outcome in stopped.items():
                trials[index].outcome = outcome
        return trials

    def pack(self, wolves: Sequence[Wolf]) -> Pack[BiLstmNetwork]:
        widths = _CPU_WIDTHS[-1:] if self.batched else _CPU_WIDTHS
        sizes = self.course.training.inputs.shape[-1], len(self.course.degrees)
        members = [
            wolf.member(*sizes, self.seed, next((width for width in widths if width >= wolf.units), None))
            for wolf in wolves
        ]
        return Pack(members, self.course.training, examples_per_epoch=self.epoch_windows, batched=self.batched)

    def _score(self, trial: Trial, run: Run[BiLstmNetwork]) -> None:
        error = np.nan if run.diverged else self.course.error(run.network)
        if np.isfinite(error):
            trial.errors[run.epochs_done] = error
        else:
            trial.outcome, run.active = "diverged", False


def _hopeless(
    trials: Sequence[Trial], going: Sequence[int], earlier: Sequence[Trial], epoch: int
) -> dict[int, Outcome]:
    """Those outside the best third, of this pack or of all wolves that came this far, and those getting worse."""

    def bar(rivals: Sequence[Trial]) -> float:
        errors = sorted(trial.errors[epoch] for trial in rivals if epoch in trial.errors)
        return errors[int(KEPT * (len(errors) - 1))]

    stopped: dict[int, Outcome] = {}
    for index in going:
        trial = trials[index]
        if trial.errors[epoch] > min(bar(trials), bar([*earlier, *trials])):
            stopped[index] = "dropped"
        elif trial.best_epoch < epoch:
            stopped[index] = "overfitted"
    return stopped
