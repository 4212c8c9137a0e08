"""Runs a run's code again from its recorded model and tool replies, and compares the answers."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from agent import GaiaAgent
from agent.runtime.events import Event, StartEvent, StepEvent
from agent.runtime.replay import Recording
from agent.task import Question
from harness.store import chat_folder
from harness.store.records import INTERRUPTED, Row, Task
from harness.store.run_folder import RunFolder
from harness.store.run_settings import lowered_limits, replay_settings
from settings import Settings, UserError

_AT_ONCE = 4


@dataclass(frozen=True)
class Replayed:
    task_id: str
    recorded: str
    replayed: str
    difference: str
    """Why the two may differ: the first step that went differently, or an error."""
    repeat: int = 1


def replay(folder: RunFolder, settings: Settings | None = None) -> Iterator[Replayed]:
    """Replay every finished task of every repeat, in the sandbox that the user's settings describe."""
    own = settings or Settings.load()
    folder.info()
    todo = []
    for number, repeat in enumerate(folder.repeats(), 1):
        rows = {key: row for key, row in repeat.rows().items() if row.stop_reason not in INTERRUPTED}
        todo += [(repeat, number, t, rows[t.task_id]) for t in repeat.tasks() if t.task_id in rows]
    if not todo:
        raise UserError(f"{folder.path} has no finished task to replay.")
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        yield from pool.map(lambda arguments: _replay(own, *arguments), todo)


def _replay(own: Settings, folder: RunFolder, repeat: int, task: Task, row: Row) -> Replayed:
    try:
        answer, difference = _run_again(folder, task, row, own)
    except (KeyError, TypeError, AttributeError):
        return Replayed(task.task_id, row.prediction, "", "Its trace is damaged.", repeat)
    return Replayed(task.task_id, row.prediction, answer, difference, repeat)


def _run_again(folder: RunFolder, task: Task, row: Row, own: Settings) -> tuple[str, str]:
    """Return the answer that the recorded code gives now, and why it may differ."""
    events = [
        folder.with_files(task.task_id, event)
        for event in folder.events(task.task_id)
        if event["attempt"] == row.attempt
    ]
    start = next((event for event in events if event["type"] == "start"), None)
    if not start:
        return "", "Its trace is missing."
    files = tuple(folder.attachment(task.task_id, name) for name in start["files"])
    again: list[Event] = []
    question = Question(
        task.question,
        files,
        task_id=task.task_id,
        earlier=row.earlier,
        earlier_files=chat_folder.earlier_files(folder, task),
    )
    recording = Recording(events, offline=True)
    agent = _agent(start, own)
    result = agent.solve(question, on_event=again.append, number=row.attempt, recording=recording)
    difference = _first_difference(events, again) or result.error or ""
    lowered = lowered_limits(own, start.get("settings", {}))
    if difference and lowered:
        difference += f"\nIt was recorded with {' and '.join(lowered)}, and a replay keeps to your limits."
    return result.answer, difference


def _agent(start: StartEvent, own: Settings) -> GaiaAgent:
    """Return an agent that takes the recorded steps. It needs no key, as the recording gives every reply."""
    if "settings" in start:
        return GaiaAgent(replay_settings(own, start["settings"]))
    if start.get("solver") == "arithmetic":
        return GaiaAgent(Settings(solver="arithmetic"))
    raise UserError("Only runs of the built-in agent or the arithmetic solver record enough to be replayed.")


def _first_difference(recorded: list[Event], replayed: list[Event]) -> str:
    def steps(events: list[Event], agent: str) -> list[StepEvent]:
        return [event for event in events if event["type"] == "step" and event["agent"] == agent]

    for agent in dict.fromkeys(event["agent"] for event in recorded):
        pairs = zip(steps(recorded, agent), steps(replayed, agent), strict=False)
        for number, (then, now) in enumerate(pairs, 1):
            if then.get("digest") != now.get("digest"):
                return (
                    f"Step {number} of {agent} differs.\n{now['code']}\n"
                    f"Recorded:\n{then['observation'][:1000]}\nNow:\n{now['observation'][:1000]}"
                )
    return ""
