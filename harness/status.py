"""Describes a run, a row or an event in a few words, the same on the page and in the terminal."""

from dataclasses import dataclass

from agent.models import catalogue, embedded
from agent.runtime import my_agent
from agent.runtime.events import Event
from agent.sandbox.level import level
from harness.options import RunOptions
from harness.reports.formatting import percent
from harness.reports.summary import Summary, summarize
from harness.store.records import Row
from harness.store.run_folder import RunFolder
from harness.store.task_record import stream_repeat
from settings import Settings

START_OVER = "start over (with the page's button, or --fresh)"
_SHORTEST_WAIT_TO_MENTION = 2  # seconds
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
    models = _of_models(settings)
    return [*of_agent(settings), models, f"Sandbox: {level().describe(settings)}."]


def _of_models(settings: Settings) -> str:
    if my_agent.brings_a_model(settings):
        router = my_agent.load(settings.my_agent).model.router
        return f"Model: {router.main().model}."
    providers = catalogue.chosen_providers(my_agent.with_agents_settings(settings))
    names = [provider.id for provider in providers]
    if names[0] == "embedded":
        return embedded.NOTICE
    return f"Models from: {', then '.join(names)}."


def of_agent(settings: Settings) -> list[str]:
    """Return a line about the user's own agent, or nothing if the default one answers."""
    if settings.external_agent:
        return [f"{settings.external_agent} answers, in a process of its own and with no sandbox."]
    if not settings.my_agent:
        return []
    tools = my_agent.load(settings.my_agent).tools
    if not tools:
        return [f"{settings.my_agent} answers."]
    names = ", ".join(tool.name for tool in tools)
    return [f"{settings.my_agent} answers, with its tools: {names}."]


def of_nothing_run(options: RunOptions) -> str:
    """Return why a run had nothing to do."""
    if options.random:
        return "The question that was drawn has an answer already, which is kept."
    if options.doubtful_only:
        return "Nothing was run: no answer has doubts, and none has failed."
    return f"Nothing was run: each question has an answer from before. For new ones, {START_OVER}."


def of_row(row: Row) -> str:
    """Return how a task ended, such as `right` or `failed: time limit`."""
    if row.outdated:
        return "answered before it changed"
    parts = [_ending(row)]
    if row.confidence:
        parts.append(f"{row.confidence} agree")
    if row.attachment_error:
        parts.append("file missing")
    return ", ".join(parts)


def of_second_try(row: Row) -> str:
    """Return what a second try made of a task, given that try's row. For any other row, return ""."""
    if not row.double_check:
        return ""
    if not row.prediction:
        return "The second try gave no answer, so the first try stands."
    if not row.earlier:
        return "The second try found this answer. The first had none."
    if row.was_agreed:
        return "The second try agreed."
    if row.prediction in row.earlier:
        return "The second try differed, and the first answer was kept."
    return f"The second try changed the answer, which was: {row.earlier[0]}"


def _ending(row: Row) -> str:
    ending = _ENDINGS.get(row.stop_reason, row.stop_reason)
    if row.failed:
        return f"failed: {ending}"
    if not row.prediction or row.correct is None:
        return ending
    verdict = "right" if row.correct else "wrong"
    if row.stop_reason == "final":
        return verdict
    return f"{verdict}, {ending}"


@dataclass
class _TaskCounts:
    """How many of one repeat's tasks are in each state."""

    with_a_row: int = 0
    right: int = 0
    outdated: int = 0
    failed: int = 0
    without_file: int = 0
    practice: int = 0
    tokens_unknown: int = 0


def of_run(folder: RunFolder) -> str:
    """Return a run's totals in one line. The counts of right and failed tasks are its first repeat's."""
    counts = _count_tasks(folder)
    summary = summarize(folder)
    answered = f"{summary.answered} of {summary.tasks} answered"
    if summary.repeats > 1:
        answered += " in every repeat"
    parts = [answered]
    if counts.outdated:
        parts.append(f"{counts.outdated} answered before a change")
    if counts.failed:
        parts.append(f"{counts.failed} failed")
    if counts.without_file:
        parts.append(f"{counts.without_file} without their file")
    if summary.score and counts.with_a_row:
        parts.append(_of_score(counts, summary, summary.score.accuracy))
    parts.append(_of_tokens(counts, summary))

    line = ", ".join(parts) + "."
    if summary.available > summary.tasks:
        line += f" The whole set has {summary.available} questions."
    return line


def _count_tasks(repeat: RunFolder) -> _TaskCounts:
    counts = _TaskCounts()
    for record in stream_repeat(repeat):
        row = record.row
        if row is None:
            continue
        counts.with_a_row += 1
        counts.right += bool(row.correct)
        counts.outdated += row.outdated
        counts.failed += row.failed
        counts.without_file += bool(row.attachment_error)
        counts.practice += row.split == "practice"
        counts.tokens_unknown += not record.tokens_known
    return counts


def _of_score(counts: _TaskCounts, summary: Summary, accuracy: float) -> str:
    """Return the number right, with anything that qualifies it, such as `3 right (practice; partial)`."""
    text = f"{counts.right} right"
    remarks = []
    if counts.practice:
        remarks.append("practice")
    if summary.partial:
        remarks.append("partial")
    if summary.repeats > 1:
        text += " in repeat 1"
        remarks.append(f"{percent(accuracy)} over {summary.repeats} repeats")
    if summary.double_checked:
        remarks.append(f"{percent(summary.first_try_accuracy)} before the second try")
    if summary.rerun:
        remarks.append(f"{percent(summary.first_attempt_accuracy)} at the first attempt")
    if remarks:
        text += f" ({'; '.join(remarks)})"
    return text


def _of_tokens(counts: _TaskCounts, summary: Summary) -> str:
    tokens = summary.input_tokens.total + summary.output_tokens.total
    if not counts.tokens_unknown:
        return f"{tokens:,.0f} tokens"
    if tokens:
        return f"at least {tokens:,.0f} tokens"
    return "tokens unknown"


def of_event(event: Event) -> str | None:
    """Return what a waiting user should know of an event, such as a wait for a quota, or None."""
    match event["type"]:
        case "notice":
            return event["text"]
        case "wait" if event["seconds"] >= _SHORTEST_WAIT_TO_MENTION:
            return f"Waiting {event['seconds']:.0f} s for {event['model']}'s quota"
        case "fault" if event["fault"] != "minute":
            return f"{event['model']}: {event['text']}"
        case "answer_key_skipped":
            return f"Skipped an answer key: {event['url']}"
    return None
