"""The trace: every call, step and decision of a question, each as one event.

docs/reference/runs.md#trace-events lists them.
"""

import itertools
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NotRequired, TypedDict, cast

from settings import Settings


class _Header(TypedDict, total=False):
    """The fields that `Trace.add` puts in every event."""

    task_id: str
    attempt: int
    agent: str
    seq: int
    time: float


class StartEvent(_Header):
    """An attempt begins. The optional fields say who answers."""

    type: Literal["start"]
    question: str
    files: list[str]
    settings: NotRequired[dict[str, Any]]
    tools: NotRequired[list[str]]
    solver: NotRequired[str]
    earlier: NotRequired[list[str]]
    earlier_doubts: NotRequired[list[list[str]]]
    planning_interval: NotRequired[int]
    agent_class: NotRequired[str]
    report: NotRequired[bool]


class Prompt(TypedDict):
    """A request's messages: the first `kept` of the same agent's previous request, and then the `added`."""

    kept: int
    added: list[dict[str, Any]]
    tools: NotRequired[list[dict[str, Any]]]
    """The functions that the request declared, as OpenAI's schemas."""


class ModelEvent(_Header):
    """A model's reply, as it arrived."""

    type: Literal["model"]
    model: str
    text: str
    tool_calls: list[Any]
    cut_off: bool
    finish_reason: str
    wants_code: bool
    action_format: str | None
    protocol: str
    reasoning: str
    original: Any
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    reasoning_tokens: int
    estimated: bool
    cost: float | None
    seconds: float
    prompt: NotRequired[Prompt]
    requests_left: NotRequired[int]
    replayed: NotRequired[bool]
    signature: NotRequired[str]


class IntentEvent(_Header):
    """A call that may change something outside is about to be made. Its ToolEvent follows when it ends."""

    type: Literal["intent"]
    name: str
    args: list[Any]
    kwargs: dict[str, Any]


class ToolEvent(_Header):
    """A tool call. `made` has the files that it made, by name: in base64, and on disk as hashes."""

    type: Literal["tool"]
    name: str
    args: list[Any]
    kwargs: dict[str, Any]
    result: Any
    error: str | None
    made: dict[str, str]
    seconds: float


class StepEvent(_Header):
    """A step. `digest` is a hash of its code and its whole output, which a replay compares."""

    type: Literal["step"]
    thought: str
    code: str | None
    observation: str
    digest: str | None
    final: bool
    seconds: float


class AnswerEvent(_Header):
    """An attempt ends."""

    type: Literal["answer"]
    raw: str
    text: str
    stop_reason: str
    report: NotRequired[str]


class NoteEvent(_Header, total=False):
    """Any smaller event. Each type has a few of these fields, and a tool can add types of its own."""

    type: Literal[
        "plan", "notice", "wait", "fault", "limit", "review", "vote", "judge", "verify", "decline",
        "bad_plan", "output", "progress", "search_failed", "answer_key_skipped", "answer_key_check_failed",
        "compress", "parallel",
        "video_without_sound", "page_fallback_failed", "small_model", "search_first",
        "critic", "check", "aside", "attempt_logs", "evidence", "form_review", "steer", "citations",
    ]  # fmt: skip
    text: str
    reason: str
    model: str
    seconds: float
    fault: str
    url: str
    objections: list[str]
    passed: bool
    question: str
    value: Any


Event = StartEvent | ModelEvent | IntentEvent | ToolEvent | StepEvent | AnswerEvent | NoteEvent


@dataclass(frozen=True)
class Trace:
    """Numbers an attempt's events, removes secrets from them, and hands them to `on_event`."""

    settings: Settings
    on_event: Callable[[Event], None] = lambda _: None
    task_id: str = ""
    attempt: int = 1
    agent: str = "main"
    _numbers: "itertools.count[int]" = field(default_factory=itertools.count)
    _lock: threading.RLock = field(default_factory=threading.RLock)
    _last_sent: dict[str, list[dict[str, Any]]] = field(default_factory=dict)

    def add(self, event: Event) -> None:
        fields = self.settings.redact(event)
        header: dict[str, Any] = {"task_id": self.task_id, "attempt": self.attempt, "agent": self.agent}
        with self._lock:
            header |= {"seq": next(self._numbers), "time": round(time.time(), 3), "type": event["type"]}
            self.on_event(header | fields | header)  # the header comes first, and no field can replace it

    def add_reply(
        self, event: ModelEvent, sent: list[dict[str, Any]], tools: Sequence[dict[str, Any]] = ()
    ) -> None:
        """Add a model's reply, with those of the messages that this agent's last request did not have."""
        with self._lock:
            kept = 0
            for before, now in zip(self._last_sent.get(self.agent, ()), sent, strict=False):
                if before != now:
                    break
                kept += 1
            self._last_sent[self.agent] = sent
            prompt = Prompt(kept=kept, added=sent[kept:])
            if tools:
                prompt["tools"] = list(tools)
            self.add({**event, "prompt": prompt})

    def note(self, kind: str, /, **fields: Any) -> None:
        """Add a NoteEvent of that type."""
        self.add(cast(NoteEvent, {**fields, "type": kind}))

    def of(self, agent: str) -> "Trace":
        """Return the same trace, for another agent to write to."""
        return replace(self, agent=agent)
