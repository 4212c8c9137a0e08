"""Grades an answer (`course_match`, `gaia_match`), and cleans one up for grading (`normalize_answer`).

The public functions come first. Three parts follow, for `normalize_answer`: taking off what surrounds an
answer, rewriting its numbers, dates and lists, and reading from the question which `Form` is wanted.

Clean-up does only what cannot change a meaning. Anything else is left as it was written, and
agent/stages/answer_form.py has the model look at it.
"""

from __future__ import annotations

import ast
import functools
import math
import re
import string
from dataclasses import dataclass
from decimal import Decimal

__all__ = ["Form", "course_match", "gaia_match", "normalize_answer", "same_answer", "unwrap_answer"]

_MAX_CHARS = 20_000  # a longer text is only searched for its final answer
_MAX_DIGITS_WRITTEN_OUT = 400  # a larger or smaller number keeps its exponent
_UNREADABLE_QUESTION = "?"  # it is not English, so it may ask for any form
_BLANKS = string.whitespace + "\u200b\ufeff\u00a0"
_ITEM_SEPARATOR = re.compile("[,;]")
_MEANINGFUL_SYMBOL = re.compile(r"[+#*/=<>^]|-(?=\d)")  # as in C++, C# or -3
_REASONING_OR_CITATION = re.compile(r"(?s)^.*</think(?:ing)?>| ?【[^【】†]{1,20}†[^【】]*】")  # 【1†L2】


def course_match(answer: str, truth: str) -> bool:
    """Return whether the answer is right by the course's rule: equal once stripped and lower-cased."""
    return answer.strip().lower() == truth.strip().lower()


def gaia_match(answer: str, truth: str) -> bool:
    """Return whether the answer is right by GAIA's rule for the truth's kind: number, list or string."""
    if not _ITEM_SEPARATOR.search(truth):
        return _same_item(answer, truth, ignored=string.punctuation)
    given_items = _ITEM_SEPARATOR.split(answer)
    true_items = _ITEM_SEPARATOR.split(truth)
    if len(given_items) != len(true_items):
        return False
    return all(_same_item(given, true) for given, true in zip(given_items, true_items, strict=True))


def same_answer(a: str, b: str) -> bool:
    """Whether two answers agree, for a vote. GAIA's rule ignores all punctuation, but C++ is not C#."""
    if course_match(a, b):
        return True
    same_symbols = _MEANINGFUL_SYMBOL.findall(a) == _MEANINGFUL_SYMBOL.findall(b)
    return same_symbols and gaia_match(a, b) and gaia_match(b, a)


def normalize_answer(answer: object, question: str = "") -> str:
    """Return the bare answer, in the form that the question asks for. What may be right is left alone."""
    form = Form.of(question)
    text = _as_text(answer, form.keeps_zeros)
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
        return _after_marker(text) or text
    unwrapped = _unwrap(text, form)
    if unwrapped != text:
        return unwrapped
    return _reformat(text, form)


def _same_item(given: str, truth: str, ignored: str = "") -> bool:
    """Compare as numbers if the truth is one. Otherwise ignore case, spaces and the `ignored` characters."""
    true_number = _as_float(truth)
    if true_number is not None:
        return _as_float(re.sub("[$%,]", "", given)) == true_number
    return _squeezed(given, ignored) == _squeezed(truth, ignored)


def _squeezed(text: str, ignored: str) -> str:
    without_spaces = "".join(text.lower().split())
    return without_spaces.translate(str.maketrans("", "", ignored))


