"""A task, the row that says how it ended, and a scorer's verdict on its answer."""

import functools
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from agent.task import StopReason, Usage
from scoring import course_match, gaia_match

INTERRUPTED = ("paused", "stopped")
"""The stop reasons of an attempt that can be resumed."""
TRACED_STAGES = ("compress", "plan", "critic", "parallel", "subagents", "vote")
"""The stages whose work shows in a trace."""

Rule = Literal["course", "gaia"]
RULES: tuple[Rule, ...] = ("course", "gaia")
JUDGE = "judge"
CORRECTION = "correction"
"""The scorer of a verdict that the user gave."""

_SCORER_NAMES = {"gaia": "GAIA's rule", "course": "the course's rule", CORRECTION: "a correction"}


def rule_of(source: str) -> Rule:
    """Return the rule that scores a source's answers, unless the user names a scorer."""
    if source in ("course", "practice"):
        return "course"
    return "gaia"


def scorer_name(scorer: str, judge: str | None) -> str:
    """Return a scorer in words, such as `GAIA's rule`. `judge` is the model, if the scorer is a judge."""
    if scorer == JUDGE:
        return f"a model as judge ({judge})"
    return _SCORER_NAMES.get(scorer, scorer)


def timestamp() -> str:
    """Return the time now, as a run's files give it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


def written_name(path: str) -> str:
    """Return the name that the code gave to one of a row's `files`, such as `plots/a.png`."""
    return path.split("/", 4)[-1]  # after tasks/<id>/outputs/<attempt>/


class Task(BaseModel):
    """One question, from any source."""

    model_config = ConfigDict(frozen=True)

    task_id: str
    question: str
    split: str | None = None
    level: int | None = None
    file_names: tuple[str, ...] = ()
    reference_answer: str | None = None
    other_answers: tuple[str, ...] = ()
    """Answers that are as right as the reference."""
    context: str = ""
    """The earlier turns of a conversation, which the model is shown before the question."""
    earlier_files: dict[str, str] = {}
    """A conversation's folder as the last turn left it: where in the run each file is kept, by its name."""
    wants_report: bool = False
    """True if a person will read the answer, which is then explained, with its sources."""
    raw: dict[str, Any] = {}
    """The row as its source gave it."""


class Opinion(BaseModel):
    """Something that is said of an answer afterwards, with what a model used in order to say it."""

    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0

    @property
    def usage(self) -> Usage:
        return Usage(self.input_tokens, self.output_tokens, cost=self.cost)


class Verdict(Opinion):
    """A line of verdicts.jsonl: whether an answer is right, by a judge, a function or a correction."""

    task_id: str
    prediction: str
    references: tuple[str, ...]
    scorer: str
    correct: bool
    reason: str = ""
    model: str | None = None
    """The judge's model."""

    @property
    def is_correction(self) -> bool:
        return self.scorer == CORRECTION


class Row(BaseModel):
    """A line of results.jsonl. `prediction` is empty unless it is fit to submit."""

    model_config = ConfigDict(frozen=True, extra="allow")

    task_id: str
    split: str | None = None
    level: int | None = None
    question: str = ""
    reference_answer: str | None = None
    other_answers: tuple[str, ...] = ()
    rule: Rule = "course"
    prediction: str = ""
    raw_answer: str = ""
    outdated: bool = False
    """True if the question or its files have changed since this answer. It stands unscored until redone."""
    stop_reason: StopReason
    error: str | None = None
    outage: bool = False
    """True if the error is that the provider was down."""
    attachment_error: str | None = None
    attachments: dict[str, str] = {}
    """The SHA-256 of each attachment, by name."""
    confidence: str | None = None
    doubts: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """What the code wrote, relative to the run folder."""
    composite: float | None = None
    attempt: int = 1
    replayed: bool | None = None
    """Whether it replayed an interrupted attempt, and so includes that one's cost. None if not recorded."""
    earlier: tuple[str, ...] = ()
    """The earlier answers that the agent was given to settle."""
    double_check: bool = False
    """True if this is the run's own second try at the task."""
    steps: int = 0
    tool_calls: int = 0
    tools: dict[str, int] = {}
    """Calls by tool."""
    failed_tools: tuple[str, ...] = ()
    """Those whose last call failed."""
    stages_used: tuple[str, ...] | None = None
    """Those of TRACED_STAGES that did something in this attempt. None if that was not recorded."""
    latency_seconds: float = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    """Those of the input tokens that the provider took from its cache."""
    reasoning_tokens: int = 0
    """Those of the output tokens that were spent on reasoning."""
    cost: float | None = None
    models: tuple[str, ...] = ()
    trace_run_dir: str = ""
    """Relative to the run folder, so that the folder can be moved."""
    scorer: str | None = Field(None, exclude=True)
    """The run's judge or function, if it has one. This and `verdict` are filled in when a run is read."""
    verdict: Verdict | None = Field(None, exclude=True)

    @property
    def usage(self) -> Usage:
        """The tokens and dollars of this attempt."""
        return Usage(
            self.input_tokens, self.output_tokens, self.cached_tokens, self.reasoning_tokens, self.cost
        )

    @property
    def tokens_known(self) -> bool:
        """False if someone else's agent answered, and reported neither tokens nor a cost."""
        return bool(self.input_tokens or self.output_tokens) or self.cost is not None

    @property
    def steps_known(self) -> bool:
        """False if someone else's agent answered, and reported neither steps nor a cost."""
        return bool(self.steps or self.tool_calls) or self.cost is not None

    @property
    def answered(self) -> bool:
        """Whether there is an answer to the question as it now is."""
        return bool(self.prediction) and not self.outdated

    @property
    def was_agreed(self) -> bool:
        """Whether several attempts answered, and all gave this answer."""
        agreeing, _, answering = (self.confidence or "").partition("/")
        return agreeing == answering and answering not in ("", "1")

    @property
    def finished(self) -> bool:
        """False if a pause, a stop or an outage ended the attempt."""
        return self.stop_reason not in INTERRUPTED and not self.outage

    @property
    def failed(self) -> bool:
        """Whether the attempt gave no answer, although nothing paused or stopped it."""
        return not self.prediction and self.stop_reason not in INTERRUPTED

    @property
    def is_in_doubt(self) -> bool:
        """Whether the attempt failed, or its answer has doubts."""
        return self.failed or bool(self.doubts)

    @property
    def references(self) -> tuple[str, ...]:
        """Every accepted answer. An outdated answer has none, as they belong to another question."""
        if self.reference_answer is None or self.outdated:
            return ()
        return (self.reference_answer, *self.other_answers)

    @property
    def correct(self) -> bool | None:
        """Whether the answer is right by the run's scorer. None without a reference, or until scored."""
        if self.verdict:
            return self.verdict.correct
        if self.scorer and self.prediction:
            return None
        return self.correct_by(self.rule)

    def correct_by(self, rule: Rule) -> bool | None:
        """Return whether the answer is right by the course's rule or GAIA's, or None without a reference."""
        references = self.references
        if not references:
            return None
        return bool(self.prediction) and _matches(rule, self.prediction, references)


@functools.lru_cache(maxsize=16)  # a report asks about each row several times
def _matches(rule: Rule, answer: str, references: tuple[str, ...]) -> bool:
    if rule == "course":
        return any(course_match(answer, reference) for reference in references)
    return any(gaia_match(answer, reference) for reference in references)
