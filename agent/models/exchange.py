"""Sends one request to one model, then counts, prices and traces it. The router does any retrying."""

import re
import time

from agent.models import anthropic, client, embedded, own_model
from agent.models.client import Json
from agent.models.faults import Fault
from agent.models.messages import Completion, Message, Request, size, tokens
from agent.models.payload import payload, with_extra_body
from agent.models.route import ModelFacts, Route
from agent.runtime import signing
from agent.runtime.events import ModelEvent, Trace
from agent.runtime.limits import Limits
from agent.task import Usage
from settings import Settings


def exchange(
    route: Route,
    request: Request,
    messages: list[Message],
    reply_room: int,
    settings: Settings,
    limits: Limits,
    trace: Trace,
) -> Completion:
    """Return the model's completion. What the pacer reserved for it and was not used is given back."""
    body, estimate = payload(route, request, messages, reply_room, settings), size(messages)
    booked = round(estimate * route.token_scale) + reply_room
    images = sum(len(message.images) for message in messages)
    media = bool(request.audio or request.service or images)
    start, elapsed, timeout = time.monotonic(), limits.elapsed, settings.model_timeout_seconds
    try:
        if route.provider.id == "embedded":
            raw = embedded.chat(body, settings, limits, lambda text: trace.note("notice", text=text))
        elif route.own_model is not None:
            raw = limits.call(lambda: own_model.chat(route, messages, request.wants_code))
        elif service := request.service:
            raw = limits.call(lambda: service.send(route, messages[-1].text, reply_room, timeout))
        elif route.transcribes and (audio := request.audio):
            raw = limits.call(lambda: client.transcribe(route, audio, timeout))
        elif route.native:
            raw = limits.call(lambda: anthropic.chat(route, body, timeout))
        else:
            raw = limits.call(lambda: client.chat(route, with_extra_body(body, route), timeout))
    except Fault as fault:
        route.pacer.refund(booked, requests=fault.kind == "minute")
        limits.discount(limits.elapsed - elapsed)
        if route.today and fault.kind in ("outage", "timeout"):  # Gemini counts these against the day
            route.today.add()
        _check_against_request(fault, route, body, media, images)
        raise

    sent, received = raw.input_tokens or estimate, raw.output_tokens or tokens(raw.text)
    route.lost_requests, route.avoid_until = 0, 0
    if route.today:
        route.today.add()
    if not media:
        route.token_scale = max(1.0, sent / estimate, route.token_scale * 0.98)
    route.pacer.answered(unused=booked - sent - received)
    route.pacer.read(raw.headers)
    cost = _cost(route.facts, raw, sent, received)
    limits.spending.add(Usage(sent, received, raw.cached_tokens, raw.reasoning_tokens, cost))
    event = ModelEvent(
        type="model",
        model=str(route),
        seconds=round(time.monotonic() - start, 3),
        input_tokens=sent,
        output_tokens=received,
        cached_tokens=raw.cached_tokens,
        reasoning_tokens=raw.reasoning_tokens,
        cost=cost,
        estimated=raw.input_tokens is None,
        wants_code=request.wants_code,
        text=raw.text,
        tool_calls=raw.tool_calls,
        cut_off=raw.cut_off,
    )
    event["signature"] = signing.signature(event)
    if route.scarce:
        event["requests_left"] = route.requests_left
    trace.add_reply(event, [message.as_chat() for message in messages])
    return raw


def _cost(facts: ModelFacts, raw: Completion, sent: int, received: int) -> float | None:
    """Return the list price in dollars. Thinking is part of the output, and is priced with it."""
    if not facts.price:
        return None
    read, written = facts.cache_price
    paid_for = sent + raw.cached_tokens * (read - 1) + raw.cache_write_tokens * (written - 1)
    return (paid_for * facts.price[0] + received * facts.price[1]) / 1e6


def _check_against_request(fault: Fault, route: Route, body: Json, media: bool, images: int) -> None:
    """Correct a fault's kind with what only the request shows."""
    if fault.kind == "parameter" and fault.parameter in route.extra_body:
        fault.kind, fault.message = "refused", f"{fault.message} (check LLM_EXTRA_BODY)"
    if fault.kind == "parameter" and fault.parameter not in {*body, "images", "system"}:
        # Providers say "thinking" of whichever switch they have.
        switches = (
            body.keys() & {"reasoning_effort", "output_config"} if fault.parameter == "thinking" else ()
        )
        fault.parameter = min(switches, default=None)
        fault.kind = "parameter" if fault.parameter else "refused"
    if fault.kind == "too_large" and media and not fault.limit:  # its bytes, more likely than its tokens
        fault.kind = "media"
    if fault.kind == "media" and images > 1:
        stated = [int(number) for number in re.findall(r"\b\d+\b", fault.message) if 0 < int(number) < images]
        fault.kind, fault.unit, fault.limit = "too_large", "images", max(stated, default=images // 2)
