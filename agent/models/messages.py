"""Requests and completions, in a form that is the same for every provider."""

import functools
import json
import re
import string
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

from agent.models.route import Route
from agent.runtime.prompts import render
from agent.task import NativeCall, Original, Reply, Usage

Json = dict[str, Any]
Purpose = Literal["routine", "plan", "unstick", "check"]

OUTPUT_HEADING = "Observation:\n"
"""It stands above a step's output, unless that goes back as a tool's result."""

# Providers' finish reasons.
_MALFORMED = re.compile("malformed|unexpected_tool_call|too_many_tool_calls", re.IGNORECASE)
_BLOCKED = re.compile("filter|refusal|safety|recitation|prohibited|block|spii|escalation", re.IGNORECASE)
_BROKE_OFF = re.compile("error|abort|cancel|insufficient|missing|^other$|^language$", re.IGNORECASE)

_TOKENS_PER_MESSAGE = 4
_TOKENS_PER_IMAGE = 1200
_BYTES_PER_TOKEN = 4.2
_EXTRA_TOKENS_PER_SYMBOL = 0.35
_LETTERS_AND_SPACE = (string.ascii_letters + " ").encode()
_MOST_IMAGE_BYTES = 8 * 2**20


@dataclass(frozen=True)
class Message:
    """One turn of a conversation. Each image is the content of a PNG or JPEG file."""

    role: Literal["system", "user", "assistant", "tool"]
    text: str
    images: Sequence[bytes] = ()
    reply: Reply | None = field(default=None, repr=False)
    """The step that an assistant's message stands for. actions.py writes it in each model's format."""

    # Only actions.py sets these.
    calls: tuple[NativeCall, ...] = ()
    original: Original | None = None
    """What is sent in place of `text` and `calls`."""
    answers: NativeCall | None = None
    """The call whose result a tool's message is."""

    @property
    def is_plain(self) -> bool:
        """Whether it is only text and pictures."""
        return not (self.calls or self.original or self.answers)

    def without_images(self) -> "Message":
        """Return the message with a note in place of its images, for a model that cannot see."""
        if not self.images:
            return self
        note = render("history.unseen_images")
        return replace(self, text=f"{self.text}\n{note}", images=())

    def as_chat(self) -> Json:
        """Return the message in OpenAI's shape, with a note in place of each image, and no reasoning."""
        notes = [render("history.image") for _ in self.images]
        chat: Json = {"role": self.role, "content": "\n".join([self.text, *notes])}
        if self.calls:
            chat["tool_calls"] = [chat_call(call) for call in self.calls]
        if self.answers:
            chat["tool_call_id"] = self.answers.id
        return chat

    @functools.cached_property
    def size(self) -> int:
        """An estimate of its tokens."""
        total = _TOKENS_PER_MESSAGE + tokens(self.text) + _TOKENS_PER_IMAGE * len(self.images)
        total += sum(tokens(call.arguments_as_json) for call in self.calls)
        if self.original:
            total += self.original.reasoning_tokens
        return total


def chat_call(call: NativeCall) -> Json:
    """Return a call in OpenAI's shape."""
    function = {"name": call.name, "arguments": call.arguments_as_json}
    return {"id": call.id, "type": "function", "function": function}


@dataclass(frozen=True)
class Completion:
    """A model's reply as it arrived, before any code is read out of it."""

    text: str = ""
    tool_calls: list[Any] = field(default_factory=list)
    cut_off: bool = False
    """It stops because it reached its limit of tokens."""
    finish_reason: str = ""
    usage: Usage = field(default_factory=Usage)
    """The provider's own counts, with 0 for one that it left out. The cost is worked out later."""
    cache_write_tokens: int = 0
    """The part of the input that was written to the provider's cache. Only the price depends on it."""
    headers: Mapping[str, str] = field(default_factory=dict)
    reasoning: str = ""
    """Its thinking, as far as the provider shows it."""
    original: Any = None
    """The reply in the protocol's own form, if it holds more than text."""
    model: str = ""
    protocol: str = ""

    @classmethod
    def from_event(cls, event: Mapping[str, Any]) -> "Completion":
        """Return the completion that a trace's `model` event recorded."""
        return cls(
            text=event["text"],
            tool_calls=event["tool_calls"],
            cut_off=event["cut_off"],
            finish_reason=event["finish_reason"],
            usage=Usage.from_dict(event),
            reasoning=event["reasoning"],
            original=event["original"],
            model=event["model"],
            protocol=event["protocol"],
        )

    @property
    def is_malformed(self) -> bool:
        """Whether the provider could not parse a call that the model tried to make."""
        return bool(_MALFORMED.search(self.finish_reason))

    @property
    def is_blocked(self) -> bool:
        """Whether the provider withheld the reply, or the rest of it."""
        return bool(_BLOCKED.search(self.finish_reason))

    @property
    def broke_off(self) -> bool:
        """Whether a failure ended the reply before the model did."""
        return bool(_BROKE_OFF.search(self.finish_reason))


