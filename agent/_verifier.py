"""Checks an answer's form against the question, with no model call."""

import re
import unicodedata
from collections.abc import Iterator

from scoring._form import Form

_NUMBER = re.compile(r"-?\d+(?:\.(\d+))?")
_DEBRIS = re.compile(
    r"^(?:\.\.\.|nan|NaN|<.* at 0x.*>)$|^Traceback \(most|^[\w.]*(?:Error|Exception): |^\(My reply"
)
_NOTHING = re.compile(r"(?i)none|null|n/a")
_EXCUSE = re.compile(
    r"(?i)(?:^|\b(?:I|we)(?: am| was|'m)? )(?:cannot|can't|could not|couldn't|unable to|not able to|need to|"
    r"do not|don't) \w|^(?:sorry|I apologi|let me |insufficient |not enough info|no answer)|"
    r"^the (?:file|attachment|information)\b.*\b(?:missing|not|unavailable)"
)
_ABOUT_THE_TASK = re.compile(r"(?i)\b(?:find|determin|access|answer|retriev|information|file|task)")
_LONG_WORDS, _TOO_LONG_CHARS = 30, 2000


def is_usable(answer: str, question: str) -> bool:
    """Whether it is an answer at all, rather than nothing, an error or an excuse."""
    if not answer or len(answer) > _TOO_LONG_CHARS:
        return False
    if _NOTHING.fullmatch(answer):  # unless the question offers it, or a program could print it
        offered = rf"\b(?:answer|write|say|reply|respond|or)\W+(?:with\W+)?{answer}\b"
        return bool(re.search(rf"(?i){offered}|\b(?:prints?|output|returns?)\b", question))
    quotation = Form.of(question).text and not _ABOUT_THE_TASK.search(answer)
    excuse = _EXCUSE.search(answer.replace("’", "'")) and not quotation
    return not (excuse or _DEBRIS.search(answer)) or (len(answer) > 3 and answer in question)


def problems(answer: str, question: str) -> list[str]:
    """What is wrong with the form, in words for the model."""
    if not is_usable(answer, question):
        return ["That is not a usable answer. Give the answer alone, even if it is only your best guess."]
    return list(_problems(answer, question.lower(), Form.of(question)))


def _problems(answer: str, question: str, form: Form) -> Iterator[str]:
    items = [item.strip() for item in re.split("[,;]", answer)]
    if answer.lower() == "unknown" and "unknown" not in question:
        yield "A best guess can be right, and this cannot."
    elif "\n" in answer:
        yield "It must be a single line, with no explanation."
    elif max(len(item.split()) for item in (items if form.listing else [answer])) > _LONG_WORDS:
        yield "It is too long. Give only the answer itself."
    number = _NUMBER.fullmatch(answer)
    other_form = r"in words|spell|fraction|\bratio|roman|format|\w\w:\w\w|\b(?:who|which|name)\b[^.?]*\?"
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
    if not _in_order(items, form):
        yield f"The task asks for {form.order} order."


def _in_order(items: list[str], form: Form) -> bool:
    if all(map(_NUMBER.fullmatch, items)):
        numbers = [float(item) for item in items]
        return form.order in (None, "alphabetical") or numbers == sorted(
            numbers, reverse=form.order == "descending"
        )
    words = [re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", item.casefold())) for item in items]
    by_letter = sorted(words, key=lambda word: re.sub(r"\W", "", word))
    return form.order != "alphabetical" or words in (sorted(words), by_letter)
