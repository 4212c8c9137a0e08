"""Grades an answer (`course_match`, `gaia_match`), and cleans one up for grading (`normalize_answer`).

The public functions come first. Three parts follow, for `normalize_answer`: taking off what surrounds an
answer, rewriting its numbers and lists, and reading from the question which `Form` is wanted.
"""

from __future__ import annotations

import ast
import functools
import math
import re
import string
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

__all__ = ["Form", "course_match", "gaia_match", "normalize_answer", "same_answer"]

_MAX_CHARS = 20_000  # a longer text is only searched for its final answer
_MAX_DIGITS_WRITTEN_OUT = 400  # a larger or smaller number keeps its exponent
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
_THE_ANSWER_IS = re.compile(r"(?:^[Tt]|[.,;:!\n] ?[Tt]|\b[Ss]o t)he (?:correct )?answer is\b:?(?=\s)")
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
    r"(?!.*\bnot\b)\D+ (?:is|are|was|were|equals) ([-−$€£]?\d[\d,.]*%?(?: [a-z]+)?)\.?"
)
_HEDGED_NUMBER = re.compile(  # about 58 (estimated)
    r"(?i)(?:about |approximately |roughly |around |[~≈] ?)?(-?\d[\d,.]*)"
    r"(?: \((?:approx\w*\.?|estimated?|(?:my )?best guess|rounded)\))?"
)
_FULL_STOP = re.compile(r"[^.\s]\.$")
_ABBREVIATION = re.compile(  # Acme Inc., U.S., Smith, J.
    r"(?:\b(?i:inc|ltd|corp|co|bros|jr|sr|esq|etc|et al|st|ave|blvd|dept|spp?|ph\.d)|"
    r"\b(?:[^\W\d]\. ?)+[^\W\d]|[a-z]{2}, [A-Z]|\.)\.$"
)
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
    markers = list(_MARKER.finditer(text)) or list(_THE_ANSWER_IS.finditer(text))
    if not markers:
        return ""
    rest = text[markers[-1].end() :].strip()
    if _BULLET.match(rest) or rest.startswith("```"):
        return rest
    return rest.split("\n")[0]


def _without_markup(text: str, _form: Form) -> str | None:
    boxes = _BOX.findall(text)
    if boxes:
        return _without_latex("".join(boxes[-1]))
    for wrapper in _WRAPPERS:
        wrapped = wrapper.fullmatch(text)
        if wrapped:
            return wrapped[1]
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
    if form.question_words and not form.keeps_brackets and _LINK_AS_ITEM.search(text):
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
    if len(set(bold_phrases)) == 1 and not form.is_list and _is_prose(other_words, min_words=2):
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
        if is_first_or_last and (is_short or form.is_list):
            return line
    if form.is_list and candidates == lines:
        return ", ".join(line.rstrip(",") for line in lines)
    return text  # which of its lines is the answer, only the model can say


def _without_words_around_number(text: str, form: Form) -> str | None:
    if not form.is_number:
        return None
    found = _NUMBER_IN_A_SENTENCE.fullmatch(text) or _HEDGED_NUMBER.fullmatch(text)
    if found and found[1] != text:
        return found[1]
    return None


def _without_full_stop(text: str, form: Form) -> str | None:
    if form.keeps_punctuation or not _FULL_STOP.search(text):
        return None
    if _ABBREVIATION.search(text[-_MAX_ABBREVIATION_CHARS:]):
        return None
    return text[:-1]


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _is_prose(text: str, min_words: int) -> bool:
    """Whether text introduces something with a colon, or is a sentence of at least that many words."""
    text = text.rstrip()
    if text.endswith(":"):
        return True
    return text.endswith((".", "!")) and len(text.split()) >= min_words


# Part 2: write numbers and lists in the form that was asked for.

