"""Names how a task ended: right, or the likeliest reason why not."""

import re
import unicodedata

from harness.store.records import Row
from scoring import gaia_match

RIGHT = "right"
UNSCORED = "answered, not scored"
NOT_RUN = "not run"

_BY_STOP_REASON = {
    "paused": "quota",
    "stopped": NOT_RUN,
    "exception": "error",
    "max_steps": "step limit",
    "timeout": "time limit",
    "budget": "budget limit",
}
_QUOTA_ERROR = re.compile(r"(?i)quota|rate.?limit")
_NUMBER = re.compile(r"-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?")
"""A number, with or without commas between its thousands."""
_LEAD_IN_OR_ARTICLE = re.compile(r"^.*\banswer(?: is:?|:)|\b(?:the|an?) (?=\w)")
"""All up to "answer is" or "answer:", or an article before a word."""
_LIST_SEPARATOR = re.compile(r"[,;\n]|\band\b")


def outcome(row: Row | None) -> str:
    """Return a short label for a task's result, such as "right", "wrong form" or "step limit"."""
    if row is None or row.outdated:
        return NOT_RUN
    if row.prediction:
        correct = row.correct
        if correct is None:
            return UNSCORED
        if correct:
            return RIGHT
        if not row.verdict and _has_right_value(row):
            return "wrong form"
    return _cause_of_failure(row)


def _cause_of_failure(row: Row) -> str:
    error = row.error or ""
    if row.attachment_error:
        return "missing file"
    if row.stop_reason == "exception" and _QUOTA_ERROR.search(error):
        return "quota"
    if row.stop_reason == "paused" and "RUN_TOKEN_BUDGET" in error:
        return "budget limit"
    if row.stop_reason in _BY_STOP_REASON:
        return _BY_STOP_REASON[row.stop_reason]
    if row.failed_tools:
        return "tool error"
    if row.prediction:
        return "wrong answer"
    return "no answer"


def _has_right_value(row: Row) -> bool:
    """Whether the answer, before or after cleaning, is a reference in another form."""
    for answer in {row.prediction, row.raw_answer}:
        if any(_same_value(answer, reference) for reference in row.references):
            return True
    return False


def _same_value(answer: str, reference: str) -> bool:
    """Whether two answers differ only in units, separators, articles, accents, lead-in or order."""
    answer = _simplified(answer)
    reference = _simplified(reference)
    if not (answer and reference):
        return False
    if _NUMBER.fullmatch(reference):
        numbers = _NUMBER.findall(answer)
        return len(numbers) == 1 and gaia_match(numbers[0].replace(",", ""), reference.replace(",", ""))
    return gaia_match(answer, reference) or _sorted_items(answer) == _sorted_items(reference)


def _simplified(text: str) -> str:
    """Return text in lower case, without accents, articles, a lead-in, or quotes around it."""
    decomposed = unicodedata.normalize("NFKD", text.lower().replace("−", "-"))
    unaccented = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    return _LEAD_IN_OR_ARTICLE.sub("", unaccented).strip(" \n.\"'*")


def _sorted_items(text: str) -> list[str]:
    items = [item.strip(" .\"'[]") for item in _LIST_SEPARATOR.split(text)]
    return sorted(item for item in items if item)
