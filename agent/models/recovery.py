"""Decides what to do after a failed request: what to change about the route, and whether to retry it."""

import math
import time
from datetime import datetime

from agent.models.catalogue import key_setting
from agent.models.daily import next_midnight
from agent.models.faults import Fault, FaultKind
from agent.models.pending import PendingRequest
from agent.models.route import Route

# Waits before the next try, in seconds.
_FIRST_RETRY_WAIT = 1.0
_UNTOLD_WAIT = 10.0  # for each failure so far, if the provider does not say how long
_SCARCE_WAIT = 30.0  # between tries of a model whose failures count against its few requests a day
_SHORTEST_TOLD_WAIT = 0.05
_LONGEST_RETRY_WAIT = 60
_LONGEST_TOLD_WAIT = 180.0  # a longer one takes the model out of use, so another is tried or the run pauses

# How long a model is left alone, in seconds.
_AVOID_SECONDS = 300
_AVOID_SCARCE_SECONDS = 120
_DOWN_SECONDS = 120
_DOWN_SCARCE_SECONDS = 600
_BUSY_SECONDS = 60
_BUSY_FOR_LONG_SECONDS = 600
_QUOTA_SECONDS = 900

_DOWN_AFTER = 3  # requests in a row that an outage has cost
_MOST_BUSY_RETRIES = 4
_MOST_RETRIES_BESIDE_ANOTHER = 2
_MOST_RETRIES: dict[FaultKind, int] = {
    "minute": 30,
    "too_large": 6,
    "parameter": 8,
    "cut_off": 8,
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
) -> float:
    """Update the route and the request after a fault. Return the seconds to wait before the next try.

    `booked_tokens` is the size of the failed request, and `routes` has all that may be used.
    """
    pending.note_failure(route, fault.kind)
    failures = pending.failures_on(route, fault.kind)
    if pending.request.service:
        _recover_service(pending, pending.request.service.name, route, fault, booked_tokens, routes)
        return 0

    alternatives = _alternatives(pending, route, routes)
    if fault.kind == "busy":
        has_other = any(other.reserve != "unknown" for other in alternatives)
        return _wait_while_busy(route, fault, failures, has_other)
    if fault.kind in ("outage", "timeout", "empty"):
        has_other = any(not other.reserve for other in alternatives)
        return _retry(pending, route, fault, failures, has_other)

    siblings = [other for other in routes if other.provider is route.provider]
    _learn(route, fault, siblings, booked_tokens, failures)
    if route.usable and failures > _MOST_RETRIES.get(fault.kind, 0):
        pending.give_up(route, fault.message)
    return 0


def _alternatives(pending: PendingRequest, route: Route, routes: list[Route]) -> list[Route]:
    """Return the other routes that could take the request in this one's place."""
    alternatives = []
    for other in routes:
        does_the_same = other.transcribes == route.transcribes
        if other is not route and does_the_same and pending.may_try(other):
            alternatives.append(other)
    return alternatives


def _wait_while_busy(route: Route, fault: Fault, failures: int, has_other: bool) -> float:
    """Leave a model that is busy for everyone. With no other, first return a wait for it, a few times."""
    because = f"it is overloaded ({fault.message})"
    if has_other:
        route.take_out(because, _BUSY_SECONDS)
        return 0
    if failures > _MOST_BUSY_RETRIES:
        route.take_out(because, _BUSY_FOR_LONG_SECONDS)
        return 0
    return min(fault.wait or _UNTOLD_WAIT * failures, _LONGEST_RETRY_WAIT)


def _retry(pending: PendingRequest, route: Route, fault: Fault, failures: int, has_other: bool) -> float:
    """After a passing failure, return the wait before the same model is tried again, or give it up."""
    is_outage = fault.kind != "empty"
    if is_outage and route.scarce and not has_other:
        _hold_back(route, fault)
        return 0

    if failures <= _most_retries(route, fault, has_other):
        wait = fault.wait
        if wait is None:
            wait = _FIRST_RETRY_WAIT * 2 ** (failures - 1)
        return min(wait, _LONGEST_RETRY_WAIT)

    if is_outage:
        # Otherwise each later step would go through the same retries.
        route.avoid(_AVOID_SCARCE_SECONDS if route.scarce else _AVOID_SECONDS)
        route.note_lost_request()
    if is_outage and route.lost_requests >= _DOWN_AFTER:
        route.take_out(f"it is down ({fault.message})", _DOWN_SECONDS)
    else:
        pending.give_up(route, fault.message)
    return 0


