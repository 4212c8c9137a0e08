"""A course-sized run on a free Gemini key that misbehaves as reported: python -m benchmarks.gemini_key

The model is a script on a loopback server, so this measures the harness and no accuracy. The server has a
free key's daily limits, fails three in four requests for code that declare no tool, and answers 400 to a call
without its signature. An overload lasts a real 45 seconds, and its 503s count against the day.
"""

import json
import random
import sys
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any
from unittest import mock

from benchmarks import free_tier, loopback
from benchmarks.agent import QUESTION_COUNT, StrongRequests, next_code, run_ours, site
from tests.fakes.model import code, completion, error
from tests.fakes.server import Reply, Server
from tests.fakes.strict import StrictProvider

OVERLOAD_SECONDS = 45
REQUESTS_BEFORE_OVERLOAD = 30
MALFORMED_SHARE = 0.75
MODELS = tuple(free_tier.TIERS["google"])


@dataclass(frozen=True)
class Scenario:
    name: str
    protocol: str = "gemini"
    overloaded: tuple[str, ...] = ()
    action_format: str = "auto"


SCENARIOS = (
    Scenario("no overload"),
    Scenario("every model overloaded", overloaded=MODELS),
    Scenario("the strong models overloaded", overloaded=free_tier.STRONG),
    Scenario("every model overloaded, on the OpenAI-compatible route", "chat", MODELS),
    Scenario("for comparison, ACTION_FORMAT=text", action_format="text"),
)


class Gemini:
    """A StrictProvider's script item, for either protocol."""

    def __init__(self, overloaded: tuple[str, ...]) -> None:
        self.counts: Counter[str] = Counter()
        self._overloaded = overloaded
        self._overload_ends_at: float | None = None
        self._quota = free_tier.FreeTier("google", lambda _: "")
        self._chance = random.Random(0)

    def __call__(self, model: str, body: dict[str, Any]) -> object:
        admitted = self._quota.admit(model, 0, 0, 0)
        if isinstance(admitted, Reply):
            return admitted
        self.counts["requests"] += 1
        if self._is_overloaded(model):
            self.counts["strong requests lost"] += int(model in free_tier.STRONG)
            return error("google", 503, "This model is currently experiencing high demand.", "UNAVAILABLE")

        source = next_code(*text_and_steps(body))
        if "tools" in body:
            return [source]
        if self._chance.random() < MALFORMED_SHARE:
            self.counts["malformed"] += 1
            if "contents" in body:
                return Reply({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]})
            return Reply(completion(None, "function_call_filter: MALFORMED_FUNCTION_CALL"))
        return code(source)

    def _is_overloaded(self, model: str) -> bool:
        if self.counts["requests"] < REQUESTS_BEFORE_OVERLOAD:
            return False
        if self._overload_ends_at is None:
            self._overload_ends_at = time.monotonic() + OVERLOAD_SECONDS
        return model in self._overloaded and time.monotonic() < self._overload_ends_at


def text_and_steps(body: dict[str, Any]) -> tuple[str, int]:
    """Return a request's conversation as text, with "Observation:" above each result, and its steps."""
    texts = []
    steps = 0
    for turn in body.get("contents") or body["messages"]:
        steps += int(turn["role"] in ("model", "assistant"))
        if turn["role"] == "tool":
            texts.append("Observation:")
        texts.append(turn.get("content") or "")
        for part in turn.get("parts", ()):
            texts.append(part.get("text", ""))
            if "functionResponse" in part:
                texts += ["Observation:", part["functionResponse"]["response"]["output"]]
    return "\n".join(texts), steps


def run(scenario: Scenario, web: Server) -> bool:
    """Print how the run went, and return whether every question was answered and checked."""
    answers = {
        f"What is the password on the fourth page of register {number}?": f"key{number}x4"
        for number in range(QUESTION_COUNT)
    }
    gemini = Gemini(scenario.overloaded)
    fake = StrictProvider(Server, gemini, models=MODELS)
    local = loopback.settings_for(web)
    settings = fake.settings(scenario.protocol, "google", action_format=scenario.action_format, **local)
    strong = StrongRequests()
    start = time.monotonic()
    with (
        mock.patch("agent.models.pacer.MINUTE", free_tier.MINUTE),
        mock.patch("agent.models.choice.PATIENCE", 10 * free_tier.MINUTE / 60),
    ):
        rows = run_ours(list(answers), settings, strong)
    fake.server.close()

    right = sum(row.prediction == answers[row.question] for row in rows)
    print(
        f"{scenario.name}: {right} of {QUESTION_COUNT} right, "
        f"{len(strong.checks)} checked by a strong model, "
        f"{len(fake.refusals)} requests refused for their form, {json.dumps(gemini.counts)}, "
        f"{time.monotonic() - start:.0f} s",
        flush=True,
    )
    return right == len(strong.checks) == QUESTION_COUNT


def main() -> None:
    """Run every scenario, or those whose numbers, from 1, are on the command line."""
    numbers = [int(word) for word in sys.argv[1:]] or range(1, len(SCENARIOS) + 1)
    web = Server(site)
    missed = False
    for number in numbers:
        scenario = SCENARIOS[number - 1]
        is_met = run(scenario, web)
        if not is_met and scenario.action_format == "auto":
            missed = True
    sys.exit(missed)


if __name__ == "__main__":
    main()
