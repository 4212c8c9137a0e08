"""Words the message of a run that pauses because no model is left."""

import math
import time
from datetime import datetime

from agent.models.route import Route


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
