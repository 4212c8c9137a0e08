"""Sums up a run in numbers. It reads only the rows, never the traces, so it stays fast."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, Self

from pydantic import BaseModel

from harness.history import USAGE
from harness.provenance import changed_on_the_way
from harness.reports.outcomes import RIGHT, UNSCORED, outcome
from harness.reports.stats import Score, Spread, standard_error
from harness.reports.tally import TaskAnswers, Totals, majority, read_answers
from harness.store.records import Row, Rule, Task, Verdict
from harness.store.run_folder import RunFolder

_NUMBER_WITH_A_COMMA = re.compile(r"[-+$€£]?(\d{1,3}(,\d{3})+(\.\d+)?|\d+(\.\d{3})*,\d+) ?[%€]?")


class Summary(BaseModel):
    """Accuracies are from 0 to 1, over the tasks with a reference. No answer counts as wrong."""

    source: str
    dataset: dict[str, Any]
    started: str
    code_version: str
    models: list[str]
    tasks: int
    available: int  # the tasks that the source has
    answered: int  # in every repeat
    repeats: int
    partial: bool  # true if either of the next two is above 0
    unfinished: int  # tasks that are not run, paused or cut off by an outage, counted in each repeat
    unscored: int  # answers that the judge or the function has yet to score
    rule: Rule
    scorer: str  # the rule, judge, or MODULE:CALLABLE
    judge: str | None  # its model
    judge_cost: float | None
    rescored_from: list[str]  # the run's earlier scorers
    corrections: list[Verdict]
    score: Score | None  # of the latest answers, by `scorer` and the corrections; the mean of the repeats
    standard_error: float | None  # of the tasks' mean scores
    repeat_accuracies: list[float]
    pass_at_k: float | None  # right in at least one repeat
    pass_hat_k: float | None  # right in every repeat
    majority_accuracy: float | None
    first_attempt_accuracy: float | None
    rerun: int  # tasks
    double_checked: int  # tasks
    gaia_score: Score | None
    course_score: Score | None
    levels: dict[int, Score]
    composite: float | None  # the mean over the tasks with a reference; not part of the score
    submitted: list[float] = []  # the percentages that the scoring API gave
    # These are for one task in one repeat, over all its attempts.
    latency_seconds: Spread
    input_tokens: Spread
    output_tokens: Spread
    cached_tokens: Spread
    reasoning_tokens: Spread
    steps: Spread
    tool_calls: Spread
    cost: float | None  # in dollars, over the tasks whose price is known
    unpriced: int
    tools: dict[str, int]
    stop_reasons: dict[str, int]
    failures: dict[str, int]
    changed: list[str]  # what was changed while the run was under way
    warnings: list[str]


@dataclass(frozen=True)
class Results:
    """The tasks and the rows of a run's first repeat, read once."""

    folder: RunFolder
    info: dict[str, Any]
    tasks: dict[str, Task]
    rows: dict[str, Row]

    @classmethod
    def of(cls, folder: RunFolder) -> Self:
        info, tasks, rows = folder.info(), {task.task_id: task for task in folder.tasks()}, folder.rows()
        for task_id in (task_id for task_id in rows if task_id not in tasks):
            tasks[task_id] = Task(**rows[task_id].model_dump(include=set(Task.model_fields)))
        return cls(folder, info, tasks, rows)

    @property
    def rule(self) -> Rule:
        return self.folder.verdicts().rule or "gaia"

    @cached_property
    def outcomes(self) -> dict[str, str]:
        return {task_id: outcome(self.rows.get(task_id)) for task_id in self.tasks}

    def summary(self) -> Summary:
        return summarize(self.folder)


