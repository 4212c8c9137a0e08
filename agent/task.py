"""What goes into the agent, and what comes out. There is no place here for a reference answer."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from agent.events import Event
from settings import Settings, UserError

MAX_QUESTION_CHARS = 200_000
StopReason = Literal["final", "max_steps", "timeout", "budget", "no_answer", "exception", "paused", "stopped"]


@dataclass(frozen=True)
class Question:
    text: str
    attachments: tuple[Path, ...] = ()
    missing: tuple[str, ...] = ()
    """The names of attachments that could not be fetched."""
    task_id: str = ""
    graded: bool = False
    """A course or GAIA task, whose published answers must not be used."""

    def check(self, settings: Settings) -> None:
        """Refuse what cannot be answered, before anything is spent."""
        if not self.text.strip():
            raise UserError("The question is empty. Type a question.")
        if len(self.text) > MAX_QUESTION_CHARS:
            raise UserError(f"The question is over {MAX_QUESTION_CHARS:,} characters. Attach it as a file.")
        for path in self.attachments:
            if not path.is_file():
                raise UserError(f"{path} is not a file. Check its path.")
            if path.stat().st_size > settings.sandbox_disk_mb * 2**20:
                raise UserError(f"{path.name} is over {settings.sandbox_disk_mb} MB. Raise SANDBOX_DISK_MB.")


@dataclass(frozen=True)
class Assignment:
    """One attempt at a question, as whoever answers is handed it."""

    question: Question
    on_event: Callable[[Event], None] = lambda _: None
    stop: threading.Event = field(default_factory=threading.Event)
    attempt: int = 1
    interrupted: Sequence[Event] = ()
    """An earlier attempt's events, to carry on from."""


@dataclass(frozen=True)
class Answer:
    """How an attempt ended. `text` is empty unless there is something fit to submit."""

    stop_reason: StopReason
    text: str = ""
    raw: str = ""
    """Before `normalize_answer`."""
    error: str | None = None
    confidence: str | None = None
    """In a vote, the attempts that agreed out of those that answered, as in `2/3`."""
    plan: str = ""
    evidence: tuple[str, ...] = ()
    """The tool calls that succeeded."""
    note: str = ""
    """The model's last thought."""


@dataclass(frozen=True)
class Outcome:
    answer: Answer
    steps: int = 0
    tool_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0
    seconds: float = 0
    models: tuple[str, ...] = ()
