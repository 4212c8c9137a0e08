"""Replies that providers really sent, and the forms in which they took them back.

GAIA_TEST_RECORDED names a folder with their exchanges.jsonl.
"""

import json
import os
import re
from dataclasses import replace
from pathlib import Path

import pytest

from agent import history
from agent.models import catalogue
from agent.models.format_memory import FormatMemory
from agent.models.messages import Message, Request
from agent.models.pacer import Pacer
from agent.models.pending import PendingRequest
from agent.models.preparation import prepare
from agent.models.protocols import PROTOCOLS
from agent.models.repair import read_reply
from agent.models.route import ModelFacts, Route
from agent.models.transport import ProviderResponse
from agent.runtime.observation import Observation
from agent.task import Step
from settings import ProviderSettings, Settings

PROTOCOL_OF_API = {
    "chat": "chat",
    "responses": "responses",
    "messages": "messages",
    "generateContent": "gemini",
}
CONVERSATION = {"chat": "messages", "responses": "input", "messages": "messages", "gemini": "contents"}
REPLY = {"chat": "choices", "responses": "output", "messages": "content", "gemini": "candidates"}
OPAQUE = ("signature", "thoughtSignature", "encrypted_content", "reasoning_content", "reasoning")
NAME_OF_A_CALL = re.compile(r"(\.function/|functionCall/|/function_call|/tool_use)\.name$")
NOT_IN_THE_RECORDINGS = re.compile(
    r"tool_result\.cache_control"  # Anthropic's SDK lists it
    r"|assistant\.extra_content"  # the one recording of this route is from before Gemini demanded it
    r"|\.tool(Call|Response)/|tool_search_output"  # the provider's own tools, which we never declare
)
FREE_FORM = ("args", "input", "response", "arguments")
"""Their keys are a tool's own, and not the protocol's."""


def conversations():
    """Yield each recording's host and exchanges. An exchange gets the protocol that its path shows."""
    if not os.environ.get("GAIA_TEST_RECORDED"):
        pytest.skip("GAIA_TEST_RECORDED is not set")
    for line in Path(os.environ["GAIA_TEST_RECORDED"], "exchanges.jsonl").read_bytes().splitlines():
        recording = json.loads(line)
        for exchange in recording["exchanges"]:
            ending = exchange["path"].partition("?")[0].rpartition("/")[2].rpartition(":")[2]
            exchange["protocol"] = PROTOCOL_OF_API.get(ending, "chat")
            exchange["model"] = (
                exchange["request"].get("model") or exchange["path"].split("/")[-1].split(":")[0]
            )
        yield recording["host"], recording["exchanges"]


def walk(value, path=""):
    """Yield the path and the value of everything in some JSON. A part's path has its type or role."""
    if isinstance(value, list):
        for item in value:
            yield from walk(item, path)
    elif isinstance(value, dict):
        kind = value.get("type") or value.get("role") or ""
        for key, item in value.items():
            yield f"{path}/{kind}.{key}", item
            if key not in FREE_FORM:
                yield from walk(item, f"{path}/{kind}.{key}")


def completion_of(exchange):
    response = ProviderResponse(exchange["status"], {}, exchange["response"])
    completion = PROTOCOLS[exchange["protocol"]].read(response)
    return replace(completion, model=f"openai/{exchange['model']}", protocol=exchange["protocol"])


def next_request(exchange):
    """Return the messages that we would send after this reply, from the reply on."""
    protocol = exchange["protocol"]
    provider = catalogue.providers()["openai"]
    route = Route(provider, ProviderSettings(), exchange["model"], ModelFacts(), Pacer(), None)
    route = replace(route, first_protocol=protocol, formats=FormatMemory(["tool"]))
    step = Step(read_reply(completion_of(exchange), wants_code=True))
    if step.reply.code:
        turns = history.as_turns(step, Observation("It ran.", "", "output1.txt", "", 1000))
    else:
        turns = history.as_turns_without_code(step, history.reminder(step, ""))
    turns = [Message("user", "The task"), *turns]
    request = Request(lambda budget: history.fit(turns, budget), wants_code=True)
    payload = prepare(PendingRequest(request), route, Settings()).payload
    return PROTOCOLS[protocol].write(route, payload)[CONVERSATION[protocol]][1:]


def fields_of_reply(exchange):
    return list(walk(exchange["response"][REPLY[exchange["protocol"]]]))


def names_called(exchange):
    return [value for path, value in fields_of_reply(exchange) if NAME_OF_A_CALL.search(path)]


def has_text_or_calls(exchange):
    texts = [
        value for path, value in fields_of_reply(exchange) if path.endswith(("assistant.content", ".text"))
    ]
    return any(texts) or names_called(exchange)


def test_every_reply_parses_with_its_calls_and_its_tokens():
    count = 0
    for _, exchanges in conversations():
        for exchange in exchanges:
            if exchange["status"] != 200:
                continue
            count += 1
            completion = completion_of(exchange)
            reply = read_reply(completion, wants_code=False, has_tools=True)
            assert reply or not has_text_or_calls(exchange), exchange["response"]
            if reply:
                assert [call.name for call in reply.native_calls] == names_called(exchange)
            assert completion.usage.input_tokens > 0 and not completion.broke_off
            assert not reply or "<think>" not in reply.text
    assert count == 383


def test_our_next_request_has_a_form_that_the_provider_accepted():
    accepted = {}
    for host, exchanges in conversations():
        for exchange in exchanges:
            if exchange["status"] == 200:
                messages = exchange["request"].get(CONVERSATION[exchange["protocol"]])
                paths = {path for path, _ in walk(messages)}
                accepted.setdefault(exchange["protocol"], {}).setdefault(host, set()).update(paths)

    checked, unseen = 0, set()
    for host, (first, second, *_) in filter(lambda each: len(each[1]) > 1, conversations()):
        protocol = first["protocol"]
        if (first["status"], second["status"], second["protocol"]) != (200, 200, protocol):
            continue
        if not has_text_or_calls(first) or completion_of(first).cut_off:  # we would ask again
            continue
        checked += 1
        ours = next_request(first)
        theirs = second["request"].get(CONVERSATION[protocol], [])
        reply = first["response"][REPLY[protocol]]

        # Whatever reasoning their request carried back, ours carries too. Base64 has two alphabets.
        for path, value in walk(reply):
            if path.rpartition(".")[2] in OPAQUE and value and isinstance(value, str):
                spellings = [json.dumps(each) for each in (value, value.replace("+", "-").replace("/", "_"))]
                if any(spelling in json.dumps(theirs) for spelling in spellings):
                    assert spellings[0] in json.dumps(ours) or len(completion_of(first).text) > 2000, (
                        host,
                        path,
                    )
        forms = accepted[protocol][host]
        if protocol == "responses":  # we speak it only with OpenAI, whose forms the others copy
            forms = set().union(*accepted[protocol].values())
        unseen |= {
            path for path, _ in walk(ours) if path not in forms and not NOT_IN_THE_RECORDINGS.search(path)
        }
    assert (checked, unseen) == (137, set())
