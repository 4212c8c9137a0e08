"""A question for the agent, and its result. A Question has no field for a reference answer."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, Self

from agent.runtime.events import Event
from settings import Settings, UserError

MAX_QUESTION_CHARS = 200_000
StopReason = Literal["final", "max_steps", "timeout", "budget", "no_answer", "exception", "paused", "stopped"]

_NEEDS_THOUGHT = re.compile(
    r"(?i)\d|\b(?:how many|how much|if|each|every|"
    r"least|most|between|except|only|all|order|list|riddle|puzzle)\b"
)
_SHORT_QUESTION = re.compile(r"(?i)(?:what|who|when|where|which)\b(?:\s+\S+){1,15}\?")


@dataclass(frozen=True)
class Question:
    """What the agent is told of a task."""

    text: str
    attachments: tuple[Path, ...] = ()
    missing: tuple[str, ...] = ()
    """The names of attachments that could not be fetched."""
    task_id: str = ""
    graded: bool = False
    """True for a course or GAIA task, whose published answers must not be used."""
    earlier: tuple[str, ...] = ()
    """Doubtful answers from earlier attempts. Only a judge sees them, if the new answer differs."""
    context: str = ""
    """The earlier turns of a conversation. They are kept out of `text`, which decides the answer's form."""
    earlier_files: Mapping[str, Path | None] = field(default_factory=dict, hash=False)
    """The folder that those turns left: a copy of each file by its path, or None for an empty sub-folder."""

    @property
    def with_context(self) -> str:
        return f"{self.context}\n{self.text}" if self.context else self.text

    @property
    def is_plain_lookup(self) -> bool:
        """Whether it is so short and simple that the model need not reason."""
        text = self.text.strip()
        if self.attachments or self.earlier_files or _NEEDS_THOUGHT.search(text):
            return False
        return bool(_SHORT_QUESTION.fullmatch(text))

    def check(self, settings: Settings) -> None:
        """Raise UserError if it cannot be answered, before anything is spent."""
        if not self.text.strip():
            raise UserError("The question is empty. Type a question.")
        if len(self.text) > MAX_QUESTION_CHARS:
            raise UserError(f"The question is over {MAX_QUESTION_CHARS:,} characters. Attach it as a file.")
        for path in self.attachments:
            check_attachment(path, settings)


def check_attachment(path: Path, settings: Settings) -> None:
    """Raise UserError unless this is a file that a question has room for. Call it before copying one."""
    if not path.is_file():
        raise UserError(f"{path} is not a file. Check its path.")
    if path.stat().st_size > settings.sandbox_disk_mb * 2**20:
        raise UserError(f"{path.name} is over {settings.sandbox_disk_mb} MB. Raise SANDBOX_DISK_MB.")


@dataclass(frozen=True)
class Usage:
    """The tokens and dollars that some work took. Add two with `+`, or many with `sum(many, Usage())`."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    """The part of `input_tokens` that a provider read from its cache."""
    reasoning_tokens: int = 0
    """The part of `output_tokens` that was thinking."""
    cost: float | None = 0
    """In dollars, or None if the price of any part is unknown."""

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Read the usage out of an event or a stored row, which may have other fields too."""
        names = [each.name for each in fields(cls)]
        return cls(**{name: record[name] for name in names if name in record})

    def as_dict(self) -> dict[str, Any]:
        """Return the fields, as events and stored rows have them."""
        return asdict(self)

    @property
    def tokens(self) -> int:
        """The input and output tokens together."""
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        cost = None
        if self.cost is not None and other.cost is not None:
            cost = self.cost + other.cost
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            reasoning_tokens=self.reasoning_tokens + other.reasoning_tokens,
            cost=cost,
        )


@dataclass(frozen=True)
class NativeCall:
    """A call that the model made through its provider's tool calling, and not in code."""

    id: str
    name: str
    arguments: Any


@dataclass(frozen=True)
class Reply:
    """What the model replied to one request."""

    text: str
    """Its words. If it wrote code, these are the words before the code."""
    code: str | None = None
    """The one block of Python to run."""
    native_calls: tuple[NativeCall, ...] = ()
    """Its calls to the tools that the request declared."""
    usage: Usage = field(default=Usage(), compare=False)


@dataclass(frozen=True)
class Result:
    """How a question ended, and what it cost."""

    stop_reason: StopReason
    answer: str = ""
    """Empty unless it is fit to submit. `error` then says why."""
    raw_answer: str = ""
    """The answer before `normalize_answer`."""
    error: str | None = None
    doubts: tuple[str, ...] = ()
    """Short reasons to distrust the answer."""
    files: tuple[Path, ...] = ()
    """The files that the model's code wrote."""
    confidence: str | None = None
    """In a vote, the attempts that agreed out of those that answered, as in `2/3`."""
    plan: str = ""
    evidence: tuple[str, ...] = ()
    """The tool calls that succeeded."""
    note: str = ""
    """The model's last thought."""
    steps: int = 0
    tool_calls: int = 0
    usage: Usage = Usage()
    seconds: float = 0
    models: tuple[str, ...] = ()
    events: tuple[Event, ...] = field(default=(), repr=False)
    """The trace, with every step's thought, code and output. Only `GaiaAgent.run` fills it in."""
    workspace: Path | None = field(default=None, repr=False)
    """The folder in which this answer was reached. It is gone, and None, once `Solver.solve` returns."""

    @property
    def input_tokens(self) -> int:
        return self.usage.input_tokens

    @property
    def output_tokens(self) -> int:
        return self.usage.output_tokens

    @property
    def cost(self) -> float | None:
        """In dollars, or None if a model's price is unknown."""
        return self.usage.cost