_UNITS = (
    r"%|°[CF]?|[kcmnµ]?m(?:[²³]|\^?[23])?|[km]?g|m[lL]|km/h|m/s|mph|ft|lbs?|kWh?|[kMG]?Hz|[kKMGT]B|"
    r"USD|EUR|GBP|Å|percent|"
    r"(?:square |cubic )?(?:(?:kilo|centi|milli)?(?:met(?:er|re)|gram|lit(?:er|re))s?|miles?|feet|inches)|"
    r"(?:second|minute|hour|day|week|month|year|dollar|euro|pound|degree|tonne)s?"
)
_ZEROS_OF_SCALE = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_QUANTITY = re.compile(  # -$1,200.5 million, 17 km or 58 crates
    r"(?P<sign>[-−–]?)(?P<currency>(?:US)?[$€£¥] ?|(?:USD|EUR|GBP) )?(?P<late_sign>[-−]?)"
    r"(?P<whole>[1-9]\d{0,2}(?:[,\u00a0\u2009\u202f]\d{3})+|\d+)(?P<fraction>\.\d+)?"
    rf"(?: (?P<scale>{'|'.join(_ZEROS_OF_SCALE)}))?(?P<unit>\s?(?:{_UNITS})|(?P<noun>(?: [a-z]+){{1,3}}))?"
)
_LETTER = re.compile(r"[^\W\d]")
_LEADING_ZERO = re.compile(r"0\d")  # 007 is a code, not an amount
_GROUPS_OF_THREE = re.compile(r"\d{3}(?:,\d{3})+")  # 101,205: one number, or two
_COMMA_BETWEEN_DIGITS = re.compile(r"\d,\d")
_GROUP_WITH_LEADING_ZERO = re.compile(r",0\d")  # 1,058 can only be one number
_DECIMAL_COMMA = re.compile(r"-?(?:\d{1,3}(?:\.\d{3})+|\d+), ?-?\d+")  # 1.200,5
_MORE_THAN_TIGHT_NUMBERS = re.compile(r", |[^\d,.\s-]")  # which 1,200,35 is not
_WITH_THOUSANDS = r"\b[1-9]\d{0,2}(?:,\d{3})+\b"  # 1,200
_WITH_INNER_COMMAS = (
    r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}"  # brackets
    r"|\w+://\S+"  # a URL
    r"|\b(?:\d+|[NOS])'?(?:,(?:\d+|[NOS])'?)+-(?=[^\W\d]|\()"  # 1,2-dichloroethane
)
_FLOAT_DIGIT_COUNTS = (15, 16, 17)
_FLOAT_NOISE = re.compile(r"(0{5}|9{5})\d{1,3}$")  # the end of 0.30000000000000004
_MAX_PLACES_WITHOUT_NOISE = 8  # a question that asks for more may want those very digits


def _reformat(text: str, form: Form) -> str:
    """Rewrite a number or a list in the form that was asked for. Other text is returned as it is."""
    if "\n" in text:
        return text
    expects_list = _expects_list(text, form)
    commas_may_separate = _COMMA_BETWEEN_DIGITS.search(text) and not _GROUP_WITH_LEADING_ZERO.search(text)
    if _QUANTITY.fullmatch(text) and not (expects_list and commas_may_separate):
        return _format_number(text, form)
    if not expects_list and (form.is_text or _DECIMAL_COMMA.fullmatch(text)):
        return text
    return _format_list(text, form)


def _expects_list(text: str, form: Form) -> bool:
    if form.is_list:
        return True
    return form.is_plural and not form.keeps_separators and bool(_GROUPS_OF_THREE.fullmatch(text))


def _format_list(text: str, form: Form) -> str:
    """Return a list with the separator that was asked for. Text with one item is returned as it is."""
    wants_semicolons = ";" in form.item_separator
    wants_commas = form.is_list and "comma" in form.question_words and not wants_semicolons
    if wants_commas and "," not in text:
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
    if not quantity or (form.is_text and not form.is_list) or _unit_may_be_part_of_answer(quantity, form):
        return text

    digits, scale = _digits_and_scale(quantity, form)
    number = f"{digits} {scale}" if scale else digits
    if form.keeps_units:
        number = (quantity["currency"] or "") + number + (quantity["unit"] or "")
    is_negative = quantity["sign"] or quantity["late_sign"]
    is_zero = not digits.strip("0.")
    if is_negative and not is_zero:
        return f"-{number}"
    return number


