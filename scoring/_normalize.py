"""Takes an answer out of its wrapping, and writes it in the form that is graded."""

import ast
import math
import re
import string
from dataclasses import replace
from decimal import Decimal

from scoring._form import Form

_MARKER = re.compile(
    r"(?i)\bfinal[ _]answer(?:[*\s]{0,9}[:=]| is\b:?)(?:\*\*(?=\s))?|(?m:^)[*# ]{0,9}answer\*{0,2}:|"
    r"(?m:^)[*# ]{0,9}final answer\*{0,2} *\n"
)
_STATEMENT = re.compile(r"(?:^[Tt]|[.,;:!\n] ?[Tt]|\b[Ss]o t)he (?:correct )?answer is\b:?(?=\s)")
_WRAPPED = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"```(?:[\w-]*\n)?(.+?)```",
        r"<(?:code|answer|final_answer)>(.+)</(?:code|answer|final_answer)>",
        r"(?:print|final_answer)\((?:answer ?= ?)?([\"'\[\d-].*)\)",
        r"\\(?:text|textbf|mathrm)\{([^{}]+)\}",
        r"\*\*([^*]+)\*\*\.?",
        r"\*([^*]+)\*\.?",
        r"\*\*(\*[^*]+\*)\*\*",
        r"`([^`]+)`\.?",
        r"\$\$?([^$]+)\$\$?\.?",
        r"\\[(\[](.+)\\[)\]]\.?",
        r"\[([^\[\]]+)\]\(https?://\S+\)",
        r"\*\*\s([^*]+)",
        r"([^*]+[^*\s])\*\*",
    )
]
_QUOTED = re.compile(r"\"([^\"]+)\"\.?|'((?:[^']|(?<=\w)'(?=\w))+)'\.?|“([^“”]+)”\.?|‘([^‘]+)’\.?")
_BOLD = re.compile(r"(?<![\w*)])\*\*([^*\s][^*\n]*)\*\*(?![\w*(])")
_NUMBER_IN_A_SENTENCE = re.compile(
    r"(?!.*\bnot\b)\D+ (?:is|are|was|were|equals) ([-−$€£]?\d[\d,.]*%?(?: [a-z]+)?)\.?"
)
_HEDGED = re.compile(
    r"(?i)(?:about |approximately |roughly |around |[~≈] ?)?(-?\d[\d,.]*)"
    r"(?: \((?:approx\w*\.?|estimated?|(?:my )?best guess|rounded)\))?"
)
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")
_ABBREVIATION = re.compile(
    r"(?:\b(?i:inc|ltd|corp|co|bros|jr|sr|esq|etc|et al|st|ave|blvd|dept|spp?|ph\.d)|"
    r"\b(?:[^\W\d]\. ?)+[^\W\d]|[a-z]{2}, [A-Z]|\.)\.$"
)
_UNITS = (
    r"%|°[CF]?|[kcmnµ]?m(?:[²³]|\^?[23])?|[km]?g|m[lL]|km/h|m/s|mph|ft|lbs?|kWh?|[kMG]?Hz|[kKMGT]B|"
    r"USD|EUR|GBP|Å|percent|"
    r"(?:square |cubic )?(?:(?:kilo|centi|milli)?(?:met(?:er|re)|gram|lit(?:er|re))s?|miles?|feet|inches)|"
    r"(?:second|minute|hour|day|week|month|year|dollar|euro|pound|degree|tonne)s?"
)
_SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_QUANTITY = re.compile(
    r"(?P<sign>[-−–]?)(?P<currency>(?:US)?[$€£¥] ?|(?:USD|EUR|GBP) )?(?P<late_sign>[-−]?)"
    r"(?P<whole>[1-9]\d{0,2}(?:[,\u00a0\u2009\u202f]\d{3})+|\d+)(?P<fraction>\.\d+)?"
    rf"(?: (?P<scale>{'|'.join(_SCALES)}))?(?P<unit>\s?(?:{_UNITS})|(?P<noun>(?: [a-z]+){{1,3}}))?"
)
_NOT_A_SEPARATOR = (
    r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|\w+://\S+|\b(?:\d+|[NOS])'?(?:,(?:\d+|[NOS])'?)+-(?=[^\W\d]|\()"
)
_LONGEST = 20_000


