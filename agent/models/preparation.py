"""Fits a request to the model that will get it: its action format, its budget and earlier failures."""

import sys
from dataclasses import replace

from agent.models import actions
from agent.models.exchange import Exchange
from agent.models.messages import Message, with_newest_images
from agent.models.payload import make_payload
from agent.models.pending import PendingRequest
from agent.models.route import Route
from agent.runtime.prompts import render
from agent.task import ActionFormat, Original
from settings import Settings


def prepare(pending: PendingRequest, route: Route, settings: Settings) -> Exchange:
    """Return the request as this route should get it, with the tokens that its reply may have."""
    request = pending.request
    action_format = _action_format(pending, route)
    messages = _messages(pending, route, action_format, settings)
    payload = make_payload(route, request, messages, action_format, settings)

    prompt_tokens = round(payload.size * route.token_scale)
    # A prompt that cannot be shortened enough may still fit beside a shorter reply.
    reply_budget = min(route.reply_budget(pending.reply_factor), route.token_budget - prompt_tokens)
    return Exchange(route, request, replace(payload, max_tokens=reply_budget), action_format, prompt_tokens)


def _action_format(pending: PendingRequest, route: Route) -> ActionFormat | None:
    """Return the format in which to ask for code, or None if the request asks for none."""
    if not pending.request.wants_code:
        return None
    # Some servers swallow a call that they cannot parse, so a second empty reply counts as a malformed one.
    failed_tries = pending.failures_on(route, "malformed") + pending.failures_on(route, "empty") // 2
    return route.formats.pick(failed_tries)


def _messages(
    pending: PendingRequest, route: Route, action_format: ActionFormat | None, settings: Settings
) -> list[Message]:
    """Return the conversation, shortened for this route, and changed to avoid earlier failures."""
    request = pending.request
    originals: set[Original] = set()
    if action_format and not pending.failures_on(route, "reasoning"):
        originals = actions.originals_to_send(request.messages(sys.maxsize), route, action_format)

    token_budget = route.prompt_budget(pending.reply_factor) - request.tool_tokens
    token_budget -= sum(original.reasoning_tokens for original in originals)
    if action_format:
        token_budget -= actions.overhead_tokens(action_format, request.explains_format)
    messages = request.messages(max(token_budget, 0))

    messages = with_newest_images(messages, route.facts.most_images)
    if pending.failures_on(route, "media") and not request.needs_vision:
        messages = [message.without_images() for message in messages]
    if action_format:
        messages = actions.in_format(messages, route, action_format, originals)
    messages = _without_keys(messages, settings)
    if action_format and request.explains_format:
        messages = actions.with_explanation(messages, action_format)

    failures = pending.failures("empty", "filtered", "malformed")
    if failures:  # the same request would get the same reply
        messages.append(Message("user", render("empty_reply", failures=failures, format=action_format)))
    return messages


def _without_keys(messages: list[Message], settings: Settings) -> list[Message]:
    """Take our keys out of what a model is shown, whether a question, a file or an error held them."""
    redactor = settings.redactor()
    cleaned = []
    for message in messages:
        calls = tuple(replace(call, arguments=redactor.json(call.arguments)) for call in message.calls)
        cleaned.append(replace(message, text=redactor.text(message.text), calls=calls))
    return cleaned
