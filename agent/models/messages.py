"""Requests and replies, in a form that is the same for every provider."""

import functools
import string
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from agent.models.route import Route
from agent.runtime.prompts import render

Purpose = Literal["routine", "plan", "unstick", "check"]
_IMAGE_TOKENS = 1200
_MOST_IMAGE_BYTES = 8 * 2**20
_WORDS = (string.ascii_letters + " ").encode()


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    text: str
    images: Sequence[bytes] = ()

    def without_images(self) -> "Message":
        return Message(self.role, f"{self.text}\n{render('history.unseen_images')}") if self.images else self

    def as_chat(self) -> dict[str, str]:
        """Return it in OpenAI's shape, with a note in place of each image."""
        notes = [render("history.image") for _ in self.images]
        return {"role": self.role, "content": "\n".join([self.text, *notes])}

    @functools.cached_property
    def size(self) -> int:
        return 4 + tokens(self.text) + _IMAGE_TOKENS * len(self.images)


@dataclass
class Completion:
    """A reply as it arrived. Token counts are None if the provider left them out."""

    text: str = ""
    tool_calls: list[Any] = field(default_factory=list)
    cut_off: bool = False
    input_tokens: int | None = None
    output_tokens: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    cached_tokens: int = 0
    """The part of the input that was read from the provider's cache."""
    reasoning_tokens: int = 0
    """The part of the output that was thinking."""
    cache_write_tokens: int = 0
    finish_reason: str = ""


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
    messages: Callable[[int], list[Message]]
    """Gives the conversation, shortened as far as possible to that many tokens if it is longer."""
    wants_code: bool = False
    think: bool = False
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
    tools: Sequence[dict[str, Any]] = ()


def with_newest_images(messages: Sequence[Message], most: int) -> list[Message]:
    """Keep only the newest images that a request can hold. A message that loses some says so."""
    kept, room = [], _MOST_IMAGE_BYTES
    for message in reversed(messages):
        images: list[bytes] = []
        for image in reversed(message.images):
            if most > 0 and room > 0:
                images.insert(0, image)
                most, room = most - 1, room - len(image)
        if lost := len(message.images) - len(images):
            note = render("history.older_images", count=lost)
            message = Message(message.role, f"{message.text}\n{note}", images)
        kept.append(message)
    return kept[::-1]


def tokens(text: str) -> int:
    """Estimate a text's tokens with no tokenizer. Digits, punctuation and other scripts count for more."""
    data = text.encode(errors="replace")
    return round(len(data) / 4.2 + len(data.translate(None, _WORDS)) * 0.35)


def size(messages: Sequence[Message]) -> int:
    return sum(message.size for message in messages)
