"""Reads from a question's wording what form its answer should take."""

import functools
import re
from dataclasses import dataclass
from typing import Literal

_COUNTS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_FRACTIONS = {"tenth": 1, "hundredth": 2, "cent": 2, "thousandth": 3}

_INSTRUCTION = re.compile(
    r"^\W*(?:(?:please|just|only|also|then|but|and|do not|don't) )*(?:give|express|round|report|write|"
    r"provide|format|respond|reply|return|use|includ|list|separat|sort|order|keep|omit|state|with|no|"
    r"put|arrange|rank|calculate|compute|find|count|tell|determine|specify)\w*\b|"
    r"\b(?:answer|response|result|format|e\.g)\b"
)
_WANTS = (
    r"\b(?:includ\w+|with|us(?:e|ing)|keep\w*|retain\w*|preserv\w+|add|followed by|preceded by|specify|"
    r"and(?= its| the unit))\b"
)
_REFUSES = r"\b(?:no|not|without|omit\w*|exclud\w+|never|drop|remove|ignor\w+|leave out)\b|n't\b"
_UNIT = r"(?:units?|(?:dollar|euro|pound|percent\w*|currency|degree|[$%€£°]) (?:sign|symbol)|[$%€£°])"
_SEPARATED = (
    r"(?:comma|semi-?colon)[ -]?(?:separated|delimited)|"
    r"(?:separat|delimit)\w* (?:\w+ ){0,3}(?:by|with) (?:a )?(?:comma|semi)"
)
_THOUSANDS = (
    r"separat\w+ (?:the )?thousands (?:by|with) (?:a )?commas?|comma[ -]separated (?:number|thousands)\b"
)
# Words about form that describe the data, or a form that is not wanted.
_NOT_ABOUT_THE_ANSWER = (
    r"[\w-]+[ -](?:separated|delimited) (?:values? |text )?(?:file|data|table|csv|sheet|attachment|export)|"
    r"\b(?:file|data|table|csv|attachment) (?:is|are|uses) [\w-]+(?: separated| delimited)?|"
    r"\b(?:no|not|n't|without|rather than|instead of)(?: use| with| by)? semi-?colons?|"
    r"\b(?:have|has|having|contains?|containing) (?:no (?:white ?)?spaces?|(?:\w+ ){1,3}decimal places?)"
    r"(?=[^.]*\?)|\b(?:first|last) \w+ decimal (?:digit|place)s?|"
    r"\b(?:first|last|earliest|next) (?:alphabetically|in alphabetical order)|alphabetically (?:first|last)\b"
)
_LISTED = (
    r"(?:^|[.?!:,] |please |and )list (?!price)|"
    r"\b(?:as|in|give|provide|return) (?:an?|the(?= list in))(?: \w+)? list\b|"
    r"\b(?:what|which) (?:are|were|\w+s)\b.* in (?:\w+ing|alphabetical|numerical|chronological) order"
)
_NUMBER = (
    r"\bhow (?:many|much|old|far|tall|heavy)\b|"
    r"\bwhat (?:percent|(?:is|was|are|were) the (?:\w+ )?(?:total|sum|average|mean|median|number of|count|"
    r"difference|percentage))|\btheir (?:sum|total|product|average|mean)\b|"
    r"\b(?:as|with|just|only) (?:an?|the) (?:[\w']+ )?(?:number|integer)\b|in digits|decimal places?|"
    r"to the nearest (?:\$?\.?\d|whole|integer|ten|hundred|thousand|million|cent\b|dollar)"
)
_SEVERAL = (
    r"\b(?:what|which) (?!(?:is|was|has|does)\b)(?:\w+ )?\w+[^\Wsui]s (?!is|was|of|in\b)|"
    r"\b(?:what are|which|give|state) (?:the )?(?:two|three|four|five|six)\b"
)
_CHOICE = (
    r"(?:^|[.,?] )(?:(?:in|at|on|for|under|from) )?(?:which|who)\b|"
    r"\bwhat (?:\w+ )?(?:film|movie|book|novel|album|song|show|event|race)\b(?!')"
)
_TEXT = (
    r"\b(?:what|which|give|list|provide|state)(?: (?:is|was|are|were))?(?: (?:the|its|their))?"
    r"(?: [\w']+){0,2} (?:title|name|version|release|string|phrase|sentence|line|lyric|quot\w+|word|"
    r"text)s?\b|\b(?:called|titled|say|said|says)\b[^.?]*\?|verbatim|exactly as|"
    r"\boutput (?:of|from)\b[^.?]*\b(?:code|script|program)\b"
)


