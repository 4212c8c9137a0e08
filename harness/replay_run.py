"""Runs a run's code again from its recorded model and tool replies, and compares the answers."""

import functools
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from agent import GaiaAgent
from agent.runtime.events import Event, StartEvent, StepEvent
from agent.runtime.my_agent import make_agent
from agent.runtime.replay import Recording
from agent.task import Question
from harness import earlier
from harness.store import chat_folder
from harness.store.records import INTERRUPTED, Row
from harness.store.run_folder import RunFolder
from harness.store.run_settings import lowered_limits, replay_settings, used_an_agent_file
from harness.store.task_record import TaskRecord, stream_repeat
from settings import Settings, UserError

_AT_ONCE = 4
_MOST_OUTPUT_CHARS = 1000
_NAME_THE_FILE = "It was made with an agent's own file. If you trust that file, name it with --my-agent."


@dataclass(frozen=True)
class Replayed:
    """A task's recorded answer, and the one that its replay gave."""

    task_id: str
    recorded: str
    replayed: str
    difference: str
    """Why the two may differ: the first step that went differently, or an error."""
    repeat: int = 1


def replay_run(folder: RunFolder, settings: Settings | None = None) -> Iterator[Replayed]:
    """Replay every finished task of every repeat, in the sandbox that the user's settings describe."""
    own = settings or Settings.load()
    folder.info()  # which refuses a folder that is no run
    records = _replayable_records(folder)
    if not records:
        raise UserError(f"{folder.path} has no finished task to replay.")
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        yield from pool.map(functools.partial(_replay_task, own=own), records)


def _replayable_records(run: RunFolder) -> list[TaskRecord]:
    """Return the tasks that ended, in order. Each repeat has the questions as it was asked them."""
    records = []
    for number, repeat in enumerate(run.repeats(), 1):
        for record in stream_repeat(repeat):
            if record.row and record.row.stop_reason not in INTERRUPTED:
                records.append(replace(record, repeat=number))
    return sorted(records, key=lambda record: (record.repeat, record.position))


def _replay_task(record: TaskRecord, own: Settings) -> Replayed:
    row = record.row
    assert row
    try:
        answer, difference = _run_again(record, row, own)
    except (KeyError, TypeError, AttributeError):
        answer = ""
        difference = "Its trace is damaged."
    return Replayed(row.task_id, row.prediction, answer, difference, record.repeat)


def _run_again(record: TaskRecord, row: Row, own: Settings) -> tuple[str, str]:
    """Return the answer that the recorded code gives today, and why it may differ."""
    folder = record.folder
    task = record.task
    recorded = [folder.with_files(task.task_id, event) for event in record.events()]
    start = next((event for event in recorded if event["type"] == "start"), None)
    if not start:
        return "", "Its trace is missing."

    question = Question(
        task.question,
        attachments=tuple(folder.attachment(task.task_id, name) for name in start["files"]),
        task_id=task.task_id,
        earlier=row.earlier,
        earlier_results=earlier.results_for_replay(folder, row, start.get("earlier_doubts", ())),
        earlier_files=chat_folder.earlier_files(folder, task),
        wants_report=start.get("report", False),
    )
    needs_agent_file = used_an_agent_file(folder)
    agent = _agent_for(start, own, needs_agent_file)
    replayed: list[Event] = []
    recording = Recording(recorded, offline=True)
    result = agent.solve(question, on_event=replayed.append, number=row.attempt, recording=recording)

    # Releases clean an answer up differently, so the same words from the model count as the same answer.
    answer = result.answer
    for event in recorded:
        if event["type"] == "answer" and result.raw_answer and event["raw"] == result.raw_answer:
            answer = event["text"]

    reasons = []
    difference = _first_difference(recorded, replayed) or result.error
    if difference:
        reasons.append(difference)
        limits = " and ".join(lowered_limits(own, start.get("settings", {})))
        if limits:
            reasons.append(f"It was recorded with {limits}, and a replay keeps to your limits.")
    if needs_agent_file and not own.my_agent and answer != row.prediction:
        reasons.append(_NAME_THE_FILE)
    return answer, "\n".join(reasons)


def _agent_for(start: StartEvent, own: Settings, needs_agent_file: bool) -> GaiaAgent:
    """Return an agent that takes the recorded steps. It needs no key, as the recording gives every reply."""
    if "settings" in start:
        settings = replay_settings(own, start["settings"])
        if needs_agent_file and own.my_agent:  # only the user may name the file, since loading it runs it
            return make_agent(settings.but(my_agent=own.my_agent))
        return GaiaAgent(settings, planning_interval=start.get("planning_interval"))
    if start.get("solver") == "arithmetic":
        return GaiaAgent(Settings(solver="arithmetic"))
    raise UserError("Only runs of the built-in agent or the arithmetic solver record enough to be replayed.")


def _first_difference(recorded: list[Event], replayed: list[Event]) -> str:
    """Describe the first step whose code or output was not as recorded. Return "" if there is none."""
    agents = dict.fromkeys(event["agent"] for event in recorded)
    for agent in agents:
        pairs = zip(_steps_of(agent, recorded), _steps_of(agent, replayed), strict=False)
        for number, (then, now) in enumerate(pairs, 1):
            if then["digest"] != now.get("digest"):  # the arithmetic solver's steps have none
                return (
                    f"Step {number} of {agent} differs.\n{now['code']}\n"
                    f"Recorded:\n{then['observation'][:_MOST_OUTPUT_CHARS]}\n"
                    f"Now:\n{now['observation'][:_MOST_OUTPUT_CHARS]}"
                )
    return ""


def _steps_of(agent: str, events: list[Event]) -> list[StepEvent]:
    return [event for event in events if event["type"] == "step" and event["agent"] == agent]
