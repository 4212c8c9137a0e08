"""Names how each task went: right, or the likeliest reason why not."""

import re
import unicodedata

from harness.store.records import Row
from scoring import gaia_match

RIGHT, UNSCORED, NOT_RUN = "right", "answered, not scored", "not run"
_BY_STOP_REASON = {
    "paused": "quota",
    "stopped": NOT_RUN,
    "exception": "error",
    "max_steps": "step limit",
    "timeout": "time limit",
    "budget": "budget limit",
}
_QUOTA = re.compile(r"(?i)quota|rate.?limit")
_NUMBER = re.compile(r"-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?")


def outcome(row: Row | None) -> str:
    """Return a short label for a task's result, such as "right", "wrong form" or "step limit"."""
    if row is None or row.outdated:
        return NOT_RUN
    if row.prediction:
        if (correct := row.correct) is None:
            return UNSCORED
        if correct:
            return RIGHT
        answers = {row.prediction, row.raw_answer}
        if not row.verdict and any(_same_value(a, truth) for a in answers for truth in row.references):
            return "wrong form"
    if row.attachment_error:
        return "missing file"
    if row.stop_reason == "exception" and _QUOTA.search(row.error or ""):
        return "quota"
    if row.stop_reason == "paused" and "RUN_TOKEN_BUDGET" in (row.error or ""):
        return "budget limit"
    if row.stop_reason in _BY_STOP_REASON:
        return _BY_STOP_REASON[row.stop_reason]
    if row.failed_tools:
        return "tool error"
    return "wrong answer" if row.prediction else "no answer"


def _same_value(answer: str, truth: str) -> bool:
    """Return whether two answers differ only in units, separators, articles, accents, lead-in or order."""
    answer, truth = _simplify(answer), _simplify(truth)
    if not (answer and truth):
        return False
    if _NUMBER.fullmatch(truth):
        numbers = [number.replace(",", "") for number in _NUMBER.findall(answer)]
        return len(numbers) == 1 and gaia_match(numbers[0], truth.replace(",", ""))
    return gaia_match(answer, truth) or _items(answer) == _items(truth)


def _simplify(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.lower().replace("−", "-"))
    text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return re.sub(r"^.*\banswer(?: is:?|:)|\b(?:the|an?) (?=\w)", "", text).strip(" \n.\"'*")


def _items(text: str) -> list[str]:
    items = (item.strip(" .\"'[]") for item in re.split(r"[,;\n]|\band\b", text))
    return sorted(filter(None, items))
