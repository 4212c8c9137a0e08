"""Finds in a task's trace what a new attempt can carry on from."""

from collections import defaultdict
from collections.abc import Iterable

from agent.events import Event
from agent.sandbox.web import REQUEST
from agent.task import Question
from harness.records import INTERRUPTED, Row


def earlier_attempts(
    events: Iterable[Event], row: Row | None, question: Question, hashes: dict[str, str]
) -> tuple[int, list[Event]]:
    """Return the next attempt's number, and the events of the interrupted attempt that got furthest."""
    last = row.attempt if row else 0
    recorded = last if row and row.stop_reason not in INTERRUPTED else 0
    attempts: dict[int, list[Event]] = defaultdict(list)
    for event in events:
        if event["type"] == "answer" and event["attempt"] <= last:  # a later one's row was never written
            attempts.clear()
        elif (event["type"] in ("start", "model") or event.get("name") == REQUEST) and event[
            "attempt"
        ] > recorded:
            attempts[event["attempt"]].append(event)
    asked = question.text, [path.name for path in question.attachments], hashes
    same = [
        [start, *calls]
        for start, *calls in attempts.values()
        if (start.get("question"), start.get("files"), start.get("attachments", hashes)) == asked
    ]
    return max([last, *attempts]) + 1, max(same, key=len, default=[])
