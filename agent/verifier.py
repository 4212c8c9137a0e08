"""Checks an answer's form against the question, with no model call."""

import re
from collections.abc import Iterator

from scoring import Form

_NUMBER = re.compile(r"-?\d+(?:\.(\d+))?")
_NO_ANSWER = re.compile(
    r"(?i)^(?:none|null|nan|n/a|unknown|\.\.\.|<.* at 0x.*>)$|^traceback \(most|^[a-z]*(?:error|exception): |"
    r"(?:^|\b(?:I|we)(?: am| was|'m)? )(?:cannot|can't|could not|couldn't|unable to|need to) (?:be )?"
    r"(?:find|determine|access|answer|provide|open|read|search|check)|^I (?:do not|don't) know|"
    r"^\(My reply was cut off"
)
_LONG_WORDS, _TOO_LONG_CHARS = 30, 2000


def is_usable(answer: str, question: str) -> bool:
    """Whether it is an answer at all, rather than nothing, an error or an excuse."""
    if not answer or len(answer) > _TOO_LONG_CHARS:
        return False
    offered = re.search(rf"(?i)(?<!\w){re.escape(answer)}(?!\w)", question) if len(answer) < 50 else None
    return bool(offered or not _NO_ANSWER.search(answer))


def problems(answer: str, question: str) -> list[str]:
    """What is wrong with the form, in words for the model."""
    if not is_usable(answer, question):
        return ["That is not a usable answer. Give the answer alone, even if it is only your best guess."]
    return list(_problems(answer, question.lower(), Form.of(question)))


def _problems(answer: str, question: str, form: Form) -> Iterator[str]:
    items = [item.strip() for item in re.split("[,;]", answer)]
    if "\n" in answer:
        yield "It must be a single line, with no explanation."
    elif max(len(item.split()) for item in (items if form.listing else [answer])) > _LONG_WORDS:
        yield "It is too long. Give only the answer itself."
    number = _NUMBER.fullmatch(answer)
    other_form = r"in words|spell|fraction|ratio|roman|format|\b(?:who|which|name)\b[^.?]*\?"
    if form.number and not (number or form.units or form.separators or re.search(other_form, question)):
        yield "The task seems to ask for a number: digits only, with no words or units."
    if number and not form.listing:
        places = len(number[1] or "")
        whole = re.search(r"nearest (?:whole|integer)|as an? (?:integer|whole number)", question)
        if form.decimals is not None and places != form.decimals and not (whole and not places):
            yield f"The task asks for {form.decimals} decimal places. Pass a string, so that zeros are kept."
        elif whole and places and form.decimals is None:
            yield "The task asks for a whole number."
        if form.units:
            yield "The task asks for the unit or sign to be included."
    if len(items) > 1 and (order := _order_broken(items, question)):
        yield f"The task asks for {order} order."


def _order_broken(items: list[str], question: str) -> str | None:
    if re.search(r"(?:order|sorted|alphabeti\w+|ascending|descending) (?:by|of)\b", question):
        return None  # by something that the answer may not show
    if all(map(_NUMBER.fullmatch, items)):
        numbers = [float(item) for item in items]
        if re.search(r"\b(?:ascending|increasing|smallest to largest)", question) and numbers != sorted(
            numbers
        ):
            return "ascending"
        if re.search(r"\b(?:descending|decreasing|largest to smallest)", question):
            return "descending" if numbers != sorted(numbers, reverse=True) else None
    elif "alphabeti" in question and "reverse" not in question:
        words = [item.casefold() for item in items]
        if words != sorted(words) and words != sorted(words, key=lambda word: re.sub(r"\W", "", word)):
            return "alphabetical"
    return None
