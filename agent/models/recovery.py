"""What a fault teaches about a route, and what to tell the user when no route is left."""

import time
from datetime import datetime

from agent.models.catalogue import key_setting
from agent.models.faults import Fault
from agent.models.route import Route

LONGEST_WAIT = 180.0
"""A longer wait takes the model out of use, so that another is tried or the run pauses."""
_UNTOLD_WAIT = 10.0
_LOOK_AGAIN = 3600.0


def learn(route: Route, fault: Fault, siblings: list[Route], prompt: int, booked: int, strikes: int) -> None:
    """Change the route so that the same fault is not met again. `siblings` share its key."""
    name = route.provider.id.upper()
    if fault.unit in ("tokens", "requests") and fault.limit:
        route.pacer.limit(fault.unit, fault.limit)
    match fault.kind:
        case "minute" if (fault.wait or 0) <= LONGEST_WAIT:
            wait = min(_UNTOLD_WAIT * strikes, 60) if fault.wait is None else max(fault.wait, 0.05)
            route.pacer.close(wait, booked, fault.unit)
        case "minute" | "day":
            for out in siblings if route.provider.shared_quota else [route]:
                take_out(out, f"its quota is used up ({fault.message})", fault.wait, resumes=True)
        case "credit" | "key":
            fix = "add credit or another provider's key" if fault.kind == "credit" else "check"
            fix += f" {key_setting(route.provider)}" * (fault.kind == "key")
            for out in [route] if fault.message.startswith("403") else siblings:
                take_out(out, f"the key was refused: {fix} ({fault.message})")
        case "retired":
            route.retired = True
            take_out(route, f"it is not available: set {name}_MODEL to a current model ({fault.message})")
        case "parameter":
            route.refuses.add(fault.parameter or "")
        case "too_large" if fault.unit == "reply":
            route.facts = route.facts.model_copy(update={"longest_reply": fault.limit})
            route.refuses.add("longer")
        case "too_large":
            if fault.unit == "window":
                window = fault.limit or min(route.facts.window, booked * 3 // 4)
                route.facts = route.facts.model_copy(update={"window": window})
            if booked <= route.room:  # it should have fitted, so the estimate was too low
                route.token_scale *= (
                    max(1.25, 1.1 * route.prompt_room() / max(prompt, 1)) if strikes > 1 else 1.25
                )


def take_out(route: Route, because: str, seconds: float | None = None, resumes: bool = False) -> None:
    route.out_until = time.time() + (_LOOK_AGAIN if seconds is None else seconds)
    route.out_because, route.resumes = because, resumes and seconds is not None
    if resumes and seconds is None:
        route.out_because += "; the provider does not say when it resets, which is within a day"


def nothing_left(routes: list[Route]) -> str:
    reasons: dict[str, list[str]] = {}
    for route in routes:
        reasons.setdefault(route.out_because, []).append(str(route))
    lines = [f"{', '.join(names)}: {because}." for because, names in reasons.items()]
    if times := [route.out_until for route in routes if route.resumes]:
        moment = datetime.fromtimestamp(min(times) + 59).astimezone()
        advice = f"Resume after {moment:%Y-%m-%d %H:%M %Z}, or add another provider's key."
    elif any("quota" in because for because in reasons):
        advice = "Resume tomorrow, or add another provider's key."
    else:
        advice = "Fix that, then resume."
    return "\n".join(["No model is left to use.", *lines, advice])
