"""Decides what to do after a failed request: what to change about the route, and whether to retry it."""

import time
from http import HTTPStatus

from agent.models import outages
from agent.models.catalogue import key_setting
from agent.models.daily import next_midnight
from agent.models.faults import Fault, FaultKind
from agent.models.pending import PendingRequest
from agent.models.route import Route

# Waits for a minute's quota, in seconds.
_UNTOLD_WAIT = 10.0  # for each failure so far, if the provider does not say how long
_SHORTEST_TOLD_WAIT = 0.05
_LONGEST_RETRY_WAIT = 60
_LONGEST_TOLD_WAIT = 180.0  # a longer one takes the model out of use, so another is tried or the run pauses
_QUOTA_SECONDS = 900

_MOST_EMPTY_RETRIES = 5
_MOST_EMPTY_RETRIES_BESIDE_ANOTHER = 2
_MOST_RETRIES: dict[FaultKind, int] = {
    "minute": 30,
    "too_large": 6,
    "parameter": 8,
    "must_think": 2,
    "cut_off": 8,
    "format": 2,
    "malformed": 3,
    "reasoning": 1,
    "media": 1,
    "filtered": 1,
}
"""How often one request tries the same model again, after each kind of fault that can be learned from."""

_SHORTEST_REPLY_TOKENS = 2000
_LOW_ESTIMATE_FACTOR = 1.25
_FAULTS_OF_THE_MODEL = ("minute", "busy", "retired", "outage", "empty", "filtered")
"""After these, a service may still work on another model."""


def recover(
    pending: PendingRequest, route: Route, fault: Fault, booked_tokens: int, routes: list[Route]
) -> None:
    """Update the route and the request after a fault. Any wait is left to the route's gate and pacer.

    `booked_tokens` is the size of the failed request, and `routes` has all that may be used.
    """
    pending.note_failure(route, fault.kind)
    if pending.request.service:
        _recover_service(pending, pending.request.service.name, route, fault, booked_tokens, routes)
        return

    others = _others(route, routes)
    if fault.kind in ("outage", "timeout", "busy"):
        outages.recover(pending, route, fault, others)
        return

    if _is_unexplained(pending, fault) and route.refusals.add(fault.message, pending.question):
        because = "two questions got the same error, so its cause is likely in the account or the settings"
        route.take_out(f"{because} ({fault.message})")
        return

    failures = pending.failures_on(route, fault.kind)
    siblings = [other for other in routes if other.provider is route.provider]
    _learn(route, fault, siblings, booked_tokens, failures)
    if route.usable and failures > _most_retries(pending, route, fault, others):
        pending.give_up(route, fault.message)


def _is_unexplained(pending: PendingRequest, fault: Fault) -> bool:
    """Whether an ordinary request was called bad, for a cause that is neither known nor its content."""
    is_bad_request = fault.status in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)
    return fault.kind == "refused" and is_bad_request and not fault.is_about_content and pending.is_plain_chat


def _others(route: Route, routes: list[Route]) -> list[Route]:
    """Return the other usable routes that do the same work."""
    others = []
    for other in routes:
        if other is not route and other.usable and other.transcribes == route.transcribes:
            others.append(other)
    return others


def _most_retries(pending: PendingRequest, route: Route, fault: Fault, others: list[Route]) -> int:
    """Return how often the request may try this model again. After an empty reply, another may do better."""
    if fault.kind not in ("empty", "broke_off"):
        return _MOST_RETRIES.get(fault.kind, 0)
    has_other = any(pending.may_try(other) and not other.reserve for other in others)
    if not has_other:
        return min(route.settings.max_retries, _MOST_EMPTY_RETRIES)
    if route.scarce:
        return 0
    return min(route.settings.max_retries, _MOST_EMPTY_RETRIES_BESIDE_ANOTHER)


def _recover_service(
    pending: PendingRequest,
    service_name: str,
    route: Route,
    fault: Fault,
    booked_tokens: int,
    routes: list[Route],
) -> None:
    """Recover without changing the route for chat, since the cause may be a private video or page."""
    is_request_limit = fault.kind == "minute" and fault.unit != "tokens"
    is_first = pending.failures_on(route, fault.kind) == 1
    if is_request_limit and is_first and _is_worth_waiting(fault):
        _learn(route, fault, [route], booked_tokens, failures=1)
        return

    pending.give_up(route, fault.message)
    if fault.kind == "day":
        route.take_service_out(service_name, fault.wait)
    elif fault.status == HTTPStatus.SERVICE_UNAVAILABLE and route.scarce:
        outages.close_gate(pending, route, fault)  # this is about the model, and each try is dear
    elif fault.kind not in _FAULTS_OF_THE_MODEL:
        for other in routes:  # another model would do no better
            pending.give_up(other, "")


def _is_worth_waiting(fault: Fault) -> bool:
    return (fault.wait or 0) <= _LONGEST_TOLD_WAIT


