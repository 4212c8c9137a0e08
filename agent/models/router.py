"""Gets one usable reply to a request. The only layer that retries, paces or changes model."""

import sys
import threading
import time

from agent.events import Trace
from agent.limits import Control, Paused
from agent.models import catalogue, recovery
from agent.models.client import Completion
from agent.models.exchange import exchange
from agent.models.faults import Fault
from agent.models.messages import Reply, Request, size
from agent.models.recovery import Call
from agent.models.repair import read_reply
from agent.models.route import Route
from settings import Settings, UserError

PATIENCE = 10.0
"""Seconds to wait for a better model before taking a free slot on the next."""
_SHORT_OF_ROOM = 16_000


class ModelError(Exception):
    """No model could answer this request, though they may answer others."""


class Refused(ModelError):
    """A provider objects to something that the request holds."""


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
        call = Call(request, request.messages(sys.maxsize))
        while True:
            control.check()
            control.check_budget()
            route = self._pick(call)
            messages = request.messages(route.prompt_room(call.stretch))
            if call.strikes[route, "media"] and not request.needs_vision:
                messages = [message.without_images() for message in messages]
            prompt = round(size(messages) * route.token_scale)
            # A prompt that cannot be shortened enough may still fit beside a shorter reply.
            reply_room = min(route.reply_room(call.stretch), route.room - prompt)
            if reply_room < min(256, route.reply_room()):
                call.given_up[route] = (
                    f"the request needs about {prompt} tokens and a reply, but only {route.room} fit; "
                    f"raise CONTEXT_TOKENS or {route.provider.id.upper()}_CONTEXT_LENGTH, or change model"
                )
            elif _wait_turn(route, prompt + reply_room, control, trace):
                try:
                    raw = exchange(route, request, messages, reply_room, self._settings, control, trace)
                    return _usable(raw, call, route, reply_room)
                except Fault as fault:
                    delay = recovery.recover(call, route, fault, prompt + reply_room, self.routes)
                    said = fault.message if route.usable else route.out_because
                    trace("fault", model=str(route), fault=fault.kind, text=said)
                    if delay:
                        control.wait(delay)

    def _pick(self, call: Call) -> Route:
        request, settings = call.request, self._settings
        able = self.speech_routes() if request.audio else self.chat_routes()
        able = self.vision_routes() if request.needs_vision else able
        left = [route for route in able if route.usable and route not in call.given_up]
        if not left:
            if call.given_up or request.audio or request.needs_vision:
                reasons = (f"{route}: {call.given_up.get(route, route.out_because)}" for route in able)
                refused = any(kind == "refused" for _, kind in +call.strikes)
                raise (Refused if refused else ModelError)("; ".join(reasons) or "no model can do this")
            raise Paused(recovery.nothing_left(able))
        left = [route for route in left if route.shunned_until < time.time()] or left
        # A local model is weaker, so it takes over when the hosted ones are out, not when they are busy.
        left = [route for route in left if route.provider.local == left[0].provider.local]
        if call.whole[-1].images:
            left = [route for route in left if route.sees] or left
        needed = size(call.whole)
        if not (settings.llm_provider or settings.provider_fallback_order or settings.llm_model):
            left = [route for route in left if route.prompt_room() >= needed] or left
        delays = {route: route.pacer.delay(min(needed + route.reply_room(), route.room)) for route in left}
        return next((route for route in left if delays[route] <= PATIENCE), min(left, key=delays.__getitem__))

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


def _wait_turn(route: Route, booked: int, control: Control, trace: Trace) -> bool:
    """False if, during the wait, another worker learned that the route cannot take this request."""
    delay, ready = route.pacer.book(booked, route.settings.request_interval), False
    try:
        if delay:
            trace("wait", model=str(route), seconds=round(delay, 2))
            control.wait(delay)
        ready = route.usable and not route.pacer.closed and booked <= route.room
    finally:
        if not ready:
            route.pacer.refund(booked, requests=1)
    return ready


def _usable(raw: Completion, call: Call, route: Route, reply_room: int) -> Reply:
    if reply := read_reply(raw.text, raw.tool_calls, raw.cut_off, call.request.wants_code):
        return reply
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
