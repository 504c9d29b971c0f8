"""Choice among variogram models by leave-one-out, with paired tests of whether the differences are real."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from thermafield.core.arrays import Floats, mean_of_known
from thermafield.geostat.covariance import Covariance
from thermafield.geostat.gaps import leave_one_out
from thermafield.geostat.kriging import KrigingSystem


@dataclass(frozen=True)
class PairedTest:
    first: str
    second: str
    pairs: int
    statistic: float
    p_value: float
    p_bonferroni: float


def leave_one_out_errors(models: Mapping[str, Covariance], at: Floats, values: Floats) -> dict[str, Floats]:
    """For each model, (frame, sensor) estimate minus reading."""
    return {
        name: leave_one_out(KrigingSystem(model, at).precision, values)[0] - values for name, model in models.items()
    }


def best_model(errors: Mapping[str, Floats]) -> str:
    return min(errors, key=lambda name: np.nansum(np.square(errors[name])))


def paired_tests(errors: Mapping[str, Floats]) -> list[PairedTest]:
    """Wilcoxon signed-rank tests of each two methods' (row, column) errors, paired on each column's mean size.

    Neighbouring frames are not independent, so a column is a whole sensor or a block of time such as a day.
    """
    from scipy.stats import wilcoxon

    sizes = {name: mean_of_known(np.abs(error).T) for name, error in errors.items()}
    rivals, tests = list(combinations(errors, 2)), []
    for first, second in rivals:
        difference = sizes[first] - sizes[second]
        difference = difference[np.isfinite(difference)]
        statistic, p_value = map(float, wilcoxon(difference)) if difference.any() else (0.0, 1.0)
        tests.append(PairedTest(first, second, len(difference), statistic, p_value, min(1.0, p_value * len(rivals))))
    return tests
