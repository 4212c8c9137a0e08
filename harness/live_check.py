"""Makes one round trip of two steps with each of the user's models, for a few hundred tokens.

The model is asked for code, is sent that code's result, and must answer with it. Its code never runs:
the result is a number that we draw.
"""

import functools
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

from agent.models import actions, catalogue, ration
from agent.models.faults import ModelError
from agent.models.messages import OUTPUT_HEADING, Message, Request
from agent.models.route import Provider, Route
from agent.models.router import Router
from agent.runtime.events import Trace
from agent.runtime.limits import Halt, Limits, Paused, Spending
from agent.runtime.my_agent import load, with_agents_settings
from agent.runtime.prompts import render
from agent.task import ActionFormat, Reply
from common import in_thread, wait
from harness.doctor import Finding
from settings import Settings, UserError

_RESULTS = range(10_000, 100_000)
_OUTAGES = ("outage", "timeout", "busy")
_LONGEST_QUOTA_WAIT_SECONDS = 30
_MOST_QUOTED_CHARS = 200
_FOR_THE_CHECK = {
    "reasoning_effort": "low",
    "question_token_budget": None,
    "question_cost_budget": None,
    "run_token_budget": None,
    "run_cost_budget": None,
}


def check_live(settings: Settings) -> list[Finding]:
    """Check the agent's own model, or else each provider's first. Keys are taken out of what is found."""
    try:
        checks = _checks(with_agents_settings(settings))
    except UserError as error:
        return [Finding("Live", "problem", settings.redact(str(error)))]
    findings = []
    for future in [in_thread(check) for check in checks]:
        wait(future)
        finding = future.result()
        findings.append(replace(finding, text=settings.redact(finding.text)))
    return findings


def _checks(settings: Settings) -> list[Callable[[], Finding]]:
    if settings.external_agent:
        text = f"{settings.external_agent} talks to its model by itself, so that was not checked."
        return [lambda: Finding("Live", "warning", text)]
    settings, own_model = _settings_and_own_model(settings)
    settings = settings.but(**_FOR_THE_CHECK)
    if own_model is not None:
        return [_RoundTrip(Router(settings, own_model), settings).check]

    first, *others = catalogue.chosen_providers(settings)
    checks: list[Callable[[], Finding]] = [functools.partial(_check_provider, first, settings)]
    for provider in others:
        their_settings = settings.but(llm_model=(), llm_extra_body="")  # both are the first provider's
        checks.append(functools.partial(_check_provider, provider, their_settings))
    return checks


def _settings_and_own_model(settings: Settings) -> tuple[Settings, Any]:
    """Return the `model=` of the user's agent, or None. If that is a RouterModel, its settings apply."""
    if not settings.my_agent:
        return settings, None
    model = load(settings.my_agent).model.given
    from agent.runtime.router_model import RouterModel  # it imports smolagents, as their file has done

    while isinstance(model, RouterModel):
        settings = model.attempt.settings
        model = model.given
    return settings, model


def _check_provider(provider: Provider, settings: Settings) -> Finding:
    """Check the provider's first model, leaving out those whose few free requests are rationed."""
    subject = f"Live ({provider.id})"
    if provider.id == "embedded":
        text = "The embedded model is not loaded for this. Set a key, such as GOOGLE_API_KEY."
        return Finding(subject, "warning", text)

    alone = settings.but(llm_provider=provider.id, provider_fallback_enabled=False)
    routes = [route for route in Router(alone).chat_routes() if not ration.is_rationed(route)]
    if not routes:
        text = "Each of its models has only a few free requests a day. To check one, name it in LLM_MODEL."
        return Finding(subject, "warning", text)
    if not routes[0].usable:
        return Finding(subject, "problem", f"{routes[0].out_because}.")
    one_model = alone.but(llm_model=(routes[0].model,))  # so that no other stands in for it
    return _RoundTrip(Router(one_model), one_model).check()


@dataclass(frozen=True)
class _Step:
    """A reply, and the format in which its code was asked for."""

    reply: Reply
    action_format: ActionFormat


