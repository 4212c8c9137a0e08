"""Reads a provider's error, in any of their shapes, as one of a few kinds that the router can act on.

The status and the error's fields decide. Its wording is read only where they leave the kind open.
"""

import contextlib
import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any, Literal

from agent.models import account

FaultKind = Literal[
    "minute",  # a minute's quota is used up
    "day",  # a day's or an hour's quota is used up
    "busy",  # the model is overloaded for everyone
    "credit",  # the account has no money left
    "key",  # the key is not accepted
    "account",  # the account may not be used, because of its country, its project or the like
    "retired",  # the model does not exist, or not for this key
    "too_large",  # the prompt, the reply's budget or the number of images is over a limit
    "parameter",  # the model does not take one of the request's options
    "must_think",  # the model's reasoning cannot be turned off
    "media",  # an image or a sound could not be read
    "refused",  # the request is objected to for any other reason
    "outage",  # the server failed, or cannot be reached
    "timeout",  # no reply came in time
    "format",  # the model does not take this action format: the tool, or the schema
    "malformed",  # the model's call, or its JSON, could not be read
    "reasoning",  # the reasoning of an earlier reply was not taken back
    "broke_off",  # a failure ended the reply early
    "empty",  # the reply had nothing in it
    "filtered",  # the reply was withheld
    "cut_off",  # the reply reached its limit of tokens too early to be of use
]

_ERROR_CODES: dict[FaultKind, set[str]] = {
    "credit": {"insufficient_quota", "payment_required", "billing_error"},
    "key": {"invalid_api_key", "wrong_api_key", "authentication_error"},
    "retired": {
        "model_not_found",
        "model_decommissioned",
        "model_not_supported",
        "invalid_model",
        "deploymentnotfound",
        "tier_not_allowed",
    },
    "too_large": {"context_length_exceeded", "exceed_context_size_error", "request_too_large"},
    "empty": {"output_parse_failed", "tool_use_failed"},
    "media": {"unsupported_file"},
    "refused": {"content_filter"},
}
"""The values of an error's `code` or `type` that settle its kind."""

_OPTIONAL_PARAMETERS = (
    "max_completion_tokens",
    "max_tokens",
    "max_output_tokens",
    "stop_sequences",
    "include",
    "reasoning_effort",
    "chat_template_kwargs",
    "prompt_cache_key",
    "output_config",
    "reasoning",
    "temperature",
    "thinking",
    "stop",
)
"""The parts of a request that it can do without."""

# The patterns below are searched for in an error's JSON, in lower case. Each joins the wordings of several
# providers. A group holds the number that the error states.

_OVERFLOW = (
    r"max(?:imum)? (?:context|prompt|input) length|exceeds the maximum number of tokens|request too large|"
    r"reduce the length|context (?:window|size|length exceeded)|(?:prompt|input) (?:is )?too long|"
    r"sequence length is greater"
)
_STATED_WINDOW = (
    r'"n_ctx": (\d+)|maximum \w+ length is (\d+)|tokens allowed \(?(\d+)|limit is (\d+)|'
    r"greater than (\d+)|> (\d+) maximum|with (\d+) maximum"
)
_STATED_LONGEST_REPLY = r"(?:at most|or equal to|maximum of|tokens: \d+ >|range.{0,30}\[1,) \W?(\d+)"
_STATED_RATE_LIMIT = r'limit:? (\d+)|"quotavalue": "(\d+)|(\d+) (?:requests|tokens) per min'
_STATED_WAIT = r'(?:again in|retry in|"retrydelay":) "?((?:\d+(?:\.\d+)?(?:ms|[hms]))+)'  # as in 9m38.016s
_NO_CREDIT = (
    r"credits are depleted|credit balance|spend(?:ing)?[ _](?:cap|limit)|api usage limits|"
    r"no remaining credits|insufficient (?:balance|credits)|key limit exceeded"
)
_NO_IMAGES = (
    r"multimodal|mmproj|content\W.{0,60}\bstring\b|image.{0,40}(?:not|only) supported|"
    r"(?:not|that) support.{0,20}image"
)
_NO_SUCH_MODEL = (
    r"not a valid model|no longer available|"
    r"model\b.{0,80}(?:not exist|decommissioned|been deprecated|not found)"
)
_NO_SYSTEM_ROLE = (
    r"system (?:role|message)|developer instruction|(?:support|role:?) \W+(?:system|developer)\W"
)
_MUST_THINK = (
    r"reasoning is mandatory|(?:reasoning|thinking).{0,60}cannot be (?:disabled|turned off)|"
    r"only works in thinking mode|effort.{0,20}does not support \W+none"
)
_NO_SUCH_EFFORT = r"not support effort level"
_BAD_KEY = (
    r"api_key_invalid|key not valid|key expired|"
    r"(?:valid|incorrect|wrong|missing) (?:x-)?(?:api|auth)[ _-]?key|"
    r"api[ _-]?key (?:is |was )?(?:invalid|incorrect|missing|not found|revoked)"
)
_CONTENT = (
    r"flagged|filter|moderation|safety|prohibited|inappropriate|sensitive|harmful|invalid_prompt|"
    r"(?:content|usage)[ _](?:management )?polic|content exists risk|prompt.{0,20}blocked"
)
_BUSY = r"upstream_provider_shared_pool|rate-limited upstream|capacity exceeded"
_DAYS_QUOTA_NAME = r"perday|-per-day|\([tr]pd\)|\(as[dh]\)"
_PERIOD = r"(?P<day>per[ -]?(?:day|hour)\b|\bdaily\b|\bhourly\b)|per[ -]?(?:min|sec)|\([a-z]+pm\)"
_SALES_TALK = (
    r"\b(?:upgrade|to (?:raise|increase|unlock)|need more)\b[^.,;\"]*"  # Upgrade to raise your limit
)
_OUTPUT_TOKENS_PER_MINUTE = r"\(otpm\)|output tokens per"
_TOKENS_PER_MINUTE = r"\(tpm\)|tokens? ?per ?m|token_quota|token_count"
_REQUESTS_PER_MINUTE = r"\(rpm\)|requests? ?per ?m"
_COMPLAINT = r"support|unknown|unrecogni|invalid|not (?:allowed|permitted)|must be|deprecated|parameter"
_UNPARSED_OUTPUT = r"harmony|output messages|message header|expecting start token|error parsing tool call"
"""The server could not parse what its own model wrote."""

