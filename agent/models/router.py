"""Gets one usable reply to a request. The only layer that retries, paces or changes model."""

import sys
import threading
import time
from collections import Counter
from dataclasses import dataclass, field

from agent.control import Control, Paused
from agent.models import catalogue, embedded, recovery, transport
from agent.models.faults import Fault
from agent.models.messages import Message, Reply, Request, size, tokens
from agent.models.repair import read_reply
from agent.models.route import Route
from agent.trace import Trace
from settings import Settings, UserError

PATIENCE = 10.0
"""Seconds to wait for a better model before taking a free slot on the next."""
BACKOFF = 1.0
_MOST_REFUSALS = {"minute": 30, "too_large": 6, "parameter": 8}


class ModelError(Exception):
    """No model could answer this request, though they may answer others."""


@dataclass
class _Call:
    """One request on its way, and what has gone wrong with it so far."""

    request: Request
    control: Control
    trace: Trace
    whole: list[Message]
    strikes: Counter[tuple[Route, str]] = field(default_factory=Counter)
    given_up: dict[Route, str] = field(default_factory=dict)
    stretch: int = 1


class Router:
    """Shared by all the questions of a run, so that what one learns spares the others."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._routes: list[Route] = []
        self._lock = threading.Lock()

    @property
    def routes(self) -> list[Route]:
        with self._lock:
            if not self._routes:
                self._routes = self._priced(catalogue.routes(self._settings))
            return self._routes

    def chat_routes(self) -> list[Route]:
        """The chosen models; and for a provider whose chosen ones are all retired, those that it lists."""
        chat = [route for route in self.routes if not route.transcribes]
        current = {route.provider.id for route in chat if not route.reserve and not route.retired}
        return [route for route in chat if not route.reserve or route.provider.id not in current]

    def vision_routes(self) -> list[Route]:
        return [route for route in self.routes if route.sees]

    def speech_routes(self) -> list[Route]:
        hearing = [route for route in self.routes if route.provider.hears_in_chat]
        return [route for route in self.routes if route.transcribes] + hearing

    def main(self) -> Route:
        """The model that the next step would go to, waiting aside."""
        routes = self.chat_routes()
        return next((route for route in routes if route.usable), routes[0])

    def ask(self, request: Request, control: Control, trace: Trace) -> Reply:
        call = _Call(request, control, trace, request.messages(sys.maxsize))
        while True:
            control.check()
            control.check_budget()
            route = self._pick(call)
            messages = request.messages(route.prompt_room(call.stretch))
            prompt = size(messages)
            # A prompt that cannot be shortened enough may still fit beside a shorter reply.
            reply_room = min(route.reply_room(call.stretch), route.room - round(prompt * route.token_scale))
            if reply_room < min(256, route.reply_room()):
                call.given_up[route] = (
                    f"the request needs about {prompt} tokens and a reply, but only {route.room} fit; "
                    f"raise CONTEXT_TOKENS or {route.provider.id.upper()}_CONTEXT_LENGTH, or change model"
                )
                continue
            booked = round(prompt * route.token_scale) + reply_room
            if not self._wait_turn(call, route, booked):
                continue
            try:
                return self._send(call, route, messages, reply_room, booked)
            except Fault as fault:
                self._recover(call, route, fault, prompt, booked)

    def _pick(self, call: _Call) -> Route:
        request, settings = call.request, self._settings
        able = self.speech_routes() if request.audio else self.chat_routes()
        able = self.vision_routes() if request.needs_vision else able
        left = [route for route in able if route.usable and route not in call.given_up]
        if not left:
            if call.given_up or request.audio or request.needs_vision:
                reasons = (f"{route}: {call.given_up.get(route, route.out_because)}" for route in able)
                raise ModelError("; ".join(reasons) or "no model can do this")
            raise Paused(recovery.nothing_left(able))
        # A local model is weaker, so it takes over when the hosted ones are out, not when they are busy.
        left = [route for route in left if route.provider.local == left[0].provider.local]
        if call.whole[-1].images:
            left = [route for route in left if route.sees] or left
        needed = size(call.whole)
        if not (settings.llm_provider or settings.provider_fallback_order or settings.llm_model):
            left = [route for route in left if route.prompt_room() >= needed] or left
        delays = {route: route.pacer.delay(min(needed + route.reply_room(), route.room)) for route in left}
        return next((route for route in left if delays[route] <= PATIENCE), min(left, key=delays.__getitem__))

    def _wait_turn(self, call: _Call, route: Route, booked: int) -> bool:
        """False if, during the wait, another worker learned that the route cannot take this request."""
        delay, ready = route.pacer.book(booked, route.settings.request_interval), False
        try:
            if delay:
                call.trace("wait", model=str(route), seconds=round(delay, 2))
                call.control.wait(delay)
            ready = route.usable and not route.pacer.closed and booked <= route.room
        finally:
            if not ready:
                route.pacer.refund(booked, requests=1)
        return ready

    def _send(
        self, call: _Call, route: Route, messages: list[Message], reply_room: int, booked: int
    ) -> Reply:
        request, control, settings = call.request, call.control, self._settings
        body = transport.payload(route, request, messages, reply_room, settings.reasoning_effort)
        start, timeout = time.monotonic(), settings.model_timeout_seconds
        try:
            if route.provider.id == "embedded":
                raw = embedded.chat(body, settings, control, lambda text: call.trace("notice", text=text))
            elif route.transcribes and (audio := request.audio):
                raw = control.call(lambda: transport.transcribe(route, audio, timeout))
            else:
                raw = control.call(lambda: transport.chat(route, body, timeout))
        except Fault as fault:
            route.pacer.refund(booked, requests=fault.kind == "minute")
            if fault.kind == "parameter" and fault.parameter not in {*body, "images", "system"}:
                fault.kind = "refused"
            raise
        estimate = size(messages)
        sent, received = raw.input_tokens or estimate, raw.output_tokens or tokens(raw.text)
        if not request.audio and not any(message.images for message in messages):
            route.token_scale = max(1.0, sent / estimate, route.token_scale * 0.98)
        route.pacer.refund(booked - sent - received)
        route.pacer.read(raw.headers)
        price = route.facts.price
        cost = (sent * price[0] + received * price[1]) / 1e6 if price else None
        control.spending.add(sent, received, cost)

        call.trace(
            "model",
            model=str(route),
            seconds=round(time.monotonic() - start, 3),
            input_tokens=sent,
            output_tokens=received,
            cost=cost,
            estimated=raw.input_tokens is None,
            thinking=request.think,
            wants_code=request.wants_code,
            text=raw.text,
            tool_calls=raw.tool_calls,
            cut_off=raw.cut_off,
        )
        if reply := read_reply(raw.text, raw.tool_calls, raw.cut_off, request.wants_code):
            return reply
        if not raw.cut_off:
            raise Fault("outage", "the reply was empty", wait=0)
        if call.stretch >= 4 or route.reply_room(call.stretch * 2) <= reply_room:
            return Reply("(My reply was cut off because it was too long.)" if request.wants_code else "")
        call.stretch *= 2
        raise Fault("parameter", "the reply was cut off, so it gets more room")

    def _recover(self, call: _Call, route: Route, fault: Fault, prompt: int, booked: int) -> None:
        call.strikes[route, fault.kind] += 1
        strikes = call.strikes[route, fault.kind]
        siblings = [other for other in self.routes if other.provider is route.provider]
        recovery.learn(route, fault, siblings, prompt, booked, strikes)
        call.trace(
            "fault",
            model=str(route),
            fault=fault.kind,
            text=route.out_because if not route.usable else fault.message,
        )
        if fault.kind == "minute" and strikes > _MOST_REFUSALS["minute"]:
            recovery.take_out(route, f"its quota does not come back ({fault.message})", 600, resumes=True)
        elif fault.kind == "outage" and strikes <= route.settings.max_retries:
            call.control.wait(min(BACKOFF * 2 ** (strikes - 1) if fault.wait is None else fault.wait, 60))
        elif route.usable and strikes > _MOST_REFUSALS.get(fault.kind, 0):
            call.given_up[route] = fault.message
            if fault.kind == "outage" and any(
                other.usable for other in self.chat_routes() if other is not route
            ):
                route.pacer.close(60, booked, None)  # later steps should not sit through the retries again

    def _priced(self, routes: list[Route]) -> list[Route]:
        """A budget in dollars cannot be kept with a model whose price is unknown."""
        if not (self._settings.question_cost_budget or self._settings.run_cost_budget):
            return routes
        for route in routes:
            if not (route.facts.price or route.reserve or route.transcribes):
                raise UserError(
                    f"A cost budget is set, but the price of {route} is unknown. Set "
                    f"{route.provider.id.upper()}_PRICE=input,output in dollars per million tokens."
                )
        return [route for route in routes if route.facts.price]
