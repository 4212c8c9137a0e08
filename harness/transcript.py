"""Turns a task's trace into passages for people to read, the same for `show`, the report and the page."""

import itertools
import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from agent.models.tool_calls import as_code, json_object, native_calls
from agent.task import NativeCall

_MOST_CALLS = 12
"""How many of one step's tool calls are shown, unless the whole text is asked for."""
_MOST_DETAIL_CHARS = 300
"""How much of a call's arguments, or of a note's field, goes into a title."""
_HEADER = ("task_id", "attempt", "agent", "seq", "time", "type")
_FIELDS_OF_A_CALL = ("agent", "name", "args", "kwargs")


@dataclass(frozen=True)
class Passage:
    """One piece of a transcript, such as a step, a tool call or what the code printed."""

    agent: str
    """Such as `main`, `voter-2` or `main/researcher-1`."""
    kind: Literal["step", "reply", "call", "output", "note", "problem"]
    title: str
    text: str = ""
    code: str = ""
    reasoning: str = ""
    """What the model thought before it wrote this, as far as its provider shows that."""


def transcript(events: Sequence[Any], max_chars: float = math.inf) -> list[Passage]:
    """Return an attempt's passages in reading order. A text longer than `max_chars` loses its middle."""
    writer = _PassageWriter(events, whole=max_chars == math.inf)
    passages = []
    for passage in _grouped_by_voter(list(writer.passages())):
        text = shortened(passage.text, max_chars)
        code = shortened(passage.code, max_chars)
        reasoning = shortened(passage.reasoning, max_chars)
        passages.append(replace(passage, text=text, code=code, reasoning=reasoning))
    return passages


def shortened(text: str, max_chars: float) -> str:
    """Return the text, or if it is too long, its start and its end with a mark between them."""
    if len(text) <= max_chars:
        return text
    half = int(max_chars) // 2
    left_out = len(text) - 2 * half
    return f"{text[:half]} [… {left_out:,} characters left out …] {text[-half:]}"


class _PassageWriter:
    """Goes through an attempt's events once, and writes the passages for each.

    A step is traced after its tool calls, but is shown before them, where the model wrote it.
    """

    def __init__(self, events: Sequence[Any], whole: bool) -> None:
        """With `whole`, every tool call is shown, with all its arguments and its result."""
        self._events = events
        self._whole = whole
        self._made_of_reply = _made_of_replies(events)
        self._reply_behind = {made: events[reply] for reply, made in self._made_of_reply.items()}
        self._steps_by_agent = Counter[str]()
        self._calls_since_reply = Counter[str]()

    def passages(self) -> Iterator[Passage]:
        for position, event in enumerate(self._events):
            match event["type"]:
                case "model":
                    yield from self._of_reply(event, position)
                case "step":
                    yield from self._of_step(event, position)
                case "tool":
                    yield from self._of_tool_call(event)
                case "intent":
                    yield from self._of_intent(event, position)
                case _:
                    reasoning = _reasoning_of(self._reply_behind.get(position, {}))
                    for note in _of_note(event):
                        yield replace(note, reasoning=reasoning)

    def _of_reply(self, reply: Any, position: int) -> Iterator[Passage]:
        """Yield the step that was made of a reply, or else the reply. A plan or an aside has its own note."""
        self._calls_since_reply[reply["agent"]] = 0
        if position not in self._made_of_reply:
            yield _of_reply_without_step(reply)
            return
        made = self._events[self._made_of_reply[position]]
        if made["type"] == "step":
            step = self._thought_and_code(made, reply["model"])
            yield replace(step, reasoning=_reasoning_of(reply))

    def _of_step(self, step: Any, position: int) -> Iterator[Passage]:
        """Yield what has not been shown of a step by the time that it ends."""
        agent = step["agent"]
        if position not in self._reply_behind:
            yield self._thought_and_code(step)
        hidden_calls = self._calls_since_reply[agent] - _MOST_CALLS
        if hidden_calls > 0 and not self._whole:
            yield Passage(agent, "call", f"And {hidden_calls} more calls")
        if not step.get("final"):
            yield Passage(agent, "output", "Output", step.get("observation") or "")

    def _thought_and_code(self, step: Any, model: str = "") -> Passage:
        agent = step["agent"]
        self._steps_by_agent[agent] += 1
        title = f"Step {self._steps_by_agent[agent]}"
        if model:
            title += f" ({model})"
        return Passage(agent, "step", title, step.get("thought") or "", step.get("code") or "")

    def _of_tool_call(self, call: Any) -> Iterator[Passage]:
        agent = call["agent"]
        self._calls_since_reply[agent] += 1
        if self._calls_since_reply[agent] > _MOST_CALLS and not self._whole:
            return
        title = self._title_of_call(call)
        if call.get("error"):
            yield Passage(agent, "problem", f"{title} failed", call["error"])
        elif self._whole:
            yield Passage(agent, "call", title, recorded_text(call.get("result")))
        else:
            yield Passage(agent, "call", title)

    def _of_intent(self, intent: Any, position: int) -> Iterator[Passage]:
        """Yield a call that was begun, unless a later event says how it ended."""
        for later in itertools.islice(self._events, position + 1, None):
            if later["type"] == "tool" and _is_same_call(later, intent):
                return
        title = self._title_of_call(intent)
        yield Passage(intent["agent"], "call", title, "It has been sent, and has no result.")

    def _title_of_call(self, call: Any) -> str:
        """Return a call as it would be written in Python."""
        arguments = [repr(value) for value in call["args"]]
        arguments += [f"{name}={value!r}" for name, value in call["kwargs"].items()]
        written = ", ".join(arguments)
        if not self._whole:
            written = shortened(written, _MOST_DETAIL_CHARS)
        return f"{call['name']}({written})"