_THOUSANDS_COMMA = re.compile(r"(?<=\d),(?=\d{3})")
_SECONDS_PER_UNIT = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_MOST_MESSAGE_CHARS = 400
_MOST_SEARCHED_CHARS = 4000
_SHORTEST_USEFUL_REPLY = 500
_TOO_SOON_FOR_A_DAY_SECONDS = 60


class ModelError(Exception):
    """No model could answer this request, though they may answer others."""


class Refused(ModelError):
    """A provider objects to something that the request holds."""


@dataclass
class Fault(Exception):
    """One failed request. The router retries it, waits or moves on, depending on its kind."""

    kind: FaultKind
    message: str
    wait: float | None = None
    """Seconds, if the provider said."""
    limit: int | None = None
    unit: Literal["tokens", "requests", "window", "reply", "images"] | None = None
    """What `limit` counts: tokens or requests a minute, tokens in the window or a reply, or images."""
    parameter: str | None = None
    """The part of the request that the provider does not take."""
    status: int | None = None
    """The HTTP status, if it was an HTTP error."""
    advice: str = ""
    """For a fault of the account: its cause, and the way out."""
    is_about_content: bool = False
    """For a refusal: it objects to what the request says, as a filter does."""


def error_of(body: Any) -> dict[str, Any]:
    """Return the error in a body. Gemini wraps it in an array, and the HF router's is a string."""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error") or body
    if isinstance(body, dict):
        return body
    return {"message": str(body)}


class _HttpError:
    """A provider's error, ready to be searched."""

    def __init__(self, status: int, headers: Mapping[str, str], body: Any) -> None:
        self.fields = error_of(body)
        self.status = _real_status(status, self.fields)

        explanation = str(self.fields.get("message") or self.fields.get("detail") or self.fields)
        one_line = " ".join(explanation.split())
        self.message = f"{self.status}: {one_line[:_MOST_MESSAGE_CHARS]}"

        as_json = json.dumps(self.fields)[:_MOST_SEARCHED_CHARS]
        self.text = _THOUSANDS_COMMA.sub("", as_json.lower())
        self.allows_no_requests = headers.get("x-ratelimit-limit-req-minute") == "0"  # Mistral's
        self.wait = _wait_in_headers(headers)
        if self.wait is None:
            self.wait = _wait_in_text(self.text)

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text))

    def number(self, pattern: str) -> int | None:
        """Return the number in whichever of the pattern's groups matched, or None."""
        match = re.search(pattern, self.text)
        if not match:
            return None
        return int(match[match.lastindex or 0])

    def fault(self, kind: FaultKind, **details: Any) -> Fault:
        if kind == "refused":
            details["is_about_content"] = self.says(_CONTENT)
        return Fault(kind, self.message, status=self.status, **details)


