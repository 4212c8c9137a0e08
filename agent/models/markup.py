"""Reads the marks that a server should have taken out of a reply: thinking, calls and the end of a turn.

Each family of models has marks of its own, but all are tags with telling words in them, such as `<think>`
or `<|tool_call>`. So a mark is known by its shape and its words, and not by its model.
What stands in code or in quotes is never a mark.
"""

import re
from collections import deque
from dataclasses import dataclass
from typing import Any

from agent.models.code_blocks import python_spans
from agent.models.tool_calls import object_at

_BAR = "[|｜‖]"
_SPECIAL_TOKEN = rf"</?{_BAR}[^<>\n]{{1,120}}>|<[\w/]{{1,40}}{_BAR}>|</s>|<eos>|<\w+_of_turn>"
_TELLING_TAG = (
    r"</?(?:\w+:)?(?:think(?:ing)?|thought|reasoning|tool_calls?|function_calls?|arg_key|arg_value)>"
    # These are ordinary words of XML too, so an opening one counts only if it names something.
    r"|<(?:function|invoke|parameter)(?:=| name=)[^<>\n]{1,120}>|</(?:function|invoke|parameter)>"
)
_OTHER_BRACKETS = r"\[/?(?:THINK|TOOL_CALLS|ARGS)\]|◁/?think▷"
_MARK = re.compile(f"{_SPECIAL_TOKEN}|{_TELLING_TAG}|{_OTHER_BRACKETS}")
_QUOTED = re.compile(
    r"""
    (?<![\w\\]) [rbf]{0,2} (?P<quote>["'`])     # not an apostrophe
    (?: \\. | (?!(?P=quote))[^\\\n] )*+         # within one line, as in Python or JSON
    (?P=quote) (?!\w)
    """,
    re.VERBOSE,
)

_THINKING = re.compile(r"think|thought|reasoning", re.IGNORECASE)
_CALL = re.compile(r"call|invoke|function", re.IGNORECASE)
_END_OF_TURN = re.compile(r"end(?!_of_box)|eot|eos|turn|stop|</s>", re.IGNORECASE)
_CLOSING = re.compile(rf"^./|(?<![a-z])end(?![a-z])|^<\w+{_BAR}>", re.IGNORECASE)
_FIRST_ATTRIBUTE = re.compile(r"""=\s*["']?([\w.-]+)""")
_LABEL_WORDS = ("call", "function")
"""They stand before a function's name, as in `call:python`."""


@dataclass(frozen=True)
class _Mark:
    text: str
    start: int
    end: int

    @property
    def is_closing(self) -> bool:
        return bool(_CLOSING.search(self.text))

    @property
    def is_about_a_call(self) -> bool:
        name, _, _ = self.text.partition("=")
        return bool(_CALL.search(name))


def has_marks(text: str) -> bool:
    """Whether a text holds a model's marks, outside code and quotes."""
    return bool(_marks(text))


def without_special_tokens(text: str) -> str:
    """Return the text with every token such as `<|im_end|>` removed, wherever it stands."""
    return re.sub(_SPECIAL_TOKEN, "", text)


def without_thinking(text: str) -> str:
    """Return a reply without its thinking, also if a template opened that, or if it was never closed."""
    kept = ""
    position = 0
    opening = None
    for mark in _marks(text):
        names_thinking = bool(_THINKING.search(mark.text) or _THINKING.match(text, mark.end))
        if opening:
            if mark.is_closing and (_THINKING.search(mark.text) or _words(mark) == _words(opening)):
                opening = None
                position = mark.end
        elif mark.is_closing and _THINKING.search(mark.text):
            kept = ""
            position = mark.end
        elif names_thinking and not mark.is_closing and not mark.is_about_a_call and "=" not in mark.text:
            kept += text[position : mark.start]
            opening = mark
    if opening:
        return kept.strip()
    return (kept + text[position:]).strip()


def until_end_of_turn(text: str) -> str:
    """Return a reply up to the token that ends its turn. What follows that is not the model's to say."""
    for mark in _marks(text):
        before = text[: mark.start].strip()
        is_html = mark.text == "</s>" and "<s>" in before  # the end of struck-out text
        if before and _END_OF_TURN.search(mark.text) and not (mark.is_about_a_call or is_html):
            return before
    return text


def find_call(text: str) -> tuple[str, dict[str, Any]] | None:
    """Return the words before the first call in markup, and the call as `name` and `arguments`.

    Return None if the text has no such call. The dict is empty if it has one that cannot be read.
    """
    marks = _marks(text)
    while marks and (marks[0].is_closing or not marks[0].is_about_a_call):
        del marks[0]
    if not marks:
        return None
    return text[: marks[0].start].strip(), _as_call(_pieces(text, marks))


def _marks(text: str) -> list[_Mark]:
    found = [_Mark(match[0], match.start(), match.end()) for match in _MARK.finditer(text)]
    if not found:
        return []
    # Marks have quotes of their own, which must not pair up with those around them.
    blanked = _MARK.sub(lambda match: "_" * len(match[0]), text)
    protected = python_spans(text) + [quoted.span() for quoted in _QUOTED.finditer(blanked)]
    return [mark for mark in found if not any(start < mark.start < end for start, end in protected)]


def _words(mark: _Mark) -> list[str]:
    return re.findall(r"[a-z]+", mark.text.lower())


def _pieces(text: str, marks: list[_Mark]) -> list[str]:
    """Return what one call says, in order: the names in its tags, and the texts between them."""
    pieces = []
    ends = [mark.start for mark in marks[1:]] + [len(text)]
    for mark, end in zip(marks, ends, strict=True):
        if mark.is_closing and mark.is_about_a_call:
            break
        attribute = _FIRST_ATTRIBUTE.search(mark.text)
        if attribute:
            pieces.append(attribute[1])
        between = text[mark.end : end]
        if between.strip():
            pieces.append(between.strip("\n"))
    return pieces


def _as_call(pieces: list[str]) -> dict[str, Any]:
    """Read a function's name, and then its arguments: as JSON, or as keys and values in turn."""
    words: list[str] = []  # the name, and then key, value, key, value
    waiting = deque(pieces)
    while waiting:
        piece = waiting.popleft()
        is_value = bool(words) and len(words) % 2 == 0
        if is_value:
            words.append(piece)
            continue
        label, arguments = _split_off_json(piece)
        words += _label_words(label, is_first=not words)
        if arguments is not None and words:
            return {"name": words[0], "arguments": arguments}
        if arguments is not None:
            return arguments  # the JSON has the name too
    if len(words) % 2 == 0:
        return {}
    name, *rest = words
    return {"name": name, "arguments": dict(zip(rest[::2], rest[1::2], strict=True))}


def _label_words(label: str, is_first: bool) -> list[str]:
    """Return the words in a piece such as `call:read{source:` or `,page:2}`."""
    words = [word.strip() for word in re.split(r"[{}:,]", label) if word.strip()]
    if is_first:
        words = [word.split()[0] for word in words if word not in _LABEL_WORDS]
        has_number = len(words) == 2 and words[1].isdecimal()  # the call's own, as in `read:0`
        if has_number:
            del words[1]
    return words


def _split_off_json(piece: str) -> tuple[str, dict[str, Any] | None]:
    """Return the text before a piece's JSON object, and that object. Without one, return the whole piece."""
    start = piece.find("{")
    if start < 0:
        return piece, None
    value = object_at(piece, start)
    if value is None:
        return piece, None
    return piece[:start].strip("[ \n"), value
