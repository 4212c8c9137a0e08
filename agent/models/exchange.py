"""Sends one request to one model, then counts, prices and traces it. The router does any retrying."""

import re
import time
from dataclasses import dataclass, replace

from agent.models import anthropic, client, embedded, own_model
from agent.models.faults import Fault
from agent.models.messages import Completion, Json, Message, Request, size, tokens
from agent.models.payload import payload
from agent.models.route import Route
from agent.runtime import signing, telemetry
from agent.runtime.events import ModelEvent, Trace
from agent.runtime.limits import Limits
from agent.task import Usage
from settings import Settings

_TOKENS_PER_PRICE = 1e6


@dataclass(frozen=True)
class Exchange:
    """One try at a request: the model that gets it, and the conversation as shortened for that model."""

    route: Route
    request: Request
    messages: list[Message]
    prompt_tokens: int
    """The tokens that the provider is expected to count in the prompt."""
    reply_budget: int
    """The most tokens that the reply may have."""

    @property
    def booked_tokens(self) -> int:
        """The tokens to reserve with the route's pacer before this is sent."""
        return self.prompt_tokens + self.reply_budget

    def run(self, settings: Settings, limits: Limits, trace: Trace) -> Completion:
        """Return the model's completion with its whole usage, cost included, or raise a Fault.

        What was booked with the pacer and not used is given back.
        """
        body = payload(self.route, self.request, self.messages, self.reply_budget, settings)
        start = time.monotonic()
        elapsed_before = limits.elapsed
        try:
            completion = telemetry.model_span(
                str(self.route), self.messages, lambda: self._send(body, settings, limits, trace)
            )
        except Fault as fault:
            limits.discount(limits.elapsed - elapsed_before)
            self._account_for_fault(fault)
            raise self._corrected(fault, body) from None

        usage = self._usage(completion)
        self._account_for_reply(completion, usage)
        limits.spending.add(usage)
        event = self._event(completion, usage, seconds=time.monotonic() - start)
        trace.add_reply(event, [message.as_chat() for message in self.messages])
        return replace(completion, usage=usage)

    @property
    def _estimated_tokens(self) -> int:
        """Our own count of the prompt's tokens, before it is scaled to the provider's way of counting."""
        return size(self.messages) + self.request.tool_tokens

    @property
    def _image_count(self) -> int:
        return sum(len(message.images) for message in self.messages)

    @property
    def _has_media(self) -> bool:
        return bool(self.request.audio or self.request.service or self._image_count)

    def _send(self, body: Json, settings: Settings, limits: Limits, trace: Trace) -> Completion:
        if self.route.provider.id == "embedded":  # it follows the limits itself
            return embedded.chat(body, settings, limits, lambda text: trace.note("notice", text=text))
        return limits.call(lambda: self._send_by_protocol(body, settings.model_timeout_seconds))

    def _send_by_protocol(self, body: Json, timeout: float) -> Completion:
        route = self.route
        request = self.request
        if route.own_model is not None:
            return own_model.chat(route, request, self.messages)
        if request.service:
            return request.service.send(route, self.messages[-1].text, self.reply_budget, timeout)
        if request.audio and route.transcribes:
            return client.transcribe(route, request.audio, timeout)
        if route.uses_anthropic_api:
            return anthropic.chat(route, body, timeout)
        return client.chat(route, body, timeout)

    def _usage(self, completion: Completion) -> Usage:
        """Return the provider's token counts, or our estimates where it gave none, with their cost."""
        usage = replace(
            completion.usage,
            input_tokens=completion.usage.input_tokens or self._estimated_tokens,
            output_tokens=completion.usage.output_tokens or tokens(completion.text),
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
            self.route.note_token_count(usage.input_tokens, self._estimated_tokens)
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
        )
        event["signature"] = signing.signature(event)
        if self.route.scarce:
            event["requests_left"] = self.route.requests_left
        return event

    def _corrected(self, fault: Fault, body: Json) -> Fault:
        """Return the fault, with its kind corrected by what only the request shows."""
        if fault.kind == "parameter":
            return self._corrected_parameter(fault, body)
        if fault.kind == "retired" and self.request.tools and "tool" in fault.message.lower():
            # OpenRouter answers 404 for a model that takes no tools, which is still good for other requests.
            return replace(fault, kind="refused")
        if fault.kind == "too_large" and self._has_media and not fault.limit:
            fault = replace(fault, kind="media")  # its bytes, more likely than its tokens
        if fault.kind == "media" and self._image_count > 1:
            limit = _image_limit(fault.message, self._image_count)
            return replace(fault, kind="too_large", unit="images", limit=limit)
        return fault

    def _corrected_parameter(self, fault: Fault, body: Json) -> Fault:
        """Return a fault that names a part which we sent and can leave out, or else a plain refusal."""
        if fault.parameter in self.route.extra_body:
            return replace(fault, kind="refused", message=f"{fault.message} (check LLM_EXTRA_BODY)")
        if fault.parameter in body or fault.parameter in ("images", "system"):
            return fault
        if fault.parameter == "thinking":  # providers say this of whichever switch they have
            for switch in ("output_config", "reasoning_effort"):
                if switch in body:
                    return replace(fault, parameter=switch)
        return replace(fault, kind="refused", parameter=None)


def _image_limit(error_message: str, images_sent: int) -> int:
    """Return how many images to send next: the number that the error names, or else half as many."""
    numbers = [int(digits) for digits in re.findall(r"\b\d+\b", error_message)]
    possible_limits = [number for number in numbers if 0 < number < images_sent]
    return max(possible_limits, default=images_sent // 2)
