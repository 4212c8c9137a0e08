"""A plan is a list of calculations, of which the last gives the answer."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "amount", "count"]


class Declined(Exception):
    """The problem is not fully understood. The message says which part."""


class BadPlan(Exception):
    """A plan cannot be read, or one of its calculations cannot be worked out or verified."""


@dataclass(frozen=True)
class Calculation:
    """One line of a plan."""

    expression: str
    """Numbers, + - * / ^ mod sqrt() abs() floor() ceil(), and earlier results as s1, s2 and so on."""
    places: int | None = None
    """Round to this many decimal places, with halves going away from zero."""
    kind: Kind = "number"
    """An amount cannot be negative, and a count is also whole. If it is not, the problem was misread."""

    def __str__(self) -> str:
        if self.places is None:
            return self.expression
        return f"{self.expression}, to {self.places} places"


def result_name(position: int) -> str:
    """Return the name by which a plan refers to the result of its first, second or later calculation."""
    return f"s{position}"