@dataclass(frozen=True)
class Form:
    number: bool
    listing: bool
    several: bool
    """It asks in the plural, so its answer may well be a list."""
    text: bool
    """A name, title or quotation, in which digits and units are only spelling."""
    choice: bool
    """It asks which or who."""
    decimals: int | None
    precise: bool
    """Trailing zeros may matter."""
    scale: str
    """As in "in millions"."""
    order: Literal["alphabetical", "ascending", "descending"] | None
    units: bool
    separators: bool
    punctuation: bool
    brackets: bool
    quotes: bool
    joint: str
    """What goes between a list's items."""
    words: frozenset[str]

    @staticmethod
    @functools.lru_cache(maxsize=64)
    def of(question: str) -> "Form":
        """Statements that set the scene are ignored: only what asks or instructs says anything of form."""
        whole = " ".join(question.lower().replace("’", "'").split())
        sentences = re.split(r"(?<=[.?!])(?<!e\.g\.) ", whole)
        asked = " ".join(s for s in sentences if "?" in s or "?" not in whole or _INSTRUCTION.search(s))
        asked = re.sub(_NOT_ABOUT_THE_ANSWER, "", asked)
        pieces = re.split(r"[.?!;] |\(|, (?=and |but |with|includ|using )", asked)
        clauses = [piece for piece in pieces if _INSTRUCTION.search(piece)]

        def has(pattern: str) -> bool:
            return bool(re.search(pattern, asked))

        def wants(thing: str) -> bool:
            found = (re.search(rf"{_WANTS}(?: \S+){{0,3}}? (?:{thing})", clause) for clause in clauses)
            return any(match and not re.search(_REFUSES, match.string[: match.end()]) for match in found)

        listing = (has(_SEPARATED) and not has(_THOUSANDS)) or (has(_LISTED) and not has(_NUMBER))
        number = has(_NUMBER) and not listing
        scale = re.search(r"\b(?:in|how many) (thousand|million|billion|trillion)", asked)
        example = (
            r"(?:format\w*|form|e\.g\.|for example|like|such as)\W{1,4}(?:as )?(?:[$€£][\dx]|[\dx.]+ ?%)"
        )
        tight = has(
            r"\b(?:no|without|(?:not?|don't) (?:use|include|add|put))(?: any)? "
            r"(?:spaces|white ?space|space(?: after| between|$|\.))"
        )
        return Form(
            number=number,
            listing=listing,
            several=has(_SEVERAL) and not number,
            text=has(_TEXT) and not number,
            choice=has(_CHOICE) and not number,
            decimals=_decimals(asked),
            precise=has(r"and cents|decimal|significant|nearest (?:tenth|hundredth|cent\b)|x\.x"),
            scale=scale[1] if scale else "",
            order=_order(asked),
            units=wants(rf"{_UNIT}(?=$|\W(?!\d|\w+\b(?<!\bin)(?<!\bof)(?<!\bas)))") or has(example),
            separators=not listing and (has(_THOUSANDS) or wants(r"(?:thousands?[ -])?separators?|commas\b")),
            punctuation=wants(r"punctuation|full stop|(?:final|trailing|ending) period"),
            brackets=has(
                r"bracket|interval|\barray|\bjson\b(?! file)|python list|\bvector|\bmatrix|\[\w+, ?\w|"
                r"\bregex|regular expression|\boutput of|\bprint(?:s|ed)?\b"
            ),
            quotes=wants(r"quotes|quotation marks"),
            joint=(";" if has(r"semi-?colon") else ",") + ("" if tight else " "),
            words=frozenset(word.removesuffix("s") for word in re.findall(r"[^\W\d]+", whole)),
        )


def _decimals(asked: str) -> int | None:
    """Only if one number of places is asked for, and not as a maximum."""
    asked = re.sub(
        r"(?:^|(?<=[.?] ))(?:in )?(?:what year|who|which)\b[^?]*?(?:when|,) rounded[^?]*\?", "", asked
    )
    counts = re.findall(rf"\b(\d\d?|{'|'.join(_COUNTS)})[ -](?:decimal|digits? after the|d\.?p\b)", asked)
    places = {int(count) if count.isdigit() else _COUNTS.index(count) for count in counts}
    places |= {count for name, count in _FRACTIONS.items() if re.search(rf"nearest {name}\b", asked)}
    places |= {len(digits) for digits in re.findall(r"nearest \$?0?\.(0*1)\b", asked)}
    optional = re.search(r"at most|up to|if (?:necessary|needed)|trailing zero", asked)
    return places.pop() if len(places) == 1 and not optional else None


def _order(asked: str) -> Literal["alphabetical", "ascending", "descending"] | None:
    """Only an order of the items themselves, which the answer shows."""
    by_something_else = r"(?:order|sorted|alphabeti\w+|ascending|descending) (?:by|of|on)\b"
    if re.search(rf"{by_something_else}|\b(?:ties?|reverse)\b", asked):
        return None
    if "alphabeti" in asked:
        return "alphabetical"
    if re.search(r"\b(?:ascending|increasing order|smallest to largest)", asked):
        return "ascending"
    if re.search(r"\b(?:descending|decreasing order|largest to smallest)", asked):
        return "descending"
    return None
