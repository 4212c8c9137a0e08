"""Asks a cheap model whether an answer has the form that the question asks for.

The request holds only the question and the answer, so it is short, and works in any language.
"""

import re
import threading
from dataclasses import replace

from agent.models import ration
from agent.models.faults import ModelError
from agent.models.messages import Message, Request
from agent.models.route import Route
from agent.models.router import Router
from agent.runtime.limits import LimitReached, Paused, Stopped
from agent.runtime.prompts import render
from agent.runtime.router_model import RouterModel
from agent.stages.facts import NO_SPACES_BETWEEN_WORDS
from scoring import Form

PATIENCE_SECONDS = 30.0
"""An answer is waiting, so the request does not sit out an outage or a minute's quota."""
_MOST_QUESTION_CHARS = 3000
_MOST_REASON_CHARS = 300
_SHORT_QUESTION_WORDS = 12
_FEWEST_REQUESTS_A_MINUTE = 5
_ONE_WORD_OR_NUMBER = re.compile(r"[^\W\d_]+|-?\d+(?:\.\d{1,2})?")
_SECOND_SENTENCE = re.compile(r"[.?!;:] +\S|[。？！].|\n")
_SCALE = re.compile(r"(?i)\b(?:thousand|million|billion|trillion)")
_VERDICT = re.compile(r"(?im)^\W*(?:OK\b|WRONG\b\W*(?P<reason>.*))")


def is_plainly_safe(answer: str, question: str) -> bool:
    """Whether the answer is one word or number, and the question has no room for a rule about its form."""
    question = question.strip()
    if not _ONE_WORD_OR_NUMBER.fullmatch(answer) or answer in ("True", "False"):
        return False
    if _SECOND_SENTENCE.search(question) or NO_SPACES_BETWEEN_WORDS.search(question):
        return False
    if _SCALE.search(question):
        return False
    is_count = answer.isdigit() and Form.of(question).request.startswith("how many")
    return is_count or len(question.split()) <= _SHORT_QUESTION_WORDS


def has_request_to_spare(router: Router) -> bool:
    """Whether the models that take routine requests can afford one more for each answer."""
    routes = [route for route in router.chat_routes() if route.usable and not ration.is_rationed(route)]
    if not routes or router.is_running_out():
        return False
    is_local = routes[0].provider.local  # the router does not mix local and hosted models
    return not any(_has_few_requests(route) for route in routes if route.provider.local == is_local)


def _has_few_requests(route: Route) -> bool:
    provider = route.provider
    if route.scarce or provider.id == "embedded":
        return True
    if route.is_known_paid:
        return False
    per_minute = route.pacer.requests_per_minute or provider.free_per_minute.get("requests")
    is_slow = per_minute is not None and per_minute < _FEWEST_REQUESTS_A_MINUTE
    is_free_and_shared = provider.shared_quota and route.facts.price in (None, (0, 0))
    return is_slow or is_free_and_shared


def review_form(answer: str, question: str, model: RouterModel) -> list[str] | None:
    """Return the cheap model's objection, or an empty list if it has none. None if it gave no verdict."""
    if len(question) > _MOST_QUESTION_CHARS:  # a rule about the form stands at one end
        half = _MOST_QUESTION_CHARS // 2
        question = f"{question[:half]}\n…\n{question[-half:]}"
    verdict = _VERDICT.search(_ask(render("form_review", question=question, answer=answer), model))
    if not verdict:
        return None
    if verdict["reason"] is None:
        return []
    return [render("form_objection", reason=verdict["reason"].strip()[:_MOST_REASON_CHARS])]


def _ask(prompt: str, model: RouterModel) -> str:
    """Return the reply, or "" if none comes in time. Only a stop from outside is passed on."""
    attempt = model.attempt
    out_of_patience = threading.Event()
    helper = replace(attempt.of_helper("form"), limits=attempt.limits.branch(out_of_patience))
    request = Request(lambda _: [Message("user", attempt.settings.redact(prompt))], cheap=True)
    timer = threading.Timer(PATIENCE_SECONDS, out_of_patience.set)
    timer.daemon = True
    timer.start()
    try:
        with attempt.limits.clock_stopped():
            return model.for_attempt(helper).ask(request).text
    except (ModelError, LimitReached, Paused):
        return ""
    except Stopped:
        if not out_of_patience.is_set():
            raise
        return ""
    finally:
        timer.cancel()