def summarize(folder: RunFolder) -> Summary:
    info, repeats, verdicts, totals = folder.info(), folder.repeats(), folder.verdicts(), Totals()
    tasks = read_answers(repeats, totals)
    scored = [task for task in tasks if task.has_reference]
    answers = [answer for task in tasks for answer in task.answers]

    def score(field: str, among: Iterable[TaskAnswers] = scored) -> Score | None:
        return Score.of_repeats([getattr(answer, field) for answer in task.answers] for task in among)

    def mean(values: Iterable[float]) -> float | None:
        return fmean(values) if scored else None

    rights = [[answer.right for answer in task.answers] for task in scored]
    levels = sorted({task.level for task in scored if task.level is not None})
    unfinished = sum(not answer.finished for answer in answers)
    costs = [cost for cost in totals.costs if cost is not None]
    judged = [repeat.verdicts().judge_usage.cost for repeat in repeats]
    composites = [answer.composite for task in scored for answer in task.answers]
    composite = None if None in composites else mean(part or 0 for part in composites)
    earlier = info["rescored"] if isinstance(info.get("rescored"), list) else []
    submitted = (submission.get("score") for submission in folder.submissions())
    return Summary(
        source=str(info["source"]),
        dataset=info["dataset"] if isinstance(info.get("dataset"), dict) else {},
        started=str(info.get("started", "")),
        code_version=str(info.get("code_version", "")),
        models=list(_most_common(totals.models)),
        tasks=len(tasks),
        available=info["available"] if isinstance(info.get("available"), int) else len(tasks),
        answered=sum(all(answer.text for answer in task.answers) for task in tasks),
        repeats=len(repeats),
        partial=bool(unfinished or totals.unscored),
        unfinished=unfinished,
        unscored=totals.unscored,
        rule=verdicts.rule or "gaia",
        scorer=verdicts.scorer,
        judge=verdicts.judge,
        judge_cost=None if None in judged else sum(filter(None, judged)),
        rescored_from=[str(change.get("scorer")) for change in earlier if isinstance(change, dict)],
        corrections=list(totals.corrections.values()),
        score=score("right"),
        standard_error=standard_error(list(map(fmean, rights))),
        repeat_accuracies=list(map(fmean, zip(*rights, strict=True))),
        pass_at_k=mean(map(any, rights)),
        pass_hat_k=mean(map(all, rights)),
        majority_accuracy=mean(t.answers[majority([a.text for a in t.answers])].right for t in scored),
        first_attempt_accuracy=mean(answer.right_at_first for task in scored for answer in task.answers),
        rerun=len(totals.rerun),
        double_checked=len(totals.double_checked),
        gaia_score=score("right_by_gaia"),
        course_score=score("right_by_course"),
        levels={n: found for n in levels if (found := score("right", (t for t in scored if t.level == n)))},
        composite=composite and round(composite, 4),
        submitted=[percent for percent in submitted if isinstance(percent, int | float)],
        cost=Spread.of(costs).total if costs else None,
        unpriced=len(totals.costs) - len(costs),
        tools=_most_common(totals.tools),
        stop_reasons=_most_common(totals.stop_reasons),
        failures=_most_common(Counter(a.outcome for a in answers if a.outcome not in (RIGHT, UNSCORED))),
        changed=changed_on_the_way(folder),
        warnings=reference_warnings(folder.each_task(), verdicts.scorer),
        **{name: Spread.of(totals.usage[name]) for name in USAGE},
    )


def save_summary(folder: RunFolder) -> None:
    with contextlib.suppress(OSError):  # it can always be made again from the rows
        folder.add_summary(summarize(folder).model_dump())


def reference_warnings(tasks: Iterable[Task], scorer: str) -> list[str]:
    """Return a warning if any reference looks like one number, which GAIA's rule would split at its comma."""
    found = [
        f"{reference} (task {task.task_id})"
        for task in (tasks if scorer == "gaia" else ())
        for reference in (task.reference_answer or "", *task.other_answers)
        if _NUMBER_WITH_A_COMMA.fullmatch(reference.strip())
    ]
    more = f", and {len(found) - 3} more" if found[3:] else ""
    warning = (
        f"GAIA's rule takes a reference with a comma for a list: {'; '.join(found[:3])}{more}. "
        "If one number is meant, write it like 7.5 or 2400, and resume the run."
    )
    return [warning] if found else []


def _most_common(counts: Counter[str]) -> dict[str, int]:
    return dict(counts.most_common())
