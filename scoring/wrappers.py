"""Takes off what surrounds an answer: a label, Markdown, LaTeX, quotes, brackets or a full stop."""

import ast
import re

from scoring.form import Form
from scoring.spelling import QUOTED, as_text

_MARKER = re.compile(
    r"(?i)\bfinal[ _]answer(?:[*\s]{0,9}[:=]| is\b:?)(?:\*\*(?=\s))?"  # **Final answer:**
    r"|(?m:^)[*# ]{0,9}answer\*{0,2}:"  # Answer:
    r"|(?m:^)[*# ]{0,9}final answer\*{0,2} *\n"  # a heading
)
_THE_ANSWER_IS = re.compile(  # but not "the answer is that ...", which is a part of the answer
    r"(?:^[Tt]|[.,;:!\n] ?[Tt]|\b[Ss]o t)he (?:correct )?answer is\b:?(?=\s)(?! (?:that|not|in|because) )"
)
_STARTS_WITH_A_VERDICT = re.compile(r"(?i)(?:yes|no|true|false)[.,;:!]")
_BOX = re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]*\})+)\}|<\|begin_of_box\|>(.+?)<\|end_of_box\|>")
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{(\w+)\}\{(\w+)\}")  # \frac{3}{8}
_LATEX_MARKUP = re.compile(r"\\(?:text|textbf|mathrm)\{([^{}]*)\}|\{(,)\}|\\([%$ ])|\\[,!]")  # \text{km}, \%
_WRAPPERS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"```(?:[\w-]*\n)?(.+?)```",  # a block of code
        r"<(?:code|answer|final_answer)>(.+)</(?:code|answer|final_answer)>",  # <answer>Oslo</answer>
        r"(?:print|final_answer)\((?:answer ?= ?)?([\"'\[\d-].*)\)",  # final_answer("Oslo")
        r"\\(?:text|textbf|mathrm)\{([^{}]+)\}",  # \text{Oslo}
        r"\*\*([^*]+)\*\*\.?",  # **Oslo**
        r"\*([^*.][^*]*)\*\.?",  # *Oslo*
        r"\*\*(\*[^*]+\*)\*\*",  # ***Oslo***
        r"`([^`]+)`\.?",  # `Oslo`
        r"\$\$?([^$]+)\$\$?\.?",  # $58$
        r"\\[(\[](.+)\\[)\]]\.?",  # \(58\)
        r"\[([^\[\]]+)\]\(https?://\S+\)",  # [Oslo](https://example.org)
        r"\*\*\s([^*]+)",  # ** Oslo, the rest of a marker in bold
        r"([^*]+[^*\s])\*\*",  # Oslo**, likewise
    )
]
# A page that was read shows a link as [Altair 8800] or [PDF @2]. [H+], [a-z] and [Ar] 3d6 are no links.
_NUMBERED_LINK = re.compile(r"\[([^\[\]]+) @\d+\](?!\()")
_LINK_AS_ITEM = re.compile(r"(?:^|(?<=[,;] ))\[(?![\"'])(?=[^\[\],]*?\w{3})([^\[\],]++)\](?=[,;]|$)")
_IN_BRACKETS = re.compile(r"\[[^\[\]]+\]")  # ['fig', 'kiwi']
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")  # "- " or "1. "
_BOLD = re.compile(r"(?<![\w*)])\*\*([^*\s][^*\n]*)\*\*(?![\w*(])")  # **58**, but not 2**3**2
_FULL_STOP = re.compile(r"[^.\s]\.$")
_STOP_AFTER_LETTER = re.compile(r"[^\W\d]\.$")
_OWN_FULL_STOP = re.compile(  # Gov., DAMN., U.S., Acme Corp.
    r"(?:^[a-z]{3}|\b(?:[A-Z][a-z]{0,2}|[A-Z]+|\w+\.[^\W\d]+|[a-z]|(?i:inc|ltd|corp|bros|blvd|dept|prof|etc|al|spp?)))\.$"
)
_TWO_SENTENCES = re.compile(r"\w[.!?] [A-Z]\w* [a-z]")
_MAX_ABBREVIATION_CHARS = 40


