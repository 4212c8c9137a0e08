"""Chooses the models that a request may be tried on next."""

import math
from collections.abc import Callable

from agent.models import outages, pause, ration
from agent.models.faults import ModelError, Refused
from agent.models.messages import Purpose, Request
from agent.models.pending import PendingRequest
from agent.models.route import Route
from agent.runtime.limits import Limits, Paused
from settings import Settings

PATIENCE = 10.0
"""Seconds to wait for a better model before taking a free slot on the next."""


def best_routes(
    pending: PendingRequest, able: list[Route], settings: Settings, limits: Limits
) -> list[Route]:
    """Return the best route for the request, then any that are as good as waiting for its gate.

    `able` has the routes that can do what the request asks, best first. Raise ModelError or Paused if none
    is left.
    """
    routes = _routes_left(pending, _within_allowance(pending, able, limits))
    routes = ration.allowed(routes, _purpose(pending.request), limits)
    routes = _prefer(routes, lambda route: not _is_failing(route, pending))
    routes = _hosted_or_local(routes)
    if pending.ends_with_images:
        routes = _prefer(routes, lambda route: route.sees)
    is_solvers_step = pending.is_plain_chat and pending.request.purpose != "check"
    if is_solvers_step and limits.share and limits.share.other_than:
        routes = _other_models(routes, limits.share.other_than)
    if pending.request.cheap:
        routes = _cheapest_first(routes, pending.whole_tokens)
    if not _user_chose_models(settings):
        routes = _prefer(routes, lambda route: route.prompt_budget() >= pending.whole_tokens)
    routes = _soonest_first(routes, pending.whole_tokens)

    best = routes[0]
    if _is_failing(best, pending):  # then all are, and any may be the first to recover
        return routes
    if best.scarce:  # it takes one request at a time
        return [route for route in routes if route.scarce]
    return [best]


def _within_allowance(pending: PendingRequest, able: list[Route], limits: Limits) -> list[Route]:
    """Return the routes on which a second try has requests left. Any other attempt may use them all."""
    routes = ration.within_allowance(able, limits)
    if routes or not able:
        return routes
    if pending.is_plain_chat:
        raise Paused("The second try has used its half of the day's free requests.")
    raise ModelError("no model that can do this has a free request left")


def _routes_left(pending: PendingRequest, able: list[Route]) -> list[Route]:
    """Return the routes that the request may still try, or raise the error that says why there are none."""
    request = pending.request
    for route in able:
        if request.service and route.is_service_out(request.service.name):
            pending.give_up(route, "its quota for the day is used up")
        elif request.service and route.scarce and route.avoided:  # the agent has other ways than to wait
            pending.give_up(route, "it is down")
    routes = [route for route in able if pending.may_try(route)]
    if routes:
        return routes

    if pending.is_plain_chat and not any(route.usable for route in able):
        raise Paused(pause.message(able))  # since no other question can go on either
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


def _is_failing(route: Route, pending: PendingRequest) -> bool:
    """Whether the model is down, or keeps failing on this request."""
    return route.avoided or pending.failures_on(route, "outage") > outages.MOST_SLIPS


def _prefer(routes: list[Route], is_better: Callable[[Route], bool]) -> list[Route]:
    """Return the routes that pass the test, or all of them if none does."""
    return [route for route in routes if is_better(route)] or routes


def _other_models(routes: list[Route], used: tuple[str, ...]) -> list[Route]:
    """Leave out the models that gave a first answer, if there are others. Keep to any that were named."""
    return _prefer(routes, lambda route: str(route) not in used and route.named == routes[0].named)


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


def _soonest_first(routes: list[Route], prompt_tokens: int) -> list[Route]:
    """Sort the routes by the wait for their quota. Those that allow the request soon keep their order."""

    def rank(route: Route) -> float:
        tokens = min(prompt_tokens + route.reply_budget(), route.token_budget)
        return max(route.pacer.delay(tokens), PATIENCE)

    return sorted(routes, key=rank)
