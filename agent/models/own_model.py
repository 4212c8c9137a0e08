"""Puts a user's smolagents Model behind the router, so that it gets the same pacing, repair and trace."""

import io
from dataclasses import dataclass
from typing import Any

from agent.models.faults import Fault, ModelError, classify
from agent.models.format_memory import FormatMemory
from agent.models.messages import Completion, Json, Message
from agent.models.model_facts import model_facts
from agent.models.pacer import Pacer
from agent.models.payload import Payload
from agent.models.protocols.chat import response_format
from agent.models.route import Provider, Route
from agent.task import ActionFormat, Usage
from redaction import hide_secrets
from settings import ProviderSettings, Settings


@dataclass(frozen=True)
class _DeclaredTool:
    """What a smolagents Model reads of a Tool to declare it. The agent runs the tool, not the model."""

    name: str
    description: str
    inputs: dict[str, Json]
    output_type: str = "any"


def route_to(model: Any, settings: Settings) -> Route:
    """Return a route to the model. Its attributes `context_length`, `vision` and `price` are used if set."""
    from smolagents import ApiModel

    _hide_keys_of(model)
    _hide_keys_of(getattr(model, "client", None))

    name = str(getattr(model, "model_id", None) or type(model).__name__)
    provider_settings = ProviderSettings(
        context_length=getattr(model, "context_length", None),
        vision=getattr(model, "vision", None),
        price=getattr(model, "price", None),
    )
    provider = Provider.model_construct(id="custom", key_setting="your model's API key")
    facts = model_facts(provider, provider_settings, name, {}, settings.context_tokens)
    if not isinstance(model, ApiModel):
        # It may not be safe in threads. This comes after the facts, since a local provider's price is 0.
        provider = provider.model_copy(update={"local": True})
    return Route(
        provider=provider,
        settings=provider_settings,
        model=name,
        facts=facts,
        pacer=Pacer(),
        context_tokens=settings.context_tokens,
        own_model=model,
        formats=FormatMemory(_formats(settings)),
    )


def chat(route: Route, payload: Payload) -> Completion:
    """Call the model's `generate`, and return its reply. An HTTP error is raised as a Fault."""
    chat_messages = [_chat_message(message) for message in payload.messages]
    options: Json = {"stop_sequences": payload.stop}
    if payload.tools:
        options["tools_to_call_from"] = [_declared_tool(tool["function"]) for tool in payload.tools]
    if payload.reply_schema:
        options["response_format"] = response_format(payload.reply_schema)

    try:
        reply = route.own_model.generate(chat_messages, **options)
        content = reply.content or ""
        counts = reply.token_usage
    except Exception as error:
        raise _as_fault(error, route) from None

    if not isinstance(content, str):
        content = "".join(part.get("text", "") for part in content)
    usage = Usage()
    if counts:
        usage = Usage(counts.input_tokens, counts.output_tokens)
    finish_reason = _finish_reason(reply)
    return Completion(
        text=content,
        tool_calls=[{"id": call.id, **vars(call.function)} for call in reply.tool_calls or ()],
        cut_off=finish_reason == "length",
        finish_reason=finish_reason,
        usage=usage,
    )


def _formats(settings: Settings) -> list[ActionFormat]:
    """Return the formats to try. Any Model takes text, and only some take tools or a schema."""
    if settings.action_format == "auto":
        return ["text", "tool", "json"]
    return [settings.action_format]


def _hide_keys_of(holder: Any) -> None:
    hide_secrets({name: getattr(holder, name, None) for name in ("api_key", "token")})


def _chat_message(message: Message) -> Any:
    """Convert a message to smolagents' kind."""
    from PIL import Image
    from smolagents import ChatMessage, MessageRole

    parts: list[Json] = [{"type": "text", "text": message.text}]
    for image in message.images:
        parts.append({"type": "image", "image": Image.open(io.BytesIO(image))})
    return ChatMessage(MessageRole(message.role), parts)


def _declared_tool(function: Json) -> _DeclaredTool:
    """Convert a function's schema to a tool, from which smolagents makes the same schema again."""
    parameters = function.get("parameters", {})
    inputs = {}
    for name, schema in parameters.get("properties", {}).items():
        inputs[name] = {"type": "any", **schema}
        if name not in parameters.get("required", ()):
            inputs[name]["nullable"] = True
    return _DeclaredTool(function["name"], function.get("description", ""), inputs)


def _finish_reason(reply: Any) -> str:
    """Return why the reply ended. Only a raw reply in OpenAI's shape shows that."""
    try:
        return str(reply.raw.choices[0].finish_reason or "")
    except (AttributeError, IndexError, TypeError):
        return ""


def _as_fault(error: Exception, route: Route) -> Fault | ModelError:
    """Read the error of any client library: most have the HTTP response in `response`."""
    response = getattr(error, "response", None)
    status = getattr(error, "status_code", None) or getattr(response, "status_code", None)
    if status:
        body = getattr(error, "body", None) or {"message": str(error)}
        return classify(status, getattr(response, "headers", {}), body)
    error_name = type(error).__name__
    if "Connect" in error_name or "Timeout" in error_name:
        return Fault("outage", f"it cannot be reached ({error_name})")
    return ModelError(f"{route} failed: {error_name}: {error}")
