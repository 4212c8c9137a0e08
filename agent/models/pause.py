"""Words the message of a run that pauses because no model is left, and reads a stored one."""

import math
import re
import time
from datetime import datetime
from typing import Literal

from agent.models.route import Route

_RETURN_TIME = re.compile(r"(?P<minute>\d{4}-\d\d-\d\d \d\d:\d\d) (?P<zone>[^(\n]*) \(a wait of [^)]*\)")
"""As in `2026-03-14 09:00 CET (a wait of 2 h 5 min)`."""


def message(routes: list[Route]) -> str:
    """Return the message for a paused run: why each model is out of use, and when to resume."""
    routes_by_reason: dict[str, list[Route]] = {}
    for route in routes:
        routes_by_reason.setdefault(route.out_because, []).append(route)

    lines = ["No model is left to use."]
    for reason, group in routes_by_reason.items():
        lines.append(f"{_names(group, routes)}: {reason}.")
    lines.append(_advice(routes))
    return "\n".join(lines)


def as_of_now(text: str) -> str:
    """Return a pause's message with the wait that is left, or "" if that wait is over."""
    found = _RETURN_TIME.search(text)
    if not found:
        return text
    try:
        moment = datetime.fromisoformat(found["minute"]).astimezone()
    except (ValueError, OSError):  # the run may have come from anyone
        return text
    if moment.tzname() != found["zone"]:  # it paused on a machine with another clock
        return text
    if moment.timestamp() <= time.time():
        return ""
    return text.replace(found[0], _time_and_wait(moment.timestamp()))


def cause_of(text: str) -> Literal["quota", "key", "paused"]:
    """Return whether a pause's message blames a quota or a refused key. Any other cause is `paused`."""
    if "its quota is used up" in text or "spending cap is used up" in text:
        return "quota"
    if "the key was refused" in text:
        return "key"
    return "paused"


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
