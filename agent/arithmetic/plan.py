"""The steps that a planner gives the solver, and the errors for when it cannot."""

from dataclasses import dataclass
from typing import Literal

MAX_STEPS = 100


class Declined(Exception):
    """The problem is not fully understood. The message says which part."""


class BadPlan(Exception):
    """A plan cannot be read, or one of its steps cannot be worked out or verified."""


@dataclass(frozen=True)
class Step:
    expression: str  # numbers, + - * / ^ mod sqrt() abs() floor() ceil(), and earlier results as s1, s2, ...
    places: int | None = None  # round to this many decimal places, halves away from zero
    # An amount cannot be negative, and a count is also whole. If it is not, the problem was misread.
    kind: Literal["number", "amount", "count"] = "number"

    def __str__(self) -> str:
        return self.expression + ("" if self.places is None else f", to {self.places} places")