def _as_float(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _as_text(value: object, keep_zeros: bool = False) -> str:
    """Return a value as text. The `.0` of a whole float is Python's spelling, and is dropped."""
    if value is None:
        return ""
    if isinstance(value, dict) and len(value) == 1:
        value = list(value.values())
    if isinstance(value, list | tuple):
        return ", ".join(_as_text(item, keep_zeros) for item in value)
    if isinstance(value, float) and math.isfinite(value):
        number = Decimal(repr(value))
        if _is_whole(value) and not keep_zeros:
            number = number.to_integral_value()
        value = number
    if isinstance(value, Decimal) and abs(value.adjusted()) < _MAX_DIGITS_WRITTEN_OUT:
        return format(value, "f")
    return str(value)


def _is_whole(value: float) -> bool:
    """Whether a float is a whole number, or misses one only by its rounding, as 2.9999999999999996 does."""
    if value.is_integer():
        return True
    return abs(value) < 1e9 and math.isclose(value, round(value), rel_tol=1e-14)


# Part 1: take off what surrounds the answer.

_MARKER = re.compile(
    r"(?i)\bfinal[ _]answer(?:[*\s]{0,9}[:=]| is\b:?)(?:\*\*(?=\s))?"  # **Final answer:**
    r"|(?m:^)[*# ]{0,9}answer\*{0,2}:"  # Answer:
    r"|(?m:^)[*# ]{0,9}final answer\*{0,2} *\n"  # a heading
)
_THE_ANSWER_IS = re.compile(  # but not "the answer is that ...", which is a part of the answer
    r"(?:^[Tt]|[.,;:!\n] ?[Tt]|\b[Ss]o t)he (?:correct )?answer is\b:?(?=\s)(?! (?:that|not|in|because) )"
)
_STARTS_WITH_A_VERDICT = re.compile(r"(?i)(?:yes|no|true|false)[.,;:!]")
_SECOND_THOUGHT = re.compile(r"(?i)\b(?:not?|never|neither|but|or|than|least|most|wrong|instead)\b|n['’]t\b")
"""A sentence with such a word may not mean the name or the number that it holds."""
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
_QUOTED = re.compile(r"\"([^\"]+)\"\.?|'((?:[^']|(?<=\w)'(?=\w))+)'\.?|“([^“”]+)”\.?|‘([^‘]+)’\.?")
# A page that was read shows a link as [Altair 8800] or [PDF @2]. [H+], [a-z] and [Ar] 3d6 are no links.
_NUMBERED_LINK = re.compile(r"\[([^\[\]]+) @\d+\](?!\()")
_LINK_AS_ITEM = re.compile(r"(?:^|(?<=[,;] ))\[(?![\"'])(?=[^\[\],]*?\w{3})([^\[\],]++)\](?=[,;]|$)")
_IN_BRACKETS = re.compile(r"\[[^\[\]]+\]")  # ['fig', 'kiwi']
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")  # "- " or "1. "
_BOLD = re.compile(r"(?<![\w*)])\*\*([^*\s][^*\n]*)\*\*(?![\w*(])")  # **58**, but not 2**3**2
_NUMBER_IN_A_SENTENCE = re.compile(  # There are 58 crates.
    r"\D+ (?:is|are|was|were|equals) ([-−$€£]?\d[\d,.]*%?(?: [a-z]+)?)\.?"
)
_HEDGED_NUMBER = re.compile(  # about 58 (estimated)
    r"(?i)(?:about |approximately |roughly |around |[~≈] ?)?(-?\d[\d,.]*)"
    r"(?: \((?:approx\w*\.?|estimated?|(?:my )?best guess|rounded)\))?"
)
_FULL_STOP = re.compile(r"[^.\s]\.$")
_STOP_AFTER_LETTER = re.compile(r"[^\W\d]\.$")
_OWN_FULL_STOP = re.compile(  # Gov., DAMN., U.S., Acme Corp.
    r"(?:^[a-z]{3}|\b(?:[A-Z][a-z]{0,2}|[A-Z]+|\w+\.[^\W\d]+|[a-z]|(?i:inc|ltd|corp|bros|blvd|dept|prof|etc|al|spp?)))\.$"
)
_TWO_SENTENCES = re.compile(r"\w[.!?] [A-Z]\w* [a-z]")
_MAX_ABBREVIATION_CHARS = 40
_MAX_WORDS_ON_ANSWER_LINE = 4


def _unwrap(text: str, form: Form) -> str:
    """Remove one layer around the answer: a label, markup, quotes, a sentence or a full stop."""
    marked = _after_marker(text)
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
        _without_other_lines,
        _without_words_around_number,
        _without_full_stop,
    ):
        inner = remove_layer(text, form)
        if inner is not None:
            return inner
    return text


