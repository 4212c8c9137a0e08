"""Describes a run, a row or an event in a few words, the same on the page and in the terminal."""

from agent.models import catalogue, embedded
from agent.runtime import my_agent
from agent.runtime.events import Event
from agent.sandbox.level import level
from harness.reports.summary import summarize
from harness.reports.text import percent
from harness.selection import Selection
from harness.store.records import Row
from harness.store.run_folder import RunFolder
from settings import Settings

START_OVER = "start over (with the page's button, or --fresh)"
_ENDINGS = {
    "final": "answered",
    "max_steps": "step limit",
    "timeout": "time limit",
    "budget": "budget limit",
    "no_answer": "no answer",
    "exception": "error",
}


def readiness(settings: Settings) -> list[str]:
    """Return lines that say who would answer, with which models and sandbox. It calls no provider."""
    if settings.external_agent:
        return of_agent(settings)
    if settings.dask_scheduler:
        whose = "their own" if settings.worker_keys == "own" else "your"
        return [f"Dask's workers answer, with {whose} keys."]
    if settings.solver == "arithmetic":
        return ["The arithmetic solver answers, offline and with no model."]
    if my_agent.brings_a_model(settings):
        model = f"Model: {my_agent.load(settings.my_agent).model.router.main().model}."
    else:
        chosen = [row.id for row in catalogue.chosen_providers(my_agent.with_agents_settings(settings))]
        model = embedded.NOTICE if chosen[0] == "embedded" else f"Models from: {', then '.join(chosen)}."
    return [*of_agent(settings), model, f"Sandbox: {level().describe(settings)}."]


def of_agent(settings: Settings) -> list[str]:
    """Return a line about the user's own agent, or nothing if the default one answers."""
    if settings.external_agent:
        return [f"{settings.external_agent} answers, in a process of its own and with no sandbox."]
    if not settings.my_agent:
        return []
    names = ", ".join(tool.name for tool in my_agent.load(settings.my_agent).tools)
    return [f"{settings.my_agent} answers{f', with its tools: {names}' if names else ''}."]


def of_nothing_run(selection: Selection) -> str:
    """Return why a run had nothing to do."""
    if selection.random:
        return "The question that was drawn has an answer already, which is kept."
    if selection.doubtful_only:
        return "Nothing was run: no answer has doubts, and none has failed."
    return f"Nothing was run: each question has an answer from before. For new ones, {START_OVER}."


def of_row(row: Row) -> str:
    """Return how a task ended, such as `right` or `failed: time limit`."""
    if row.outdated:
        return "answered before it changed"
    ending = _ENDINGS.get(row.stop_reason, row.stop_reason)
    if row.failed:
        ending = f"failed: {ending}"
    elif row.prediction and row.correct is not None:
        verdict = "right" if row.correct else "wrong"
        ending = verdict if row.stop_reason == "final" else f"{verdict}, {ending}"
    if row.confidence:
        ending += f", {row.confidence} agree"
    return f"{ending}, file missing" if row.attachment_error else ending


def of_run(folder: RunFolder) -> str:
    """Return a run's totals in one line. The counts are those of its first repeat."""
    ids, rows = [task.task_id for task in folder.tasks()], folder.rows()
    done = [rows[task_id] for task_id in ids if task_id in rows]
    parts = [f"{sum(row.answered for row in done)} of {len(ids)} answered"]
    if outdated := sum(row.outdated for row in done):
        parts.append(f"{outdated} answered before a change")
    if failed := sum(row.failed for row in done):
        parts.append(f"{failed} failed")
    if missing := sum(bool(row.attachment_error) for row in done):
        parts.append(f"{missing} without their file")
    whole = summarize(folder)
    if whole.score and done:
        remarks = {
            "practice": any(row.split == "practice" for row in done),
            "partial": whole.partial,
            f"{percent(whole.score.accuracy)} over {whole.repeats} repeats": whole.repeats > 1,
            f"{percent(whole.first_attempt_accuracy)} at the first attempt": whole.rerun,
        }
        said = "; ".join(remark for remark in remarks if remarks[remark])
        right = f"{sum(bool(row.correct) for row in done)} right{' in repeat 1' * (whole.repeats > 1)}"
        parts.append(f"{right} ({said})" if said else right)
    parts.append(f"{whole.input_tokens.total + whole.output_tokens.total:,.0f} tokens")
    rest = f" The whole set has {whole.available} questions." if whole.available > len(ids) else ""
    return f"{', '.join(parts)}.{rest}"


def of_event(event: Event) -> str | None:
    """Return what a waiting user should know of an event, such as a wait for a quota, or None."""
    match event["type"]:
        case "notice":
            return event["text"]
        case "wait" if event["seconds"] >= 2:
            return f"Waiting {event['seconds']:.0f} s for {event['model']}'s quota"
        case "fault" if event["fault"] != "minute":
            return f"{event['model']}: {event['text']}"
        case "answer_key_skipped":
            return f"Skipped an answer key: {event['url']}"
    return None
