"""Works out which part of a request a provider objects to. An error alone often does not tell."""

import re
from dataclasses import replace
from http import HTTPStatus

from agent.models.faults import Fault
from agent.models.messages import Json
from agent.models.payload import Payload
from agent.models.route import Route

_COULD_BE_ABOUT_THE_FORM = ("refused", "parameter", "must_think", "retired", "outage")
"""OpenRouter answers 404 for a model that takes no tools, and llama.cpp 500."""
_NOT_TAKEN = re.compile(
    r"support|requires|not (?:enabled|allowed|permitted|available)|unavailable|unknown|unrecogni|extra"
)
_ABOUT_TOOLS = re.compile(r"tool|function.?(?:call|declaration|response)")
_ABOUT_THE_SCHEMA = re.compile(r"response.?format|schema|json.?mode|structured.?output|mime.?type|grammar")
_ABOUT_PAST_REASONING = re.compile(
    r"reasoning(?![._ ]effort)|thinking\W* block|signature|encrypted|extra_content"
)
_NOT_THERE = (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.NOT_IMPLEMENTED)
_STALE_THINKING = "bound to a different conversation"
_OTHER_NAMES = {
    "thinking": ("output_config", "reasoning_effort", "reasoning", "thinkingConfig"),
    "reasoning_effort": ("reasoning",),
    "stop": ("stop_sequences", "stopSequences"),
}
"""What our own fields are called, in the protocols that differ from an error's wording."""


def explain(fault: Fault, route: Route, payload: Payload, body: Json) -> Fault:
    """Return the fault, with its kind corrected by what only the request shows.

    The kind "parameter" names something that is then left out of every request to this model.
    """
    if fault.kind in _COULD_BE_ABOUT_THE_FORM:
        words = fault.message.lower()
        explained = (
            _about_the_protocol(fault, words, route, payload)
            or _about_past_reasoning(fault, words, route, payload)
            or _about_the_action_format(fault, words, route, payload)
        )
        if explained:
            return explained
    if fault.kind == "parameter":
        return _about_an_option(fault, route, body)
    return _about_media(fault, payload)


def _leave_out(fault: Fault, parameter: str) -> Fault:
    return replace(fault, kind="parameter", parameter=parameter)


def _about_the_protocol(fault: Fault, words: str, route: Route, payload: Payload) -> Fault | None:
    """A model behind a gateway, or on Azure, may need the Responses API, which the gateway may lack."""
    if route.settings.protocol:
        return None
    can_change = "responses" not in route.refuses and not route.extra_body
    if payload.protocol == "chat" and "v1/responses" in words and can_change:
        return _leave_out(fault, "chat")
    is_not_there = fault.status in _NOT_THERE and route.model.lower() not in words
    if payload.protocol == "responses" and is_not_there and "deployment" not in words:
        return _leave_out(fault, "responses")
    return None


def _about_past_reasoning(fault: Fault, words: str, route: Route, payload: Payload) -> Fault | None:
    """Reasoning that came from another key, or before a change in the conversation, can be refused."""
    if not any(message.original for message in payload.messages) or fault.kind in ("retired", "outage"):
        return None
    if _STALE_THINKING in words and "stale_thinking" not in route.refuses:
        return _leave_out(fault, "stale_thinking")
    if not (_ABOUT_PAST_REASONING.search(words) or _STALE_THINKING in words):
        return None
    if _NOT_TAKEN.search(words):
        return _leave_out(fault, "past_reasoning")
    return replace(fault, kind="reasoning")


def _about_the_action_format(fault: Fault, words: str, route: Route, payload: Payload) -> Fault | None:
    is_about_tools = bool(payload.tools and _ABOUT_TOOLS.search(words))
    is_about_schema = bool(payload.reply_schema and _ABOUT_THE_SCHEMA.search(words))
    if not (is_about_tools or is_about_schema):
        return None
    is_not_taken = bool(_NOT_TAKEN.search(words))
    if fault.kind == "outage" and not is_not_taken:
        return None
    if not payload.is_step:  # someone's own tools, for which there is no other format
        return replace(fault, kind="refused")
    if not route.formats.can_give_up("tool" if is_about_tools else "json"):
        return replace(fault, kind="refused", message=f"{fault.message} (check ACTION_FORMAT)")
    return replace(fault, kind="format" if is_not_taken else "malformed")


def _about_an_option(fault: Fault, route: Route, body: Json) -> Fault:
    """Return a fault that names an option which we sent and can leave out, or else a plain refusal."""
    named = fault.parameter or ""
    if named in route.extra_body:
        return replace(fault, kind="refused", message=f"{fault.message} (check LLM_EXTRA_BODY)")
    sent = {*body, *body.get("generationConfig", ()), "images", "system"}
    for name in (named, *_OTHER_NAMES.get(named, ())):
        if name in sent:
            return _leave_out(fault, name)
    return replace(fault, kind="refused", parameter=None)


def _about_media(fault: Fault, payload: Payload) -> Fault:
    images = sum(len(message.images) for message in payload.messages)
    if fault.kind == "too_large" and (images or payload.audio) and not fault.limit:
        fault = replace(fault, kind="media")  # its bytes, more likely than its tokens
    if fault.kind == "media" and images > 1:
        return replace(fault, kind="too_large", unit="images", limit=_image_limit(fault.message, images))
    return fault


def _image_limit(error_message: str, images_sent: int) -> int:
    """Return how many images to send next: the number that the error names, or else half as many."""
    numbers = [int(digits) for digits in re.findall(r"\b\d+\b", error_message)]
    possible_limits = [number for number in numbers if 0 < number < images_sent]
    return max(possible_limits, default=images_sent // 2)