def _after_marker(text: str) -> str:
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
    quoted = _QUOTED.fullmatch(text)
    if not quoted or form.keeps_quotes:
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
        return _as_text(items)
    if "," in text:
        return re.sub(", ?", ", ", text[1:-1])
    return None


def _without_bullets(text: str, _form: Form) -> str | None:
    """Return a list with bullets or numbers, under an optional heading, as items with commas between."""
    lines = _lines(text)
    bulleted_lines = [line for line in lines if _BULLET.match(line)]
    if len(bulleted_lines) < 2:
        return None
    heading_count = 1 if lines[0].endswith(":") else 0
    if heading_count + len(bulleted_lines) != len(lines):
        return None
    return ", ".join(_BULLET.sub("", line).rstrip(",") for line in bulleted_lines)


def _without_bold(text: str, form: Form) -> str | None:
    """Return the one phrase that a sentence puts in bold, or else the whole text without the stars."""
    bold_phrases: list[str] = _BOLD.findall(text)
    if not bold_phrases:
        return None
    other_words = _BOLD.sub("", text)
    is_one_phrase = len(set(bold_phrases)) == 1 and not form.is_list
    if is_one_phrase and _is_prose(other_words, min_words=2) and _only_affirms(other_words, form):
        return bold_phrases[0]
    return _BOLD.sub(r"\1", text)


def _without_other_lines(text: str, form: Form) -> str | None:
    """Return the one short line before or after some sentences, or a list's lines with commas between."""
    lines = _lines(text)
    if len(lines) < 2:
        return None
    candidates = [line for line in lines if not _is_prose(line, min_words=4)]
    if len(candidates) == 1:
        line = candidates[0]
        is_first_or_last = line in (lines[0], lines[-1])
        is_short = len(line.split(" ")) <= _MAX_WORDS_ON_ANSWER_LINE
        if is_first_or_last and (is_short or form.is_list) and _only_affirms(text.replace(line, ""), form):
            return line
    if form.is_list and candidates == lines:
        return ", ".join(line.rstrip(",") for line in lines)
    return text  # which of its lines is the answer, only the model can say


def _without_words_around_number(text: str, form: Form) -> str | None:
    if not form.is_number or not _only_affirms(text, form):
        return None
    found = _NUMBER_IN_A_SENTENCE.fullmatch(text) or _HEDGED_NUMBER.fullmatch(text)
    if found and found[1] != text:
        return found[1]
    return None


def _without_full_stop(text: str, form: Form) -> str | None:
    """Remove a sentence's full stop. One that may belong to an abbreviation, a title or a quotation stays."""
    if form.keeps_punctuation or not _FULL_STOP.search(text) or _TWO_SENTENCES.search(text):
        return None
    end = text[-_MAX_ABBREVIATION_CHARS:]
    may_belong = _OWN_FULL_STOP.search(end) or (_STOP_AFTER_LETTER.search(end) and not form.is_english)
    if may_belong and not _STARTS_WITH_A_VERDICT.fullmatch(text):
        return None
    return text[:-1]


def _only_affirms(words: str, form: Form) -> bool:
    """Whether the words around an answer can go. That can be told only in English."""
    return form.is_english and not _SECOND_THOUGHT.search(words)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _is_prose(text: str, min_words: int) -> bool:
    """Whether text introduces something with a colon, or is a sentence of at least that many words."""
    text = text.rstrip()
    if text.endswith(":"):
        return True
    return text.endswith((".", "!")) and len(text.split()) >= min_words


