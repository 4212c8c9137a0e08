"""Sums up a run in numbers. It reads only the records, never the traces, so it stays fast."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, Field

from agent.task import Usage
from harness.reports.groups import LABEL, Group, Grouping
from harness.reports.score_sheet import ScoreSheet
from harness.reports.stats import Score, Spread
from harness.reports.totals import Totals
from harness.store.labels import read_labels
from harness.store.records import Rule, Task, Verdict
from harness.store.run_folder import RunFolder
from harness.store.starts import changed_midway
from harness.store.task_record import stream_records

_NUMBER_WITH_A_COMMA = re.compile(r"[-+$€£]?(\d{1,3}(,\d{3})+(\.\d+)?|\d+(\.\d{3})*,\d+) ?[%€]?")
"""Such as `$2,400.50`, or in the European style, `1.234,5 €`."""
_MAX_WARNING_EXAMPLES = 3


class Summary(BaseModel):
    """A run in numbers, as summary.json holds it.

    Accuracies are from 0 to 1, over the tasks with a reference. No answer counts as wrong.
    """

    source: str
    dataset: dict[str, Any]
    started: str
    code_version: str
    models: list[str]
    tasks: int
    available: int
    """How many tasks the source has."""
    answered: int
    """How many tasks have an answer in every repeat."""
    repeats: int
    partial: bool
    """Whether anything is `unfinished` or `unscored`."""
    unfinished: int
    """The tasks that are not run, paused or cut off by an outage, counted in each repeat."""
    unscored: int
    """The answers that the judge or the user's function has yet to score."""

    rule: Rule
    scorer: str
    """The rule, `judge`, or MODULE:CALLABLE."""
    judge: str | None
    """The judge's model."""
    judge_cost: float | None
    rescored_from: list[str]
    """The run's earlier scorers."""
    corrections: list[Verdict]

    score: Score | None
    """Of the latest answers, by `scorer` and the corrections. It is the mean of the repeats."""
    standard_error: float | None
    """Of the tasks' mean scores."""
    repeat_accuracies: list[float]
    pass_at_k: float | None
    """Right in at least one repeat."""
    pass_hat_k: float | None
    """Right in every repeat."""
    majority_accuracy: float | None
    first_attempt_accuracy: float | None
    rerun: int
    """How many tasks the user ran again."""
    double_checked: int
    """How many tasks the run's own second try answered."""
    first_try_accuracy: float | None = None
    """Of the answers before that second try."""
    gaia_score: Score | None
    course_score: Score | None
    levels: dict[int, Score]
    composite: float | None
    """The mean partial credit. It is not part of the score."""
    submitted: list[float] = []
    """The percentages that the scoring API gave."""

    # Each spread is of one task in one repeat, over all its attempts.
    latency_seconds: Spread
    input_tokens: Spread
    output_tokens: Spread
    cached_tokens: Spread
    reasoning_tokens: Spread
    steps: Spread
    tool_calls: Spread
    cost: float | None
    """In dollars, over the tasks whose price is known."""
    unpriced: int
    unknown_amounts: list[str] = Field([], exclude=True)
    """The names of the spreads that are 0 only because the agent did not report them."""

    tools: dict[str, int]
    stop_reasons: dict[str, int]
    failures: dict[str, int]
    diagnosed: dict[str, int] = {}
    """The kinds of fault that a model saw in the failures that it read."""
    diagnosed_by: list[str] = []
    diagnosis_cost: float | None = 0
    faults: dict[str, int] = {}
    """Every failure's kind, the commonest first: as diagnosed, or else as in `failures`."""
    groups: dict[str, list[Group]] = {}
    """The scores by the user's labels, and by whatever else was asked for."""
    changed: list[str]
    """What was changed while the run was under way."""
    warnings: list[str]

    @property
    def total_tokens(self) -> float:
        """The input and output tokens of the whole run."""
        return self.input_tokens.total + self.output_tokens.total

    def per_task(self, total: float) -> float:
        """Divide one of the run's totals by the number of tasks that it has run, in all its repeats."""
        tasks_run = sum(self.stop_reasons.values())
        return total / max(tasks_run, 1)


