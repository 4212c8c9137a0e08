"""Brings what earlier releases stored into today's shape. No other code knows how old runs differ.

The files on the disk are never rewritten: `RunFolder` passes what it reads through these functions.
"""

import contextlib
import filecmp
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from agent.models.code_blocks import first_block
from agent.models.tool_calls import as_code, native_calls
from harness.store.hashes import file_hashes
from harness.store.records import INTERRUPTED, Row
from tools.support.context import is_mark, safe_name

StoredEvent = dict[str, Any]
_EVENT_HEADER = ("task_id", "attempt", "agent", "seq", "time")


def run_info(stored: dict[str, Any]) -> dict[str, Any]:
    """Return run.json with every field of today's. One that is missing or unusable gets an empty value."""
    info = _start(stored)
    info["available"] = _field(stored, "available", 0)
    info["repeats"] = _field(stored, "repeats", 1)
    info["removed"] = _field(stored, "removed", [])
    info["rescored"] = _objects(stored, "rescored")
    info["resumed"] = [_start(start) for start in _objects(stored, "resumed")]
    info["dataset"] = _field(stored, "dataset", {}) or None
    for name in ("scorer", "judge"):
        info.setdefault(name, None)
    return info


def _start(stored: dict[str, Any]) -> dict[str, Any]:
    """Fill in the fields that a run records each time that it starts with something changed."""
    start = {"started": "", "code_version": "", "most_steps": None, "earlier_answers": 0} | stored
    start["settings"] = _field(stored, "settings", {})
    start["signature"] = _field(stored, "signature", "")
    hashes = stored.get("hashes")
    if not (isinstance(hashes, dict) and all(isinstance(kind, dict) for kind in hashes.values())):
        start["hashes"] = None
    return start


def _field(stored: dict[str, Any], name: str, default: Any) -> Any:
    """Return a stored value if it has the type of the default, and otherwise the default."""
    value = stored.get(name)
    if isinstance(value, type(default)):
        return value
    return default


def _objects(stored: dict[str, Any], name: str) -> list[dict[str, Any]]:
    """Return the JSON objects in a stored list."""
    return [item for item in _field(stored, name, []) if isinstance(item, dict)]