# Part 2: write numbers, dates and lists in the form that was asked for.

_UNIT_SPELLINGS = (
    *(r"%|percent(?:age)?", r"(?:US)?\$|USD|dollars?", r"€|EUR|euros?", r"£|GBP", r"¥|yen", r"°|degrees?"),
    *(r"km|kilomet(?:er|re)s?", r"m|met(?:er|re)s?", r"cm|centimet(?:er|re)s?", r"mm|millimet(?:er|re)s?"),
    *(r"kg|kilograms?", r"g|grams?", r"mg|milligrams?", r"lbs?|pounds?", r"tonnes?", r"Å|angstroms?"),
    *(r"L|lit(?:er|re)s?", r"mL|millilit(?:er|re)s?", r"miles?", r"ft|feet", r"inch(?:es)?", r"°C|celsius"),
    *(r"seconds?", r"minutes?", r"hours?", r"days?", r"weeks?", r"months?", r"years?", r"°F|fahrenheit"),
    *(r"km/h", r"m/s", r"mph", r"nm", r"µm", r"kWh", r"kW", r"Hz", r"kHz", r"MHz", r"GHz", r"kB", r"MB"),
    *(r"GB", r"TB", r"m\^?[2²]|square met(?:er|re)s?", r"m\^?[3³]|cubic met(?:er|re)s?"),
    *(r"km\^?[2²]|square kilomet(?:er|re)s?", r"square miles?", r"square feet"),
)
"""A pattern for each unit, with all its spellings."""
_UNITS = "|".join(_UNIT_SPELLINGS)
_ZEROS_OF_SCALE = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_QUANTITY = re.compile(  # -$1,200.5 million, 17 km or 58 crates
    r"(?P<sign>[-−–]?)(?P<currency>(?:US)?[$€£¥] ?|(?:USD|EUR|GBP) )?(?P<late_sign>[-−]?)"
    r"(?P<whole>[1-9]\d{0,2}(?:(?:,\d{3})+|(?:[ \u00a0\u2009\u202f]\d{3})+)|\d+)(?P<fraction>\.\d+)?"
    rf"(?: (?P<scale>{'|'.join(_ZEROS_OF_SCALE)}))?(?:\s?(?P<unit>{_UNITS}|ml)| (?P<noun>[a-z][a-z ]+))?"
)
_ONLY_ONE_NUMBER = re.compile(r".*,0\d\d.*|\d\d?(?:,\d{3}){2,}")  # 1,058 or 1,234,567, but not 100,200
_LETTER = re.compile(r"[^\W\d]")
_LEADING_ZERO = re.compile(r"0\d")  # 007 is a code, not an amount
_COMMA_BETWEEN_DIGITS = re.compile(r"\d,-?\d")
_MORE_THAN_TIGHT_NUMBERS = re.compile(r", |[^\d,.\s-]")  # which 1,200,35 is not
_WITH_THOUSANDS = r"\b[1-9]\d{0,2}(?:,\d{3})+\b"  # 1,200
_WITH_INNER_COMMAS = (
    r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}"  # brackets
    r"|\w+://\S+"  # a URL
    r"|\b(?:\d+|[NOS])'?(?:,(?:\d+|[NOS])'?)+-(?=[^\W\d]|\()"  # 1,2-dichloroethane
)
_PYTHON_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:[ T]00:00:00)?")  # a date, or a Timestamp at midnight
_YES_OR_NO = {"True": "yes", "False": "no"}
_FLOAT_DIGIT_COUNTS = (15, 16, 17)
_FLOAT_NOISE = re.compile(r"(0{5}|9{5})\d{1,3}$")  # the end of 0.30000000000000004
_MAX_PLACES_WITHOUT_NOISE = 8  # a question that asks for more may want those very digits


