"""Describes a trace's events in the attributes of OpenTelemetry's GenAI semantic conventions.

A field with no standard name is sent as `gaia.<field>`. Text is left out unless `with_content` is true.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from agent.models.messages import Completion, Json
from agent.models.tool_calls import native_calls
from agent.task import NativeCall
from harness.conversations import MessageDict, ModelCall, calls_in
from harness.store.records import Row
from harness.transcript import recorded_text

Attributes = dict[str, Any]

_MAX_CHARS = 20_000
_LABEL_FIELDS = {
    "task_id", "split", "stop_reason", "fault", "backend", "run", "model", "name", "agent",
    "action_format", "protocol", "finish_reason",
}  # fmt: skip
"""The fields whose text is always sent. Any other text is content."""
_NO_ATTRIBUTES_OF_A_CALL = ("prompt", "text", "reasoning", "tool_calls", "original", "signature")
"""What these fields say is sent as messages. The signatures in them are never sent."""
_USAGE_ATTRIBUTES = {
    "input_tokens": "gen_ai.usage.input_tokens",
    "output_tokens": "gen_ai.usage.output_tokens",
    "cached_tokens": "gen_ai.usage.cache_read.input_tokens",
    "reasoning_tokens": "gen_ai.usage.reasoning.output_tokens",
}
_STANDARD_ATTRIBUTES = {
    **_USAGE_ATTRIBUTES,
    "agent": "gen_ai.agent.name",
    "result": "gen_ai.tool.call.result",
}
_STANDARD_PROVIDERS = {"google": "gcp.gemini", "mistral": "mistral_ai", "azure": "azure.ai.openai"}
"""The providers whose standard names are not the same as ours."""
_SUBJECT_ATTRIBUTES = ("gen_ai.request.model", "gen_ai.tool.name", "gen_ai.agent.name")
"""A span is named after the first of these that it has."""


def span_name(attributes: Attributes) -> str:
    """Return the conventional name, such as `chat MODEL`, or "" if the span is of no standard operation."""
    operation = attributes.get("gen_ai.operation.name")
    if not operation:
        return ""
    subjects = [attributes[key] for key in _SUBJECT_ATTRIBUTES if key in attributes]
    return f"{operation} {subjects[0]}"


def of_task(run_name: str, row: Row, with_content: bool) -> Attributes:
    """Return the attributes of the span that holds a whole attempt."""
    # Only calls carry token counts, or a backend that adds them up would count each twice.
    fields = row.model_dump(exclude={*_USAGE_ATTRIBUTES, "reference_answer", "other_answers"})
    fields["run"] = run_name
    fields["correct"] = row.correct
    fields["agent"] = "gaia-agent"

    attributes = _as_attributes(fields, with_content)
    attributes["gen_ai.operation.name"] = "invoke_agent"
    attributes["gen_ai.conversation.id"] = f"{run_name}/{row.task_id}/{row.attempt}"
    if row.models and "/" in row.models[0]:
        provider, _ = _provider_and_model(row.models[0])
        attributes["gen_ai.provider.name"] = provider
    if row.failed:
        attributes["error.type"] = row.stop_reason
    return attributes


def of_call(call: ModelCall, with_content: bool) -> Attributes:
    """Return the attributes of a call to a model."""
    event = call.event
    fields = {name: value for name, value in event.items() if name not in _NO_ATTRIBUTES_OF_A_CALL}
    provider, model = _provider_and_model(event["model"])
    completion = Completion.from_event(event)
    finish_reason = _finish_reason(completion)

    attributes = _as_attributes(fields, with_content)
    attributes["gen_ai.provider.name"] = provider
    attributes["gen_ai.request.model"] = model
    attributes["gen_ai.operation.name"] = "chat"
    attributes["gen_ai.response.finish_reasons"] = [finish_reason]
    if with_content:
        parts = _parts(completion.text, native_calls(completion.tool_calls), completion.reasoning)
        reply = {"role": "assistant", "parts": parts, "finish_reason": finish_reason}
        attributes["gen_ai.output.messages"] = json.dumps([reply])
    if with_content and not call.rebuilt:
        request = [_input_message(sent) for sent in call.messages]
        attributes["gen_ai.input.messages"] = json.dumps(request)
    if with_content and call.tools:
        definitions = [{"type": "function", **tool["function"]} for tool in call.tools]
        attributes["gen_ai.tool.definitions"] = json.dumps(definitions)
    return attributes


def of_event(event: Mapping[str, Any], with_content: bool) -> Attributes:
    """Return the attributes of any event but a call to a model."""
    attributes = _as_attributes(event, with_content)
    if event["type"] != "tool":
        return attributes
    attributes["gen_ai.operation.name"] = "execute_tool"
    attributes["gen_ai.tool.type"] = "function"
    attributes["gen_ai.tool.name"] = attributes.pop("gaia.name")
    attributes["gen_ai.tool.call.id"] = f"{event['attempt']}-{event['seq']}"
    if with_content:
        arguments = dict(enumerate(event["args"])) | event["kwargs"]
        attributes["gen_ai.tool.call.arguments"] = _as_text(arguments)
    if event.get("error"):
        attributes["error.type"] = "tool_error"
    return attributes


def of_verdict(row: Row) -> Attributes:
    """Return the attributes of a `gen_ai.evaluation.result` event."""
    scorer: str = row.rule
    if row.verdict:
        scorer = row.verdict.scorer
    return {
        "gen_ai.evaluation.name": scorer,
        "gen_ai.evaluation.score.value": float(bool(row.correct)),
        "gen_ai.evaluation.score.label": "correct" if row.correct else "incorrect",
    }


def _provider_and_model(name: str) -> tuple[str, str]:
    """Split a name such as `google/gemini-2.5-flash`, and give the provider its standard name."""
    provider, _, model = name.partition("/")
    return _STANDARD_PROVIDERS.get(provider, provider), model or name


def _finish_reason(completion: Completion) -> str:
    """Return the standard name for why a reply ended. Each provider has names of its own."""
    if completion.cut_off:
        return "length"
    if completion.is_blocked:
        return "content_filter"
    if completion.is_malformed or completion.broke_off:
        return "error"
    if completion.tool_calls:
        return "tool_call"
    return "stop"


def _input_message(sent: MessageDict) -> Json:
    if sent["role"] != "tool":
        return {"role": sent["role"], "parts": _parts(sent["content"], calls_in(sent))}
    result = {"type": "tool_call_response", "id": sent["tool_call_id"], "response": _as_text(sent["content"])}
    return {"role": "tool", "parts": [result]}


def _parts(text: str, calls: Sequence[NativeCall], reasoning: str = "") -> list[Json]:
    """Return what a message holds, in the order in which a model writes it."""
    parts: list[Json] = []
    if reasoning:
        parts.append({"type": "reasoning", "content": _as_text(reasoning)})
    if text or not calls:
        parts.append({"type": "text", "content": _as_text(text)})
    for call in calls:
        arguments = call.arguments
        if len(call.arguments_as_json) > _MAX_CHARS:
            arguments = _as_text(arguments)
        parts.append({"type": "tool_call", "id": call.id, "name": call.name, "arguments": arguments})
    return parts


def _as_attributes(fields: Mapping[str, Any], with_content: bool) -> Attributes:
    """Return the fields that may be sent, under their attributes' names. Empty ones are left out."""
    attributes: Attributes = {}
    for name, value in fields.items():
        key = _STANDARD_ATTRIBUTES.get(name, f"gaia.{name}")
        is_content = name not in _LABEL_FIELDS
        if isinstance(value, int | float) and name != "result":  # a tool's result is content, of any type
            attributes[key] = value
        elif value and (with_content or not is_content):
            attributes[key] = _as_text(value)
    return attributes


def _as_text(value: object) -> str:
    """Return a value as text of limited length that is valid UTF-8."""
    return recorded_text(value)[:_MAX_CHARS].encode(errors="replace").decode()