class _RoundTrip:
    """One check of a router's only model."""

    def __init__(self, router: Router, settings: Settings) -> None:
        self._router = router
        self._route = router.main()
        self._settings = settings
        self._stop = threading.Event()
        self._limits = Limits(settings, Spending(), self._stop)
        self._trace = Trace(settings, self._watch)
        self._replies: list[Any] = []
        self._faults: list[Any] = []
        self._quota_wait = 0.0

    def check(self) -> Finding:
        """Find out afresh which format works, and remember it. After a failure, the earlier choice stays."""
        formats = self._route.formats
        earlier_format = formats.current
        formats.forget()
        finding = self._attempt()
        if finding.state == "problem" and formats.current != earlier_format:
            formats.keep(earlier_format)
        return finding

    def _attempt(self) -> Finding:
        # The limits' clock stops while a request waits for its turn, and a person's does not.
        deadline = threading.Timer(self._settings.model_timeout_seconds, self._stop.set)
        deadline.daemon = True
        deadline.start()
        try:
            return self._two_steps()
        except Paused:
            return self._finding("problem", f"{self._route.out_because}.")
        except Halt:
            return self._finding("problem", self._why_stopped())
        except (ModelError, UserError) as error:
            reason = str(error).removeprefix(f"{self._route}: ").rstrip(".")
            return self._finding("problem", f"{reason}. {self._what_to_try()}")
        finally:
            deadline.cancel()

    def _two_steps(self) -> Finding:
        messages = [
            Message("system", render("live_check.system")),
            Message("user", render("live_check.task")),
        ]
        first = self._ask(messages)
        if not first.reply.code:
            wrote = f"asked for code as “{first.action_format}”, it wrote {_quoted(first.reply)}."
            return self._finding("problem", f"{wrote} {self._what_to_try()}")

        result = str(secrets.choice(_RESULTS))
        messages.append(Message("assistant", first.reply.as_text(), reply=first.reply))
        messages.append(Message("user", OUTPUT_HEADING + result))
        second = self._ask(messages)
        if result not in second.reply.as_text():
            wrote = f"it was sent its code's result, {result}, and wrote {_quoted(second.reply)}."
            if "final_answer" in (second.reply.code or ""):  # perhaps with a variable that holds the result
                return self._finding("warning", f"{wrote} So it is not known whether it sees results.")
            return self._finding("problem", f"{wrote} {self._what_to_try()}")

        if first.action_format == second.action_format:  # a run would wait for more evidence
            self._route.formats.keep(second.action_format)
        return self._finding("ok", self._what_works(messages, first, second))

    def _ask(self, messages: list[Message]) -> _Step:
        request = Request(
            lambda token_budget: list(messages),
            wants_code=True,
            explains_format=True,
            think=self._settings.think_mode != "off",
        )
        reply = self._router.ask(request, self._limits, self._trace)
        return _Step(reply, self._replies[-1]["action_format"])

    def _watch(self, event: Any) -> None:
        """Keep what happens, and stop where a run would wait for minutes."""
        if event["type"] == "model":
            self._replies.append(event)
        elif event["type"] == "fault":
            self._faults.append(event)
            outages = sum(fault["fault"] in _OUTAGES for fault in self._faults)
            most_outages = 1 if self._route.scarce else 2
            if outages >= most_outages:
                self._stop.set()
        elif event["type"] == "wait" and event["seconds"] > _LONGEST_QUOTA_WAIT_SECONDS:
            self._quota_wait = event["seconds"]
            self._stop.set()

    # The words

    def _finding(self, state: Literal["ok", "warning", "problem"], text: str) -> Finding:
        return Finding(f"Live ({self._route.provider.id})", state, f"{self._route.model}: {text}")

    def _what_works(self, messages: list[Message], first: _Step, second: _Step) -> str:
        route = self._route
        how = f"action format “{route.formats.current}”"
        if route.own_model is None:
            how += f" and protocol “{route.protocol}”"
        sentences = [f"it gave code, and answered with the result. It works with {how}."]
        if first.reply.action_format == "text" and first.action_format != "text":
            sentences.append("It wrote a fence instead, which is accepted too.")
        if first.reply.original:
            sentences.append(self._about_reasoning(messages, second.action_format))
        if self._faults:
            sentences.append(f"On the way: {self._faults[0]['text'].rstrip('.')}.")
        sentences.append(f"That took {self._limits.spending.usage.tokens:,} tokens.")
        return " ".join(sentences)

    def _about_reasoning(self, messages: list[Message], action_format: ActionFormat) -> str:
        was_refused = any(fault["fault"] == "reasoning" for fault in self._faults)
        if was_refused or "past_reasoning" in self._route.refuses:
            return "Its reasoning is refused when it goes back, so it is left out."
        if actions.originals_to_send(messages, self._route, action_format):
            return "Its reply went back as it came, with any reasoning."
        if self._route.has_tight_budget:
            return "Its reasoning is left out, since few tokens fit in a request."
        return "Its reasoning did not go back, since the format changed."

    def _why_stopped(self) -> str:
        if self._quota_wait:
            return f"its quota allows no request for {self._quota_wait:.0f} s. Check again then."
        if self._faults and self._faults[-1]["fault"] in _OUTAGES:
            reason = self._faults[-1]["text"].rstrip(".")
            suspect = _address_setting(self._route)
            return f"it does not answer ({reason}). Check {suspect}, or try again later."
        seconds = self._settings.model_timeout_seconds
        return f"it did not finish in {seconds:g} s. Raise MODEL_TIMEOUT_SECONDS, or take a faster model."

    def _what_to_try(self) -> str:
        """Return advice for a failure whose cause is not known. What the user has fixed is the suspect."""
        route = self._route
        if self._settings.action_format != "auto":
            return "Unset ACTION_FORMAT, so that the other formats are tried."
        if route.settings.protocol:
            return f"Try another {route.setting('protocol')}, or another model."
        if self._replies and self._replies[-1]["action_format"] != "text" and not self._faults:
            return "Try ACTION_FORMAT=text, or another model."
        return "Try another model."


def _address_setting(route: Route) -> str:
    if route.own_model is not None:
        return "your model's address"
    if route.settings.base_url or route.provider.local:
        return route.setting("base_url")
    return "your network"


def _quoted(reply: Reply) -> str:
    """Return the start of a reply's code, or of its words, on one line."""
    one_line = " ".join((reply.code or reply.text).split())
    return f"“{one_line[:_MOST_QUOTED_CHARS]}”"
