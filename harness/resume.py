"""Finds in a task's trace what a new attempt can carry on from."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from agent.runtime.events import Event
from agent.task import Question
from harness.store.records import Row

_NEEDED_TO_RESUME = ("start", "model", "intent", "tool")


def earlier_attempts(
    events: Iterable[Event], row: Row | None, question: Question, hashes: dict[str, str]
) -> tuple[int, list[Event]]:
    """Return the next attempt's number, and the events of the interrupted attempt that got furthest."""
    last_with_row = row.attempt if row else 0
    last_finished = last_with_row if row and row.finished else 0
    attempts: dict[int, list[Event]] = defaultdict(list)
    for event in events:
        if event["type"] == "answer" and event["attempt"] <= last_with_row:  # a later one lost its row
            attempts.clear()
        elif event["type"] in _NEEDED_TO_RESUME and event["attempt"] > last_finished:
            attempts[event["attempt"]].append(event)
    same_question = [attempt for attempt in attempts.values() if _asked(attempt[0], question, hashes)]
    return max([last_with_row, *attempts]) + 1, max(same_question, key=_progress, default=[])


def _asked(start: Event, question: Question, hashes: dict[str, str]) -> bool:
    """Whether the attempt that began with this event had the same question and the same files."""
    names = [path.name for path in question.attachments]
    same_files = start.get("files") == names and start.get("attachments", hashes) == hashes
    return start.get("question") == question.text and same_files


def _progress(attempt: list[Event]) -> tuple[int, int, int]:
    """Return how far an attempt got: its replies, then its side effects, then its other calls."""
    counts = Counter(event["type"] for event in attempt)
    return counts["model"], counts["intent"], counts["tool"]
