"""Reads a provider's error, in any of their shapes, as one of a few kinds that the router can act on."""

import contextlib
import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

Kind = Literal[
    "minute", "day", "credit", "key", "retired", "too_large", "parameter", "media", "refused",
    "outage", "timeout", "empty", "cut_off",
]  # fmt: skip

_OPTIONAL = (
    "max_completion_tokens max_tokens reasoning_effort chat_template_kwargs reasoning temperature stop"
)
_OVERFLOW = (
    r"context_length_exceeded|maximum context length|exceed_context_size|"
    r"exceeds the maximum number of tokens|request too large|reduce the length|context (?:window|size)|"
    r"prompt is too long|sequence length is greater"
)
_WINDOW = (
    r'"n_ctx": (\d+)|maximum context length is (\d+)|tokens allowed \(?(\d+)|limit is (\d+)|'
    r"greater than (\d+)|> (\d+) maximum"
)
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


class ModelError(Exception):
    """No model could answer this request, though they may answer others."""


class Refused(ModelError):
    """A provider objects to something that the request holds."""


@dataclass
class Fault(Exception):
    """One failed request. The router retries it, waits or moves on, depending on its kind."""

    kind: Kind
    message: str
    wait: float | None = None
    """Seconds, if the provider said."""
    limit: int | None = None
    unit: Literal["tokens", "requests", "window", "reply", "images"] | None = None
    """What `limit` counts: tokens or requests a minute, tokens in the window or a reply, or images."""
    parameter: str | None = None


def error_of(body: Any) -> dict[str, Any]:
    """Return the error in a body. Gemini wraps it in an array, and the HF router's is a string."""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error") or body
    return body if isinstance(body, dict) else {"message": str(body)}


def classify(status: int, headers: Mapping[str, str], body: Any) -> Fault:
    """Return the Fault that an HTTP error stands for."""
    error = error_of(body)
    if status == 200:  # OpenRouter puts the status in the body
        status = error["code"] if isinstance(error.get("code"), int) else 502
    message = f"{status}: {' '.join(str(error.get('message') or error.get('detail') or error).split())[:400]}"
    text = json.dumps(error).lower()

    def says(pattern: str) -> bool:
        return bool(re.search(pattern, text))

    def number(pattern: str) -> int | None:
        match = re.search(pattern, re.sub(r"(?<=\d),(?=\d{3})", "", text))
        return int(match[match.lastindex or 0]) if match else None

    output_only = says(r"\(otpm\)|output tokens per")
    if status == 402 and (affordable := number(r"can only afford (\d+)")) and affordable >= 500:
        return Fault("too_large", message, limit=affordable, unit="reply")
    if status == 402 or says("insufficient_quota|credits are depleted"):
        return Fault("credit", message)
    if status == 413 or (says(_OVERFLOW) and (status != 429 or says("request too large"))):
        if output_only and (most := number(r"limit:? (\d+)")):
            return Fault("too_large", message, limit=most, unit="reply")
        if says(r"per minute|per min\b|\(tpm\)"):
            return Fault("too_large", message, limit=number(r"limit:? (\d+)"), unit="tokens")
        return Fault("too_large", message, limit=number(_WINDOW), unit="window")
    if status == 429:
        wait = _wait(headers, text)
        if says(r"limit: 0\b"):
            return Fault("retired", f"this key has no quota for it ({message})")
        if says(r"per[ -]?(?:day|hour)|\([tr]pd\)|\(as[dh]\)|\bdaily\b"):
            # Gemini suggests a few seconds even when the day's quota is gone.
            return Fault("day", message, wait=None if says("perday") else wait)
        limit = None if output_only else number(r'limit:? (\d+)|"quotavalue": "(\d+)')
        if says(r"\(tpm\)|tokens? ?per ?m|token_quota|token_count"):
            return Fault("minute", message, wait, limit, "tokens")
        return Fault(
            "minute", message, wait, limit, "requests" if says(r"\(rpm\)|requests? ?per ?m") else None
        )
    if status == 404 or says(
        r"model_not_found|model_decommissioned|model_not_supported|not a valid model|no longer available|"
        r"model\b.{0,80}(?:does not exist|decommissioned|been deprecated|not found)"
    ):
        return Fault("retired", message)
    if (status in (401, 403) and not says("moderation|flagged")) or says(
        r"api_key_invalid|valid api key|key not valid|key expired|location is not supported"
    ):
        return Fault("key", message)
    if says(r"max_(?:completion_)?tokens") and (
        most := number(r"(?:at most|or equal to|maximum of) \W?(\d+)")
    ):
        return Fault("too_large", message, limit=most, unit="reply")
    if says("output_parse_failed|tool_use_failed"):
        return Fault("empty", message, wait=0)
    if says(
        r"multimodal|mmproj|content\W.{0,60}\bstring\b|"
        r"image.{0,40}(?:not|only) supported|not support.{0,20}image"
    ):
        return Fault("parameter", message, parameter="images")
    if status < 500 and says(r"\bimage"):
        return Fault("media", message)
    if status in (400, 422):
        named = re.search(
            rf"(?<![a-z_])({'|'.join(_OPTIONAL.split())})(?![a-z_])", f"{error.get('param')} {text}"
        )
        if named or says("thinking"):
            return Fault("parameter", message, parameter=named[1] if named else "reasoning_effort")
        if says(r"system (?:role|message)|developer instruction"):
            return Fault("parameter", message, parameter="system")
    return Fault(
        "outage" if status >= 500 or status in (408, 409) else "refused", message, _wait(headers, text)
    )


def _wait(headers: Mapping[str, str], text: str) -> float | None:
    """Return the seconds that the provider asks us to wait, if it says."""
    if told := headers.get("retry-after"):
        with contextlib.suppress(ValueError):
            return max(float(told), 0)
        with contextlib.suppress(ValueError):
            return max(parsedate_to_datetime(told).timestamp() - time.time(), 0)
    if match := re.search(
        r'(?:try again in|retry in|"retrydelay":) "?((?:\d+(?:\.\d+)?(?:ms|[hms]))+)', text
    ):
        return sum(float(n) * _SECONDS[unit] for n, unit in re.findall(r"([\d.]+)(ms|[hms])", match[1]))
    if match := re.search(r'"x-ratelimit-reset": "(\d{13})"', text):  # OpenRouter: a time, in milliseconds
        return max(int(match[1]) / 1000 - time.time(), 0)
    return None
