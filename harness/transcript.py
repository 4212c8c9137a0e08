"""Turns a task's trace into passages for people to read, the same for `show`, the report and the page."""

import itertools
import json
import math
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from harness.store.records import Row
from harness.store.run_folder import RunFolder

_SAME_CALL = ("agent", "name", "args", "kwargs")
_MAX_CALLS = 12  # of one step's tool calls, unless the whole text is asked for
_CALL_CHARS = 300
MOST_EVENTS, MOST_CHARS, _MOST_SOURCES = 3000, 3000, 30
"""What the page keeps of one attempt, and of one text in it."""
_HEADER = ("task_id", "attempt", "agent", "seq", "time", "type")


@dataclass(frozen=True)
class Passage:
    agent: str
    """Such as `main`, `voter-2` or `main/researcher-1`."""
    kind: Literal["step", "reply", "call", "output", "note", "problem"]
    title: str
    text: str = ""
    code: str = ""


def attempt_events(folder: RunFolder, task_id: str, row: Row | None) -> list[Any]:
    """Return the events of the row's attempt. A task with no row may be under way, and gives its last."""
    found: list[Any] = []
    for event in folder.events(task_id):
        if row is None and found and found[-1].get("attempt") != event.get("attempt"):
            found.clear()
        if row is None or event.get("attempt") == row.attempt:
            found.append(event)
    return found


def trimmed(event: Any) -> Any:
    """Return an event without its bulk, to keep in memory: no prompt, no tool's result, and texts cut."""
    kept = {name: value for name, value in event.items() if name not in ("prompt", "result", "made")}
    kept |= {
        name: _cut(kept[name], MOST_CHARS)
        for name in ("text", "observation")
        if isinstance(kept.get(name), str)
    }
    if event["type"] in ("tool", "intent"):
        kept["args"] = [
            _cut(value, 2 * MOST_CHARS) if isinstance(value, str) else value for value in event["args"]
        ]
        kept["made"] = {name: digest[:64] for name, digest in (event.get("made") or {}).items()}
    return kept


def trimmed_events(folder: RunFolder, task_id: str, attempt: int | None) -> list[Any]:
    """Return the trimmed events of one attempt, or with None of the last."""
    kept: deque[Any] = deque(maxlen=MOST_EVENTS)
    for event in folder.events(task_id):
        if attempt in (None, event.get("attempt")):
            if kept and kept[-1].get("attempt") != event.get("attempt"):
                kept.clear()
            kept.append(trimmed(event))
    return list(kept)


def sources(events: Sequence[Any]) -> list[str]:
    """Return the web addresses that tools were given, and could read."""
    calls = (event for event in events if event["type"] == "tool" and not event.get("error"))
    given = " ".join(_text([call["args"], call["kwargs"]]) for call in calls)
    return list(dict.fromkeys(re.findall(r'(?<=")https?://[^\s"\\]+(?=")', given)))[:_MOST_SOURCES]


def transcript(events: Sequence[Any], max_chars: float = math.inf) -> list[Passage]:
    """Return an attempt's passages in reading order. A text longer than `max_chars` loses its middle."""
    passages = _in_order(list(_passages(events, whole=max_chars == math.inf)))
    return [replace(one, text=_cut(one.text, max_chars), code=_cut(one.code, max_chars)) for one in passages]


