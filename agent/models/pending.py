"""A request that the router is working on, and the failures that it has met so far."""

import sys
from collections import Counter

from agent.models.faults import FaultKind
from agent.models.gate import Turn
from agent.models.messages import Request, size
from agent.models.route import Route


class PendingRequest:
    """One request, from the moment that it is asked until some model has answered it."""

    def __init__(self, request: Request, task_id: str = "") -> None:
        self.request = request
        whole_conversation = request.messages(sys.maxsize)
        self.whole_tokens = size(whole_conversation) + request.tool_tokens
        """An estimate of the prompt's tokens, if nothing is shortened."""
        user_texts = (message.text for message in whole_conversation if message.role == "user")
        self.question = task_id or next(user_texts, "")
        """What tells its question from others."""
        self.ends_with_images = bool(whole_conversation[-1].images)
        self.is_plain_chat = not (request.audio or request.service or request.needs_vision)
        self.reply_factor = 1
        """How many times the usual token budget the reply gets."""
        self.given_up: dict[Route, str] = {}
        """The routes that this request will not try again, each with the reason."""
        self._failures: Counter[tuple[Route, FaultKind]] = Counter()
        self._turn: Turn | None = None

    def failures_on(self, route: Route, kind: FaultKind) -> int:
        """Return how many faults of that kind it has met on one route."""
        return self._failures[route, kind]

    def failures(self, *kinds: FaultKind) -> int:
        """Return how many faults of those kinds it has met on all routes together."""
        total = 0
        for (_, kind), count in self._failures.items():
            if kind in kinds:
                total += count
        return total

    def note_failure(self, route: Route, kind: FaultKind) -> None:
        """Record that a try on that route failed."""
        self._failures[route, kind] += 1

    def give_up(self, route: Route, reason: str) -> None:
        """Try that route no more. The first reason that is given stays."""
        self.given_up.setdefault(route, reason)

    def may_try(self, route: Route) -> bool:
        """Whether the route is in use, and has not been given up for this request."""
        return route.usable and route not in self.given_up

    def begin_turn(self, turn: Turn) -> None:
        """Record that a gate has let the request in."""
        self._turn = turn

    def was_overtaken_by_outage(self, route: Route) -> bool:
        """Whether another request has failed on the route since this one was let in."""
        return self._turn is not None and route.gate.has_closed_on(self._turn)

    def double_reply_budget(self) -> None:
        """Allow a longer reply on the next try."""
        self.reply_factor *= 2
