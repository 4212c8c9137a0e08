"""Makes a request wait until a model's gate and its quota let it go. The question's clock stops meanwhile."""

import contextlib
from collections.abc import Callable, Iterator

from agent.models.gate import Turn
from agent.models.pending import PendingRequest
from agent.models.route import Route
from agent.runtime.events import Trace
from agent.runtime.limits import Limits

_CHOOSE_AGAIN_SECONDS = 1.0
"""How often a waiting request looks whether other models have become the better choice."""


@contextlib.contextmanager
def take_turn(pending: PendingRequest, choose: Callable[[], list[Route]], limits: Limits) -> Iterator[Route]:
    """Yield the first route whose gate lets the request in. `choose` returns those that would do now."""
    route, turn = _wait_at_gates(pending, choose, limits)
    try:
        pending.begin_turn(turn)
        yield route
    finally:
        route.gate.leave(turn)


def wait_for_quota(pending: PendingRequest, route: Route, tokens: int, limits: Limits, trace: Trace) -> bool:
    """Wait until the quota allows a request of that size. Return False if it must not be sent after all."""
    delay = route.pacer.book(tokens, route.settings.request_interval)
    is_ready = False
    try:
        if delay:
            trace.note("wait", model=str(route), seconds=round(delay, 2))
            limits.wait(delay)
        is_held_back = route.pacer.closed or pending.was_overtaken_by_outage(route)
        is_ready = route.usable and not is_held_back and tokens <= route.token_budget
    finally:
        if not is_ready:
            route.pacer.refund(tokens, requests=1)
    return is_ready


def _wait_at_gates(
    pending: PendingRequest, choose: Callable[[], list[Route]], limits: Limits
) -> tuple[Route, Turn]:
    while True:
        routes = choose()
        for route in routes:
            turn = route.gate.enter(route.scarce, pending)
            if turn:
                return route, turn
        _wait_for_any(pending, routes, limits)
        limits.check_budget()


def _wait_for_any(pending: PendingRequest, routes: list[Route], limits: Limits) -> None:
    """Wait until one of the routes' gates would let the request in, or it is time to choose again."""
    is_scarce = {route: route.scarce for route in routes}  # asked once, since it reads the disk

    def shortest_delay() -> float:
        return min(route.gate.delay(is_scarce[route], pending) for route in routes)

    limits.wait(min(shortest_delay(), _CHOOSE_AGAIN_SECONDS), until=lambda: shortest_delay() == 0)