def normalize_answer(answer: object, question: str = "") -> str:
    """The bare answer, in the form that the question asks for. What might be right is left alone."""
    form, text, seen = Form.of(question), _as_text(answer), set()
    while text not in seen:  # until nothing changes, so that a second call changes nothing either
        seen.add(text)
        text = re.sub(r"(?s)^.*</think(?:ing)?>", "", text).strip(string.whitespace + "\u200b\ufeff\u00a0")
        if len(text) <= _LONGEST:
            bare = _unwrap(text, form)
            text = bare if bare != text else _reformat(text, form)
        elif marked := _after_marker(text):
            text = marked
    return text


def _as_text(value: object) -> str:
    if isinstance(value, dict) and len(value) == 1:
        return _as_text(*value.values())
    if isinstance(value, list | tuple):
        return ", ".join(map(_as_text, value))
    if isinstance(value, float) and math.isfinite(value):
        value = Decimal(repr(value))
    if isinstance(value, Decimal):
        return format(value, "f") if abs(value.adjusted()) < 400 else str(value)
    return "" if value is None else str(value)


def _after_marker(text: str) -> str:
    markers = list(_MARKER.finditer(text)) or list(_STATEMENT.finditer(text))
    rest = text[markers[-1].end() :].strip() if markers else ""
    return rest if _BULLET.match(rest) or rest.startswith("```") else rest.split("\n")[0]


def _unwrap(text: str, form: Form) -> str:
    """Take off one layer of whatever surrounds the answer."""
    if marked := _after_marker(text):
        return marked
    if boxed := re.findall(r"\\boxed\{((?:[^{}]|\{[^{}]*\})+)\}", text):
        return str(boxed[-1])
    for pattern in _WRAPPED:
        if match := pattern.fullmatch(text):
            return match[1]
    if not form.quotes and (match := _QUOTED.fullmatch(text)):
        return match[match.lastindex or 0]
    if not form.brackets and re.fullmatch(r"\[[^\[\]]+\]", text):
        try:
            items = ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            items = None
        if isinstance(items, list) and all(isinstance(item, str) for item in items):
            return _as_text(items)
        if "," in text:
            return re.sub(", ?", ", ", text[1:-1])
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    bullets = [_BULLET.sub("", line).rstrip(",") for line in lines if _BULLET.match(line)]
    if len(bullets) > 1 and len(bullets) + lines[0].endswith(":") == len(lines):
        return ", ".join(bullets)
    if bold := _BOLD.findall(text):
        stressed = len(set(bold)) == 1 and not form.listing and _is_prose(_BOLD.sub("", text), words=2)
        return str(bold[0]) if stressed else _BOLD.sub(r"\1", text)
    if len(lines) > 1:
        short = [line for line in lines if not _is_prose(line, words=4)]
        if len(short) == 1 and short[0] in (lines[0], lines[-1]):
            return short[0]
        if form.listing and short == lines:
            return ", ".join(line.rstrip(",") for line in lines)
    if form.number and (match := _NUMBER_IN_A_SENTENCE.fullmatch(text)):
        return match[1]
    if form.number and (match := _HEDGED.fullmatch(text)) and match[1] != text:
        return match[1]
    if re.search(r"[^.\s]\.$", text) and not form.punctuation and not _ABBREVIATION.search(text[-40:]):
        return text[:-1]
    return text


def _is_prose(text: str, words: int) -> bool:
    return text.rstrip().endswith(":") or (len(text.split()) >= words and text.rstrip()[-1] in ".!")