def _unit_may_be_part_of_answer(quantity: re.Match[str], form: Form) -> bool:
    """Whether what follows a number must stay, as it may in "the 100m", "a 35mm film" or "3 months"."""
    if not quantity["unit"]:
        return False
    if quantity["noun"]:
        nouns = {word.removesuffix("s") for word in quantity["noun"].split()}
        asked_about = form.question_words - {"am", "pm"}
        if not (form.is_number and nouns <= asked_about):
            return True
    if form.unit_is_known:
        return False
    return form.is_choice or bool(_LETTER.search(quantity["unit"]))


def _digits_and_scale(quantity: re.Match[str], form: Form) -> tuple[str, str]:
    """Return a quantity's digits as they should be written, and any word such as "million" that stays."""
    fraction = quantity["fraction"] or ""
    scale = quantity["scale"] or ""
    if form.keeps_separators:
        return quantity["whole"] + fraction, scale
    digits = re.sub(r"\D", "", quantity["whole"]) + fraction
    if _LEADING_ZERO.match(digits):
        return digits, scale
    if scale and form.is_number and not form.keeps_units:
        zeros = 0 if scale == form.scale else _ZEROS_OF_SCALE[scale]
        digits = format(Decimal(f"{digits}e{zeros}"), "f")
        scale = ""
    return _fix_decimals(digits, form), scale


def _fix_decimals(digits: str, form: Form) -> str:
    """Round away float noise, and give the decimal places asked for. Zeros that were written out stay."""
    if "." not in digits:
        return digits
    if _has_float_noise(digits) and (form.decimals or 0) <= _MAX_PLACES_WITHOUT_NOISE:
        digits = format(Decimal(f"{float(digits):.13g}"), "f")
    whole, _, fraction = digits.partition(".")
    if form.decimals is not None and not form.is_list:
        fraction = fraction.rstrip("0").ljust(form.decimals, "0")
    elif not form.question_words and not fraction.strip("0"):  # with no question, nothing can call for them
        fraction = ""
    if not fraction:
        return whole
    return f"{whole}.{fraction}"


def _has_float_noise(digits: str) -> bool:
    whole, _, fraction = digits.partition(".")
    significant_digits = (whole + fraction).lstrip("0")
    return len(significant_digits) in _FLOAT_DIGIT_COUNTS and bool(_FLOAT_NOISE.search(fraction))


# Part 3: read from the question which form it asks for. The patterns are matched against lower case.

Order = Literal["alphabetical", "ascending", "descending"]


@dataclass(frozen=True)
class Form:
    """The form of answer that a question asks for. Get one with `Form.of(question)`."""

    is_list: bool
    is_number: bool
    is_plural: bool
    """It asks for several things, so a list is likely."""
    is_text: bool
    """It asks for a name or a quotation, whose digits are only spelling."""
    is_choice: bool
    """It asks which or who."""

    decimals: int | None
    """The number of decimal places, if it names exactly one."""
    is_precise: bool
    """It speaks of decimals, cents or significant figures."""
    scale: str
    """The "million" of "in millions", or else empty."""
    order: Order | None
    item_separator: str
    unit_is_known: bool
    """The question implies the unit, so that the answer need not name it."""

    keeps_units: bool
    keeps_separators: bool
    """It wants commas between the thousands."""
    keeps_punctuation: bool
    keeps_brackets: bool
    keeps_quotes: bool

    question_words: frozenset[str]
    """Every word of the question, in lower case and without a final s."""

    @property
    def keeps_zeros(self) -> bool:
        """Whether the `.0` of a whole number may be wanted."""
        return self.is_precise or self.is_text or bool(self.decimals)

    @staticmethod
    @functools.lru_cache(maxsize=64)
    def of(question: str) -> Form:
        return _read_form(question)


