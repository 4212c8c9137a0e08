"""Exports a run's conversations as chat JSONL, for fine-tuning."""

from collections.abc import Iterator
from typing import Any

from harness import listing
from harness.conversations import conversations, supporting
from harness.listing import Entry
from harness.store.run_folder import RunFolder
from settings import UserError

TERMS = (
    "The file holds the run's questions. Check their terms before you share it, or a model trained on it: "
    "GAIA's questions and answers, which include the course's, may not be republished."
)
REBUILT = (
    "Some traces do not record what was sent. Their conversations were rebuilt from the steps, without the "
    'system prompt or any shortening, and have "rebuilt": true.'
)


def chat_lines(folder: RunFolder, correct_only: bool = False) -> Iterator[dict[str, Any]]:
    """Yield each conversation of each finished task. Raise UserError if there is none."""
    entries = listing.entries(folder)
    if correct_only and not any(entry.verdict == "right" for entry in entries):
        why = "no answer is right" if any(entry.references for entry in entries) else "it has no references"
        raise UserError(f"{folder.path} has nothing to export with --correct-only: {why}.")
    found = False
    for entry in entries:
        if entry.verdict == "right" if correct_only else entry.verdict != "not run":
            for line in _lines(entry, correct_only):
                found = True
                yield line
    if not found:
        raise UserError(f"{folder.path} has no conversation with a model. Only our own agent records them.")


def _lines(entry: Entry, correct_only: bool) -> Iterator[dict[str, Any]]:
    assert entry.row
    events = entry.events()
    found = conversations(events)
    for conversation in supporting(found, events, entry.row.prediction) if correct_only else found:
        if not conversation.agent.endswith("/media"):  # without its picture or sound, it would teach guessing
            yield {
                "task_id": entry.task.task_id,
                "repeat": entry.repeat,
                "agent": conversation.agent,
                "correct": entry.row.correct,
                **({"rebuilt": True} if conversation.calls[0].rebuilt else {}),
                "messages": conversation.messages(),
            }
