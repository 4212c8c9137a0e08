"""Puts a run's summary, or one task's record, into words and small tables, for the terminal and for HTML."""

from harness.reports.advice import advice
from harness.reports.formatting import TextTable, aligned, counted, dollars, number, percent, without_empty
from harness.reports.groups import Group
from harness.reports.stats import Score, Spread
from harness.reports.summary import Summary
from harness.store.records import RULES, Row, scorer_name
from harness.store.task_record import TaskRecord

_AMOUNT_LABELS = {
    "latency_seconds": "Seconds",
    "input_tokens": "Input tokens",
    "output_tokens": "Output tokens",
    "cached_tokens": "Cached input tokens",
    "reasoning_tokens": "Reasoning tokens",
    "steps": "Steps",
    "tool_calls": "Tool calls",
}
_SHOWN_ONLY_IF_USED = ("cached_tokens", "reasoning_tokens")


def as_text(summary: Summary) -> str:
    """Return all that `gaia-agent report` prints."""
    labelled_facts = [(f"{label}:", fact) for label, fact in facts(summary).items()]
    sections = [headline(summary), aligned(labelled_facts)]
    for table in tables(summary):
        sections.append(aligned(table))
    ending = advice(summary)
    if ending:
        sections.append(ending)
    return "\n\n".join(sections)


def headline(summary: Summary) -> str:
    """Return the score, with all that must be quoted beside it."""
    if summary.score:
        return " ".join([_score_sentence(summary), *_qualifications(summary)])
    if summary.submitted:
        last = summary.submitted[-1]
        best = max(summary.submitted)
        return f"The course gave the last submission {last:g}%, and the best {best:g}%."
    return f"{summary.answered} of {summary.tasks} answered. Not scored: the run has no reference answers."


def _score_sentence(summary: Summary) -> str:
    label = "score"
    if summary.source == "practice":
        label = f"practice {label}"
    if summary.partial:
        label = f"partial {label}"
    scorer = scorer_name(summary.scorer, summary.judge)
    if summary.corrections:
        verdicts = counted(len(summary.corrections), "verdict")
        scorer += f", with {verdicts} corrected"
    return f"{label.capitalize()}: {summary.score}, by {scorer}."


def _qualifications(summary: Summary) -> list[str]:
    """Return a sentence each about any repeats, second try, reruns and partial set of tasks."""
    sentences = []
    if summary.repeats > 1:
        mean = f"It is the mean of {summary.repeats} repeats"
        if summary.standard_error is not None:
            mean += f", with a standard error of {100 * summary.standard_error:.1f} points"
        sentences.append(f"{mean}.")
    if summary.double_checked:
        first_score = percent(summary.first_try_accuracy)
        tasks = counted(summary.double_checked, "task")
        sentences.append(f"The first answers scored {first_score}, before a second try at {tasks}.")
    if summary.rerun:
        first_score = percent(summary.first_attempt_accuracy)
        tasks = counted(summary.rerun, "task")
        sentences.append(f"The first attempt scored {first_score}, before reruns of {tasks}.")
    if summary.available > summary.tasks:
        sentences.append(
            f"It covers a partial set: {summary.tasks} of the source's {summary.available} tasks."
        )
    return sentences


def cautions(summary: Summary) -> dict[str, str]:
    """Return what could make the score mean less than it seems to, by label."""
    found = {}
    if summary.partial:
        found["Partial"] = _what_is_missing(summary)
    if summary.rescored_from:
        earlier_scorers = ", then ".join(summary.rescored_from)
        found["Rescored"] = f"it was scored by {earlier_scorers} before"
    if summary.changed:
        found["Changed midway"] = ", ".join(summary.changed)
    if summary.warnings:
        found["Warning"] = " ".join(summary.warnings)
    return found


def _what_is_missing(summary: Summary) -> str:
    parts = []
    if summary.unfinished:
        parts.append(counted(summary.unfinished, "unfinished task"))
    if summary.unscored:
        parts.append(counted(summary.unscored, "unscored answer"))
    missing = " and ".join(parts)
    if summary.score:
        missing += ", counted as wrong"
    return missing


def facts(summary: Summary) -> dict[str, str]:
    """Return what there is to say of a run besides its score and its tables, by label."""
    answered = f"{summary.answered} of {summary.tasks}"
    if summary.repeats > 1:
        answered += ", in every repeat"
    cost = dollars(summary.cost)
    if summary.cost is not None and summary.unpriced:
        cost += f", leaving out {summary.unpriced} tasks of unknown price"

    found = {
        "Source": summary.source,
        "Dataset": ", ".join(f"{name} {value}" for name, value in summary.dataset.items()),
        "Started": summary.started,
        "Code": summary.code_version,
        "Models": ", ".join(summary.models),
        "Answered": answered,
        "Cost": cost,
    }
    if summary.rerun:
        tasks = counted(summary.rerun, "task")
        found["Rerun"] = f"{tasks}; the cost and the tokens count every attempt"
    if summary.double_checked:
        tasks = counted(summary.double_checked, "task")
        found["Second try"] = f"{tasks}; the cost and the tokens count both tries"
    if summary.judge:
        found["Judge"] = f"the model {summary.judge}; its own cost is {dollars(summary.judge_cost)}"
    if summary.diagnosed_by:
        models = ", ".join(summary.diagnosed_by)
        found["Diagnosed"] = f"by the model {models}; its own cost is {dollars(summary.diagnosis_cost)}"
    if summary.composite is not None:
        found["Composite"] = f"{summary.composite:.3f} (partial credit; not the score)"
    return _without_blanks(found) | cautions(summary)


