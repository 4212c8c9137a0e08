"""A task, and the row that says how it ended."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from agent.task import StopReason
from scoring import course_match

INTERRUPTED = ("paused", "stopped")


class Task(BaseModel):
    """One question, from any source."""

    model_config = ConfigDict(frozen=True)

    task_id: str
    question: str
    split: str | None = None
    level: int | None = None
    file_names: tuple[str, ...] = ()
    reference_answer: str | None = None
    raw: dict[str, Any] = {}
    """The row as its source gave it."""


class Row(BaseModel):
    """A line of results.jsonl. `prediction` is empty unless it is fit to submit."""

    model_config = ConfigDict(frozen=True, extra="allow")

    task_id: str
    split: str | None = None
    level: int | None = None
    question: str = ""
    reference_answer: str | None = None
    prediction: str = ""
    raw_answer: str = ""
    stop_reason: StopReason
    error: str | None = None
    attachment_error: str | None = None
    confidence: str | None = None
    attempt: int = 1
    steps: int = 0
    tool_calls: int = 0
    latency_seconds: float = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    models: tuple[str, ...] = ()
    trace_run_dir: str = ""
    """Relative to the run folder, so that the folder can be moved."""

    @property
    def failed(self) -> bool:
        return not self.prediction and self.stop_reason not in INTERRUPTED

    @property
    def correct(self) -> bool | None:
        """By the course's rule. None without a reference."""
        if self.reference_answer is None:
            return None
        return bool(self.prediction) and course_match(self.prediction, self.reference_answer)
