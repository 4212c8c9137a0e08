"""What a run does about a free key's requests for the day: it shares them out, and spends half of the rest.

Only our own agent, in this process, counts them (agent/models/ration.py). For any other, this does nothing.
"""

import contextlib
from typing import TYPE_CHECKING

from agent.runtime.limits import Allowance
from agent.runtime.solver import Solver

if TYPE_CHECKING:
    from agent.models.route import Route
    from agent.models.router import Router

REQUESTS_FOR_A_TRY = 15
"""Enough for a question of the usual length and a judge. With fewer left, no second try begins."""


def share_between(agent: Solver, questions: int) -> None:
    """Have today's free requests shared equally between this many questions, which are about to be asked."""
    router = _router_of(agent)
    if router:
        router.ration.expect(questions)


def can_try_again(agent: Solver) -> bool:
    """Whether the agent has a judge, and can be held to an allowance. A second try needs both."""
    return _router_of(agent) is not None


def may_be_free(agent: Solver) -> bool:
    """Whether the key that answers is of a kind whose free day is known, and is not known to be paid."""
    routes = _routes_with_a_free_day(agent)
    return bool(routes) and not any(route.is_known_paid for route in routes)


def half_of_the_day(agent: Solver) -> Allowance | None:
    """Return half of what is left today on each free model, or None unless the key is known to be free.

    A paid Gemini key looks like a free one, and a wrong guess would cost money. So it takes the user's word,
    or a refusal at a free key's limit, which a run of the course's size soon meets.
    """
    routes = _routes_with_a_free_day(agent)
    if not (may_be_free(agent) and all(route.is_known_free for route in routes)):
        return None
    return Allowance({str(route): route.requests_left // 2 for route in routes if route.usable})


def tries_within(allowance: Allowance, agent: Solver, most: int) -> int:
    """Return how many second tries may be under way at once, so that each is likely to reach its end."""
    requests = REQUESTS_FOR_A_TRY
    if "vote" in agent.settings.stages:
        requests *= agent.settings.vote_runs
    return int(min(allowance.total / requests, most))


def second_tries(agent: Solver, allowance: Allowance) -> contextlib.AbstractContextManager[None]:
    """Return a block within which the agent keeps to the allowance, and answers on another model."""
    router = _router_of(agent)
    assert router
    return router.ration.second_tries(allowance)


def _routes_with_a_free_day(agent: Solver) -> "list[Route]":
    """Return the models on the key that answers whose free requests a day are known."""
    router = _router_of(agent)
    if not router:
        return []
    provider = router.main().provider
    return [route for route in router.chat_routes() if route.provider is provider and route.today]


def _router_of(agent: Solver) -> "Router | None":
    # A test for GaiaAgent would load smolagents, which a run of someone else's agent does not need.
    model = getattr(agent, "model", None)
    if model is None or agent.settings.solver != "agent":
        return None
    router: Router = model.router
    return router
