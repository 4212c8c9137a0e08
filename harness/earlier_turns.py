"""What a follow-up is given of a conversation's earlier turns."""

from collections.abc import Iterator
from typing import Any

from agent.runtime.prompts import render
from agent.stages.readings import readings_in
from agent.task import Reading
from harness.store.records import Task
from harness.store.run_folder import RunFolder
from harness.transcript import shortened
from harness.turns import Turn

_REMEMBERED_TURNS = 10
# The last turn is what a follow-up most often asks about. All of them must fit a small model's context.
_CHARS_OF_LAST_TURN = 5000
_CHARS_OF_OLDER_TURN = 600
_CHARS_OF_A_SOURCE = 300
_MOST_STEPS = 8
_FEWEST_CHARS_OF_A_STEP = 600


def describe(turns: list[Turn]) -> str:
    """Return the text that the model reads before a follow-up. It is empty for a first question."""
    if not turns:
        return ""
    *older_turns, last_turn = turns[-_REMEMBERED_TURNS:]
    remembered = [_remembered(turn, _CHARS_OF_OLDER_TURN) for turn in older_turns]
    remembered.append(_remembered(last_turn, _CHARS_OF_LAST_TURN))
    return render("earlier_turns", turns=remembered, not_kept=last_turn.left_behind.not_kept)


def readings(folder: RunFolder, task: Task) -> tuple[Reading, ...]:
    """Return what the turns before this one read. A follow-up may cite that without reading it again."""
    if not task.context:
        return ()
    earlier_ids = []
    for earlier_task in folder.each_task():
        if earlier_task.task_id == task.task_id:
            break
        earlier_ids.append(earlier_task.task_id)

    found: list[Reading] = []
    for task_id in earlier_ids[-_REMEMBERED_TURNS:]:
        found += readings_in(folder.events(task_id))
    return tuple(found)


def _remembered(turn: Turn, max_chars: int) -> dict[str, Any]:
    """Return the values that the prompt `earlier_turns` takes for one turn."""
    notes = turn.record.folder.notes(turn.record.task.task_id)
    return {
        "question": turn.question,
        "messages": [message.text for message in turn.messages],
        "evidence": notes.get("evidence", []),
        "note": notes.get("note", ""),
        "steps": [] if turn.answer else list(_last_steps(turn, max_chars)),
        "answer": turn.answer,
        "explanation": shortened(turn.write_up.explanation, max_chars),
        "sources": turn.write_up.sources[: max_chars // _CHARS_OF_A_SOURCE],
    }


def _last_steps(turn: Turn, max_chars: int) -> Iterator[dict[str, str]]:
    """Yield what a turn with no answer had found, from the attempt that got furthest."""
    steps_by_attempt: dict[int, list[Any]] = {}
    for event in turn.record.folder.events(turn.record.task.task_id):
        if event["type"] == "step":
            steps_by_attempt.setdefault(event["attempt"], []).append(event)
    steps = max(reversed(steps_by_attempt.values()), key=len, default=[])

    shown_steps = steps[-min(_MOST_STEPS, max_chars // _FEWEST_CHARS_OF_A_STEP) :]
    for step in shown_steps:
        output = shortened(step["observation"].strip(), max_chars // len(shown_steps))
        yield {"thought": step["thought"], "code": step["code"] or "", "output": output}