def _reformat(text: str, form: Form) -> str:
    """Rewrite a number, a date, a truth value or a list. Other text is returned as it is."""
    if "\n" in text:
        return text
    if form.is_yes_or_no and text in _YES_OR_NO:
        return _YES_OR_NO[text]
    if form.date_layout and _PYTHON_DATE.fullmatch(text):
        return _format_date(text, form.date_layout)
    quantity = _QUANTITY.fullmatch(text)
    if quantity and _is_one_number(quantity, form):
        return _format_number(text, form)
    if form.is_list:
        return _format_list(text, form)
    if form.is_text or not form.is_english or _COMMA_BETWEEN_DIGITS.search(text):
        return text  # 100,200 may be a number, two numbers or a decimal fraction
    return _format_list(text, form)


def _is_one_number(quantity: re.Match[str], form: Form) -> bool:
    """Whether any commas or spaces between its digits can only separate thousands."""
    whole = quantity["whole"]
    if whole.isdigit():
        return True
    if not form.is_english:  # 1,250 is one and a quarter in much of the world
        return bool(quantity["fraction"]) and not form.is_list
    if form.is_list:
        return ",0" in whole
    if form.is_number or not form.request:
        return True
    is_amount = quantity["currency"] or quantity["unit"]
    return "," in whole and bool(is_amount or _ONLY_ONE_NUMBER.fullmatch(whole))


def _format_date(text: str, layout: str) -> str:
    """Write a date as Python prints it in a layout such as `mm/dd/yy`."""
    year, month, day = _PYTHON_DATE.findall(text)[0]
    if layout == "yyyy-dd-mm":  # the model may have written it that way already
        return text
    parts = {"yyyy": year, "yy": year[2:], "mm": month, "m": month.lstrip("0"), "dd": day}
    parts["d"] = day.lstrip("0")
    return re.sub("[a-z]+", lambda letters: parts[letters[0]], layout)


def _format_list(text: str, form: Form) -> str:
    """Return a list with the separator that was asked for. Text with one item is returned as it is."""
    wants_semicolons = ";" in form.item_separator
    if form.is_list and "comma" in form.request and not wants_semicolons and "," not in text:
        text = text.replace(";", ",")
    if wants_semicolons and ";" in text:
        return text  # the commas lie within its items
    items = _split_list(text)
    if len(items) < 2:
        return text
    if form.is_list and len(items) > 2:
        items[-1] = items[-1].removeprefix("and ")

    formatted = []
    for item in items:
        if not form.keeps_quotes and _QUOTED.fullmatch(item) and not item.endswith("."):
            item = item[1:-1]
        if item:
            formatted.append(_format_number(item, form))
    return form.item_separator.join(formatted)


def _split_list(text: str) -> list[str]:
    """Split at commas, except in brackets, URLs, chemical names and numbers with thousands separators."""
    kept_whole = _WITH_INNER_COMMAS
    if _MORE_THAN_TIGHT_NUMBERS.search(text):
        kept_whole += f"|{_WITH_THOUSANDS}"
    items = []
    start = 0
    for found in re.finditer(f"{kept_whole}|,", text):
        if found[0] == ",":
            items.append(text[start : found.start()].strip())
            start = found.end()
    items.append(text[start:].strip())
    return items


def _format_number(text: str, form: Form) -> str:
    """Return a quantity without unwanted separators and units. Any other text is returned as it is."""
    quantity = _QUANTITY.fullmatch(text)
    if not quantity or (form.is_text and not form.is_list):
        return text
    if quantity["noun"] and f"how many {quantity['noun']}" not in form.request:
        return text
    units = [unit.strip() for unit in quantity.group("currency", "unit") if unit]
    if not all(_goes_without_saying(unit, form) for unit in units):
        return text

    number = _digits_and_scale(quantity, form)
    is_negative = quantity["sign"] or quantity["late_sign"]
    if is_negative and number.strip("0."):
        return f"-{number}"
    return number


