"""Sums up a run in numbers. It reads only the rows, never the traces, so it stays fast."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel

from harness.records import Row, Rule, Task, rule_of
from harness.reports.outcomes import RIGHT, UNSCORED, outcome
from harness.reports.stats import Score, Spread
from harness.run_folder import RunFolder


class Summary(BaseModel):
    source: str
    dataset: dict[str, Any]
    started: str
    code_version: str
    models: list[str]
    tasks: int
    answered: int
    rule: Rule
    score: Score | None  # by `rule`, over the tasks with a reference; no answer counts as wrong
    gaia_score: Score | None
    course_score: Score | None
    levels: dict[int, Score]
    composite: float | None  # the mean over the tasks with a reference; not part of the score
    submitted: list[float] = []  # the percentages that the scoring API gave
    latency_seconds: Spread
    input_tokens: Spread
    output_tokens: Spread
    steps: Spread
    tool_calls: Spread
    cost: float | None  # in dollars, over the rows whose price is known
    unpriced: int
    tools: dict[str, int]
    stop_reasons: dict[str, int]
    failures: dict[str, int]


@dataclass(frozen=True)
class Results:
    """A run's tasks and rows, read once."""

    info: dict[str, Any]
    tasks: dict[str, Task]
    rows: dict[str, Row]
    submitted: list[float]

    @classmethod
    def of(cls, folder: RunFolder) -> Self:
        info, tasks = folder.info(), {task.task_id: task for task in folder.tasks()}
        rows, rule = folder.rows(), rule_of(info["source"])
        for task_id, row in rows.items():
            if row.rule != rule:
                rows[task_id] = row.model_copy(update={"rule": rule})
            if task_id not in tasks:
                tasks[task_id] = Task(**row.model_dump(include=set(Task.model_fields)))
        scores = (submission.get("score") for submission in folder.submissions())
        return cls(info, tasks, rows, [score for score in scores if isinstance(score, int | float)])

    @property
    def rule(self) -> Rule:
        return rule_of(self.info["source"])

    @cached_property
    def outcomes(self) -> dict[str, str]:
        return {task_id: outcome(self.rows.get(task_id)) for task_id in self.tasks}

    def verdicts(self, rule: Rule) -> dict[str, bool | None]:
        """Return whether each task is right by a rule, or None for a task without a reference."""
        blank = {key: None if task.reference_answer is None else False for key, task in self.tasks.items()}
        return blank | {key: row.correct_by(rule) for key, row in self.rows.items()}

    def summary(self) -> Summary:
        info, rows, rule = self.info, self.rows.values(), self.rule
        verdicts = {"gaia": self.verdicts("gaia"), "course": self.verdicts("course")}
        levels = {
            level: Score.of(verdicts[rule][key] for key, task in self.tasks.items() if task.level == level)
            for level in sorted({task.level for task in self.tasks.values() if task.level is not None})
        }
        scored = sum(task.reference_answer is not None for task in self.tasks.values())
        costs = [row.cost for row in rows if row.cost is not None]
        return Summary(
            source=str(info["source"]),
            dataset=info["dataset"] if isinstance(info.get("dataset"), dict) else {},
            started=str(info.get("started", "")),
            code_version=str(info.get("code_version", "")),
            models=list(_counted(model for row in rows for model in row.models)),
            tasks=len(self.tasks),
            answered=sum(bool(row.prediction) for row in rows),
            rule=rule,
            score=Score.of(verdicts[rule].values()),
            gaia_score=Score.of(verdicts["gaia"].values()),
            course_score=Score.of(verdicts["course"].values()),
            levels={level: score for level, score in levels.items() if score},
            composite=round(sum(row.composite or 0 for row in rows) / scored, 4) if scored else None,
            submitted=self.submitted,
            latency_seconds=Spread.of(row.latency_seconds for row in rows),
            input_tokens=Spread.of(row.input_tokens for row in rows),
            output_tokens=Spread.of(row.output_tokens for row in rows),
            steps=Spread.of(row.steps for row in rows),
            tool_calls=Spread.of(row.tool_calls for row in rows),
            cost=Spread.of(costs).total if costs else None,
            unpriced=len(rows) - len(costs),
            tools=dict(sum((Counter(row.tools) for row in rows), Counter[str]()).most_common()),
            stop_reasons=_counted(row.stop_reason for row in rows),
            failures=_counted(name for name in self.outcomes.values() if name not in (RIGHT, UNSCORED)),
        )


def summarize(folder: RunFolder) -> Summary:
    return Results.of(folder).summary()


def _counted(names: Iterable[str]) -> dict[str, int]:
    return dict(Counter(names).most_common())
