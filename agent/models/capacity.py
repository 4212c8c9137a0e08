"""Works out how many questions a key can keep busy.

More would finish no sooner. They would only hold memory, and be left half done if the day's quota ran out.
"""

import math

from agent.models import ration
from agent.models.route import Route

FEWEST_QUESTIONS = 4
"""Even on the tightest key, these use its quota while one of them runs a slow tool."""
_REQUESTS_A_MINUTE_OF_A_QUESTION = 4
_TOKENS_IN_A_REQUEST = 4000


def questions_for(routes: list[Route]) -> float:
    """Return how many questions the first usable key can serve at once, or infinity if it shows no limit.

    `routes` has the models for chat, best first.
    """
    usable = [route for route in routes if route.usable]
    if not usable:
        return FEWEST_QUESTIONS
    provider = usable[0].provider
    on_key = [route for route in usable if route.provider is provider]
    may_be_free = not any(route.is_known_paid for route in on_key)

    for_steps = [route for route in on_key if not ration.is_rationed(route)] or on_key
    # Models that share a quota share a pacer, and count once.
    by_pacer = {route.pacer: _requests_a_minute(route, may_be_free) for route in for_steps}
    questions = sum(by_pacer.values()) / _REQUESTS_A_MINUTE_OF_A_QUESTION
    return max(questions, FEWEST_QUESTIONS)


def _requests_a_minute(route: Route, may_be_free: bool) -> float:
    """Return a model's pace by the limits that it has stated. Until it does, a free key's are assumed."""
    requests = route.pacer.requests_per_minute
    tokens = route.pacer.tokens_per_minute
    if may_be_free and not (requests or tokens):
        requests = route.provider.free_per_minute.get("requests")
        tokens = route.provider.free_per_minute.get("tokens")
    return min(requests or math.inf, (tokens or math.inf) / _TOKENS_IN_A_REQUEST)