def classify(status: int, headers: Mapping[str, str], body: Any) -> Fault:
    """Return the Fault that an HTTP error stands for."""
    error = _HttpError(status, headers, body)
    fault = _about_the_account(error) or _by_code_or_status(error)
    if fault:
        return fault
    if _is_web_page(error.status, body):
        message = f"{error.status}: a web page came back, from a proxy or a wrong address"
        return Fault("outage", message, error.wait)
    return _by_wording(error) or _by_general_status(error)


def _real_status(status: int, fields: dict[str, Any]) -> int:
    """Return the status that an error means. OpenRouter and vLLM can send one with 200."""
    if status != HTTPStatus.OK:
        return status
    code = fields.get("code")
    if isinstance(code, int):
        return code
    return HTTPStatus.BAD_GATEWAY.value


def _about_the_account(error: _HttpError) -> Fault | None:
    """Return the fault if the error is about the account. Providers give those the status of a bad key."""
    if error.status not in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        return None
    if _kind_by_code(error) not in (None, "key"):  # its text may quote what the model wrote
        return None
    if error.says(_NO_CREDIT):
        return error.fault("credit")
    advice = account.advice_for(error.text)
    if advice:
        return error.fault("account", advice=advice)
    return None


def _by_code_or_status(error: _HttpError) -> Fault | None:
    """Return the fault if the error's code or its status can mean only one thing."""
    kind = _kind_by_code(error)
    if kind == "too_large" or error.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        return _too_large(error)
    if error.status == HTTPStatus.PAYMENT_REQUIRED:
        affordable = error.number(r"can only afford (\d+)")
        if affordable and affordable >= _SHORTEST_USEFUL_REPLY:
            return error.fault("too_large", limit=affordable, unit="reply")
    if kind:
        return error.fault(kind, wait=0)
    if error.status == HTTPStatus.UNAUTHORIZED:
        return error.fault("key", wait=0)
    if error.status == HTTPStatus.PAYMENT_REQUIRED:
        return error.fault("credit", wait=0)
    if error.status == HTTPStatus.TOO_MANY_REQUESTS:
        return _rate_limit(error)
    return None


def _kind_by_code(error: _HttpError) -> FaultKind | None:
    codes = {str(error.fields.get(name)).lower() for name in ("code", "type")}
    for kind, known_codes in _ERROR_CODES.items():
        if codes & known_codes:
            return kind
    return None


def _is_web_page(status: int, body: Any) -> bool:
    """Whether the body comes from an ordinary web server, and not from an API."""
    if not isinstance(body, str):
        return False
    return status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND) or body.lstrip().startswith("<")


def _by_wording(error: _HttpError) -> Fault | None:
    """Return one of the faults that servers give with a 400, a 404 or a 500 alike."""
    if error.says(_NO_IMAGES):
        return error.fault("parameter", parameter="images")
    if error.says(_UNPARSED_OUTPUT):
        return error.fault("empty", wait=0)
    if error.says(_OVERFLOW):
        return _too_large(error)
    return None


def _by_general_status(error: _HttpError) -> Fault:
    """Return the fault that a status usually stands for."""
    is_server_error = error.status >= HTTPStatus.INTERNAL_SERVER_ERROR
    if is_server_error or error.status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT):
        return error.fault("outage", wait=error.wait)
    if error.status == HTTPStatus.FORBIDDEN:
        if error.says("moderation|flagged"):
            return error.fault("refused")
        return error.fault("key")
    if error.status == HTTPStatus.NOT_FOUND:
        return error.fault("retired")
    return _bad_request(error)


def _too_large(error: _HttpError) -> Fault:
    """Tell which limit a request was over, and how large that limit is."""
    limit = error.number(r"limit:? (\d+)")
    if limit and error.says(_OUTPUT_TOKENS_PER_MINUTE):
        return error.fault("too_large", limit=limit, unit="reply")
    if error.says(r"per minute|per min\b|\(tpm\)"):
        return error.fault("too_large", limit=limit, unit="tokens")
    return error.fault("too_large", limit=error.number(_STATED_WINDOW), unit="window")