def _reformat(text: str, form: Form) -> str:
    if "\n" in text:
        return text
    plural = form.listing or (
        form.several and not form.separators and re.fullmatch(r"\d{3}(?:,\d{3})+", text)
    )
    could_be_list = plural and re.search(r"\d,\d", text) and not re.search(r",0\d", text)
    if not could_be_list and _QUANTITY.fullmatch(text):
        return _number(text, form)
    if form.listing and "," not in text and "comma" in form.words and ";" not in form.joint:
        text = text.replace(";", ",")
    items = _items(text)
    if len(items) < 2 or not (plural or _is_plain_list(items, form)):
        return text
    if form.listing and len(items) > 2:
        items[-1] = items[-1].removeprefix("and ")
    if not form.quotes:
        items = [item[1:-1] if _QUOTED.fullmatch(item) and item[-1] != "." else item for item in items]
    if ";" in form.joint and ";" in text:
        return text  # the commas lie within its items
    if all(re.fullmatch(r"\D?\d+\.\d\d", item) for item in items):  # prices, whose zeros are meant
        form = replace(form, precise=True)
    return form.joint.join(_number(item, form) for item in items if item)


def _items(text: str) -> list[str]:
    """Split at commas, except inside brackets, URLs, chemical names and, among spaced commas, numbers."""
    protected = _NOT_A_SEPARATOR
    if re.search(r", |[^\d,.\s-]", text):
        protected += r"|\b[1-9]\d{0,2}(?:,\d{3})+\b"
    cuts = [match.start() for match in re.finditer(f"{protected}|,", text) if match[0] == ","]
    return [text[a + 1 : b].strip() for a, b in zip([-1, *cuts], [*cuts, len(text)], strict=True)]


def _is_plain_list(items: list[str], form: Form) -> bool:
    """Unasked, two runs of digits around a comma may be a decimal, and a quotation is no list."""
    return not form.text and not (len(items) == 2 and all(item.lstrip("-").isdigit() for item in items))


def _number(text: str, form: Form) -> str:
    """A quantity without separators, units or float noise. Anything else comes back as it is."""
    match = _QUANTITY.fullmatch(text)
    if not match or (form.text and not form.listing):
        return text
    nouns = {word.removesuffix("s") for word in (match["noun"] or "").split()}
    if nouns and not (form.number and nouns <= form.words - {"am", "pm"}):
        return text
    attached = re.match(r"[^\W\d]", match["unit"] or "") and form.words and not form.number
    if (match["unit"] or match["scale"]) and (attached or form.text or form.choice):
        return text  # the 100m, a 35mm film: the unit is part of a name
    whole = match["whole"] if form.separators else re.sub(r"\D", "", match["whole"])
    digits = whole + (match["fraction"] or "")
    scale = f" {match['scale']}" if match["scale"] else ""
    if not form.separators and not re.match(r"0\d", whole):
        if scale and form.number and not form.units:
            shift = 0 if match["scale"] == form.scale else _SCALES[match["scale"]]
            digits, scale = format(Decimal(f"{digits}e{shift}"), "f"), ""
        digits = _tidy(digits, form)
    sign = "-" if (match["sign"] or match["late_sign"]) and digits.strip("0.") else ""
    if form.units:
        return f"{sign}{match['currency'] or ''}{digits}{scale}{match['unit'] or ''}"
    return sign + digits + scale


def _tidy(digits: str, form: Form) -> str:
    whole, point, fraction = digits.partition(".")
    if not point:
        return digits
    float_length = 15 <= len((whole + fraction).lstrip("0")) <= 17
    if float_length and re.search(r"(0{5}|9{5})\d{1,3}$", fraction) and (form.decimals or 0) < 9:
        whole, _, fraction = format(Decimal(f"{float(digits):.13g}"), "f").partition(".")
    if form.decimals is not None and not form.listing:
        fraction = fraction.rstrip("0").ljust(form.decimals, "0")
    elif not (form.precise or form.text or fraction.strip("0")):
        fraction = ""
    return f"{whole}.{fraction}" if fraction else whole
