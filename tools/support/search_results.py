"""What web_search returns. The sandbox imports this too, so that the model's code gets the same object."""

from collections.abc import Iterable
from typing import Any, Self


class SearchResults(str):
    """Text to print, which also holds the results as data."""

    hits: list[dict[str, str]]
    """The `title`, `url`, whole `snippet` and `query` of each result, in the order of the text."""
    answer: str
    """The search engine's answer box, or "". With several queries, each one that has a box adds a line."""

    def __new__(cls, text: str, hits: Iterable[dict[str, str]] = (), answer: str = "") -> Self:
        results = super().__new__(cls, text)
        results.hits = list(hits)
        results.answer = answer
        return results

    def as_dict(self) -> dict[str, Any]:
        """Return the arguments that make an equal object."""
        return {"text": str(self), "hits": self.hits, "answer": self.answer}
