"""Puts a user's smolagents Model behind the router, so that it gets the same pacing, repair and trace."""

import contextlib
import io
from typing import Any

from agent.models import catalogue
from agent.models.faults import Fault, ModelError, classify
from agent.models.messages import Completion, Message
from agent.models.pacer import Pacer
from agent.models.payload import STOP
from agent.models.route import Provider, Route
from redaction import hide_secrets
from settings import ProviderSettings, Settings


def route_to(model: Any, settings: Settings) -> Route:
    """Return a route to the model. Its attributes `context_length`, `vision` and `price` are used if set."""
    from smolagents import ApiModel

    for holder in (model, getattr(model, "client", None)):
        hide_secrets({name: getattr(holder, name, None) for name in ("api_key", "token")})
    name = str(getattr(model, "model_id", None) or type(model).__name__)
    stated: dict[str, Any] = {key: getattr(model, key, None) for key in ("context_length", "vision", "price")}
    given = ProviderSettings(**stated)
    hosted = Provider.model_construct(id="custom", key_setting="your model's API key")
    facts = catalogue.model_facts(hosted, given, name, {}, settings.context_tokens)
    provider = hosted.model_copy(update={"local": not isinstance(model, ApiModel)})  # it may not take threads
    return Route(provider, given, name, facts, Pacer(), settings.context_tokens, own_model=model)


def chat(route: Route, messages: list[Message], wants_code: bool) -> Completion:
    """Call the model's `generate`, and return its reply. An HTTP error is raised as a Fault."""
    from PIL import Image
    from smolagents import ChatMessage, MessageRole

    def convert(message: Message) -> ChatMessage:
        images = [{"type": "image", "image": Image.open(io.BytesIO(image))} for image in message.images]
        return ChatMessage(MessageRole(message.role), [{"type": "text", "text": message.text}, *images])

    sent = [convert(message if route.sees else message.without_images()) for message in messages]
    try:
        reply = route.own_model.generate(sent, stop_sequences=[STOP] if wants_code else None)
        content, usage = reply.content or "", reply.token_usage
    except Exception as error:
        raise _as_fault(error, route) from None
    completion = Completion(
        text=content if isinstance(content, str) else "".join(part.get("text", "") for part in content),
        tool_calls=[vars(call.function) for call in reply.tool_calls or ()],
        input_tokens=usage and usage.input_tokens,
        output_tokens=usage and usage.output_tokens,
    )
    with contextlib.suppress(AttributeError, IndexError, TypeError):
        completion.cut_off = reply.raw.choices[0].finish_reason == "length"
    return completion


def _as_fault(error: Exception, route: Route) -> Fault | ModelError:
    """Read the error of any client library: most have the HTTP response in `response`."""
    response, kind = getattr(error, "response", None), type(error).__name__
    if status := getattr(error, "status_code", None) or getattr(response, "status_code", None):
        body = getattr(error, "body", None) or {"message": str(error)}
        return classify(status, getattr(response, "headers", {}), body)
    if "Connect" in kind or "Timeout" in kind:
        return Fault("outage", f"it cannot be reached ({kind})")
    return ModelError(f"{route} failed: {kind}: {error}")
