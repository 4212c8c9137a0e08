"""Requests and completions, in a form that is the same for every provider."""

import functools
import json
import string
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from agent.models.route import Route
from agent.runtime.prompts import render
from agent.task import Usage

Json = dict[str, Any]
Purpose = Literal["routine", "plan", "unstick", "check"]

_TOKENS_PER_MESSAGE = 4
_TOKENS_PER_IMAGE = 1200
_BYTES_PER_TOKEN = 4.2
_EXTRA_TOKENS_PER_SYMBOL = 0.35
_LETTERS_AND_SPACE = (string.ascii_letters + " ").encode()
_MOST_IMAGE_BYTES = 8 * 2**20


@dataclass(frozen=True)
class Message:
    """One turn of a conversation. Each image is the content of a PNG or JPEG file."""

    role: Literal["system", "user", "assistant"]
    text: str
    images: Sequence[bytes] = ()

    def without_images(self) -> "Message":
        """Return the message with a note in place of its images, for a model that cannot see."""
        if not self.images:
            return self
        note = render("history.unseen_images")
        return Message(self.role, f"{self.text}\n{note}")

    def as_chat(self) -> dict[str, str]:
        """Return the message in OpenAI's shape, with a note in place of each image."""
        notes = [render("history.image") for _ in self.images]
        return {"role": self.role, "content": "\n".join([self.text, *notes])}

    @functools.cached_property
    def size(self) -> int:
        """An estimate of its tokens."""
        return _TOKENS_PER_MESSAGE + tokens(self.text) + _TOKENS_PER_IMAGE * len(self.images)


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
        if not self.tools:
            return 0
        return tokens(json.dumps(list(self.tools)))


def with_newest_images(messages: Sequence[Message], most: int) -> list[Message]:
    """Keep only the newest images that a request can hold. A message that loses some says so."""
    images_left = most
    bytes_left = _MOST_IMAGE_BYTES
    result: list[Message] = []
    for message in reversed(messages):
        kept: list[bytes] = []
        for image in reversed(message.images):
            if images_left > 0 and bytes_left > 0:
                kept.insert(0, image)
                images_left -= 1
                bytes_left -= len(image)
        dropped = len(message.images) - len(kept)
        if dropped:
            note = render("history.older_images", count=dropped)
            message = Message(message.role, f"{message.text}\n{note}", kept)
        result.append(message)
    result.reverse()
    return result


def tokens(text: str) -> int:
    """Estimate a text's tokens with no tokenizer. Digits, punctuation and other scripts count for more."""
    data = text.encode(errors="replace")
    symbols = data.translate(None, delete=_LETTERS_AND_SPACE)
    return round(len(data) / _BYTES_PER_TOKEN + len(symbols) * _EXTRA_TOKENS_PER_SYMBOL)


def size(messages: Sequence[Message]) -> int:
    """Estimate a conversation's tokens."""
    return sum(message.size for message in messages)