def _made_of_replies(events: Sequence[Any]) -> dict[int, int]:
    """Return the position of each step, plan or aside, by the position of the reply that it was made of."""
    found = {}
    last_code_reply: dict[str, int] = {}  # by agent, as is the next
    last_prose_reply: dict[str, int] = {}
    for position, event in enumerate(events):
        agent = event["agent"]
        match event["type"]:
            case "model" if event["wants_code"]:
                last_code_reply[agent] = position
            case "model":
                last_prose_reply[agent] = position
            case "plan" | "aside" if agent in last_prose_reply:
                found[last_prose_reply.pop(agent)] = position
            case "step":
                last_prose_reply.pop(agent, None)  # one of the step's tools asked for it
                if agent in last_code_reply:
                    found[last_code_reply.pop(agent)] = position
    return found


def _is_same_call(one: Any, other: Any) -> bool:
    return all(one[field] == other[field] for field in _FIELDS_OF_A_CALL)


def _of_reply_without_step(reply: Any) -> Passage:
    """Return a reply whose code is still running, or was not used. Its calls, or its JSON, show as code."""
    text = reply.get("text") or ""
    blocks = []
    step = json_object(text)
    if reply["wants_code"] and step and "code" in step:
        text = recorded_text(step.get("thought") or "")
        blocks.append(recorded_text(step["code"]))
    blocks += [_as_python(call) for call in native_calls(reply.get("tool_calls") or [])]
    title = f"Reply ({reply['model']})"
    return Passage(reply["agent"], "reply", title, text, "\n".join(blocks), _reasoning_of(reply))


def _as_python(call: NativeCall) -> str:
    """Return the code that a call stands for, or if it is broken, what the model wrote."""
    return as_code(call) or f"{call.name}({recorded_text(call.arguments)})"


def _reasoning_of(reply: Any) -> str:
    return recorded_text(reply.get("reasoning") or "").strip()


def _of_note(event: Any) -> Iterator[Passage]:
    """Yield the passage for any of the smaller events, unless it would tell a reader nothing."""
    agent = event["agent"]
    match event["type"]:
        case "start" | "answer" | "attempt_logs" | "critic" | "form_review" | "search_first":
            return
        case "small_model":
            yield Passage(agent, "note", "Small model")
        case "compress":
            yield Passage(agent, "note", "Older outputs are cut to notes")
        case "parallel":
            yield Passage(agent, "note", "Several look-ups run at once")
        case "check":
            if event.get("value"):
                yield Passage(agent, "problem", "The answer fails a check", recorded_text(event["value"]))
        case "evidence":
            yield Passage(
                agent, "problem", "The answer has no evidence", recorded_text(event.get("value", ""))
            )
        case "steer":
            yield Passage(agent, "note", "A message from the user", _as_lines(event["value"]))
        case "citations":
            yield Passage(agent, "problem", "The sources are sent back", _as_lines(event["value"]))
        case "aside":
            question = shortened(recorded_text(event.get("question", "")), _MOST_DETAIL_CHARS)
            yield Passage(agent, "note", f"Aside: {question}", recorded_text(event.get("text", "")))
        case "review":
            yield _of_review(event)
        case _:
            yield _with_all_fields(event)


def _as_lines(values: list[object]) -> str:
    return "\n".join(map(recorded_text, values))


def _of_review(review: Any) -> Passage:
    answer = review.get("answer", "")
    objections = "\n".join(review["objections"])
    if objections:
        return Passage(review["agent"], "problem", f"The answer {answer!r} is sent back", objections)
    return Passage(review["agent"], "note", f"No check objects to the answer {answer!r}")


def _with_all_fields(event: Any) -> Passage:
    """Return a note whose title has the event's type and fields, such as `Wait, model a/b, seconds 3`."""
    parts = [event["type"].replace("_", " ").capitalize()]
    for name, value in event.items():
        if name not in _HEADER and name != "text":
            parts.append(f"{name} {shortened(recorded_text(value), _MOST_DETAIL_CHARS)}")
    return Passage(event["agent"], "note", ", ".join(parts), recorded_text(event.get("text", "")))


def _grouped_by_voter(passages: list[Passage]) -> list[Passage]:
    """Gather each voter's passages, which the trace has mixed, where that voter began."""
    groups: list[list[Passage]] = []
    group_of_voter: dict[str, list[Passage]] = {}
    for passage in passages:
        top_agent, _, _ = passage.agent.partition("/")
        if top_agent in group_of_voter:
            group_of_voter[top_agent].append(passage)
            continue
        groups.append([passage])
        if top_agent.startswith("voter"):
            group_of_voter[top_agent] = groups[-1]
    return list(itertools.chain.from_iterable(groups))


def recorded_text(value: object) -> str:
    """Return a value from a trace as text. Search results are given as the model saw them."""
    if isinstance(value, str):
        return value
    match value:
        case {"__type__": "SearchResults", "value": {"text": str(text)}}:
            return text
    return json.dumps(value, ensure_ascii=False)
