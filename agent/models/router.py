"""Gets one usable reply to a request. It is the only layer that retries, paces or changes model."""

import threading
from dataclasses import replace
from typing import Any

from agent.models import acceptance, catalogue, own_model, ration, recovery, turns
from agent.models.choice import best_routes
from agent.models.exchange import Exchange
from agent.models.faults import Fault
from agent.models.messages import Request
from agent.models.pending import PendingRequest
from agent.models.preparation import prepare
from agent.models.route import Route
from agent.runtime.events import Trace
from agent.runtime.limits import Limits
from agent.task import Reply
from settings import Settings, UserError

_SHORTEST_REPLY_TOKENS = 256


class Router:
    """Picks a model for each request. A run's questions share it, and so share what it learns of quotas."""

    def __init__(self, settings: Settings, model: Any = None) -> None:
        """With a smolagents `model`, the providers are used only to see and to hear."""
        self._settings = settings
        self._own_model_routes: list[Route] = []
        if model is not None:
            self._own_model_routes = _priced([own_model.route_to(model, settings)], settings)
        self._routes: list[Route] = []
        self._lock = threading.Lock()
        self.ration = ration.Ration(self.chat_routes)

    def ask(self, request: Request, limits: Limits, trace: Trace) -> Reply:
        """Return a reply. Raise ModelError if this request cannot be answered, or Paused if none can."""
        request = replace(request, tools=self._settings.redact(request.tools))
        pending = PendingRequest(request, trace.task_id)

        def choose() -> list[Route]:
            return best_routes(pending, self._able_routes(request), self._settings, limits)

        while True:
            limits.check()
            limits.check_budget()
            with turns.take_turn(pending, choose, limits) as route:
                reply = self._try(pending, route, limits, trace)
            if reply is not None:
                return reply

    def _try(self, pending: PendingRequest, route: Route, limits: Limits, trace: Trace) -> Reply | None:
        """Return one model's reply, or None if the request must be tried again."""
        exchange = prepare(pending, route, self._settings)
        if not _fits(exchange):
            pending.give_up(route, _too_large_message(exchange))
            return None
        if not turns.wait_for_quota(pending, route, exchange.booked_tokens, limits, trace):
            return None
        if not ration.take_from_allowance(route, limits):
            route.pacer.refund(exchange.booked_tokens, requests=1)
            return None
        try:
            completion = exchange.run(self._settings, limits, trace)
            reply = acceptance.accept(completion, pending, exchange)
        except Fault as fault:
            if fault.kind == "minute":
                ration.return_to_allowance(route, limits)
            self._recover(pending, exchange, fault, trace)
            return None
        ration.charge(route, limits)
        return replace(reply, usage=completion.usage)

    @property
    def routes(self) -> list[Route]:
        """Every provider's routes, best first. The first use asks the providers which models they have."""
        with self._lock:
            if not self._routes:
                self._routes = _priced(catalogue.routes(self._settings), self._settings)
            return self._routes

    def chat_routes(self) -> list[Route]:
        """Return the chosen models, and those that stand in for a provider's chosen ones that are out."""
        if self._own_model_routes:
            return self._own_model_routes
        routes = [route for route in self.routes if not route.transcribes]
        chosen = [route for route in routes if not route.reserve]
        if chosen[0].named and not self._settings.provider_fallback_enabled:
            return chosen
        return [route for route in routes if not route.reserve or _stands_in(route, chosen)]

    def vision_routes(self) -> list[Route]:
        """Return the models that take images. If the user's own model does, that is the only one."""
        if any(route.sees for route in self._own_model_routes):
            return self._own_model_routes
        return [route for route in self.routes if route.sees]

    def speech_routes(self) -> list[Route]:
        """Return the models that take sound: first those that only transcribe, then those that chat."""
        transcribing = [route for route in self.routes if route.transcribes]
        chatting = [route for route in self.routes if route.provider.hears_in_chat]
        return transcribing + chatting

    def service_routes(self, name: str) -> list[Route]:
        """Return the models that offer the service of that name."""
        return [route for route in self.routes if route.offers(name)]

    def main(self) -> Route:
        """Return the model that the next step would go to, if no model were busy."""
        routes = self.chat_routes()
        for route in routes:
            if route.usable:
                return route
        return routes[0]

    def is_running_out(self) -> bool:
        """Whether quotas have been used up until at most one model is left."""
        routes = self.chat_routes()
        out_of_use = [route for route in routes if not route.usable]
        is_quota_spent = any("quota" in route.out_because for route in out_of_use)
        return is_quota_spent and len(routes) - len(out_of_use) <= 1

    def _able_routes(self, request: Request) -> list[Route]:
        """Return the routes that can do what the request asks, best first."""
        if request.service:
            return self.service_routes(request.service.name)
        if request.needs_vision:
            return self.vision_routes()
        if request.audio:
            return self.speech_routes()
        return self.chat_routes()

    def _recover(self, pending: PendingRequest, exchange: Exchange, fault: Fault, trace: Trace) -> None:
        """Learn from a failed try, and put it in the trace."""
        route = exchange.route
        keeps_to_named_models = route.named and not self._settings.provider_fallback_enabled
        if keeps_to_named_models or route in self._own_model_routes:
            routes = self._able_routes(pending.request)
        else:
            routes = self.routes
        acceptance.learn_about_format(fault, exchange)
        recovery.recover(pending, route, fault, exchange.booked_tokens, routes)
        if ration.is_rationed(route):
            self.ration.cover_loss()

        explanation = fault.message if route.usable else route.out_because
        trace.note("fault", model=str(route), fault=fault.kind, text=explanation)


def _priced(routes: list[Route], settings: Settings) -> list[Route]:
    """With a budget in dollars, drop the routes of unknown price, or raise UserError for a chosen one."""
    if not (settings.question_cost_budget or settings.run_cost_budget):
        return routes
    for route in routes:
        is_chosen = not (route.reserve or route.transcribes)
        if is_chosen and not route.facts.price:
            raise UserError(
                f"A cost budget is set, but the price of {route} is unknown. Set "
                f"{route.setting('price')} to input,output in dollars per million tokens."
            )
    return [route for route in routes if route.facts.price]


def _stands_in(reserve: Route, chosen: list[Route]) -> bool:
    """Whether a model in reserve is needed now, because its provider's chosen models are out."""
    siblings = [route for route in chosen if route.provider.id == reserve.provider.id]
    if reserve.reserve == "spare":
        return not any(route.usable for route in siblings)
    return all(route.retired for route in siblings)


def _fits(exchange: Exchange) -> bool:
    """Whether the prompt leaves enough tokens for a useful reply."""
    return exchange.reply_budget >= min(_SHORTEST_REPLY_TOKENS, exchange.route.reply_budget())


def _too_large_message(exchange: Exchange) -> str:
    route = exchange.route
    return (
        f"the request needs about {exchange.prompt_tokens} tokens and a reply, "
        f"but only {route.token_budget} fit; "
        f"raise CONTEXT_TOKENS or {route.setting('context_length')}, or change model"
    )