def _learn(route: Route, fault: Fault, siblings: list[Route], booked_tokens: int, failures: int) -> None:
    """Change the route so that the same fault is not met again. `siblings` are the routes on its key."""
    if fault.unit in ("tokens", "requests") and fault.limit:
        route.pacer.limit(fault.unit, fault.limit)
    if _is_at_a_free_limit(route, fault):
        route.note_free_refusal()
    on_same_quota = siblings if route.provider.shared_quota else [route]

    match fault.kind:
        case "minute":
            _learn_minute_limit(route, fault, on_same_quota, booked_tokens, failures)
        case "day":
            _take_out_until_quota_returns(route, fault, on_same_quota)
        case "credit":
            because = f"its credit or spending cap is used up: add credit or another key ({fault.message})"
            _take_all_out(siblings, because)
        case "account":
            _take_all_out(siblings, f"{fault.advice} ({fault.message})")
        case "key" if fault.status == HTTPStatus.FORBIDDEN:  # the key is known, and may work on other models
            fix = f"check its permissions with the provider, or replace {key_setting(route.provider)}"
            route.take_out(f"the key is not allowed to use it: {fix} ({fault.message})")
        case "key":
            fix = f"check what you pasted, or {key_setting(route.provider)}"
            _take_all_out(siblings, f"the key was refused: {fix} ({fault.message})")
        case "retired":
            setting = route.setting("model")
            if not route.own_model:
                setting += " or --model"
            route.retire(f"it is not available: set {setting} to a current model ({fault.message})")
        case "parameter":
            route.note_refused(fault.parameter or "")
        case "must_think":
            _learn_to_think(route, failures)
        case "too_large":
            _learn_size_limit(route, fault, booked_tokens, failures)


def _is_at_a_free_limit(route: Route, fault: Fault) -> bool:
    """Whether the request was refused at a limit that is as low as a free key's. A paid key's are higher."""
    if fault.kind == "day":
        free_limit = route.facts.free_requests
    elif fault.kind == "minute" and fault.unit == "requests":
        free_limit = route.provider.free_per_minute.get("requests")
    else:
        return False
    return bool(fault.limit and free_limit and fault.limit <= free_limit)


def _learn_minute_limit(
    route: Route, fault: Fault, on_same_quota: list[Route], booked_tokens: int, failures: int
) -> None:
    """Have requests wait as long as the provider says, or leave the model if waiting is of no use."""
    seconds_refused = route.pacer.note_refusal()
    if seconds_refused > _LONGEST_TOLD_WAIT or failures > _MOST_RETRIES["minute"]:
        because = f"its quota is used up, and waiting did not help ({fault.message})"
        _take_all_out(on_same_quota, because, _QUOTA_SECONDS)
        return
    if not _is_worth_waiting(fault):
        _take_out_until_quota_returns(route, fault, on_same_quota)
        return

    if fault.wait is None:
        wait = min(_UNTOLD_WAIT * failures, _LONGEST_RETRY_WAIT)
    else:
        wait = max(fault.wait, _SHORTEST_TOLD_WAIT)
    route.pacer.close(wait, booked_tokens, fault.unit)
    if fault.unit == "tokens" and failures > 1 and not route.pacer.tokens_per_minute:
        # Cerebras counts max_tokens against the minute, so a large one never gets through.
        route.correct_facts(longest_reply=max(route.reply_budget() // 2, _SHORTEST_REPLY_TOKENS))


def _take_out_until_quota_returns(route: Route, fault: Fault, on_same_quota: list[Route]) -> None:
    because = f"its quota is used up ({fault.message})"
    seconds = None
    if fault.wait:
        seconds = fault.wait
    elif route.provider.day_ends_in:
        seconds = next_midnight(route.provider.day_ends_in) - time.time()
    else:
        because += "; the provider does not say when it resets, which is within a day"
    _take_all_out(on_same_quota, because, seconds)


def _learn_to_think(route: Route, failures: int) -> None:
    """Ask for a little thinking where none was asked for. If that fails too, leave it to the model."""
    if failures > 1:
        route.note_refused(route.provider.thinking)
    elif route.facts.least_effort in (None, "none"):
        route.correct_facts(least_effort="low")


def _learn_size_limit(route: Route, fault: Fault, booked_tokens: int, failures: int) -> None:
    """Make later requests smaller, in the part that was too large."""
    if fault.unit == "reply":
        route.correct_facts(longest_reply=fault.limit)
        return
    if fault.unit == "images":
        route.correct_facts(most_images=fault.limit)
        return
    if fault.unit == "window":
        guess = min(route.facts.window, booked_tokens * 3 // 4)
        route.correct_facts(window=fault.limit or guess)
    if booked_tokens <= route.token_budget:
        route.note_low_estimate(_LOW_ESTIMATE_FACTOR * failures)


def _take_all_out(routes: list[Route], because: str, seconds: float | None = None) -> None:
    for route in routes:
        route.take_out(because, seconds)