def _goes_without_saying(unit: str, form: Form) -> bool:
    """Whether a unit can be left out. It cannot from "90 minutes" if hours are wanted, or from "the 100m"."""
    if not form.request:
        return True
    if form.keeps_units or not form.is_english:
        return False
    if form.units:
        spellings = next(each for each in _UNIT_SPELLINGS if re.fullmatch(each, unit, re.IGNORECASE))
        return all(re.fullmatch(spellings, wanted, re.IGNORECASE) for wanted in form.units)
    return form.is_number or not (form.is_choice or _LETTER.search(unit))


def _digits_and_scale(quantity: re.Match[str], form: Form) -> str:
    """Return a quantity's digits as they should be written, with any word such as "million" that stays."""
    scale = quantity["scale"]
    whole = quantity["whole"]
    if not form.keeps_separators:
        whole = re.sub(r"\D", "", whole)
    digits = whole + (quantity["fraction"] or "")
    is_plain_amount = whole.isdigit() and not _LEADING_ZERO.match(whole)
    if scale and is_plain_amount and form.is_number and form.scale in ("", scale):
        zeros = 0 if form.scale else _ZEROS_OF_SCALE[scale]
        digits = format(Decimal(f"{digits}e{zeros}"), "f")
    elif scale:
        return f"{digits} {scale}"
    if not is_plain_amount:
        return digits
    return _fix_decimals(digits, form)


def _fix_decimals(digits: str, form: Form) -> str:
    """Round away float noise, and give the decimal places asked for. Zeros that were written out stay."""
    if "." not in digits:
        return digits
    if _has_float_noise(digits) and (form.decimals or 0) <= _MAX_PLACES_WITHOUT_NOISE:
        digits = format(Decimal(f"{float(digits):.13g}"), "f")
    whole, _, fraction = digits.partition(".")
    if form.decimals is not None and not form.is_list:
        fraction = fraction.rstrip("0").ljust(form.decimals, "0")
    elif not form.request and not fraction.strip("0"):  # with no question, nothing can call for them
        fraction = ""
    if not fraction:
        return whole
    return f"{whole}.{fraction}"


def _has_float_noise(digits: str) -> bool:
    whole, _, fraction = digits.partition(".")
    significant_digits = (whole + fraction).lstrip("0")
    return len(significant_digits) in _FLOAT_DIGIT_COUNTS and bool(_FLOAT_NOISE.search(fraction))


# Part 3: read from the question which form it asks for. The patterns are matched against lower case.


@dataclass(frozen=True)
class Form:
    """What a question plainly says of its answer's form. Get one with `Form.of(question)`."""

    request: str
    """The sentences that ask or instruct, in lower case. Those that set the scene say nothing of the form."""
    is_english: bool
    """In any other language, nothing below can be read, so clean-up does less."""

    is_list: bool
    is_number: bool
    is_choice: bool
    """It asks which or who."""
    is_text: bool
    """It speaks of a name or a quotation, whose digits are only spelling."""
    is_yes_or_no: bool

    decimals: int | None
    """The number of decimal places, if it names exactly one."""
    units: frozenset[str]
    """The "hours" of "in hours" or "how many hours"."""
    scale: str
    """The "million" of "in millions", or else empty."""
    date_layout: str
    """Such as `mm/dd/yy`, or else empty."""
    item_separator: str

    keeps_units: bool
    keeps_separators: bool
    """It wants commas between the thousands."""
    keeps_punctuation: bool
    keeps_brackets: bool
    keeps_quotes: bool

    @property
    def keeps_zeros(self) -> bool:
        """Whether the `.0` of a whole number may be wanted."""
        return self.is_text or bool(self.decimals or re.search(_PRECISE, self.request))

    @staticmethod
    @functools.lru_cache(maxsize=64)
    def of(question: str) -> Form:
        return _read_form(question)