def unwrap(text: str, form: Form) -> str:
    """Remove one layer around the answer: a label, markup, quotes, brackets or a full stop."""
    marked = after_marker(text)
    if marked:
        return marked
    # Each of these returns None if the text does not have its kind of layer.
    for remove_layer in (
        _without_markup,
        _without_quotes,
        _without_link_brackets,
        _without_list_brackets,
        _without_bullets,
        _without_bold,
        _without_full_stop,
    ):
        inner = remove_layer(text, form)
        if inner is not None:
            return inner
    return text


def after_marker(text: str) -> str:
    """Return what follows the last "Final answer:" or "The answer is", or "" if there is neither."""
    markers = list(_MARKER.finditer(text))
    if not markers and not _STARTS_WITH_A_VERDICT.match(text):
        markers = list(_THE_ANSWER_IS.finditer(text))
    if not markers:
        return ""
    rest = text[markers[-1].end() :].strip()
    if _BULLET.match(rest) or rest.startswith("```"):
        return rest
    return rest.split("\n")[0]


def _without_markup(text: str, form: Form) -> str | None:
    boxes = _BOX.findall(text)
    if boxes:
        return _without_latex("".join(boxes[-1]))
    for wrapper in _WRAPPERS:
        wrapped = wrapper.fullmatch(text)
        if wrapped:
            return wrapped[1]
    if _LATEX_FRACTION.fullmatch(text) and not form.is_text:
        return _without_latex(text)
    return None


def _without_latex(text: str) -> str:
    """Return simple LaTeX, such as a fraction or `1{,}200\\text{ km}`, as it would be typed."""
    text = _LATEX_FRACTION.sub(r"\1/\2", text)
    return _LATEX_MARKUP.sub(r"\1\2\3", text)


def _without_quotes(text: str, form: Form) -> str | None:
    quoted = QUOTED.fullmatch(text)
    if not quoted or form.keeps_punctuation:
        return None
    return quoted[quoted.lastindex or 0]


def _without_link_brackets(text: str, form: Form) -> str | None:
    if _NUMBERED_LINK.search(text):
        return _NUMBERED_LINK.sub(r"\1", text)
    if form.request and not form.keeps_brackets and _LINK_AS_ITEM.search(text):
        return _LINK_AS_ITEM.sub(r"\1", text)
    return None


def _without_list_brackets(text: str, form: Form) -> str | None:
    if form.keeps_brackets or not _IN_BRACKETS.fullmatch(text):
        return None
    try:
        items = ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        items = None
    if isinstance(items, list) and all(isinstance(item, str) for item in items):
        return as_text(items)
    if "," in text:
        return re.sub(", ?", ", ", text[1:-1])
    return None


def _without_bullets(text: str, _form: Form) -> str | None:
    """Return a list with bullets or numbers, under an optional heading, as items with commas between."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    bulleted_lines = [line for line in lines if _BULLET.match(line)]
    if len(bulleted_lines) < 2:
        return None
    heading_count = 1 if lines[0].endswith(":") else 0
    if heading_count + len(bulleted_lines) != len(lines):
        return None
    return ", ".join(_BULLET.sub("", line).rstrip(",") for line in bulleted_lines)


def _without_bold(text: str, _form: Form) -> str | None:
    if not _BOLD.search(text):
        return None
    return _BOLD.sub(r"\1", text)


def _without_full_stop(text: str, form: Form) -> str | None:
    """Remove a sentence's full stop. One that may belong to an abbreviation, a title or a quotation stays."""
    if form.keeps_punctuation or not _FULL_STOP.search(text) or _TWO_SENTENCES.search(text):
        return None
    end = text[-_MAX_ABBREVIATION_CHARS:]
    may_belong = _OWN_FULL_STOP.search(end) or (_STOP_AFTER_LETTER.search(end) and not form.is_english)
    if may_belong and not _STARTS_WITH_A_VERDICT.fullmatch(text):
        return None
    return text[:-1]
