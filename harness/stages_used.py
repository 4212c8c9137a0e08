"""Tells from a trace which stages did something. One that is switched on may never get the chance."""

from agent.runtime.events import Event
from agent.runtime.prompts import TEMPLATES
from settings import Stage

_STAGE_BY_EVENT: dict[str, Stage] = {
    "compress": "compress",
    "plan": "plan",
    "critic": "critic",
    "parallel": "parallel",
    "vote": "vote",
}


def stage_shown_by(event: Event) -> Stage | None:
    """Return the stage that an event shows to have been at work, if there is one."""
    if event["type"] == "tool" and event["name"] in TEMPLATES["subagents"]:
        return "subagents"
    return _STAGE_BY_EVENT.get(event["type"])