_ENGLISH = r"\b(?:the|what|which|who|how|when|where|with|and|of|it|give|list|answer|many|much)\b"
_SENTENCE_BREAK = re.compile(r"(?<=[.?!])(?<!e\.g\.)(?<!\b\w\.) |(?<=[.?!][\"”]) ")  # not after an initial
_INSTRUCTION = r"^(?:please )?(?:give|express|round|write|use|list|put)\b|\b(?:answer|format)\b"
_LIST = (  # comma-separated
    r"(?<!file is )(?:comma|semi-?colon)[ -]?(?:separated|delimited)(?! (?:file|values|number))|"
    r"separated (?:by|with) (?:comma|semi)|(?:^|[.?!:,] |\ba |please |and )list\b(?! price)|"
    r"\bare\b.* in (?:\w+ing|\w+ical) order"
)
_NUMBER = (  # how many
    r"\bhow (?:many|much|old|far|tall|heavy)\b|\bwhat percent|\bnumber only|in digits|decimal places?|"
    r"\b(?:is|was|are|were) (?:the|their) (?:\w+ )?(?:total|sum|average|mean|median|number of|difference)|"
    r"\bwhat (?:is|was) the population|"
    r"\b(?:as|with|just|only) (?:an?|the) (?:[\w']+ )?(?:number|integer)\b|to the nearest (?:\W|\d|whole|ten)"
)
_CHOICE = r"(?:^|[.,?] )(?:\w+ )?(?:which|who)\b|^name "
_TEXT = (  # what is the title
    r"\b(?:title|name|version|release|string|phrase|sentence|line|lyric|quot\w+|word|text|output)s?\b|"
    r"\b(?:called|titled|says?|said|verbatim|exactly as|latex)\b"
)
_ASKED_UNIT = (  # in km, how many crates, "in furlongs?"
    rf"(?i)\b(?:how many|in) ({_UNITS})(?![\w/^])|"
    rf"\b(?:how many |, in )(?!{'|'.join(_ZEROS_OF_SCALE)})(\w+s)\b"
)
_ASKED_SCALE = rf"\b(?:in|how many) ({'|'.join(_ZEROS_OF_SCALE)})"
_DATE_LAYOUT = r"\b(?:yyyy|yy|mm?|dd?)([-/. ])(?:mm?|dd?)\1(?:yyyy|yy|mm?|dd?)\b(?![ t]hh)"  # mm/dd/yy
_NO_SPACES = r"\b(?:no|without|n't use|not use|don't \w+)(?: any)? (?:white ?)?spaces?\b(?! in)|\bx,y\b"
_PRECISE = r"and cents|decimal|significant|nearest (?:tenth|hundredth|cent\b)|x\.x"

# What an instruction can ask to keep.
_UNIT = r"(?:units?|\S+ (?:sign|symbol)|[$%€£°])(?=$|[.,?)]| in| of)"  # but not "the unit price"
_UNIT_EXAMPLE = r"(?:format|form|e\.g\.|example|like|such as)\W{1,4}(?:[$€£][\dx]|[\dx.]+ ?%)"
_SEPARATORS = r"(?:thousands?[ -])?separators?|commas\b"
_PUNCTUATION = r"punctuation|full stop|period"
_QUOTES = r"quotes|quotation marks"
_OWN_PUNCTUATION = r"abbreviat(?:ed|ion)\b|\btitle|\bverbatim|exactly as"
_BRACKETS = (  # as a python list
    r"bracket|interval|\barray|\bjson\b(?! file)|python list|\bvector|\bmatrix|\[\w+, ?\w|"
    r"\bregex|regular expression|\boutput of|\bprint(?:s|ed)?\b|\bipa\b|phonetic|exactly as"
)

