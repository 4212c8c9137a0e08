"""Gets one usable reply to a request. It is the only layer that retries, paces or changes model."""

import math
import re
import sys
import threading
import time
from dataclasses import replace
from typing import Any

from agent.models import catalogue, own_model, ration, recovery
from agent.models.exchange import exchange
from agent.models.faults import Fault, ModelError, Refused
from agent.models.messages import Completion, Message, Request, size, with_newest_images
from agent.models.recovery import Call
from agent.models.repair import read_reply
from agent.models.route import Route
from agent.runtime.events import Trace
from agent.runtime.limits import Limits, Paused
from agent.runtime.prompts import render
from agent.task import Reply, Usage
from settings import Settings, UserError

PATIENCE = 10.0
"""Seconds to wait for a better model before taking a free slot on the next."""
_SHORT_OF_ROOM = 16_000


class Router:
    """Picks a model for each request. A run's questions share it, and so share what it learns of quotas."""

    def __init__(self, settings: Settings, model: Any = None) -> None:
        """With a smolagents `model`, the providers are used only to see and to hear."""
        self._settings = settings
        self._own = self._priced([own_model.route_to(model, settings)]) if model is not None else []
        self._routes: list[Route] = []
        self._lock = threading.Lock()
        self.ration = ration.Ration(self.chat_routes)

    @property
    def routes(self) -> list[Route]:
        with self._lock:
            if not self._routes:
                self._routes = self._priced(catalogue.routes(self._settings))
            return self._routes

    def chat_routes(self) -> list[Route]:
        """Return the chosen models, and those that stand in for a provider's chosen ones that are out."""
        if self._own:
            return self._own
        chat = [route for route in self.routes if not route.transcribes]
        chosen = [route for route in chat if not route.reserve]
        if chosen[0].named and not self._settings.provider_fallback_enabled:
            return chosen
        still_has = {
            "": set(),
            "spare": {route.provider.id for route in chosen if route.usable},
            "unknown": {route.provider.id for route in chosen if not route.retired},
        }
        return [route for route in chat if route.provider.id not in still_has[route.reserve]]

    def vision_routes(self) -> list[Route]:
        return [route for route in self._own if route.sees] or [route for route in self.routes if route.sees]

    def speech_routes(self) -> list[Route]:
        hearing = [route for route in self.routes if route.provider.hears_in_chat]
        return [route for route in self.routes if route.transcribes] + hearing

    def service_routes(self, name: str) -> list[Route]:
        offering = [route for route in self.routes if name in route.provider.services]
        return [route for route in offering if re.search(route.provider.services[name], route.model)]

    def main(self) -> Route:
        """Return the model that the next step would go to, if no model were busy."""
        routes = self.chat_routes()
        return next((route for route in routes if route.usable), routes[0])

    def is_running_out(self) -> bool:
        """Whether quotas have been used up until at most one model is left."""
        routes = self.chat_routes()
        return (
            any("quota" in r.out_because and not r.usable for r in routes)
            and sum(r.usable for r in routes) <= 1
        )

    def ask(self, request: Request, limits: Limits, trace: Trace) -> Reply:
        """Return a reply. Raise ModelError if this request cannot be answered, or Paused if none can."""
        call = Call(request, request.messages(sys.maxsize))
        while True:
            limits.check()
            limits.check_budget()
            route = self._pick(call, limits)
            messages = request.messages(route.prompt_room(call.stretch))
            messages = _without_keys(messages, self._settings)
            messages = with_newest_images(messages, route.facts.most_images)
            if call.strikes[route, "media"] and not request.needs_vision:
                messages = [message.without_images() for message in messages]
            if failures := call.count("empty", "filtered"):  # the same request would get the same reply
                messages = [*messages, Message("user", render("empty_reply", failures=failures))]
            prompt = round(size(messages) * route.token_scale)
            # A prompt that cannot be shortened enough may still fit beside a shorter reply.
            reply_room = min(route.reply_room(call.stretch), route.room - prompt)
            if reply_room < min(256, route.reply_room()):
                call.given_up[route] = (
                    f"the request needs about {prompt} tokens and a reply, but only {route.room} fit; "
                    f"raise CONTEXT_TOKENS or {route.setting('context_length')}, or change model"
                )
            elif _wait_turn(route, prompt + reply_room, limits, trace):
                try:
                    raw = exchange(route, request, messages, reply_room, self._settings, limits, trace)
                    used = Usage(raw.input_tokens or 0, raw.output_tokens or 0)
                    reply = replace(_usable(raw, call, route, reply_room), usage=used)
                    if limits.share and ration.is_rationed(route):
                        limits.share.left -= 1
                    return reply
                except Fault as fault:
                    is_alone = route.named and not self._settings.provider_fallback_enabled
                    others = self._able(request) if is_alone or route in self._own else self.routes
                    delay = recovery.recover(call, route, fault, prompt + reply_room, others)
                    said = fault.message if route.usable else route.out_because
                    trace.note("fault", model=str(route), fault=fault.kind, text=said)
                    if delay:
                        limits.wait(delay)

    def _able(self, request: Request) -> list[Route]:
        """Return the routes that can do what the request asks, best first."""
        if request.service:
            return self.service_routes(request.service.name)
        if request.needs_vision:
            return self.vision_routes()
        return self.speech_routes() if request.audio else self.chat_routes()

    def _pick(self, call: Call, limits: Limits) -> Route:
        """Return the best route that can take the request soon."""
        request, settings, able = call.request, self._settings, self._able(call.request)
        for route in able:
            if request.service and time.time() < route.service_out_until.get(request.service.name, 0):
                call.given_up.setdefault(route, "its quota for the day is used up")
        left = [route for route in able if route.usable and route not in call.given_up]
        if not left:
            if call.given_up or request.audio or request.service or request.needs_vision:
                why = {route: call.given_up.get(route, route.out_because) for route in able}
                reasons = "; ".join(f"{route}: {reason}" for route, reason in why.items() if reason)
                raise (Refused if call.count("refused", "filtered") else ModelError)(
                    reasons or "no model can do this"
                )
            raise Paused(recovery.nothing_left(able))
        # What a model sees in a picture or a video cannot be checked in code, so it is worth a strong one.
        is_perception = (request.needs_vision or request.service) and not request.cheap
        left = ration.allowed(left, "unstick" if is_perception else request.purpose, limits)
        left = [route for route in left if not route.avoided] or left
        # A local model is weaker, so it takes over when the hosted ones are out, not when they are busy.
        left = [route for route in left if route.provider.local == left[0].provider.local]
        if call.whole[-1].images:
            left = [route for route in left if route.sees] or left
        needed = size(call.whole)
        if request.cheap:
            left.sort(key=lambda route: (route.prompt_room() < needed, route.facts.price or (math.inf,)))
        if not (settings.llm_provider or settings.provider_fallback_order or settings.llm_model):
            left = [route for route in left if route.prompt_room() >= needed] or left
        delays = {route: route.pacer.delay(min(needed + route.reply_room(), route.room)) for route in left}
        return next((route for route in left if delays[route] <= PATIENCE), min(left, key=delays.__getitem__))

    def _priced(self, routes: list[Route]) -> list[Route]:
        """With a budget in dollars, drop the routes of unknown price, or raise UserError for a chosen one."""
        if not (self._settings.question_cost_budget or self._settings.run_cost_budget):
            return routes
        for route in routes:
            if not (route.facts.price or route.reserve or route.transcribes):
                raise UserError(
                    f"A cost budget is set, but the price of {route} is unknown. Set "
                    f"{route.setting('price')} to input,output in dollars per million tokens."
                )
        return [route for route in routes if route.facts.price]


