"""One row of a question file, whatever the file's format."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class QuestionRow:
    place: str
    """Where it is in the file, for messages: `line 3`."""
    raw: dict[str, Any]
    """Its cells, by the names of their columns."""
    literal: dict[str, Any]
    """The same as `raw`, with numbers as they were written: 3.50 stays 3.50."""