_COUNTS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_PLACES_OF_FRACTION = {
    "tenth": 1,
    "hundredth": 2,
    "cent": 2,
    "thousandth": 3,
    "0.1": 1,
    "0.01": 2,
    "0.001": 3,
}
_PLACE_COUNT = rf"\b(\d\d?|{'|'.join(_COUNTS)})[ -](?:decimal(?! digits of)|digits? after the|d\.?p\b)"
_PLACES_ARE_UNCLEAR = (
    r"at most|up to|if (?:necessary|needed)|trailing zero|\bha(?:ve|s) \w+ decimal|, rounded.*,"
)


def _read_form(question: str) -> Form:
    question = " ".join(question.lower().replace("’", "'").split())
    sentences = _asking_sentences(question)
    request = " ".join(sentences)

    def says(pattern: str) -> bool:
        return bool(re.search(pattern, request))

    def wants(thing: str) -> bool:
        """Whether a sentence says to include the thing, with no "not" or "without" before that."""
        refusal = r"\b(?:no|not|without|never)\b|n't\b"
        verb = r"\b(?:includ\w+|with|us(?:e|ing)|keep|specify|and its)\b"
        return says(rf"(?:^|[.?!;(] ?)(?:(?!{refusal})[^.?!;(])*?{verb}(?: \S+){{0,3}}? (?:{thing})")

    is_number = _asks_for_number(sentences)
    is_list = says(_LIST) and not (is_number and "separated" not in request)
    scale = re.search(_ASKED_SCALE, request)
    is_number = (is_number or bool(scale)) and not is_list
    separator = ";" if says(r"(?<!not )semi-?colon(?!-delimited file)") else ","
    units = frozenset(known or other for known, other in re.findall(_ASKED_UNIT, request))
    date_layout = re.search(_DATE_LAYOUT, request)
    return Form(
        request=request,
        is_english=not question or bool(re.search(_ENGLISH, question)),
        is_list=is_list,
        is_number=is_number,
        is_choice=not is_number and says(_CHOICE),
        is_text=not is_number and not units and says(_TEXT),
        is_yes_or_no=says(r"\byes\W*(?:or\W*)?no\b"),
        decimals=_decimals(request),
        units=units,
        scale=scale[1] if scale else "",
        date_layout=date_layout[0] if date_layout else "",
        item_separator=separator if says(_NO_SPACES) else f"{separator} ",
        keeps_units=wants(_UNIT) or says(_UNIT_EXAMPLE),
        keeps_separators=not is_list and wants(_SEPARATORS),
        keeps_punctuation=wants(_PUNCTUATION) or (says(_OWN_PUNCTUATION) and not is_number),
        keeps_brackets=says(_BRACKETS),
        keeps_quotes=wants(_QUOTES),
    )


def _asking_sentences(question: str) -> list[str]:
    """Return the sentences from the first question mark on, and any instructions before them."""
    sentences = _SENTENCE_BREAK.split(question)
    for position, sentence in enumerate(sentences):
        if "?" in sentence or position == len(sentences) - 1:
            instructions = [each for each in sentences[:position] if re.search(_INSTRUCTION, each)]
            return instructions + sentences[position:]
    return []


def _asks_for_number(sentences: list[str]) -> bool:
    """Whether a number is wanted. Of the sentences that ask "how many" or "which", the last one decides."""
    for sentence in reversed(sentences):
        if re.search(_CHOICE, sentence):
            return False
        if re.search(_NUMBER, sentence):
            return True
    return False


def _decimals(request: str) -> int | None:
    """Return the number of decimal places asked for, unless there are several or it is only a maximum."""
    places = set()
    for count in re.findall(_PLACE_COUNT, request):
        places.add(int(count) if count.isdigit() else _COUNTS.index(count))
    for fraction, place_count in _PLACES_OF_FRACTION.items():
        if re.search(rf"nearest \$?{re.escape(fraction)}\b", request):
            places.add(place_count)
    if len(places) != 1 or re.search(_PLACES_ARE_UNCLEAR, request):
        return None
    return places.pop()