def task_facts(record: TaskRecord) -> dict[str, str]:
    """Return what there is to say of a task besides its question and its steps, by label."""
    found = {
        "Level": str(record.task.level or ""),
        "Files": ", ".join(record.task.file_names),
        "Labels": ", ".join(record.labels),
        "Reference": " or ".join(record.references),
    }
    row = record.row
    if row:
        found["Answer"] = row.prediction
        if row.raw_answer != row.prediction:
            found["Before cleaning"] = row.raw_answer
        found["Scored by"] = record.scoring
        found["Diagnosis"] = str(record.diagnosis or "")
        found["Doubts"] = "; ".join(row.doubts)
        found["Error"] = " ".join(error for error in (row.error, row.attachment_error) if error)
        found["Vote"] = row.confidence or ""
        if row.attempt > 1:
            found["Attempt"] = str(row.attempt)
        found["Used"] = _what_was_used(row)
    return _without_blanks(found)


def _what_was_used(row: Row) -> str:
    steps = "steps unknown"
    if row.steps_known:
        steps = counted(row.steps, "step")
    tokens = "tokens unknown"
    if row.tokens_known:
        tokens = f"{row.usage.tokens:,} tokens"
    return f"{steps}, {tokens}, {row.latency_seconds:g} s"


def _without_blanks(labelled: dict[str, str]) -> dict[str, str]:
    return {label: text for label, text in labelled.items() if text}


def tables(summary: Summary) -> list[TextTable]:
    """Return the tables of a report. One that would be empty is left out."""
    return without_empty(
        [
            _accuracy_table(summary),
            *[_groups_table(by, groups) for by, groups in summary.groups.items()],
            _repeats_table(summary),
            _corrections_table(summary),
            _usage_table(summary),
            _counts_table(["Failure", "Tasks"], summary.failures),
            _counts_table(["Fault, in a model's opinion", "Tasks"], summary.diagnosed),
            _counts_table(["Stop reason", "Tasks"], summary.stop_reasons),
            _counts_table(["Tool", "Calls"], summary.tools),
        ]
    )


def _score_heading(summary: Summary) -> str:
    if summary.partial:
        return "Partial score"
    return "Score"


def _accuracy_table(summary: Summary) -> TextTable:
    scores: dict[str, Score | None] = {}
    if summary.corrections or summary.scorer not in RULES:  # otherwise it is one of the next two
        scores["All, as scored"] = summary.score
    scores["All, by GAIA's rule"] = summary.gaia_score
    scores["All, by the course's rule"] = summary.course_score
    for level, level_score in summary.levels.items():
        scores[f"Level {level}"] = level_score

    table = [["Accuracy", _score_heading(summary), "Right", "95% interval"]]
    for label, score in scores.items():
        if score:
            right = f"{score.right} of {score.total}"
            table.append([label, percent(score.accuracy), right, score.interval_text()])
    return table


def _groups_table(by: str, groups: list[Group]) -> TextTable:
    table = [[f"By {by}", "Tasks", "Score", "95% interval", "Commonest fault"]]
    for group in groups:
        accuracy = ""
        interval = ""
        if group.score:
            accuracy = percent(group.score.accuracy)
            interval = group.score.interval_text()
        table.append([group.name, f"{group.tasks:,}", accuracy, interval, group.commonest_fault])
    return table


def _repeats_table(summary: Summary) -> TextTable:
    table = [["Repeats", _score_heading(summary)]]
    if summary.repeats > 1 and summary.score:
        table.append([f"pass@{summary.repeats}: right at least once", percent(summary.pass_at_k)])
        table.append([f"pass^{summary.repeats}: right every time", percent(summary.pass_hat_k)])
        table.append(["The majority's answer", percent(summary.majority_accuracy)])
        for repeat, accuracy in enumerate(summary.repeat_accuracies, 1):
            table.append([f"Repeat {repeat}", percent(accuracy)])
    return table


def _corrections_table(summary: Summary) -> TextTable:
    table = [["Corrected task", "Answer", "Verdict", "Reason"]]
    for correction in summary.corrections:
        verdict = "right" if correction.correct else "wrong"
        table.append([correction.task_id, correction.prediction, verdict, correction.reason])
    return table


def _usage_table(summary: Summary) -> TextTable:
    table = [["Per task", "Total", "Mean", "Median", "95th pct", "Most"]]
    for amount, label in _AMOUNT_LABELS.items():
        spread: Spread = getattr(summary, amount)
        if amount in _SHOWN_ONLY_IF_USED and not spread.total:
            continue
        values = [spread.total, spread.mean, spread.median, spread.p95, spread.most]
        cells = [number(value) for value in values]
        if amount in summary.unknown_amounts:
            cells = ["unknown" for _ in values]
        table.append([label, *cells])
    return table


def _counts_table(header: list[str], counts: dict[str, int]) -> TextTable:
    table = [header]
    for name, count in counts.items():
        table.append([name, f"{count:,}"])
    return table
