"""The statistics of a score, and of the difference between two. Intervals are at 95%.

A score's formulas are written out here, because importing scipy.stats takes longer than a whole report.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import NormalDist, fmean, median
from typing import NamedTuple, Self

from pydantic import BaseModel

from scoring import same_answer

SIGNIFICANCE = 0.05
DECIMALS = 6
"""How many decimal places a stored total or interval keeps."""
_Z = NormalDist().inv_cdf(1 - SIGNIFICANCE / 2)


class Score(BaseModel):
    """An accuracy, with the ends of its confidence interval. `right` and `total` count every repeat."""

    right: int
    total: int
    accuracy: float
    low: float
    high: float

    @classmethod
    def of(cls, verdicts: Iterable[bool | None]) -> Self | None:
        """Score tasks that have one verdict each. A verdict of None is left out."""
        return cls.of_repeats([verdict] for verdict in verdicts if verdict is not None)

    @classmethod
    def of_repeats(cls, tasks: Iterable[Sequence[bool]]) -> Self | None:
        """Score tasks that each have a verdict for every repeat. Return None if there are no tasks."""
        right = 0
        total = 0
        task_means = []
        for verdicts in tasks:
            right += sum(verdicts)
            total += len(verdicts)
            task_means.append(fmean(verdicts))
        if not task_means:
            return None
        accuracy = fmean(task_means)
        low, high = _wilson_interval(accuracy, _effective_sample_size(task_means, total))
        return cls(right=right, total=total, accuracy=accuracy, low=low, high=high)

    def interval_text(self) -> str:
        """Return the interval in words, such as `18.1% to 56.7%`."""
        return f"{self.low:.1%} to {self.high:.1%}"

    def __str__(self) -> str:
        return f"{self.accuracy:.1%} ({self.right} of {self.total}; {self.interval_text()})"


def _effective_sample_size(task_means: list[float], verdict_count: int) -> float:
    """Return the number of independent verdicts whose mean would vary as much as these tasks' mean does.

    It can be below `verdict_count`, because the repeats of one task are not independent.
    """
    mean = fmean(task_means)
    if not 0 < mean < 1:
        return len(task_means)
    variance = _variance(task_means)
    if variance == 0:
        return verdict_count
    size = len(task_means) * mean * (1 - mean) / variance
    return min(size, verdict_count)


def _wilson_interval(accuracy: float, size: float) -> tuple[float, float]:
    """Return Wilson's confidence interval for a proportion. Unlike the usual one, it suits few tasks."""
    z_squared = _Z**2
    middle = (accuracy * size + z_squared / 2) / (size + z_squared)
    deviation = math.sqrt(size * accuracy * (1 - accuracy) + z_squared / 4)
    margin = _Z * deviation / (size + z_squared)
    low = max(middle - margin, 0)
    high = min(middle + margin, 1)
    return round(low, DECIMALS), round(high, DECIMALS)


def _variance(values: Sequence[float]) -> float:
    mean = fmean(values)
    return fmean((value - mean) ** 2 for value in values)


def standard_error(values: Sequence[float]) -> float | None:
    """Return the standard error of the values' mean, or None for fewer than two."""
    if len(values) < 2:
        return None
    return math.sqrt(_variance(values) / (len(values) - 1))


class Spread(BaseModel):
    """How an amount, such as the seconds taken, is spread over the tasks."""

    total: float = 0
    mean: float = 0
    median: float = 0
    p95: float = 0
    most: float = 0

    @classmethod
    def of(cls, values: Iterable[float]) -> Self:
        """Sum up the values, without any that is infinite or not a number."""
        ordered = sorted(value for value in values if math.isfinite(value))
        if not ordered:
            return cls()
        p95_rank = math.ceil(len(ordered) * 0.95)
        return cls(
            total=round(math.fsum(ordered), DECIMALS),
            mean=round(fmean(ordered), DECIMALS),
            median=median(ordered),
            p95=ordered[p95_rank - 1],
            most=ordered[-1],
        )


def majority_index(answers: Sequence[str]) -> int:
    """Return the index of the most common answer. A tie goes to the earliest, and "" has no vote."""
    votes = Counter[int]()  # by the index at which an answer first appears
    for index, answer in enumerate(answers):
        if answer:
            alike = (earlier for earlier in votes if same_answer(answer, answers[earlier]))
            votes[next(alike, index)] += 1
    return max(votes, key=lambda index: votes[index], default=0)


class Difference(NamedTuple):
    """How much one run's accuracy is above another's."""

    mean: float
    interval: tuple[float, float]
    p_value: float


def paired_difference(changes: Sequence[float]) -> Difference:
    """Return the mean change in accuracy, given each task's change from -1 to 1.

    The interval is Gaffke's, for the mean of bounded values. The p-value is read from the same distribution,
    so it is below SIGNIFICANCE exactly when the interval leaves out zero. With one repeat, it equals that
    of McNemar's exact test.
    """
    opposite_changes = [-change for change in changes]
    low, p_of_gain = _lower_bound(changes)
    opposite_low, p_of_loss = _lower_bound(opposite_changes)
    p_value = min(2 * p_of_gain, 2 * p_of_loss, 1)
    return Difference(fmean(changes), (low, -opposite_low), p_value)


def _lower_bound(changes: Sequence[float]) -> tuple[float, float]:
    """Return the interval's lower end, and the one-sided p-value of a mean above zero.

    Both come from the mean of the changes and one more of -1, under uniformly random (Dirichlet) weights.
    """
    from scipy.optimize import brentq

    counts = Counter([*changes, -1])
    p_value = _chance_below(0, counts)
    if max(counts) == -1:
        return -1, p_value

    tail = SIGNIFICANCE / 2
    search_range = (-1, 0)
    if p_value < tail:
        search_range = (0, 1)
    low = brentq(lambda bound: _chance_below(bound, counts) - tail, *search_range, xtol=1e-9)
    return low, p_value


def _chance_below(bound: float, counts: Counter[float]) -> float:
    """Return the chance that a randomly weighted mean of the counted values is below `bound`.

    That is the chance that a sum of gamma variables is negative. Gil-Pelaez's formula finds it from the
    sum's characteristic function.
    """
    import numpy
    from scipy.integrate import quad

    gaps = numpy.array(list(counts.keys()), float) - bound
    weights = numpy.array(list(counts.values()), float)
    if gaps.max() <= 0:
        return 1.0
    if gaps.min() >= 0:
        return 0.0
    gaps /= math.sqrt(weights @ gaps**2)

    def integrand(t: float) -> float:
        characteristic = numpy.prod((1 - 1j * t * gaps) ** -weights)
        return float(characteristic.imag / t)

    area, _error = quad(integrand, 0, math.inf, limit=1000)
    return float(max(0.5 - area / math.pi, 0))
