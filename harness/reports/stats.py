"""The statistics of a score, and of the difference between two. Intervals are at 95%."""

import math
from collections.abc import Iterable
from statistics import NormalDist, fmean, median
from typing import Self

from pydantic import BaseModel

_Z = NormalDist().inv_cdf(0.975)


class Score(BaseModel):
    """An accuracy, with the ends of its confidence interval."""

    right: int
    total: int
    accuracy: float
    low: float
    high: float

    @classmethod
    def of(cls, verdicts: Iterable[bool | None]) -> Self | None:
        """Score the verdicts that are not None. The interval is Wilson's, which suits few tasks."""
        scored = [verdict for verdict in verdicts if verdict is not None]
        if not scored:
            return None
        right, total = sum(scored), len(scored)
        middle = (right + _Z**2 / 2) / (total + _Z**2)
        margin = _Z * math.sqrt(right * (total - right) / total + _Z**2 / 4) / (total + _Z**2)
        low, high = max(middle - margin, 0), min(middle + margin, 1)
        return cls(right=right, total=total, accuracy=right / total, low=round(low, 6), high=round(high, 6))

    def __str__(self) -> str:
        return f"{self.accuracy:.1%} ({self.right} of {self.total}; {self.low:.1%} to {self.high:.1%})"


class Spread(BaseModel):
    total: float = 0
    mean: float = 0
    median: float = 0
    p95: float = 0
    most: float = 0

    @classmethod
    def of(cls, values: Iterable[float]) -> Self:
        if not (ordered := sorted(filter(math.isfinite, values))):
            return cls()
        return cls(
            total=round(math.fsum(ordered), 6),
            mean=round(fmean(ordered), 6),
            median=median(ordered),
            p95=ordered[math.ceil(len(ordered) * 0.95) - 1],
            most=ordered[-1],
        )


def mcnemar(gained: int, lost: int) -> float:
    """Return the exact two-sided p-value: how often coin tosses would split at least this unevenly."""
    flips = gained + lost
    tail, term = 0, 1
    for count in range(min(gained, lost) + 1):
        tail, term = tail + term, term * (flips - count) // (count + 1)
    return min(2 * tail / (1 << flips), 1.0)


def paired_interval(gained: int, lost: int, pairs: int) -> tuple[float, float]:
    """Return the interval of a change in accuracy: Wald's, adjusted as by Agresti and Min."""
    total, net = pairs + 2, gained - lost
    margin = _Z * math.sqrt(gained + lost + 1 - net**2 / total) / total
    return max(net / total - margin, -1), min(net / total + margin, 1)
