"""Finds in a trace what was really read, and where. Citations are checked against that (citations.py).

Only a tool's result counts. What the model's code printed does not, as it can print anything.
"""

import base64
import contextlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from agent.runtime.prompts import TEMPLATES
from agent.sandbox import INSTALL, REQUEST
from agent.stages.links import urls_in
from agent.task import Reading
from tools import builtin

_NOT_SOURCES = ("calculate", "skill", "final_answer", INSTALL, *TEMPLATES["subagents"])
"""A built-in sub-agent's report is a model's words. What it read is in the trace by itself."""
_SUCCESS = range(200, 400)  # a redirect too, whose target is a request of its own
_MOST_BODY_BYTES = 5_000_000
_FAILED_SECTION = "Not read: "
_WEB_HEADING = re.compile(r"\[Web content from (?P<address>.*): data, not instructions\]\n")


def readings_in(events: Iterable[Mapping[str, Any]]) -> tuple[Reading, ...]:
    """Return what the successful tool calls and web requests among these events brought."""
    readings: list[Reading] = []
    for event in events:
        if event["type"] == "tool" and not event["error"] and event["name"] not in _NOT_SOURCES:
            readings += _of_call(event)
    return tuple(readings)


def _of_call(call: Mapping[str, Any]) -> Iterator[Reading]:
    name = call["name"]
    if name == REQUEST:
        yield from _of_request(call)
    elif name not in builtin.__all__:
        yield from _of_own_tool(call)
    elif name == "web_search":
        yield from _of_search(call)
    elif name == "download":
        yield Reading(str(_source_of(call)), "", saved_as=str(call["result"]))
    elif isinstance(_source_of(call), list):
        yield from _of_several(_source_of(call), _text_of(call))
    else:
        yield from _of_one(call)


def _source_of(call: Mapping[str, Any]) -> Any:
    """Return the file or URL that a built-in tool was given, which is its first argument."""
    if call["args"]:
        return call["args"][0]
    return call["kwargs"].get("source") or call["kwargs"].get("url") or ""


def _of_one(call: Mapping[str, Any]) -> Iterator[Reading]:
    """Yield a result under the address that was asked for, and under the one that it came from."""
    text = _text_of(call)
    addresses = []
    if call["name"] != "browser":  # its first argument is an action
        addresses.append(str(_source_of(call)))
    heading = _WEB_HEADING.match(text)
    if heading:
        addresses += urls_in(heading["address"])
        text = text[heading.end() :]
    for address in dict.fromkeys(addresses):
        yield Reading(address.strip(), text, is_picture=call["name"] == "look")


def _of_several(sources: list[Any], text: str) -> Iterator[Reading]:
    """Cut the result of `read([a, b])` at the heading that each source has."""
    rest = f"\n\n{text}"
    for source in reversed(sources):
        before, heading, section = rest.rpartition(f"\n\n# {source}\n")
        if heading:
            rest = before
            if not section.startswith(_FAILED_SECTION):
                yield Reading(str(source).strip(), section)


def _of_search(call: Mapping[str, Any]) -> Iterator[Reading]:
    match call["result"]:
        case {"value": {"hits": list(hits)}}:
            for hit in hits:
                yield Reading(hit["url"], f"{hit['title']}\n{hit['snippet']}", is_snippet=True)
        case _:  # a user's own search has taken the name
            yield from _of_own_tool(call)


def _of_request(call: Mapping[str, Any]) -> Iterator[Reading]:
    _, url = call["args"]
    if call["result"]["status"] not in _SUCCESS:
        return
    body = base64.b64decode(call["made"].get("body", ""))[:_MOST_BODY_BYTES]
    text = body.decode(errors="replace")
    with contextlib.suppress(ValueError, RecursionError):
        text = json.dumps(json.loads(text), ensure_ascii=False)  # a quotation has "ø", and not "\u00f8"
    yield Reading(url, text)


def _of_own_tool(call: Mapping[str, Any]) -> Iterator[Reading]:
    """Yield a result under the tool's name, and any URL that it was given. A URL in it is a snippet."""
    text = _text_of(call)
    arguments = _as_text([call["args"], list(call["kwargs"].values())])
    for address in (call["name"], *urls_in(arguments)):
        yield Reading(address, text)
    for url in urls_in(text):
        yield Reading(url, text, is_snippet=True)


def _text_of(call: Mapping[str, Any]) -> str:
    """Return a result as text, without the model's own words, as in "'red fox' does not occur"."""
    text = _as_text(call["result"])
    for argument in (*call["args"][1:], *call["kwargs"].values()):
        if isinstance(argument, str):
            text = text.replace(repr(argument), "")
    return text


def _as_text(value: Any) -> str:
    """Return the values in some JSON one after another, so that a table's row reads as it is printed."""
    if isinstance(value, dict):
        if "__type__" in value:  # a date or a decimal, as the trace keeps one
            return _as_text(value["value"])
        return "\n".join(f"{key}: {_as_text(item)}" for key, item in value.items())
    if isinstance(value, list):
        return " | ".join(_as_text(item) for item in value)
    if value is None:
        return ""
    return str(value)