def _passages(events: Sequence[Any], whole: bool) -> Iterator[Passage]:
    """Yield the passages. A step is traced after its tool calls, but is shown where the model wrote it."""
    results = _results_of_replies(events)
    shown = {id(event) for event in results.values()}
    steps, calls = Counter[str](), Counter[str]()

    def step(event: Any, model: str = "") -> Passage:
        steps[event["agent"]] += 1
        title = f"Step {steps[event['agent']]}" + (f" ({model})" if model else "")
        return Passage(event["agent"], "step", title, event.get("thought") or "", event.get("code") or "")

    for index, event in enumerate(events):
        agent, kind = event["agent"], event["type"]
        if kind == "model":
            calls[agent], result = 0, results.get(index, {})
            if result.get("type") == "step":
                yield step(result, event["model"])
            elif result.get("type") != "plan":
                who = "Critic" if result.get("type") == "review" else "Reply"
                yield Passage(agent, "reply", f"{who} ({event['model']})", _reply(event))
        elif kind == "step":
            if id(event) not in shown:
                yield step(event)
            if not whole and calls[agent] > _MAX_CALLS:
                yield Passage(agent, "call", f"And {calls[agent] - _MAX_CALLS} more calls")
            if not event.get("final"):
                yield Passage(agent, "output", "Output", event.get("observation") or "")
        elif kind == "tool":
            calls[agent] += 1
            if whole or calls[agent] <= _MAX_CALLS:
                yield _call(event, whole)
        elif kind == "intent":
            if not _has_outcome(events, index):
                yield replace(_call(event, whole), text="It has been sent, and has no result.")
        elif passage := _note(event):
            yield passage


def _results_of_replies(events: Sequence[Any]) -> dict[int, Any]:
    """Return, by a model event's position, the step, plan or critic's review that was made of its reply."""
    found: dict[int, Any] = {}
    last: dict[tuple[str, bool], int] = {}  # by agent, and by whether code was asked for
    for index, event in enumerate(events):
        agent, kind = event["agent"], event["type"]
        if kind == "model":
            last[agent, bool(event.get("wants_code"))] = index
        elif kind in ("step", "plan", "review"):
            if (reply := last.pop((agent, kind == "step"), None)) is not None:
                found[reply] = event
            last.pop((agent, False), None)  # a tool asked for it
    return found


def _has_outcome(events: Sequence[Any], index: int) -> bool:
    """Whether the call that the intent event at this position announces has ended."""
    intent = events[index]
    for later in itertools.islice(events, index + 1, None):
        if later["type"] == "tool" and all(later[field] == intent[field] for field in _SAME_CALL):
            return True
    return False


def _reply(event: Any) -> str:
    return "\n".join(filter(None, [event.get("text"), *map(_text, event.get("tool_calls") or ())]))


def _call(event: Any, whole: bool) -> Passage:
    given = [*map(repr, event["args"]), *(f"{name}={value!r}" for name, value in event["kwargs"].items())]
    title = f"{event['name']}({_cut(', '.join(given), math.inf if whole else _CALL_CHARS)})"
    if event.get("error"):
        return Passage(event["agent"], "problem", f"{title} failed", event["error"])
    return Passage(event["agent"], "call", title, _text(event.get("result")) if whole else "")


def _note(event: Any) -> Passage | None:
    agent, kind = event["agent"], event["type"]
    if kind == "review":
        objections = "\n".join(event["objections"])
        title = f"The answer {event.get('answer', '')!r} is {'sent back' if objections else 'accepted'}"
        return Passage(agent, "problem" if objections else "note", title, objections)
    if kind in ("start", "answer", "critic"):
        return None
    fields = {name: value for name, value in event.items() if name not in _HEADER}
    text = _text(fields.pop("text", ""))
    details = "".join(f", {name} {_cut(_text(value), _CALL_CHARS)}" for name, value in fields.items())
    return Passage(agent, "note", kind.replace("_", " ").capitalize() + details, text)


def _in_order(passages: list[Passage]) -> list[Passage]:
    """Gather each voter's passages, which the trace has mixed, where that voter began."""
    began: dict[str, int] = {}
    places = []
    for index, passage in enumerate(passages):
        root = passage.agent.partition("/")[0]
        places.append(began.setdefault(root, index) if root.startswith("voter") else index)
    return [passages[index] for index in sorted(range(len(passages)), key=places.__getitem__)]


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _cut(text: str, max_chars: float) -> str:
    if len(text) <= max_chars:
        return text
    half = int(max_chars) // 2
    return f"{text[:half]} [… {len(text) - 2 * half:,} characters left out …] {text[-half:]}"
