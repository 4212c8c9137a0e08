"""Rebuilds an earlier answer from a task's trace, with the steps that led to it, for a judge to search."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from agent.task import Reply, Result, Step
from harness.store.records import Row
from harness.store.run_folder import RunFolder
from scoring import same_answer


def standing_result(folder: RunFolder, row: Row) -> Result:
    """Return the answer that stands, with all that the run knows of how it was reached."""
    notes = folder.notes(row.task_id)
    events = _events_behind(folder, row.task_id, row.prediction, row.question)
    return Result(
        stop_reason=row.stop_reason,
        answer=row.prediction,
        raw_answer=row.raw_answer,
        doubts=row.doubts,
        plan=str(notes.get("plan") or ""),
        evidence=tuple(str(call) for call in notes.get("evidence") or ()),
        note=str(notes.get("note") or ""),
        models=_models_by_use(events),
        work=_steps(events, row.prediction),
    )


def results_for_replay(folder: RunFolder, row: Row, doubts: Sequence[Sequence[str]]) -> tuple[Result, ...]:
    """Return the earlier answers that the row's attempt was given. `doubts` has those of each."""
    results = []
    for answer, its_doubts in zip(row.earlier, doubts, strict=False):
        events = _events_behind(folder, row.task_id, answer, row.question)
        results.append(Result("final", answer, answer, doubts=tuple(its_doubts), work=_steps(events, answer)))
    return tuple(results)


def _events_behind(folder: RunFolder, task_id: str, answer: str, question: str) -> list[Any]:
    """Return the events of the first attempt that gave this answer to this question, or none."""
    events: list[Any] = []
    for event in folder.events(task_id):
        if event["type"] == "start":
            events = []
        events.append(event)
        if event["type"] == "answer" and event["text"] == answer and events[0].get("question") == question:
            return events
    return []


def _models_by_use(events: list[Any]) -> tuple[str, ...]:
    """Return the models that replied, beginning with the one that did so most often."""
    counts = Counter(event["model"] for event in events if event["type"] == "model")
    return tuple(model for model, _ in counts.most_common())


def _steps(events: list[Any], answer: str) -> tuple[Step, ...]:
    """Return the steps of the agent that reached the answer. If that is not known, return every solver's."""
    steps_by_agent: dict[str, list[Step]] = defaultdict(list)
    for event in events:
        if event["type"] == "step":
            step = Step(Reply(event["thought"]), code=event["code"] or "", output=event["observation"])
            steps_by_agent[event["agent"]].append(step)

    author = _author(events, answer)
    if author in steps_by_agent:
        return tuple(steps_by_agent[author])
    steps = []
    for agent, its_steps in steps_by_agent.items():
        if "/" not in agent:  # which marks a helper, such as main/critic-1
            steps += its_steps
    return tuple(steps)


def _author(events: list[Any], answer: str) -> str | None:
    """Return the first agent that is known to have given the answer: a solver, a voter or the judge."""
    for event in events:
        if event["type"] == "review" and same_answer(event["answer"], answer):
            return str(event["agent"])
        if event["type"] == "judge" and same_answer(event["text"], answer):
            return f"{event['agent']}/judge"
    return None
