"""Reads from a question what it plainly says of its answer's form. The patterns are for lower case."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass

from scoring.units import UNIT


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
    date_layout: str
    """Such as `mm/dd/yy`, or else empty."""
    item_separator: str

    keeps_units: bool
    keeps_separators: bool
    """It wants commas between the thousands."""
    keeps_punctuation: bool
    keeps_brackets: bool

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
_ASKED_UNIT = rf"(?i)\b(?:how many|in) ({UNIT})(?![\w/^])|\b(?:how many |, in )(\w+s)\b"  # in km, in furlongs
_DATE_LAYOUT = r"\b(?:yyyy|yy|mm?|dd?)([-/. ])(?:mm?|dd?)\1(?:yyyy|yy|mm?|dd?)\b(?![ t]hh)"  # mm/dd/yy
_NO_SPACES = r"\b(?:no|without|n't use|not use|don't \w+)(?: any)? (?:white ?)?spaces?\b(?! in)|\bx,y\b"
_PRECISE = r"and cents|decimal|significant|nearest (?:tenth|hundredth|cent\b)|x\.x"

# What an instruction can ask to keep.
_UNIT_WORD = r"(?:units?|\S+ (?:sign|symbol)|[$%€£°])(?=$|[.,?)]| in| of)"  # but not "the unit price"
_UNIT_EXAMPLE = r"(?:format|form|e\.g\.|example|like|such as)\W{1,4}(?:[$€£][\dx]|[\dx.]+ ?%)"
_SEPARATORS = r"(?:thousands?[ -])?separators?|commas\b"
_PUNCTUATION = r"punctuation|full stop|period|quotes|quotation marks"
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
    is_number = is_number and not is_list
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
        date_layout=date_layout[0] if date_layout else "",
        item_separator=separator if says(_NO_SPACES) else f"{separator} ",
        keeps_units=wants(_UNIT_WORD) or says(_UNIT_EXAMPLE),
        keeps_separators=not is_list and wants(_SEPARATORS),
        keeps_punctuation=wants(_PUNCTUATION) or (says(_OWN_PUNCTUATION) and not is_number),
        keeps_brackets=says(_BRACKETS),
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