def _most_retries(route: Route, fault: Fault, has_other: bool) -> int:
    """Return how often to retry a passing failure. It is less where tries are dear, or another model is."""
    allowed = route.settings.max_retries
    if has_other and (route.scarce or fault.kind == "timeout"):
        return 0
    if has_other:
        return min(allowed, _MOST_RETRIES_BESIDE_ANOTHER)
    if fault.kind == "timeout":
        return min(allowed, 1)
    return allowed


def _hold_back(route: Route, fault: Fault) -> None:
    """Have all questions wait for the only model left, and try it with one request at a time."""
    if route.pacer.closed:  # this request was under way when another failed
        return
    route.note_lost_request()
    if route.lost_requests >= _DOWN_AFTER:
        route.forget_lost_requests()
        because = f"it is down, and each try costs one of its requests ({fault.message})"
        route.take_out(because, _DOWN_SCARCE_SECONDS)
    else:
        route.pacer.close(_SCARCE_WAIT * 2 ** (route.lost_requests - 1), spaced=True)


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
    elif fault.kind not in _FAULTS_OF_THE_MODEL:
        for other in routes:  # another model would do no better
            pending.give_up(other, "")


def _is_worth_waiting(fault: Fault) -> bool:
    return (fault.wait or 0) <= _LONGEST_TOLD_WAIT


def _learn(route: Route, fault: Fault, siblings: list[Route], booked_tokens: int, failures: int) -> None:
    """Change the route so that the same fault is not met again. `siblings` are the routes on its key."""
    if fault.unit in ("tokens", "requests") and fault.limit:
        route.pacer.limit(fault.unit, fault.limit)
    on_same_quota = siblings if route.provider.shared_quota else [route]

    match fault.kind:
        case "minute":
            _learn_minute_limit(route, fault, on_same_quota, booked_tokens, failures)
        case "day":
            _take_out_until_quota_returns(route, fault, on_same_quota)
        case "credit":
            because = f"its credit or spending cap is used up: add credit or another key ({fault.message})"
            _take_all_out(siblings, because)
        case "key":
            fix = f"check what you pasted, or {key_setting(route.provider)}"
            is_about_this_model = fault.message.startswith("403")
            refused = [route] if is_about_this_model else siblings
            _take_all_out(refused, f"the key was refused: {fix} ({fault.message})")
        case "retired":
            setting = route.setting("model")
            if not route.own_model:
                setting += " or --model"
            route.retire(f"it is not available: set {setting} to a current model ({fault.message})")
        case "parameter":
            route.note_refused(fault.parameter or "")
        case "too_large":
            _learn_size_limit(route, fault, booked_tokens, failures)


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


def pause_message(routes: list[Route]) -> str:
    """Return the message for a paused run: why each model is out of use, and when to resume."""
    routes_by_reason: dict[str, list[Route]] = {}
    for route in routes:
        routes_by_reason.setdefault(route.out_because, []).append(route)

    lines = ["No model is left to use."]
    for reason, group in routes_by_reason.items():
        lines.append(f"{_names(group, routes)}: {reason}.")
    lines.append(_advice(routes))
    return "\n".join(lines)


def _names(group: list[Route], routes: list[Route]) -> str:
    """Return the names of a group of models, or their provider's name if they are all of its models."""
    provider = group[0].provider
    providers_routes = [route for route in routes if route.provider is provider]
    if len(group) > 1 and group == providers_routes:
        return provider.id
    return ", ".join(str(route) for route in group)


def _advice(routes: list[Route]) -> str:
    """Return a sentence that says what to do, now that all these routes are out of use."""
    return_times = [route.out_until for route in routes if route.resumes]
    if return_times:
        return f"Resume after {_time_and_wait(min(return_times))}, or add another provider's key."
    if any("quota" in route.out_because for route in routes):
        return "Resume tomorrow, or add another provider's key."
    return "Fix that, then resume."


def _time_and_wait(timestamp: float) -> str:
    """Return a time, rounded up to the minute, and the wait for it: a Space's clock is not the visitor's."""
    moment = datetime.fromtimestamp(timestamp + 59).astimezone()
    total_minutes = math.ceil((timestamp - time.time()) / 60)
    hours, minutes = divmod(total_minutes, 60)
    wait = f"{minutes} min"
    if hours:
        wait = f"{hours} h {wait}"
    return f"{moment:%Y-%m-%d %H:%M %Z} (a wait of {wait})"
