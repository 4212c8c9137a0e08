"""Turns what the model gave to final_answer into the bare answer.

Clean-up does only what cannot change a meaning: it takes off wrappers (wrappers.py), and respells numbers,
dates and lists (spelling.py). Anything else is left as it was written, and agent/checks.py asks the model.
"""

import re
import string

from scoring.form import Form
from scoring.spelling import as_text, respell
from scoring.wrappers import after_marker, unwrap

_MAX_CHARS = 20_000  # a longer text is only searched for its final answer
_UNREADABLE_QUESTION = "?"  # it is not English, so it may ask for any form
_BLANKS = string.whitespace + "\u200b\ufeff\u00a0"
_REASONING_OR_CITATION = re.compile(r"(?s)^.*</think(?:ing)?>| ?【[^【】†]{1,20}†[^【】]*】")  # 【1†L2】


def normalize_answer(answer: object, question: str = "") -> str:
    """Return the bare answer, in the form that the question asks for. What may be right is left alone."""
    form = Form.of(question)
    text = as_text(answer, form.keeps_zeros)
    seen = set()
    while text not in seen:  # until nothing changes, so that a second call changes nothing either
        seen.add(text)
        text = _clean_once(text, form)
    return text


def unwrap_answer(answer: str) -> str:
    """Take off only what surrounds an answer, such as a label or Markdown. Units and commas stay."""
    return normalize_answer(answer, _UNREADABLE_QUESTION)


def _clean_once(text: str, form: Form) -> str:
    """Take off one layer around the answer or, if none is left, rewrite it in the form asked for."""
    text = _REASONING_OR_CITATION.sub("", text).strip(_BLANKS)
    if len(text) > _MAX_CHARS:
        return after_marker(text) or text
    unwrapped = unwrap(text, form)
    if unwrapped != text:
        return unwrapped
    return respell(text, form)