def summarize(folder: RunFolder, by: Iterable[str] = ()) -> Summary:
    """Return the summary of a run with all its repeats. Raise UserError if the folder is no run.

    `by` names what to group its tasks by, such as a column of their file.
    """
    info = folder.info()
    verdicts = folder.verdicts()
    totals = Totals()
    sheet = ScoreSheet()
    if any(read_labels(folder).values()):
        by = [*by, LABEL]
    groupings = [Grouping(name) for name in dict.fromkeys(by)]
    for record in stream_records(folder):
        totals.add(record)
        sheet.add(record)
        for grouping in groupings:
            grouping.add(record)

    return Summary(
        source=str(info["source"]),
        dataset=info["dataset"] or {},
        started=str(info["started"]),
        code_version=str(info["code_version"]),
        models=list(_commonest_first(totals.models)),
        tasks=sheet.task_count(),
        available=info["available"] or sheet.task_count(),
        answered=sheet.answered_count(),
        repeats=len(folder.repeats()),
        partial=bool(totals.unfinished or totals.unscored),
        unfinished=totals.unfinished,
        unscored=totals.unscored,
        rule=verdicts.rule or "gaia",
        scorer=verdicts.scorer,
        judge=verdicts.judge,
        judge_cost=_judge_usage(folder).cost,
        rescored_from=[str(change.get("scorer")) for change in info["rescored"]],
        corrections=list(totals.corrections.values()),
        score=sheet.score(),
        standard_error=sheet.standard_error(),
        repeat_accuracies=sheet.repeat_accuracies(),
        pass_at_k=sheet.pass_at_k(),
        pass_hat_k=sheet.pass_hat_k(),
        majority_accuracy=sheet.majority_accuracy(),
        first_attempt_accuracy=sheet.first_attempt_accuracy(),
        rerun=len(totals.rerun_ids),
        double_checked=len(totals.double_checked_ids),
        first_try_accuracy=sheet.first_try_accuracy(),
        gaia_score=sheet.score_by("gaia"),
        course_score=sheet.score_by("course"),
        levels=sheet.level_scores(),
        composite=sheet.composite(),
        submitted=_submitted_percentages(folder),
        **totals.spreads(),
        cost=totals.cost(),
        unpriced=totals.unpriced,
        unknown_amounts=totals.unknown_amounts(),
        tools=_commonest_first(totals.tools),
        stop_reasons=_commonest_first(totals.stop_reasons),
        failures=_commonest_first(sheet.failures()),
        diagnosed=_commonest_first(Counter(diagnosis.fault for diagnosis in totals.diagnoses)),
        diagnosed_by=sorted({diagnosis.model for diagnosis in totals.diagnoses}),
        diagnosis_cost=sum((diagnosis.usage for diagnosis in totals.diagnoses), Usage()).cost,
        faults=_commonest_first(totals.faults),
        groups={grouping.by: grouping.groups() for grouping in groupings},
        changed=changed_midway(folder),
        warnings=reference_warnings(folder.each_task(), verdicts.scorer),
    )


def save_summary(folder: RunFolder) -> None:
    """Write the run's summary.json, if the disk allows."""
    with contextlib.suppress(OSError):  # it can always be made again from the rows
        folder.add_summary(summarize(folder).model_dump())


def reference_warnings(tasks: Iterable[Task], scorer: str) -> list[str]:
    """Return a warning if any reference looks like one number, which GAIA's rule would split at its comma."""
    if scorer != "gaia":
        return []
    examples = []
    for task in tasks:
        for reference in (task.reference_answer or "", *task.other_answers):
            if _NUMBER_WITH_A_COMMA.fullmatch(reference.strip()):
                examples.append(f"{reference} (task {task.task_id})")
    if not examples:
        return []

    listed = "; ".join(examples[:_MAX_WARNING_EXAMPLES])
    if len(examples) > _MAX_WARNING_EXAMPLES:
        listed += f", and {len(examples) - _MAX_WARNING_EXAMPLES} more"
    warning = (
        f"GAIA's rule takes a reference with a comma for a list: {listed}. "
        "If one number is meant, write it like 7.5 or 2400, and resume the run."
    )
    return [warning]


def _judge_usage(folder: RunFolder) -> Usage:
    usage = Usage()
    for repeat in folder.repeats():
        usage += repeat.verdicts().judge_usage
    return usage


def _submitted_percentages(folder: RunFolder) -> list[float]:
    scores = [submission.get("score") for submission in folder.submissions()]
    return [score for score in scores if isinstance(score, int | float)]


def _commonest_first(counts: Counter[str]) -> dict[str, int]:
    return dict(counts.most_common())
