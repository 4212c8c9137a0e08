"""A model endpoint that enforces Groq's or Gemini's free limits, on a clock whose minute is short."""

import json
import math
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tests.fakes.model import completion, error
from tests.fakes.server import Reply

MINUTE = 2.0
CHARS_PER_TOKEN = 3.5


@dataclass(frozen=True)
class FreeLimits:
    """What one model may be asked for with a free key."""

    requests_a_minute: int
    requests_a_day: int
    tokens_a_minute: float = math.inf
    tokens_a_day: float = math.inf


_GROQ = FreeLimits(requests_a_minute=30, requests_a_day=1000, tokens_a_minute=8000, tokens_a_day=200_000)
_FLASH = FreeLimits(requests_a_minute=15, requests_a_day=20)
_LITE = FreeLimits(requests_a_minute=15, requests_a_day=500)
STRONG = ("gemini-3.8-flash", "gemini-4-hydrogen", "gemini-3.6-flash")
TIERS = {
    "groq": dict.fromkeys(["openai/gpt-oss-120b", "openai/gpt-oss-20b", "qwen/qwen3.8-27b"], _GROQ),
    "google": {**dict.fromkeys(STRONG, _FLASH), "gemini-3.5-flash-lite": _LITE},
}
_WAIT_FOR_A_NEW_DAY = 3600


@dataclass(frozen=True)
class _Served:
    at: float
    tokens: int


class FreeTier:
    """A FakeModel script item. A minute is a sliding window, and admission counts `max_tokens` too."""

    def __init__(self, provider: str, write: Callable[[dict[str, Any]], str]) -> None:
        self.refusals: Counter[str] = Counter()
        self._provider = provider
        self._write = write
        self._served_by_model: dict[str, list[_Served]] = defaultdict(list)
        self._lock = threading.Lock()

    def __call__(self, body: dict[str, Any]) -> Reply:
        text = self._write(body)
        input_tokens = round(len(whole_text(body)) / CHARS_PER_TOKEN)
        output_tokens = round(len(text) / CHARS_PER_TOKEN)
        admitted = self.admit(body["model"], input_tokens, output_tokens, body.get("max_tokens", 0))
        if isinstance(admitted, Reply):
            return admitted

        headers = {}
        if self._provider == "groq":
            headers["x-ratelimit-limit-tokens"] = _GROQ.tokens_a_minute
            headers["x-ratelimit-remaining-tokens"] = admitted
        return Reply(completion(text, usage=(input_tokens, output_tokens)), headers=headers)

    def admit(self, model: str, input_tokens: int, output_tokens: int, max_tokens: int) -> Reply | float:
        """Count a request and return the tokens left this minute, or else return the provider's refusal."""
        limits = TIERS[self._provider][model]
        asked = input_tokens + max_tokens
        with self._lock:
            now = time.monotonic()
            today = self._served_by_model[model]
            this_minute = [request for request in today if now - request.at < MINUTE]
            tokens_left = limits.tokens_a_minute - _total_tokens(this_minute)
            wait = this_minute[0].at + MINUTE - now if this_minute else 0
            if asked > limits.tokens_a_minute:
                return self._refuse(413, "TPM", limits.tokens_a_minute, 0)
            if _total_tokens(today) + asked > limits.tokens_a_day:
                return self._refuse(429, "TPD", limits.tokens_a_day, _WAIT_FOR_A_NEW_DAY)
            if len(today) >= limits.requests_a_day:
                return self._refuse(429, "RPD", limits.requests_a_day, _WAIT_FOR_A_NEW_DAY)
            if asked > tokens_left:
                return self._refuse(429, "TPM", limits.tokens_a_minute, wait)
            if len(this_minute) >= limits.requests_a_minute:
                return self._refuse(429, "RPM", limits.requests_a_minute, wait)
            today.append(_Served(now, input_tokens + output_tokens))
        return tokens_left - input_tokens - output_tokens

    def _refuse(self, status: int, quota: str, limit: float, wait: float) -> Reply:
        """Say no as the provider would. `quota` is TPM for tokens per minute, RPD for requests per day..."""
        self.refusals[f"{status} {quota}"] += 1
        period = "minute" if quota.endswith("M") else "day"
        if self._provider == "google":
            violation = {
                "quotaId": f"GenerateRequestsPer{period.title()}PerProjectPerModel",
                "quotaValue": str(limit),
            }
            details = [{"violations": [violation]}, {"retryDelay": f"{min(wait, MINUTE):.3f}s"}]
            message = "You exceeded your current quota"
            return error("google", 429, message, "RESOURCE_EXHAUSTED", details=details)
        start = "Request too large" if status == 413 else "Rate limit reached"
        unit = "tokens" if quota.startswith("T") else "requests"
        message = f"{start} on {unit} per {period} ({quota}): Limit {limit}. Please try again in {wait:.3f}s."
        return error("groq", status, message, "rate_limit_exceeded")


def whole_text(body: dict[str, Any]) -> str:
    """Return all that a model reads of a chat request: the tools, the messages, calls and reasoning."""
    texts = [json.dumps(tool) for tool in body.get("tools", ())]
    for message in body["messages"]:
        content = message.get("content") or ""
        if not isinstance(content, str):
            content = content[0]["text"]
        texts.append(message.get("reasoning_content", "") + content)
        texts += [call["function"]["arguments"] for call in message.get("tool_calls", ())]
    return "\n".join(texts)


def _total_tokens(requests: list[_Served]) -> int:
    return sum(request.tokens for request in requests)