def _without_keys(messages: list[Message], settings: Settings) -> list[Message]:
    """Take our keys out of what a model is shown, whether a question, a file or an error held them."""
    redactor = settings.redactor()
    return [replace(message, text=redactor.text(message.text)) for message in messages]


def _wait_turn(route: Route, booked: int, limits: Limits, trace: Trace) -> bool:
    """Wait until the quota allows the request. Return False if the route became unusable meanwhile."""
    delay, ready = route.pacer.book(booked, route.settings.request_interval), False
    try:
        if delay:
            trace.note("wait", model=str(route), seconds=round(delay, 2))
            limits.wait(delay)
        ready = route.usable and not route.pacer.closed and booked <= route.room
    finally:
        if not ready:
            route.pacer.refund(booked, requests=1)
    return ready


def _usable(raw: Completion, call: Call, route: Route, reply_room: int) -> Reply:
    """Return the reply that a completion holds, or raise a Fault if it is empty or cut off."""
    if reply := read_reply(raw.text, raw.tool_calls, raw.cut_off, call.request.wants_code):
        return reply
    if re.search("(?i)filter|refusal|safety|recitation|prohibited", raw.finish_reason):
        raise Fault("filtered", f"the reply was blocked ({raw.finish_reason})")
    if not raw.cut_off:
        raise Fault("empty", "the reply was empty", wait=0)
    can_stretch = call.stretch < 4 and route.reply_room(call.stretch * 2) > reply_room
    call.stretch *= 2 if can_stretch else 1
    # Where room is short, long thinking would spend the day's quota on replies that never arrive.
    if call.request.think and route.can_think_less and (route.room < _SHORT_OF_ROOM or not can_stretch):
        route.thinks_least = True
        raise Fault("cut_off", "the reply was cut off, so this model will think less")
    if can_stretch:
        raise Fault("cut_off", "the reply was cut off, so it gets more room")
    return Reply("(My reply was cut off because it was too long.)" if call.request.wants_code else "")
