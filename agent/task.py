"""What goes in and what comes out: a Question, the Steps taken on it, and the Result.

None of them can be changed. `dataclasses.replace(step, output="...")` makes a copy that differs.
A Question has no field for a reference answer, so the agent can never see one.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal, Self

from agent.runtime.events import Event
from settings import Settings, UserError

MAX_QUESTION_CHARS = 200_000
StopReason = Literal["final", "max_steps", "timeout", "budget", "no_answer", "exception", "paused", "stopped"]
ActionFormat = Literal["tool", "json", "text"]
"""How a model gives its code: in a call to the tool `python`, in a JSON object, or in a Python fence."""

_MOST_PRINTED_CHARS = 1000
_LABEL_WIDTH = 9
_NEEDS_THOUGHT = re.compile(
    r"(?i)\d|\b(?:how many|how much|if|each|every|"
    r"least|most|between|except|only|all|order|list|riddle|puzzle)\b"
)
_SHORT_QUESTION = re.compile(r"(?i)(?:what|who|when|where|which)\b(?:\s+\S+){1,15}\?")


@dataclass(frozen=True)
class Reading:
    """Some text that a tool brought from a file or a page. A citation is checked against these."""

    source: str
    """The URL, or the file's name."""
    text: str = field(repr=False)
    saved_as: str = ""
    """The file in the folder that a download went to."""
    is_snippet: bool = False
    """True for a search hit, whose page was not opened."""
    is_picture: bool = False
    """True if it was looked at, so that `text` is at best a description."""


@dataclass(frozen=True)
class Citation:
    """A source that a report rests on. All but `problem` is the model's text, so escape it in a page."""

    number: int
    """The report refers to it as [1], [2] and so on."""
    source: str
    """The URL, or the file's name."""
    place: str = ""
    """Where in it, such as `page 3` or `cell B7`."""
    quote: str = ""
    problem: str = ""
    """Why it failed the check against what was read, such as `it was never read`."""

    @property
    def is_link(self) -> bool:
        return self.source.lower().startswith(("http://", "https://"))

    @property
    def is_verified(self) -> bool:
        """Whether it was read, and has the quotation. That does not show that it supports the claim."""
        return not self.problem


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
    """The answers of earlier attempts. Only a judge sees them, if the new answer differs."""
    earlier_results: tuple["Result", ...] = field(default=(), repr=False, hash=False)
    """The same answers with their steps and their doubts, where those are known."""
    context: str = ""
    """The earlier turns of a conversation. They are kept out of `text`, which decides the answer's form."""
    earlier_files: Mapping[str, Path | None] = field(default_factory=dict, hash=False)
    """The folder that those turns left: a copy of each file by its path, or None for an empty sub-folder."""
    earlier_readings: tuple[Reading, ...] = field(default=(), repr=False, hash=False)
    """What those turns read, which may be cited without being read again."""
    wants_report: bool = False
    """True if a person will read the answer. It then keeps its units, and is explained, with sources."""

    @property
    def with_context(self) -> str:
        """The question, after the earlier turns of its conversation."""
        if self.context:
            return f"{self.context}\n{self.text}"
        return self.text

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
    """Raise UserError unless this is a file that fits in a question's folder. Call it before copying one."""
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
    code: str = ""
    """The Python that does what it asks."""

    @property
    def arguments_as_json(self) -> str:
        return json.dumps(self.arguments, ensure_ascii=False)


@dataclass(frozen=True, eq=False)
class Original:
    """A reply in its provider's own form, with its reasoning. It goes back to the model that wrote it."""

    model: str
    protocol: str
    content: Any = field(repr=False)
    reasoning_tokens: int = 0


@dataclass(frozen=True)
class Reply:
    """What the model replied to one request."""

    text: str
    """Its words. If it wrote code, these are the words before the code."""
    code: str | None = None
    """The Python to run. If the model made several calls, it is that of all of them."""
    native_calls: tuple[NativeCall, ...] = ()
    """Its calls to the tools that the request declared."""
    action_format: ActionFormat = field(default="text", compare=False)
    original: Original | None = field(default=None, compare=False)
    usage: Usage = field(default=Usage(), compare=False)

    @property
    def blocks(self) -> list[str]:
        """The code of each call, to run in turn. Without several calls, that is all the code."""
        of_calls = [call.code for call in self.native_calls]
        if "\n".join(of_calls) == self.code:
            return of_calls
        return [self.code or ""]

    def as_text(self) -> str:
        """Return the words and the code together, with the code in a Python fence."""
        if not self.code:
            return self.text
        return f"{self.text}\n```python\n{self.code}\n```".lstrip()


