"""Shares the strong models' few free requests between a run's questions, and spends them where they count.

Free Gemini gives 20 requests a day on each strong model, and 500 on a cheap one. So each question gets an
equal share of the strong requests, for its plan, for getting unstuck and for the check of its answer. The
cheap model takes the other steps. What a question leaves goes back to the others.

A run's second tries (harness/second_try.py) also have an Allowance, which limits their requests to any model.
"""

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence

from agent.models.messages import Purpose
from agent.models.route import Route
from agent.runtime.limits import Allowance, Limits, Share
from agent.task import Result

USUAL_SHARE = 4
"""Enough for a plan, one way out of trouble and a check of two steps."""
DOUBTFUL_SHARE = 15
"""For a question that is asked again because its answer has doubts."""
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
    for route in strong_routes(within_allowance(routes, limits)):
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


def within_allowance(routes: list[Route], limits: Limits) -> list[Route]:
    """Return the routes on which the question's allowance has a request left."""
    if limits.share is None:
        return routes
    return [route for route in routes if limits.share.allowance.left(str(route))]


def take_from_allowance(route: Route, limits: Limits) -> bool:
    """Count a request that is about to be sent. Return False if another question has taken the last one."""
    return limits.share is None or limits.share.allowance.take(str(route))


def return_to_allowance(route: Route, limits: Limits) -> None:
    """Give back a request that was turned away for its pace, since that takes nothing from the day."""
    if limits.share:
        limits.share.allowance.give_back(str(route))


def charge(route: Route, limits: Limits) -> None:
    """Take an answered request out of its question's share, if the model is rationed."""
    if limits.share and is_rationed(route):
        limits.share.spend()


def _largest_share(earlier: Sequence[Result]) -> int:
    """Return the most strong requests that a question begins with, given the answers that it has had."""
    if not earlier:
        return USUAL_SHARE
    if any(result.doubts for result in earlier):
        return DOUBTFUL_SHARE
    return 0  # they are better spent on the judge, if the answers differ


class Ration:
    """Hands out the shares. `routes` returns the models for chat, best first."""

    def __init__(self, routes: Callable[[], list[Route]]) -> None:
        self._routes = routes
        self._lock = threading.Lock()
        # An agent that is called in someone's own loop is not told how many questions will come.
        self._questions_waiting = _COURSE_QUESTIONS
        self._shares: list[Share] = []
        self._allowance: Allowance | None = None
        """Set while a run's second tries are under way."""

    def expect(self, questions: int) -> None:
        """Say how many questions are still to come, so that each gets an equal share."""
        self._questions_waiting = questions

    @contextlib.contextmanager
    def second_tries(self, allowance: Allowance) -> Iterator[None]:
        """While the block runs, keep all questions within the allowance, and off their first models."""
        self._allowance = allowance
        try:
            yield
        finally:
            self._allowance = None

    @contextlib.contextmanager
    def share(self, limits: Limits, earlier: Sequence[Result] = ()) -> Iterator[None]:
        """Set a question's share aside while the block runs. `earlier` has the answers that it has had."""
        with self._lock:
            equal_part = self._unshared() // max(self._questions_waiting, 1)
            share = self._new_share(min(equal_part, _largest_share(earlier)), earlier)
            self._questions_waiting -= 1
            self._shares.append(share)
        limits.take_share(share)
        try:
            yield
        finally:
            with self._lock:
                self._shares.remove(share)

    def top_up(self, limits: Limits) -> None:
        """Bring a question's share up to the usual one, as far as there are requests to spare."""
        with self._lock:
            if limits.share and limits.share.left < USUAL_SHARE:
                wanted = USUAL_SHARE - max(limits.share.left, 0)
                limits.share.add(min(wanted, self._unshared()))

    def cover_loss(self) -> None:
        """Take a request that an outage has cost from the largest share, unless one was to spare.

        Otherwise the last questions would find the day's requests gone, and not be checked.
        """
        with self._lock:
            if self._shares and self._held() > self._left_today():
                largest = max(self._shares, key=lambda share: share.left)
                if largest.left > 1:
                    largest.spend()

    def _new_share(self, requests: int, earlier: Sequence[Result]) -> Share:
        if self._allowance is None:
            return Share(requests)
        first_models = [result.models[0] for result in earlier if result.models]
        return Share(requests, self._allowance, other_than=tuple(first_models))

    def _unshared(self) -> int:
        """Return the strong requests that are left today, and that no question holds."""
        return max(self._left_today() - self._held(), 0)

    def _left_today(self) -> int:
        allowance = self._allowance or Allowance()
        left = 0
        for route in strong_routes(self._routes()):
            left += int(min(route.requests_left, allowance.left(str(route))))
        return left

    def _held(self) -> int:
        return sum(max(share.left, 0) for share in self._shares)