def sweep_entries(stored: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the runs that sweep.json lists. Where it names no baseline, that is the first of them."""
    return [{"baseline": stored[0]["label"]} | entry for entry in stored]


def name_without_marks(name: str) -> str:
    """Return a name as earlier releases stored it, with `_` for each vowel sign or loose accent."""
    return safe_name("".join("_" if is_mark(character) else character for character in name))


def has_hashes(row: Row) -> bool:
    """Whether a row recorded the hashes of its attachments. Those of the first release did not."""
    return "attachments" in row.model_fields_set


def attachment_hashes(row: Row, copies: Iterable[Path]) -> dict[str, str]:
    """Return the hashes of the files that a row was answered with. If it has none, hash the run's copies."""
    return row.attachments or file_hashes(copies)


def replayed(row: Row, earlier: Row) -> bool:
    """Whether an attempt played recorded replies again, given an attempt that came before it."""
    if row.replayed is None:  # the releases that did not say resumed after a pause, but not after an outage
        return earlier.stop_reason in INTERRUPTED
    return row.replayed


def is_carried_copy(attachment: Path, earlier_files: Iterable[Path]) -> bool:
    """Whether a follow-up's attachment was not added by the user, given the earlier files of its name.

    Before a task had `earlier_files`, a conversation's files were attached again to each follow-up.
    """
    for earlier in earlier_files:
        with contextlib.suppress(OSError):
            if filecmp.cmp(attachment, earlier):
                return True
    return False


def trace(stored: Iterable[StoredEvent]) -> Iterator[StoredEvent]:
    """Yield a task's events as today's agent would have written them."""
    events = map(_with_all_fields, stored)
    return _with_critic_notes(_with_critics_apart(events))


def _with_all_fields(event: StoredEvent) -> StoredEvent:
    match event.get("type"):
        case "start":
            event["attachments"] = _field(event, "attachments", {})
        case "model":
            event.setdefault("wants_code", False)
            event.setdefault("cached_tokens", 0)
            event.setdefault("reasoning_tokens", 0)
            if "protocol" not in event:
                _as_before_the_declared_tool(event)
        case "tool":
            event["made"] = event.get("made") or {}
        case "step":
            event.setdefault("digest", None)
        case "small_model":
            event.setdefault("value", True)
    return event


def _as_before_the_declared_tool(reply: StoredEvent) -> None:
    """Fill in a reply from when code was always asked for as text, so that it is read as it was then.

    A block in its text won over any call, and several calls ran as one block.
    """
    reply["protocol"] = ""
    reply["action_format"] = "text" if reply["wants_code"] else None
    reply["finish_reason"] = ""
    reply["reasoning"] = ""
    reply["original"] = None
    calls = reply.get("tool_calls")
    if not (reply["wants_code"] and calls and isinstance(calls, list)):
        return
    if first_block(str(reply.get("text"))):
        reply["tool_calls"] = []
    elif len(calls) > 1:
        codes = [as_code(call) for call in native_calls(calls)]
        joined = "\n".join(code for code in codes if code)
        reply["tool_calls"] = [{"name": "python", "arguments": {"code": joined}}]


def _with_critics_apart(events: Iterable[StoredEvent]) -> Iterator[StoredEvent]:
    """Give each verdict of the first release's critic to an agent of its own, such as `main/critic-1`.

    That critic was one more request by the solver, for prose, between its final step and the review.
    That release recorded no prompts.
    """
    awaiting_review: set[str] = set()  # the solvers that have just given an answer
    being_criticised: set[str] = set()
    earlier_critics = Counter[str]()
    for event in events:
        agent = str(event.get("agent"))
        kind = event.get("type")
        if kind == "start":
            awaiting_review.clear()
            being_criticised.clear()
            earlier_critics.clear()
        elif kind == "step" and event.get("final"):
            awaiting_review.add(agent)
        elif kind in ("step", "review"):
            awaiting_review.discard(agent)
            if agent in being_criticised:
                being_criticised.remove(agent)
                earlier_critics[agent] += 1
        elif kind == "model" and agent in awaiting_review and _is_prose_without_prompt(event):
            being_criticised.add(agent)
            event["agent"] = f"{agent}/critic-{earlier_critics[agent] + 1}"
            event["wants_code"] = True
        yield event


def _is_prose_without_prompt(reply: StoredEvent) -> bool:
    return not reply["wants_code"] and "prompt" not in reply


def _with_critic_notes(events: Iterable[StoredEvent]) -> Iterator[StoredEvent]:
    """Put a `critic` note before each critic's first event, if there is none. A replay follows the note."""
    announced: set[str] = set()  # the solvers whose note is there, and whose critic is yet to come
    begun: set[str] = set()
    for event in events:
        agent = str(event.get("agent"))
        solver, _, name = agent.rpartition("/")
        if event.get("type") == "start":
            announced.clear()
            begun.clear()
        elif event.get("type") == "critic":
            announced.add(agent)
        elif name.startswith("critic-") and agent not in begun:
            if solver not in announced:
                header = {field: event.get(field) for field in _EVENT_HEADER}
                yield header | {"agent": solver, "type": "critic", "value": True}
            announced.discard(solver)
            begun.add(agent)
        yield event


def likely_request(events: Sequence[Any], position: int) -> list[dict[str, str]]:
    """Rebuild the messages for a model event that has no `prompt`: the task, and the agent's steps so far.

    Return none unless the request was for a step. It needs the whole attempt, so only the exports ask for it.
    """
    agent = events[position]["agent"]
    if not events[position]["wants_code"] or "/critic-" in agent:
        return []
    messages = [{"role": "user", "content": _task_of(agent, events, position)}]
    for event in events[:position]:
        if event["agent"] != agent:
            continue
        if event["type"] == "step":
            messages += _step_as_messages(event)
        elif event["type"] == "review" and event["objections"]:
            messages.append({"role": "user", "content": "\n".join(event["objections"])})
    return messages


def _step_as_messages(step: StoredEvent) -> list[dict[str, str]]:
    reply = step["thought"]
    observation = step["observation"]
    if step["code"]:
        reply = f"{reply}\n```python\n{step['code']}\n```".lstrip()
        observation = f"Observation:\n{observation}"
    messages = [{"role": "assistant", "content": reply}]
    if not step["final"]:
        messages.append({"role": "user", "content": observation})
    return messages


def _task_of(agent: str, events: Sequence[Any], position: int) -> str:
    """Return the question, or for a sub-agent, the argument with which its parent called it."""
    parent, _, numbered_name = agent.rpartition("/")
    name, _, _ = numbered_name.rpartition("-")
    for event in events[position:]:  # a call is traced when it ends
        if event["agent"] == parent and event.get("name") == name.replace(" ", "_"):
            arguments = [*event["args"], *event["kwargs"].values()]
            return str(next(iter(arguments), ""))
    return str(events[0].get("question", ""))