@dataclass(frozen=True)
class ToolCall:
    """A call that the model's code made to a tool, or to the web."""

    name: str
    text: str
    """The call as the model might have written it, such as `read('sales.xlsx')`."""
    result: Any
    failed: bool = False


@dataclass(frozen=True)
class Step:
    """One turn of the loop: what the model replied, and what its code did. `print(step)` shows both."""

    reply: Reply = field(repr=False)
    """The model's reply, as it came."""
    code: str = ""
    """The Python that ran. It is empty if the reply had none."""
    output: str = ""
    """All that the code printed."""
    error: str | None = None
    """The traceback, if the code failed."""
    answer: Any = None
    """The value that the code passed to final_answer, if it did."""
    tool_calls: tuple[ToolCall, ...] = ()
    pictures: tuple[bytes, ...] = field(default=(), repr=False)
    """The PNG and JPEG files that tools put in front of the model."""
    hints: tuple[str, ...] = ()
    """For each thing that the sandbox refused, what the model can do instead."""
    answer_is_computed: bool = False
    """False if the answer stood in the code as it is, as in `final_answer("Oslo")`."""
    is_held_back: bool = False
    """True if the model wrote the answer in the same step as a tool call, before it saw that result."""
    told: tuple[str, ...] = ()
    """What the model was told just before this step: a plan, or why its last answer was sent back."""
    digest: str = field(default="", repr=False)
    """A hash of the code and of all that it did. Two steps with the same digest did the same."""

    @property
    def thought(self) -> str:
        """The model's words before its code."""
        return self.reply.text.strip()

    @property
    def is_final(self) -> bool:
        """Whether it gave an answer that is ready to be checked."""
        return self.answer is not None and not self.is_held_back

    @property
    def shown_output(self) -> str:
        """The output for the model. If an answer was held back and nothing printed, the tools' results."""
        if not self.is_held_back:
            return self.output
        results = [str(call.result) for call in self.tool_calls if not call.failed]
        return self.output.strip() or "\n\n".join(results)

    def __str__(self) -> str:
        output = self.output.strip()
        if len(output) > _MOST_PRINTED_CHARS:
            output = f"{output[:_MOST_PRINTED_CHARS]}… ({len(output):,} characters)"
        parts = {
            "Told": "\n".join(self.told),
            "Thought": self.thought,
            "Code": self.code,
            "Output": output,
            "Error": self.error,
        }
        if self.is_final:
            parts["Answer"] = str(self.answer)
        lines = []
        for label, text in parts.items():
            if text:
                indented = text.strip().replace("\n", "\n" + " " * _LABEL_WIDTH)
                lines.append(f"{label}:".ljust(_LABEL_WIDTH) + indented)
        return "\n".join(lines)


@dataclass(frozen=True)
class Result:
    """How a question ended, and what it cost."""

    stop_reason: StopReason
    """`final` if the model finished. Otherwise the limit that it reached, or what else ended it."""
    answer: str = ""
    """Empty unless it is fit to submit. `error` then says why."""
    raw_answer: str = ""
    """The answer as the model gave it, before it was put in the form that the question asks for."""
    error: str | None = None
    doubts: tuple[str, ...] = ()
    """Short reasons to distrust the answer."""
    files: tuple[Path, ...] = ()
    """The files that the model's code wrote."""
    report: str = field(default="", repr=False)
    """If a report was asked for: the answer, the explanation and the sources, as one Markdown text."""
    explanation: str = field(default="", repr=False)
    """The middle of the report. It shows a chart as `![title](chart.png)`, which is one of `files`."""
    sources: tuple[Citation, ...] = ()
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
    work: tuple[Step, ...] = field(default=(), repr=False)
    """The steps that led to this answer, for a judge to search. They too are gone by then."""

    def without_answer(self, error: str) -> "Result":
        """Return a copy that has no answer, and says why."""
        stop_reason = self.stop_reason
        if stop_reason == "final":
            stop_reason = "no_answer"
        return replace(self, stop_reason=stop_reason, answer="", error=error)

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
