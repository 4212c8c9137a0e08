"""Sends one request to one model, then counts, prices and traces it. The router does any retrying."""

import time
from dataclasses import dataclass, replace

from agent.models import client, embedded, own_model, rejection
from agent.models.faults import Fault
from agent.models.messages import Completion, Json, Request, tokens
from agent.models.payload import Payload
from agent.models.protocols import PROTOCOLS
from agent.models.repair import with_action_from_reasoning
from agent.models.route import Route
from agent.runtime import signing, telemetry
from agent.runtime.events import ModelEvent, Trace
from agent.runtime.limits import Limits
from agent.task import ActionFormat, Usage
from settings import Settings

_TOKENS_PER_PRICE = 1e6


@dataclass(frozen=True)
class Exchange:
    """One try at a request: the model that gets it, and the request as it was prepared for that model."""

    route: Route
    request: Request
    payload: Payload
    action_format: ActionFormat | None
    """The format in which code is asked for, if it is."""
    prompt_tokens: int
    """The tokens that the provider is expected to count in the prompt."""

    @property
    def reply_budget(self) -> int:
        """The most tokens that the reply may have."""
        return self.payload.max_tokens

    @property
    def booked_tokens(self) -> int:
        """The tokens to reserve with the route's pacer before this is sent."""
        return self.prompt_tokens + self.reply_budget

    def run(self, settings: Settings, limits: Limits, trace: Trace) -> Completion:
        """Return the model's completion with its whole usage, cost included, or raise a Fault.

        What was booked with the pacer and not used is given back.
        """
        protocol = self.payload.protocol
        body = PROTOCOLS[protocol].write(self.route, self.payload)
        start = time.monotonic()
        elapsed_before = limits.elapsed
        try:
            completion = telemetry.model_span(
                str(self.route), self.payload.messages, lambda: self._send(body, settings, limits, trace)
            )
        except Fault as fault:
            limits.discount(limits.elapsed - elapsed_before)
            self._account_for_fault(fault)
            if self.request.service:
                raise
            raise rejection.explain(fault, self.route, self.payload, body) from None

        completion = replace(completion, model=str(self.route), protocol=protocol)
        completion = with_action_from_reasoning(completion, self.request.wants_code)
        if _original_holds_a_key(completion, settings):
            completion = replace(completion, original=None)  # without the key, its signature would not fit
        usage = self._usage(completion)
        self._account_for_reply(completion, usage)
        limits.spending.add(usage)
        event = self._event(completion, usage, seconds=time.monotonic() - start)
        trace.add_reply(event, [message.as_chat() for message in self.payload.messages], self.payload.tools)
        return replace(completion, usage=usage)

    @property
    def _has_media(self) -> bool:
        has_images = any(message.images for message in self.payload.messages)
        return bool(has_images or self.request.audio or self.request.service)

    def _send(self, body: Json, settings: Settings, limits: Limits, trace: Trace) -> Completion:
        if self.route.provider.id == "embedded":  # it follows the limits itself
            return embedded.chat(body, settings, limits, lambda text: trace.note("notice", text=text))
        return limits.call(lambda: self._send_and_wait(body, settings.model_timeout_seconds))

    def _send_and_wait(self, body: Json, timeout: float) -> Completion:
        route = self.route
        request = self.request
        if route.own_model is not None:
            return own_model.chat(route, self.payload)
        if request.service:
            prompt = "\n\n".join(message.text for message in self.payload.messages)
            return request.service.send(route, prompt, self.reply_budget, timeout)
        if request.audio and route.transcribes:
            return client.transcribe(route, request.audio, timeout)

        protocol = PROTOCOLS[self.payload.protocol]
        response = protocol.post(route, body, timeout)
        if response.is_error:  # a refusal states the limits too
            route.pacer.read(response.headers)
        completion: Completion = protocol.read(response)
        return completion

    def _usage(self, completion: Completion) -> Usage:
        """Return the provider's token counts, or our estimates where it gave none, with their cost."""
        usage = replace(
            completion.usage,
            input_tokens=completion.usage.input_tokens or self.payload.size,
            output_tokens=completion.usage.output_tokens or _estimated_output_tokens(completion),
        )
        return replace(usage, cost=self._cost(usage, completion.cache_write_tokens))

    def _cost(self, usage: Usage, cache_write_tokens: int) -> float | None:
        """Return the list price in dollars. Thinking is part of the output, and is priced with it."""
        facts = self.route.facts
        if not facts.price:
            return None
        input_price, output_price = facts.price
        read_factor, write_factor = facts.cache_price
        # Both kinds of cached token are among the input tokens already, at the usual price.
        charged_input: float = usage.input_tokens
        charged_input += usage.cached_tokens * (read_factor - 1)
        charged_input += cache_write_tokens * (write_factor - 1)
        return (charged_input * input_price + usage.output_tokens * output_price) / _TOKENS_PER_PRICE

    def _account_for_reply(self, completion: Completion, usage: Usage) -> None:
        """Tell the route what the request really took of its quotas."""
        self.route.note_reply()
        if not self._has_media:
            self.route.note_token_count(usage.input_tokens, self.payload.size)
        self.route.pacer.answered(unused=self.booked_tokens - usage.tokens)
        self.route.pacer.read(completion.headers)

    def _account_for_fault(self, fault: Fault) -> None:
        """Tell the route what a failed request took of its quotas."""
        was_turned_away = fault.kind == "minute"
        self.route.pacer.refund(self.booked_tokens, requests=int(was_turned_away))
        if fault.kind in ("outage", "timeout"):  # Gemini counts these against the day
            self.route.count_request()

    def _event(self, completion: Completion, usage: Usage, seconds: float) -> ModelEvent:
        event = ModelEvent(
            type="model",
            model=str(self.route),
            seconds=round(seconds, 3),
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cached_tokens=usage.cached_tokens,
            reasoning_tokens=usage.reasoning_tokens,
            cost=usage.cost,
            estimated=not completion.usage.input_tokens,
            wants_code=self.request.wants_code,
            text=completion.text,
            tool_calls=completion.tool_calls,
            cut_off=completion.cut_off,
            finish_reason=completion.finish_reason,
            action_format=self.action_format,
            protocol=completion.protocol,
            reasoning=completion.reasoning,
            original=completion.original,
        )
        event["signature"] = signing.signature(event)
        if self.route.scarce:
            event["requests_left"] = self.route.requests_left
        return event


def _original_holds_a_key(completion: Completion, settings: Settings) -> bool:
    """Whether a key is in the reply's own form. One that spans two of its parts shows in the joined texts."""
    if not completion.original:
        return False
    written = [completion.original, completion.text, completion.reasoning]
    return bool(settings.redact(written) != written)


def _estimated_output_tokens(completion: Completion) -> int:
    calls = "".join(str(call) for call in completion.tool_calls)
    return tokens(completion.text + calls + completion.reasoning)
