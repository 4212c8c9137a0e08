"""Chooses the model that a request is tried on next."""

import math
from collections.abc import Callable

from agent.models import ration, recovery
from agent.models.faults import ModelError, Refused
from agent.models.messages import Purpose, Request
from agent.models.pending import PendingRequest
from agent.models.route import Route
from agent.runtime.limits import Limits, Paused
from settings import Settings

PATIENCE = 10.0
"""Seconds to wait for a better model before taking a free slot on the next."""


def pick_route(pending: PendingRequest, able: list[Route], settings: Settings, limits: Limits) -> Route:
    """Return the best route that can take the request soon. Raise ModelError or Paused if none is left.

    `able` has the routes that can do what the request asks, best first.
    """
    routes = _routes_left(pending, able)
    routes = ration.allowed(routes, _purpose(pending.request), limits)
    routes = _prefer(routes, lambda route: not route.avoided)
    routes = _hosted_or_local(routes)
    if pending.ends_with_images:
        routes = _prefer(routes, lambda route: route.sees)
    if pending.request.cheap:
        routes = _cheapest_first(routes, pending.whole_tokens)
    if not _user_chose_models(settings):
        routes = _prefer(routes, lambda route: route.prompt_budget() >= pending.whole_tokens)
    return _first_free(routes, pending.whole_tokens)


def _routes_left(pending: PendingRequest, able: list[Route]) -> list[Route]:
    """Return the routes that the request may still try, or raise the error that says why there are none."""
    request = pending.request
    for route in able:
        if request.service and route.is_service_out(request.service.name):
            pending.give_up(route, "its quota for the day is used up")
    routes = [route for route in able if pending.may_try(route)]
    if routes:
        return routes

    is_plain_chat = not (request.audio or request.service or request.needs_vision)
    if is_plain_chat and not pending.given_up:  # so no other question can go on either
        raise Paused(recovery.pause_message(able))
    reasons = []
    for route in able:
        reason = pending.given_up.get(route, route.out_because)
        if reason:
            reasons.append(f"{route}: {reason}")
    message = "; ".join(reasons) or "no model can do this"
    if pending.failures("refused", "filtered"):
        raise Refused(message)
    raise ModelError(message)


def _purpose(request: Request) -> Purpose:
    """Return the purpose by which the request is rationed."""
    # What a model sees in a picture or a video cannot be checked in code, so it is worth a strong one.
    if (request.needs_vision or request.service) and not request.cheap:
        return "unstick"
    return request.purpose


def _prefer(routes: list[Route], is_better: Callable[[Route], bool]) -> list[Route]:
    """Return the routes that pass the test, or all of them if none does."""
    return [route for route in routes if is_better(route)] or routes


def _hosted_or_local(routes: list[Route]) -> list[Route]:
    """Return only the hosted routes or only the local ones, whichever kind comes first.

    A local model is weaker, so it takes over when the hosted ones are out, not when they are busy.
    """
    first_is_local = routes[0].provider.local
    return [route for route in routes if route.provider.local == first_is_local]


def _cheapest_first(routes: list[Route], prompt_tokens: int) -> list[Route]:
    """Sort the routes by price. Those for which the prompt would have to be shortened come last."""

    def rank(route: Route) -> tuple[bool, tuple[float, ...]]:
        is_too_small = route.prompt_budget() < prompt_tokens
        return is_too_small, route.facts.price or (math.inf,)

    return sorted(routes, key=rank)


def _user_chose_models(settings: Settings) -> bool:
    return bool(settings.llm_provider or settings.provider_fallback_order or settings.llm_model)


def _first_free(routes: list[Route], prompt_tokens: int) -> Route:
    """Return the first route whose quota allows the request soon, or else the one with the shortest wait."""
    delays = {}
    for route in routes:
        tokens = min(prompt_tokens + route.reply_budget(), route.token_budget)
        delays[route] = route.pacer.delay(tokens)
        if delays[route] <= PATIENCE:
            return route
    return min(routes, key=lambda route: delays[route])
