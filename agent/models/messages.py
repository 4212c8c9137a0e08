"""Requests and replies, in a form that is the same for every provider."""

import functools
import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from agent.prompts import render

_IMAGE_TOKENS = 1200
_WORDS = (string.ascii_letters + " ").encode()


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    text: str
    images: Sequence[bytes] = ()

    def without_images(self) -> "Message":
        return Message(self.role, f"{self.text}\n{render('history.unseen_images')}") if self.images else self

    @functools.cached_property
    def size(self) -> int:
        return 4 + tokens(self.text) + _IMAGE_TOKENS * len(self.images)


@dataclass(frozen=True)
class Request:
    messages: Callable[[int], list[Message]]
    """Gives the conversation, shortened as far as possible to that many tokens if it is longer."""
    wants_code: bool = False
    think: bool = False
    varied: bool = False
    """Leave sampling to the provider, so that attempts at one question can differ."""
    needs_vision: bool = False
    audio: tuple[str, bytes] | None = None
    """A file name and its sound, to be transcribed."""


@dataclass(frozen=True)
class Reply:
    text: str
    code: str | None = None
    """The one block of Python to run. `text` is then the thought before it."""
    tokens: tuple[int, int] = field(default=(0, 0), compare=False)
    """Sent and received."""


def tokens(text: str) -> int:
    """Estimate a text's tokens with no tokenizer. Digits, punctuation and other scripts count for more."""
    data = text.encode(errors="replace")
    return round(len(data) / 4.2 + len(data.translate(None, _WORDS)) * 0.35)


def size(messages: Sequence[Message]) -> int:
    return sum(message.size for message in messages)
