"""Decides how long to wait for a model that is down or overloaded, and when to give it up.

gate.py does the waiting. Its probes are shared by all questions, so the waits here hold for all together.
"""

import threading
from dataclasses import dataclass

from agent.models.faults import Fault
from agent.models.pending import PendingRequest
from agent.models.route import Route

MOST_SLIPS = 2
"""How many failures in a row are waited out, before another model is tried first."""
_LONGEST_TOLD_WAIT = 60
_BUSY_SECONDS = 60
_closing = threading.Lock()


@dataclass(frozen=True)
class Schedule:
    """How one kind of outage is treated. All times are in seconds."""

    waits: tuple[float, ...]
    """From each failure to the next probe. When they are used up, the model is taken out of use."""
    out_seconds: float
    """For how long."""
    because: str
    slips: int = 0
    """The failures after which it is still the first choice."""
    avoid_seconds: float = 120
    """After any later failure, other models are tried first for this long."""


USUAL = Schedule((1, 2, 4, 8, *[10] * 16), 120, "it is down", slips=MOST_SLIPS, avoid_seconds=300)
SCARCE = Schedule((30, 60), 600, "it is down, and each try costs one of its requests")
SILENT = Schedule((0, 0), 120, "it is down", avoid_seconds=300)
"""After a timeout, which was a long wait in itself."""
BUSY = Schedule((10, 20, 30, 40), 600, "it is overloaded")


def recover(pending: PendingRequest, route: Route, fault: Fault, others: list[Route]) -> None:
    """Close the route's gate after an outage. `others` are the usable routes that do the same work."""
    has_stand_in = any(other.reserve != "unknown" and pending.may_try(other) for other in others)
    if fault.kind == "busy" and has_stand_in:  # a spare model stands in only for one that is out of use
        route.take_out(f"{BUSY.because} ({fault.message})", _BUSY_SECONDS)
        return

    close_gate(pending, route, fault)
    chosen = [other for other in others if not other.reserve]
    if route.usable and pending.failures_on(route, fault.kind) > _most_retries(pending, route, fault, chosen):
        pending.give_up(route, fault.message)


def close_gate(pending: PendingRequest, route: Route, fault: Fault) -> None:
    """Hold the model's requests back until its next probe, or take it out of use if that was the last."""
    with _closing:  # of requests that fail side by side, only the first counts
        if route.usable and not pending.was_overtaken_by_outage(route):
            _count_failure(pending, route, fault)


def _count_failure(pending: PendingRequest, route: Route, fault: Fault) -> None:
    schedule = _schedule(route, fault)
    earlier_failures = route.gate.failures
    if earlier_failures >= len(schedule.waits):
        route.take_out(f"{schedule.because} ({fault.message})", schedule.out_seconds)
        route.gate.forget()
        return

    told_wait = min(fault.wait or 0, _LONGEST_TOLD_WAIT)
    wait = max(schedule.waits[earlier_failures], told_wait)
    if earlier_failures < schedule.slips:
        route.gate.close(wait, pending)
    else:
        route.gate.close(wait, pending, schedule.avoid_seconds)


def _schedule(route: Route, fault: Fault) -> Schedule:
    if route.scarce:
        return SCARCE
    if fault.kind == "timeout":
        return SILENT
    if fault.kind == "busy":
        return BUSY
    return USUAL


def _most_retries(pending: PendingRequest, route: Route, fault: Fault, others: list[Route]) -> int:
    """Return how often one request may try this model again. It is seldom where tries are dear."""
    most = route.settings.max_retries
    if fault.kind == "timeout":
        has_other = any(pending.may_try(other) for other in others)
        return 0 if has_other else min(most, 1)
    if route.scarce and any(not other.scarce for other in others):
        return min(most, 1)
    if route.scarce:
        return min(most, len(SCARCE.waits))
    return most
