"""Shares the strong models' few free requests between a run's questions, and spends them where they count.

Free Gemini gives 20 requests a day on each strong model, and 500 on a cheap one. So each question gets an
equal share of the strong requests, for its plan, for getting unstuck and for the check of its answer. The
cheap model takes the other steps. What a question leaves goes back to the others.
"""

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterator

from agent.models.messages import Purpose
from agent.models.route import Route
from agent.runtime.limits import Limits, Share

USUAL_SHARE = 4
"""Enough for a plan, one way out of trouble and a check of two steps."""
SECOND_LOOK_SHARE = 15
_KEPT_BACK: dict[Purpose, int] = {"routine": USUAL_SHARE, "plan": 2, "unstick": 1, "check": 0}
"""How much of its share a question must keep for what matters more."""


def is_rationed(route: Route) -> bool:
    """A model that the user named takes every step, however few its requests."""
    return route.scarce and not route.named


def strong_routes(routes: list[Route]) -> list[Route]:
    """Return the rationed models that are preferred to the best model with requests to spare."""
    return list(itertools.takewhile(is_rationed, (route for route in routes if route.usable)))


def may_use_strong(routes: list[Route], purpose: Purpose, limits: Limits) -> bool:
    """Whether a request for that purpose would now go to a strong model."""
    is_there = any(not route.avoided for route in strong_routes(routes))
    return is_there and limits.share is not None and limits.share.left > _KEPT_BACK[purpose]


def allowed(routes: list[Route], purpose: Purpose, limits: Limits) -> list[Route]:
    """Return those of the routes that this request may use. Outside a question, nothing is rationed."""
    if limits.share is None:
        return routes
    if may_use_strong(routes, purpose, limits):
        return strong_routes(routes)
    return [route for route in routes if not is_rationed(route)] or routes


class Ration:
    """Hands out the shares. `routes` returns the models for chat, best first."""

    def __init__(self, routes: Callable[[], list[Route]]) -> None:
        self._routes, self._lock = routes, threading.Lock()
        self._waiting = 20  # an agent that is called in someone's own loop expects the course
        self._shares: list[Share] = []

    def expect(self, questions: int) -> None:
        self._waiting = questions

    def has_spare(self) -> bool:
        """Whether enough is left today for a second look at an answer."""
        with self._lock:
            return self._unshared() >= USUAL_SHARE

    def _unshared(self) -> int:
        """Return the strong requests that are left today, and that no question holds."""
        left = sum(route.requests_left for route in strong_routes(self._routes()))
        return max(left - sum(max(share.left, 0) for share in self._shares), 0)

    @contextlib.contextmanager
    def share(self, limits: Limits, second_look: bool) -> Iterator[Share]:
        """Give a question its share, in `limits.share`, for as long as it runs."""
        most = SECOND_LOOK_SHARE if second_look else USUAL_SHARE
        with self._lock:
            limits.share = share = Share(min(self._unshared() // max(self._waiting, 1), most))
            self._waiting -= 1
            self._shares.append(share)
        try:
            yield share
        finally:
            with self._lock:
                self._shares.remove(share)
