"""Describes a trace's events in the attributes of OpenTelemetry's GenAI semantic conventions.

A field with no standard name is sent as `gaia.<field>`. Text is left out unless `content` is true.
"""

import json
from collections.abc import Mapping
from typing import Any

from harness.conversations import Call, Message
from harness.store.records import Row

Attributes = dict[str, Any]
_MAX_CHARS = 20_000
_LABELS = {"task_id", "split", "stop_reason", "fault", "backend", "run", "model", "name", "agent"}
"""Any other text is content."""
_USAGE = {
    "input_tokens": "gen_ai.usage.input_tokens",
    "output_tokens": "gen_ai.usage.output_tokens",
    "cached_tokens": "gen_ai.usage.cache_read.input_tokens",
    "reasoning_tokens": "gen_ai.usage.reasoning.output_tokens",
}
_STANDARD_NAMES = _USAGE | {"agent": "gen_ai.agent.name", "result": "gen_ai.tool.call.result"}
_PROVIDERS = {"google": "gcp.gemini", "mistral": "mistral_ai", "azure": "azure.ai.openai"}  # the rest match


def span_name(attributes: Attributes) -> str:
    """Return the conventional name, such as `chat MODEL`, or "" if the span is of no standard operation."""
    if not (operation := attributes.get("gen_ai.operation.name")):
        return ""
    subjects = ("gen_ai.request.model", "gen_ai.tool.name", "gen_ai.agent.name")
    return f"{operation} {next(attributes[key] for key in subjects if key in attributes)}"


def of_task(run: str, row: Row, content: bool) -> Attributes:
    # Only calls carry token counts, or a backend that adds them up would count each twice.
    about = row.model_dump(exclude={*_USAGE, "reference_answer", "other_answers"})
    found = _attributes(about | {"run": run, "correct": row.correct, "agent": "gaia-agent"}, content)
    found["gen_ai.operation.name"] = "invoke_agent"
    found["gen_ai.conversation.id"] = f"{run}/{row.task_id}/{row.attempt}"
    if row.models and "/" in row.models[0]:
        found["gen_ai.provider.name"] = _model(row.models[0])["gen_ai.provider.name"]
    return found | ({"error.type": row.stop_reason} if row.failed else {})


def of_call(call: Call, content: bool) -> Attributes:
    event, reason = call.event, "length" if call.event.get("cut_off") else "stop"
    fields = {name: value for name, value in event.items() if name not in ("prompt", "text")}
    found = _attributes(fields, content) | _model(event["model"])
    found |= {"gen_ai.operation.name": "chat", "gen_ai.response.finish_reasons": [reason]}
    if content:
        reply = _parts({"role": "assistant", "content": event["text"]}) | {"finish_reason": reason}
        found["gen_ai.output.messages"] = json.dumps([reply])
        if not call.rebuilt:
            found["gen_ai.input.messages"] = json.dumps(list(map(_parts, call.messages)))
    return found


def of_event(event: Mapping[str, Any], content: bool) -> Attributes:
    """Return the attributes of any event but a model's."""
    found = _attributes(event, content)
    if event["type"] != "tool":
        return found
    found |= {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.type": "function"}
    found["gen_ai.tool.name"] = found.pop("gaia.name")
    found["gen_ai.tool.call.id"] = f"{event['attempt']}-{event['seq']}"
    if content:
        found["gen_ai.tool.call.arguments"] = _text(dict(enumerate(event["args"])) | event["kwargs"])
    return found | ({"error.type": "tool_error"} if event.get("error") else {})


def of_verdict(row: Row) -> Attributes:
    """Return the attributes of a `gen_ai.evaluation.result` event."""
    return {
        "gen_ai.evaluation.name": row.verdict.scorer if row.verdict else row.rule,
        "gen_ai.evaluation.score.value": float(bool(row.correct)),
        "gen_ai.evaluation.score.label": "correct" if row.correct else "incorrect",
    }


def _model(name: str) -> Attributes:
    """Split a model's name in the trace, which starts with its provider."""
    provider, _, model = name.partition("/")
    return {"gen_ai.provider.name": _PROVIDERS.get(provider, provider), "gen_ai.request.model": model or name}


def _parts(message: Message) -> dict[str, Any]:
    return {"role": message["role"], "parts": [{"type": "text", "content": _text(message["content"])}]}


def _attributes(fields: Mapping[str, Any], content: bool) -> Attributes:
    found: Attributes = {}
    for name, value in fields.items():
        key = _STANDARD_NAMES.get(name, f"gaia.{name}")
        if isinstance(value, int | float) and name != "result":
            found[key] = value
        elif value and (content or name in _LABELS):
            found[key] = _text(value)
    return found


def _text(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text[:_MAX_CHARS].encode(errors="replace").decode()