_SENTENCE_BREAK = re.compile(r"(?<=[.?!])(?<!e\.g\.)(?<!\b\w\.) |(?<=[.?!][\"”]) ")  # not after an initial
_CLAUSE_BREAK = re.compile(r"[.?!;] |\(|, (?=and |but |with|includ|using )")
_WORD = re.compile(r"[^\W\d]+")
_INSTRUCTION = re.compile(  # please give the ...
    r"^\W*(?:(?:please|just|only|also|then|but|and|do not|don't) )*(?:give|express|round|report|write|"
    r"provide|format|respond|reply|return|use|includ|list|separat|sort|order|keep|omit|state|with|no|"
    r"put|arrange|rank|calculate|compute|find|count|tell|determine|specify)\w*\b|"
    r"\b(?:answer|response|result|format|e\.g)\b"
)
_WANTS = (  # include the ...
    r"\b(?:includ\w+|with|us(?:e|ing)|keep\w*|retain\w*|preserv\w+|add|followed by|preceded by|specify|"
    r"and(?= its| the unit))\b"
)
_REFUSES = r"\b(?:no|not|without|omit\w*|exclud\w+|never|drop|remove|ignor\w+|leave out)\b|n't\b"
# Words about form that describe the data, or a form that is not wanted.
_NOT_ABOUT_THE_ANSWER = (
    r"[\w-]+[ -](?:separated|delimited) (?:values? |text )?(?:file|data|table|csv|sheet|attachment|export)|"
    r"\b(?:file|data|table|csv|attachment) (?:is|are|uses) [\w-]+(?: separated| delimited)?|"
    r"\b(?:no|not|n't|without|rather than|instead of)(?: use| with| by)? semi-?colons?|"
    r"\b(?:have|has|having|contains?|containing) (?:no (?:white ?)?spaces?|(?:\w+ ){1,3}decimal places?)"
    r"(?=[^.]*\?)|\b(?:first|last) \w+ decimal (?:digit|place)s?|"
    r"\b(?:first|last|earliest|next) (?:alphabetically|in alphabetical order)|alphabetically (?:first|last)\b"
)
_SEPARATED = (  # comma-separated
    r"(?:comma|semi-?colon)[ -]?(?:separated|delimited)|"
    r"(?:separat|delimit)\w* (?:\w+ ){0,3}(?:by|with) (?:a )?(?:comma|semi)"
)
_THOUSANDS = (  # separate thousands with commas
    r"separat\w+ (?:the )?thousands (?:by|with) (?:a )?commas?|comma[ -]separated (?:number|thousands)\b"
)
_LISTED = (  # give a list
    r"(?:^|[.?!:,] |please |and )list (?!price)|"
    r"\b(?:as|in|give|provide|return) (?:an?|the(?= list in))(?: \w+)? list\b|"
    r"\b(?:what|which) (?:are|were|\w+s)\b.* in (?:\w+ing|alphabetical|numerical|chronological) order"
)
_NUMBER = (  # how many
    r"\bhow (?:many|much|old|far|tall|heavy)\b|"
    r"\bwhat (?:percent|(?:is|was|are|were) the (?:\w+ )?(?:total|sum|average|mean|median|number of|count|"
    r"difference|percentage))|\btheir (?:sum|total|product|average|mean)\b|"
    r"\b(?:as|with|just|only) (?:an?|the) (?:[\w']+ )?(?:number|integer)\b|in digits|decimal places?|"
    r"to the nearest (?:\$?\.?\d|whole|integer|ten|hundred|thousand|million|cent\b|dollar)"
)
_PLURAL = (  # which towns
    r"\b(?:what|which) (?!(?:is|was|has|does)\b)(?:\w+ )?\w+[^\Wsui]s (?!is|was|of|in\b)|"
    r"\b(?:what are|which|give|state) (?:the )?(?:two|three|four|five|six)\b"
)
_CHOICE = r"(?:^|[.,?] )(?:\w+ )?(?:which|who)\b|^name "
_TEXT = (  # what is the title
    r"\b(?:what|which|give|list|provide|state)(?: (?:is|was|are|were))?(?: (?:the|its|their))?"
    r"(?: [\w']+){0,2} (?:title|name|version|release|string|phrase|sentence|line|lyric|quot\w+|word|"
    r"text)s?\b|\b(?:called|titled|say|said|says)\b[^.?]*\?|verbatim|exactly as|"
    r"\boutput (?:of|from)\b[^.?]*\b(?:code|script|program)\b"
)
_UNIT = r"(?:units?|(?:dollar|euro|pound|percent\w*|currency|degree|[$%€£°]) (?:sign|symbol)|[$%€£°])"
# "with the unit", but not "with the unit price" or "with $5"
_UNIT_ITSELF = rf"{_UNIT}(?=$|\W(?!\d|\w+\b(?<!\bin)(?<!\bof)(?<!\bas)))"
# "in the format $x.xx"
_UNIT_EXAMPLE = r"(?:format\w*|form|e\.g\.|for example|like|such as)\W{1,4}(?:as )?(?:[$€£][\dx]|[\dx.]+ ?%)"
_SEPARATORS = r"(?:thousands?[ -])?separators?|commas\b"
_NO_SPACES = (  # without spaces
    r"\b(?:no|without|(?:not?|don't) (?:use|include|add|put))(?: any)? "
    r"(?:spaces|white ?space|space(?: after| between|$|\.))"
)
_BRACKETS = (  # as a python list
    r"bracket|interval|\barray|\bjson\b(?! file)|python list|\bvector|\bmatrix|\[\w+, ?\w|"
    r"\bregex|regular expression|\boutput of|\bprint(?:s|ed)?\b|\bipa\b|phonetic|exactly as"
)
_SEMICOLON = r"semi-?colon"
_PRECISE = r"and cents|decimal|significant|nearest (?:tenth|hundredth|cent\b)|x\.x"
_IN_A_UNIT = rf"(?i)\bin (?:{_UNITS})(?!\w)"  # in km
_IN_A_SCALE = r"\b(?:in|how many) (thousand|million|billion|trillion)"
_PUNCTUATION = r"punctuation|full stop|(?:final|trailing|ending) period"
_QUOTES = r"quotes|quotation marks"

