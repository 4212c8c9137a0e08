"""One result of a search, whichever service found it."""

import html
import re
from dataclasses import dataclass, field

MAX_HITS = 10
"""For one query."""
_HIGHLIGHT_TAG = re.compile(r"</?(?:b|em|strong|span)\b[^<>]*>")  # <b> or </span>


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    snippet: str
    fallback: str = field(default="", compare=False)
    """The service that found it, if that was a fallback."""
    is_answer_box: bool = False
    """It is the service's own answer, which stands before the pages. It may have no title and no URL."""


def strip_markup(title_or_snippet: object) -> str:
    """Return a title or snippet on one line, without the HTML that highlights matches."""
    text = str(title_or_snippet or "")
    text = html.unescape(_HIGHLIGHT_TAG.sub("", text))
    return " ".join(text.split())
