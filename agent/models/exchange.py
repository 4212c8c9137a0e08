"""Sends one request to one model, and records it with the pacer, the budget and the trace."""

import time

from agent.events import ModelEvent, Trace
from agent.limits import Limits
from agent.models import client, embedded, own_model
from agent.models.faults import Fault
from agent.models.messages import Message, Request, size, tokens
from agent.models.route import Route
from settings import Settings


def exchange(
    route: Route,
    request: Request,
    messages: list[Message],
    reply_room: int,
    settings: Settings,
    limits: Limits,
    trace: Trace,
) -> client.Completion:
    """Return the model's completion. What the pacer reserved for it and was not used is given back."""
    body = client.payload(route, request, messages, reply_room, settings.reasoning_effort)
    estimate, media = size(messages), bool(request.audio or any(message.images for message in messages))
    booked = round(estimate * route.token_scale) + reply_room
    start, timeout = time.monotonic(), settings.model_timeout_seconds
    try:
        if route.provider.id == "embedded":
            raw = embedded.chat(body, settings, limits, lambda text: trace.note("notice", text=text))
        elif route.own_model is not None:
            raw = limits.call(lambda: own_model.chat(route, messages, request.wants_code))
        elif route.transcribes and (audio := request.audio):
            raw = limits.call(lambda: client.transcribe(route, audio, timeout))
        else:
            raw = limits.call(lambda: client.chat(route, body, timeout))
    except Fault as fault:
        route.pacer.refund(booked, requests=fault.kind == "minute")
        limits.discount(time.monotonic() - start)
        if fault.kind == "parameter" and fault.parameter not in {*body, "images", "system"}:
            fault.kind = "refused"
        if fault.kind == "too_large" and media and not fault.limit:  # its bytes, more likely than its tokens
            fault.kind = "media"
        raise

    sent, received = raw.input_tokens or estimate, raw.output_tokens or tokens(raw.text)
    route.lost_requests, route.avoid_until = 0, 0
    if not media:
        route.token_scale = max(1.0, sent / estimate, route.token_scale * 0.98)
    route.pacer.refund(booked - sent - received)
    route.pacer.read(raw.headers)
    price = route.facts.price
    cost = (sent * price[0] + received * price[1]) / 1e6 if price else None
    limits.spending.add(sent, received, cost)
    event = ModelEvent(
        type="model",
        model=str(route),
        seconds=round(time.monotonic() - start, 3),
        input_tokens=sent,
        output_tokens=received,
        cost=cost,
        estimated=raw.input_tokens is None,
        wants_code=request.wants_code,
        text=raw.text,
        tool_calls=raw.tool_calls,
        cut_off=raw.cut_off,
    )
    trace.add(event)
    return raw