class Service(Protocol):
    """Something that a provider does besides chat, such as watching a video. gemini.py has an example.

    It is paced, priced and traced like chat. Its failure never pauses a run, or takes a model out of use.
    """

    @property
    def name(self) -> str:
        """Its key under `services` in providers.yaml, which says what models offer it."""

    def send(self, route: Route, prompt: str, max_tokens: int, timeout: float) -> Completion:
        """Make one request, and return its completion or raise a Fault."""


@dataclass(frozen=True)
class Request:
    """What is asked of a model, whichever model that turns out to be."""

    messages: Callable[[int], list[Message]]
    """Takes a budget in tokens, and returns the conversation, shortened to fit as far as that is possible."""
    wants_code: bool = False
    """It is an agent's step, so the reply is searched for code."""
    explains_format: bool = False
    """The system prompt leaves out how to give code, so the router adds that for the format that it uses."""
    think: bool = False
    """Let a reasoning model think before it replies."""
    varied: bool = False
    """Leave sampling to the provider, so that attempts at one question can differ."""
    cheap: bool = False
    """Prefer the cheapest model to the best one, whose quota the agent needs."""
    purpose: Purpose = "routine"
    """What it is for, which decides whether it is worth a strong model's request. See ration.py."""
    needs_vision: bool = False
    audio: tuple[str, bytes] | None = None
    """A file name and its sound, to be transcribed."""
    service: Service | None = None
    tools: Sequence[Json] = ()
    """Functions that the model may call, as OpenAI's schemas. The calls come in `Reply.native_calls`."""

    @functools.cached_property
    def tool_tokens(self) -> int:
        """An estimate of the tokens that declaring the tools adds to the prompt."""
        return schema_tokens(self.tools)


def schema_tokens(tools: Sequence[Json]) -> int:
    """Estimate the tokens that declaring these tools adds to a prompt."""
    if not tools:
        return 0
    return tokens(json.dumps(list(tools)))


def with_newest_images(messages: Sequence[Message], most: int) -> list[Message]:
    """Keep only the newest images that a request can hold, each once. A message that loses some says so.

    An image that comes again stays where it first stood, so that the provider's cache still matches.
    """
    wanted = _newest_images(messages, most)
    sent: set[bytes] = set()
    result = []
    for message in messages:
        images = list(dict.fromkeys(message.images))
        kept = [image for image in images if image in wanted and image not in sent]
        repeated = sum(image in sent for image in images)
        dropped = sum(image not in wanted for image in images)
        sent.update(kept)

        lines = [message.text]
        if repeated:
            lines.append(render("history.same_images", count=repeated))
        if dropped:
            lines.append(render("history.older_images", count=dropped))
        if len(kept) < len(message.images):
            message = replace(message, text="\n".join(lines), images=kept)
        result.append(message)
    return result


def _newest_images(messages: Sequence[Message], most: int) -> set[bytes]:
    newest: set[bytes] = set()
    bytes_left = _MOST_IMAGE_BYTES
    for message in reversed(messages):
        for image in reversed(message.images):
            if image not in newest and len(newest) < most and bytes_left > 0:
                newest.add(image)
                bytes_left -= len(image)
    return newest


def tokens(text: str) -> int:
    """Estimate a text's tokens with no tokenizer. Digits, punctuation and other scripts count for more."""
    data = text.encode(errors="replace")
    symbols = data.translate(None, delete=_LETTERS_AND_SPACE)
    return round(len(data) / _BYTES_PER_TOKEN + len(symbols) * _EXTRA_TOKENS_PER_SYMBOL)


def size(messages: Sequence[Message]) -> int:
    """Estimate a conversation's tokens."""
    return sum(message.size for message in messages)
