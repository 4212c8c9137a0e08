"""Checks an answer's form against the question, with no model call.

The question's wording can be misread, so a check only asks. The model may reply with the same answer.
"""

import re
import unicodedata
from collections.abc import Iterator

from agent.runtime.prompts import render
from scoring import Form, normalize_answer

_NUMBER = re.compile(r"-?\d+(?:\.(\d+))?")
_DEBRIS = re.compile(r"^(?:\.\.\.|nan|NaN|<.* at 0x.*>)$|^Traceback \(most|^\(My reply")
_ERROR = re.compile(r"[\w.]*(?:Error|Exception): ")
_NOTHING = re.compile(r"(?i)none|null|n/a")
_CANNOT = (
    r"(?:cannot|can't|could not|couldn't|unable to|not able to|need to|do(?: not|n't)(?= know| have)) \w"
)
_EXCUSE = re.compile(
    rf"(?i)^{_CANNOT}|^(?:sorry|I apologi|let me |insufficient |not enough info|no answer)|"
    r"^the (?:file|attachment|information)\b.*\b(?:missing|not|unavailable)"
)
_OWN_EXCUSE = re.compile(rf"(?i)\b(?:I|we)(?: am| was|'m)? {_CANNOT}|^I apologi")
_ABOUT_THE_TASK = re.compile(
    r"(?i)\b(?:find|determin|access|answer|retriev|information|file|task|attachment|identif|verif|confirm|"
    r"locat|provid|search|check|calculat|comput|data|unable|not able|not know)|n't know"
)
_STOCK_PHRASE = re.compile(r"(?i)unable|insufficient|not enough|no answer|cannot be")
_LONG_WORDS, _LONG_QUOTATION_WORDS, _TOO_LONG_CHARS = 12, 30, 2000


def is_usable(answer: str, question: str) -> bool:
    """Whether it is an answer at all, rather than nothing, an error or an excuse."""
    if not answer or len(answer) > _TOO_LONG_CHARS:
        return False
    if _NOTHING.fullmatch(answer):  # unless the question offers it, or it could be what stands there
        offered = rf"\b(?:answer|write|say|reply|respond|or|word)\W+(?:with\W+)?{answer}\b"
        return bool(re.search(rf"(?i){offered}|\b(?:prints?|output|returns?|cell|field)\b", question))
    if _ERROR.match(answer):
        return bool(re.search(r"(?i)\b(?:exception|error message|raises?|output)\b", question))
    return not (_is_excuse(answer, question) or _DEBRIS.search(answer)) or (
        len(answer) > 3 and answer in question
    )


def _is_excuse(answer: str, question: str) -> bool:
    """Whether it says that the task could not be done. A title or quotation with "can't" does not."""
    answer = answer.replace("’", "'")
    long_words = [word for word in answer.split()[1:] if len(word) > 3]
    if long_words and all(word[0].isupper() for word in long_words) and not _STOCK_PHRASE.match(answer):
        return False
    if _ABOUT_THE_TASK.search(answer):
        return bool(_EXCUSE.search(answer) or _OWN_EXCUSE.search(answer))
    return bool(_OWN_EXCUSE.search(answer)) and not Form.of(question).text


def is_complaint(answer: str, told: str, work: str) -> bool:
    """Whether an answer is about what we `told` the model, such as "No code block was given".

    Such an answer takes most of its words from our message, and is not found in the `work` on the task.
    """
    words, ours, found = (set(re.findall(r"[^\W\d_]+", text.lower())) for text in (answer, told, work))
    echoed = words & ours
    return len(echoed) >= max(len(words) / 2, 2) and max(map(len, echoed)) > 3 and not words <= found


def bare_answer(reply: str, question: str) -> str:
    """Return the answer if a reply with no code looks like one, and not like a sentence. Otherwise ""."""
    answer = normalize_answer(reply, question)
    is_sentence = " " in answer and reply.rstrip().endswith((".", ":", "?", "!"))
    return "" if is_sentence or form_problems(answer, question) else answer


def form_faults(answer: str, question: str) -> int:
    """Return 2 for no answer at all, 1 for one that is wrong for nearly any question, and otherwise 0."""
    if not is_usable(answer, question):
        return 2
    form = Form.of(question)
    is_essay = len(answer.split()) > _LONG_QUOTATION_WORDS and not (form.listing or form.several)
    return int(answer.lower() == "unknown" or "\n" in answer or is_essay)


def form_problems(answer: str, question: str) -> list[str]:
    """Return what may be wrong with the answer's form, in words for the model."""
    if not is_usable(answer, question):
        return [render("form.unusable")]
    return list(_problems(answer, question.lower(), Form.of(question)))


def _problems(answer: str, question: str, form: Form) -> Iterator[str]:
    items = [item.strip() for item in re.split("[,;]", answer)]
    longest = max(len(item.split()) for item in (items if form.listing or form.several else [answer]))
    sentences = len(re.findall(r"[a-z]{3}[.!?] [A-Z]", answer)) + 1
    if answer.lower() == "unknown" and "unknown" not in question:
        yield render("form.unknown")
    elif "\n" in answer:
        yield render("form.lines")
    elif longest > (_LONG_QUOTATION_WORDS if form.text else _LONG_WORDS) or sentences > 2:
        yield render("form.long")
    number = _NUMBER.fullmatch(answer)
    if not (number or form.units or form.separators or _NOTHING.fullmatch(answer)):
        # Digits with signs between them, such as 3/4 or 02:15, are a form that the model chose.
        if form.number and re.search(r"[^\W\d]{2}", answer) and not re.search("words|spell|roman", question):
            yield render("form.number")
        elif (
            not form.text and re.fullmatch(r"[\d,.]+ ?[a-z/]+", answer) and normalize_answer(answer) != answer
        ):
            yield render("form.extra_unit")
    if number and not form.listing:
        places = len(number[1] or "")
        whole = re.search(r"nearest (?:whole|integer)|as an? (?:integer|whole number)", question)
        if form.decimals is not None and places != form.decimals and not (whole and not places):
            yield render("form.decimals", places=form.decimals)
        elif whole and places and form.decimals is None:
            yield render("form.whole")
        if form.units:
            yield render("form.unit")
    zeros = r"-?\d+\.0+" if form.number else r"-?\d+\.0"  # Python writes a whole float so
    if all(re.fullmatch(zeros, item) for item in items) and not (form.precise or form.text or form.decimals):
        yield render("form.zero")
    if not _in_order(items, form):
        yield render("form.order", order=form.order)


def _in_order(items: list[str], form: Form) -> bool:
    if all(map(_NUMBER.fullmatch, items)):
        numbers = [float(item) for item in items]
        wanted = sorted(numbers, reverse=form.order == "descending")
        return form.order in (None, "alphabetical") or numbers == wanted
    words = [re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", item.casefold())) for item in items]
    by_letter = sorted(words, key=lambda word: re.sub(r"\W", "", word))
    return form.order != "alphabetical" or words in (sorted(words), by_letter)
