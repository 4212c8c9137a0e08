"""Cuts a trace down to what the page keeps in memory, and finds the web sources in it."""

import json
import re
from collections import deque
from collections.abc import Sequence
from typing import Any

from agent.models.tool_calls import native_calls
from harness.store.run_folder import RunFolder
from harness.transcript import shortened

MOST_EVENTS = 3000
"""How many events of one attempt are kept. The earliest are dropped."""
MOST_CHARS = 3000
"""How much of one text in an event is kept."""

_MOST_ARGUMENT_CHARS = 2 * MOST_CHARS
_MOST_SOURCES = 30
_HASH_CHARS = 64
_BULKY_FIELDS = ("prompt", "result", "made", "original")
_URL_IN_JSON = re.compile(r'(?<=")https?://[^\s"\\]+(?=")')
"""A JSON string that is nothing but a web address, such as "https://example.org/a"."""


def trimmed(event: Any) -> Any:
    """Return a small copy of an event: with no prompt, no tool's result, and its long texts shortened."""
    kept = {name: value for name, value in event.items() if name not in _BULKY_FIELDS}
    for name in ("text", "reasoning", "observation"):
        if name in kept:
            kept[name] = _shortened_if_text(kept[name], MOST_CHARS)
    if event["type"] == "model":
        kept["tool_calls"] = _trimmed_calls(event.get("tool_calls") or [])
    if event["type"] in ("tool", "intent"):
        kept["args"] = [_shortened_if_text(value, _MOST_ARGUMENT_CHARS) for value in event["args"]]
        # A stored event has each file's hash here, but a live one has the whole file.
        made = event.get("made", {})
        kept["made"] = {name: value[:_HASH_CHARS] for name, value in made.items()}
    return kept


def trimmed_events(folder: RunFolder, task_id: str, attempt: int | None) -> list[Any]:
    """Return the trimmed events of one attempt, or with None, those of the last."""
    kept: deque[Any] = deque(maxlen=MOST_EVENTS)
    for event in folder.events(task_id):
        if attempt is not None and event.get("attempt") != attempt:
            continue
        if kept and kept[-1].get("attempt") != event.get("attempt"):
            kept.clear()
        kept.append(trimmed(event))
    return list(kept)


def sources(events: Sequence[Any]) -> list[str]:
    """Return the web addresses that tools were given, and could read."""
    urls: list[str] = []
    for event in events:
        if event["type"] == "tool" and not event.get("error"):
            arguments = json.dumps([event["args"], event["kwargs"]], ensure_ascii=False)
            urls += _URL_IN_JSON.findall(arguments)
    distinct_urls = list(dict.fromkeys(urls))
    return distinct_urls[:_MOST_SOURCES]


def _trimmed_calls(tool_calls: list[Any]) -> list[dict[str, Any]]:
    """Return a reply's calls with only their names and shortened arguments. A signature can be large."""
    calls = []
    for call in native_calls(tool_calls):
        arguments = _shortened_if_text(call.arguments, MOST_CHARS)
        if isinstance(arguments, dict):
            arguments = {name: _shortened_if_text(value, MOST_CHARS) for name, value in arguments.items()}
        calls.append({"name": call.name, "arguments": arguments})
    return calls


def _shortened_if_text(value: object, max_chars: int) -> object:
    if isinstance(value, str):
        return shortened(value, max_chars)
    return value