_COUNTS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_PLACES_OF_FRACTION = {"tenth": 1, "hundredth": 2, "cent": 2, "thousandth": 3}
_PLACE_COUNT = rf"\b(\d\d?|{'|'.join(_COUNTS)})[ -](?:decimal|digits? after the|d\.?p\b)"  # two decimals
_NEAREST_DECIMAL = r"nearest \$?0?\.(0*1)\b"  # nearest 0.01
_PLACES_ARE_OPTIONAL = r"at most|up to|if (?:necessary|needed)|trailing zero"
_ROUNDING_OF_THE_DATA = (  # in what year was the rate, rounded to one decimal, highest?
    r"(?:^|(?<=[.?] ))(?:in )?(?:what year|who|which)\b[^?]*?(?:when|,) rounded[^?]*\?"
)

_ORDERS: dict[Order, str] = {
    "alphabetical": r"alphabeti(?:cally|[sz]e|cal order)",
    "ascending": r"\b(?:ascending|increasing order|smallest to largest)",
    "descending": r"\b(?:descending|decreasing order|largest to smallest)",
}
_OTHER_ORDER = (  # sorted by date
    r"(?:order|sorted|alphabeti\w+|ascending|descending) (?:by|of|on)\b|\b(?:ties?|reverse)\b"
)