def _rate_limit(error: _HttpError) -> Fault:
    """Tell apart the things that a 429 can mean. Waiting a minute cures only one of them."""
    if error.says(_BUSY):
        return error.fault("busy", wait=error.wait)
    complaint = re.sub(_SALES_TALK, "", error.text)
    if re.search(_NO_CREDIT, complaint):
        return error.fault("credit")
    if error.says("request too large"):
        return _too_large(error)
    if error.says(r"limit: 0\b") or error.allows_no_requests:
        return Fault("retired", f"this key has no quota for it ({error.message})")
    if _is_days_limit(complaint):
        if not error.says("perday"):
            return error.fault("day", wait=error.wait)
        # Gemini states the day's limit. It often suggests a few seconds, although the day's quota is gone.
        limit = error.number(_STATED_RATE_LIMIT)
        if (error.wait or 0) <= _TOO_SOON_FOR_A_DAY_SECONDS:
            return error.fault("day", limit=limit)
        return error.fault("day", wait=error.wait, limit=limit)

    if error.says(_OUTPUT_TOKENS_PER_MINUTE):
        return error.fault("minute", wait=error.wait)
    unit = None
    if error.says(_TOKENS_PER_MINUTE):
        unit = "tokens"
    elif error.says(_REQUESTS_PER_MINUTE):
        unit = "requests"
    return error.fault("minute", wait=error.wait, limit=error.number(_STATED_RATE_LIMIT), unit=unit)


def _is_days_limit(complaint: str) -> bool:
    """Whether a 429 is about a day or an hour. If it names several periods, the first one counts."""
    if re.search(_DAYS_QUOTA_NAME, complaint):  # Gemini lists every quota that ran out
        return True
    period = re.search(_PERIOD, complaint)
    return bool(period and period["day"])


def _bad_request(error: _HttpError) -> Fault:
    """Read a 400 whose fields name no cause."""
    if error.says(_BAD_KEY):
        return error.fault("key")
    if error.says(_NO_SUCH_MODEL):
        return error.fault("retired")
    if error.says(_MUST_THINK):
        return error.fault("must_think")
    longest_reply = error.number(_STATED_LONGEST_REPLY)
    if longest_reply and error.says(r"max_(?:completion_)?tokens"):
        return error.fault("too_large", limit=longest_reply, unit="reply")
    if error.says(r"\bimage"):
        return error.fault("media")
    parameter = _refused_parameter(error)
    if parameter:
        return error.fault("parameter", parameter=parameter)
    return error.fault("refused")


def _refused_parameter(error: _HttpError) -> str | None:
    """Return the part of the request that the error objects to, or None."""
    named = str(error.fields.get("param"))
    if named in _OPTIONAL_PARAMETERS:
        return named
    if error.says(_NO_SYSTEM_ROLE):
        return "system"
    if error.says(_NO_SUCH_EFFORT):
        return "thinking"
    if named.startswith(("input", "messages")):  # a 'reasoning' there is a part of the conversation
        return None
    message = str(error.fields.get("message") or error.text).lower()[:_MOST_SEARCHED_CHARS]
    for word in re.findall(r"[a-z_]+", message):
        if word in _OPTIONAL_PARAMETERS and _is_used_as_a_name(word, message):
            return str(word)
    return None


def _is_used_as_a_name(word: str, message: str) -> bool:
    """Whether a word names a parameter in the message. In "please stop sending these", it does not."""
    is_quoted = re.search(rf"['\"`]{word}\W", message)
    if is_quoted or "_" in word:
        return True
    is_a_verb = re.search(rf"{word} \w+ing", message)
    return bool(re.search(_COMPLAINT, message)) and not is_a_verb


def _wait_in_headers(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that Retry-After asks for. It holds a number or a date."""
    retry_after = headers.get("retry-after")
    if not retry_after:
        return None
    with contextlib.suppress(ValueError):
        return max(float(retry_after), 0)
    with contextlib.suppress(ValueError):
        retry_at = parsedate_to_datetime(retry_after).timestamp()
        return max(retry_at - time.time(), 0)
    return None


def _wait_in_text(text: str) -> float | None:
    """Return the longest wait that an error's text asks for, in seconds."""
    durations = re.findall(_STATED_WAIT, text)
    if durations:
        return max(_seconds(duration) for duration in durations)
    reset = re.search(r'"x-ratelimit-reset": "(\d{13})"', text)  # OpenRouter: a time, in milliseconds
    if reset:
        reset_at = int(reset[1]) / 1000
        return max(reset_at - time.time(), 0)
    return None


def _seconds(duration: str) -> float:
    """Convert a duration such as 9m38.016s to seconds."""
    parts = re.findall(r"([\d.]+)(ms|[hms])", duration)
    return sum(float(number) * _SECONDS_PER_UNIT[unit] for number, unit in parts)
