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
SHORT_OUTAGE_SECONDS = 100.0
"""For this long, a check waits for a strong model that is down. Other requests take the cheap one."""
_COURSE_QUESTIONS = 20
_KEPT_BACK: dict[Purpose, int] = {"routine": USUAL_SHARE, "plan": 2, "unstick": 1, "check": 0}
"""For each purpose, how much of its share a question must keep for what matters more."""


def is_rationed(route: Route) -> bool:
    """Whether the model's requests are shared out. One that the user named takes every step."""
    return route.scarce and not route.named


def strong_routes(routes: list[Route]) -> list[Route]:
    """Return the rationed models that come before the first usable model that is not rationed."""
    usable = [route for route in routes if route.usable]
    return list(itertools.takewhile(is_rationed, usable))


def may_use_strong(routes: list[Route], purpose: Purpose, limits: Limits) -> bool:
    """Whether a request for that purpose would now go to a strong model."""
    if limits.share is None or limits.share.left <= _KEPT_BACK[purpose]:
        return False
    for route in strong_routes(routes):
        is_worth_waiting_for = purpose == "check" and route.gate.seconds_down < SHORT_OUTAGE_SECONDS
        if is_worth_waiting_for or not route.avoided:
            return True
    return False


def allowed(routes: list[Route], purpose: Purpose, limits: Limits) -> list[Route]:
    """Return those of the routes that this request may use. Outside a question, nothing is rationed."""
    if limits.share is None:
        return routes
    if may_use_strong(routes, purpose, limits):
        return strong_routes(routes)
    plentiful = [route for route in routes if not is_rationed(route)]
    return plentiful or routes


def charge(route: Route, limits: Limits) -> None:
    """Take an answered request out of its question's share, if the model is rationed."""
    if limits.share and is_rationed(route):
        limits.share.spend()


class Ration:
    """Hands out the shares. `routes` returns the models for chat, best first."""

    def __init__(self, routes: Callable[[], list[Route]]) -> None:
        self._routes = routes
        self._lock = threading.Lock()
        # An agent that is called in someone's own loop is not told how many questions will come.
        self._questions_waiting = _COURSE_QUESTIONS
        self._shares: list[Share] = []

    def expect(self, questions: int) -> None:
        """Say how many questions are still to come, so that each gets an equal share."""
        self._questions_waiting = questions

    def has_spare(self) -> bool:
        """Whether enough is left today for a second look at an answer."""
        with self._lock:
            return self._unshared() >= USUAL_SHARE

    @contextlib.contextmanager
    def share(self, limits: Limits, second_look: bool) -> Iterator[None]:
        """Set a question's share aside for as long as the block runs. A second look gets a larger one."""
        most = SECOND_LOOK_SHARE if second_look else USUAL_SHARE
        with self._lock:
            equal_part = self._unshared() // max(self._questions_waiting, 1)
            share = Share(min(equal_part, most))
            self._questions_waiting -= 1
            self._shares.append(share)
        limits.take_share(share)
        try:
            yield
        finally:
            with self._lock:
                self._shares.remove(share)

    def cover_loss(self) -> None:
        """Take a request that an outage has cost from the largest share, unless one was to spare.

        Otherwise the last questions would find the day's requests gone, and not be checked.
        """
        with self._lock:
            if self._shares and self._held() > self._left_today():
                largest = max(self._shares, key=lambda share: share.left)
                if largest.left > 1:
                    largest.spend()

    def _unshared(self) -> int:
        """Return the strong requests that are left today, and that no question holds."""
        return max(self._left_today() - self._held(), 0)

    def _left_today(self) -> int:
        return sum(route.requests_left for route in strong_routes(self._routes()))

    def _held(self) -> int:
        return sum(max(share.left, 0) for share in self._shares)