class _Request:
    """The sentences of a question that ask or instruct. Those that set the scene say nothing of the form."""

    def __init__(self, question: str) -> None:
        all_sentences = _SENTENCE_BREAK.split(question)
        self.sentences: list[str] = []
        for sentence in all_sentences:
            stands_for_question = "?" not in question and sentence == all_sentences[-1]
            if "?" in sentence or stands_for_question or _INSTRUCTION.search(sentence):
                self.sentences.append(re.sub(_NOT_ABOUT_THE_ANSWER, "", sentence))
        self.text = " ".join(self.sentences)

    def has(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text))

    def wants(self, thing: str) -> bool:
        """Whether an instruction says to include the thing, with no "not" or "without" before that."""
        for clause in _CLAUSE_BREAK.split(self.text):
            if not _INSTRUCTION.search(clause):
                continue
            found = re.search(rf"{_WANTS}(?: \S+){{0,3}}? (?:{thing})", clause)
            if found and not re.search(_REFUSES, clause[: found.end()]):
                return True
        return False


def _read_form(question: str) -> Form:
    question = " ".join(question.lower().replace("’", "'").split())
    request = _Request(question)
    is_list = _asks_for_list(request)
    is_number = not is_list and _asks_for_number(request)
    keeps_units = request.wants(_UNIT_ITSELF) or request.has(_UNIT_EXAMPLE)
    scale = re.search(_IN_A_SCALE, request.text)
    return Form(
        is_list=is_list,
        is_number=is_number,
        is_plural=not is_number and request.has(_PLURAL),
        is_text=not is_number and request.has(_TEXT),
        is_choice=not is_number and request.has(_CHOICE),
        decimals=_decimals(request),
        is_precise=request.has(_PRECISE),
        scale=scale[1] if scale else "",
        order=_order(request),
        item_separator=_item_separator(request),
        unit_is_known=is_number or keeps_units or not question or request.has(_IN_A_UNIT),
        keeps_units=keeps_units,
        keeps_separators=not is_list and (request.has(_THOUSANDS) or request.wants(_SEPARATORS)),
        keeps_punctuation=request.wants(_PUNCTUATION),
        keeps_brackets=request.has(_BRACKETS),
        keeps_quotes=request.wants(_QUOTES),
        question_words=frozenset(word.removesuffix("s") for word in _WORD.findall(question)),
    )


def _asks_for_list(request: _Request) -> bool:
    if request.has(_SEPARATED) and not request.has(_THOUSANDS):
        return True
    return request.has(_LISTED) and not request.has(_NUMBER)


def _asks_for_number(request: _Request) -> bool:
    """Whether a number is wanted. Of the sentences that ask "how many" or "which", the last one decides."""
    for sentence in reversed(request.sentences):
        if re.search(_CHOICE, sentence):
            return False
        if re.search(_NUMBER, sentence):
            return True
    return False


def _item_separator(request: _Request) -> str:
    sign = ";" if request.has(_SEMICOLON) else ","
    if request.has(_NO_SPACES):
        return sign
    return f"{sign} "


def _decimals(request: _Request) -> int | None:
    """Return the number of decimal places asked for, unless there are several or it is only a maximum."""
    text = re.sub(_ROUNDING_OF_THE_DATA, "", request.text)
    places = set()
    for count in re.findall(_PLACE_COUNT, text):
        places.add(int(count) if count.isdigit() else _COUNTS.index(count))
    for fraction, place_count in _PLACES_OF_FRACTION.items():
        if re.search(rf"nearest {fraction}\b", text):
            places.add(place_count)
    for digits in re.findall(_NEAREST_DECIMAL, text):
        places.add(len(digits))
    if len(places) != 1 or re.search(_PLACES_ARE_OPTIONAL, text):
        return None
    return places.pop()


def _order(request: _Request) -> Order | None:
    """Return the order asked for, if it is an order of the items themselves."""
    if request.has(_OTHER_ORDER):
        return None
    for order, pattern in _ORDERS.items():
        if request.has(pattern):
            return order
    return None
