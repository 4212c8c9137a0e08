"""Plans a word problem by rules. It declines unless every word can be read in exactly one way."""

import re
from collections.abc import Iterator

from agent.arithmetic import grammar, stories, words
from agent.arithmetic.grammar import Reading
from agent.arithmetic.plan import Calculation, Declined, result_name

MAX_CHARS = 2000
MAX_CLAUSE_TOKENS = 60

# These patterns are matched against tokens with one space between them: "add 2 , then double it ."
_LINK = r"(?:after that|afterwards|then|next|finally|lastly)"
_VERB = "|".join(sorted(grammar.VERBS | stories.VERBS | {"round"}))
_CLAUSE_BREAK = re.compile(
    r" [.?;](?= )"  # the end of a sentence
    rf"|(?: ,)?(?: and)? {_LINK}(?: ,)?(?= )"  # , and then
    rf"|(?: ,| and| , and)(?= (?:{_VERB}) )"  # the "and" of "and subtract 3"
)
_FILLER = re.compile(r"^(?:(?:please|now) (?:, )?)+| (?:, )?please$")  # now , please
_FIRST = re.compile(r"^first (?:, )?")
_FORMAT_REQUEST = re.compile(  # answer with the number only
    r"(?:answer with|reply with|give) (?:only |just )?(?:the|a) number(?: only)?"
)
_ROUNDING = re.compile(  # 7 / 2 , rounded to 2 decimal places
    r"(?P<what>.*?)(?: ,)?(?: rounded)? to "
    r"(?:(?P<places>\w+) decimal places?|the nearest (?P<unit>whole number|integer|tenth|hundredth|cent))"
)
_PLACES_OF_UNIT = {"whole number": 0, "integer": 0, "tenth": 1, "hundredth": 2, "cent": 2}
_OPERATOR_WORD = re.compile(r"\b(?:minus|times|divided|multiplied|power|squared|cubed)\b")
_OPERATOR_SIGN = re.compile(r" [+*/÷^] |[\d)] - ")
_INNERMOST_BRACKETS = re.compile(r"\(([^()]*)\)")


def plan(problem: str) -> list[Calculation]:
    """Return the calculations that solve a problem. Raise Declined if it is not sure of them."""
    if len(problem) > MAX_CHARS:
        raise Declined(f"it is over {MAX_CHARS:,} characters")
    clauses = list(_clauses(problem))
    story_plan = stories.plan([_FIRST.sub("", clause) for clause in clauses])
    if story_plan:
        return story_plan
    builder = _PlanBuilder()
    for clause in clauses:
        builder.add_clause(clause)
    return builder.finish()


def _clauses(problem: str) -> Iterator[str]:
    """Yield the parts of a problem that each give one fact, one command or the question."""
    text = " ".join(words.tokens(problem))
    for piece in _CLAUSE_BREAK.split(f" {text} "):
        clause = _FILLER.sub("", piece.strip())
        if clause and not _FORMAT_REQUEST.fullmatch(clause):
            yield clause


class _PlanBuilder:
    """Turns clauses into calculations, and passes each result forward."""

    def __init__(self) -> None:
        self._plan: list[Calculation] = []
        self._unused_results: list[str] = []

    def add_clause(self, clause: str) -> None:
        if not self._plan:  # later on, "first" would put the clauses out of order
            clause = _FIRST.sub("", clause)
        text = clause
        rounding = _ROUNDING.fullmatch(clause)
        if rounding:
            text = rounding["what"].removeprefix("round").strip() or "it"
        reading = _only_reading(text)
        result = self._add_reading(reading, self._take_results(reading, clause))
        if rounding:
            result = self._add(Calculation(result, _places(rounding)))
        self._unused_results.append(result)

    def finish(self) -> list[Calculation]:
        """Return the plan. Raise Declined unless it ends in one result."""
        if not self._plan:
            raise Declined("there is nothing to calculate")
        if self._unused_results != [result_name(len(self._plan))]:
            raise Declined("it has more than one result, and does not say how to combine them")
        return self._plan

    def _take_results(self, reading: Reading, clause: str) -> dict[str, str]:
        """Return the earlier results that a reading calls "it" and "other", and mark them as used."""
        pronouns = [pronoun for pronoun in ("it", "other") if _mentions(reading, pronoun)]
        too_few = len(self._unused_results) < len(pronouns)
        too_many = "other" in pronouns and len(self._unused_results) > 2
        if too_few or too_many:
            raise Declined(f'it is not clear which result "{clause}" refers to')
        return {pronoun: self._unused_results.pop() for pronoun in pronouns}

    def _add_reading(self, reading: Reading, earlier: dict[str, str]) -> str:
        """Add a reading's calculations, innermost first. Return its value: a number or a result's name."""
        if reading.meaning == "{it}":
            return earlier["it"]
        if "{" not in reading.meaning:
            return reading.meaning
        parts = [self._add_reading(part, earlier) for part in reading.parts]
        expression = reading.meaning.format(
            *parts, sum=" + ".join(parts), product=" * ".join(parts), count=len(parts), **earlier
        )
        return self._add(Calculation(expression))

    def _add(self, calculation: Calculation) -> str:
        self._plan.append(calculation)
        return result_name(len(self._plan))


def _places(rounding: re.Match[str]) -> int:
    """Return the number of decimal places that a match of _ROUNDING asks for."""
    if rounding["unit"]:
        return _PLACES_OF_UNIT[rounding["unit"]]
    places = words.number([rounding["places"]])
    if places is None:
        raise Declined(f'"{rounding[0]}" does not give a number of places')
    return int(places)


def _only_reading(clause: str) -> Reading:
    """Return the one way to parse a clause. Raise Declined if there are none, or several."""
    tokens = tuple(clause.split())
    if len(tokens) > MAX_CLAUSE_TOKENS:
        raise Declined(f"a clause has over {MAX_CLAUSE_TOKENS} words and signs")
    if _mixes_notations(clause):
        raise Declined(f'"{clause}" mixes words and signs, so it needs brackets')
    try:
        readings = grammar.readings(tokens)
    except RecursionError:
        raise Declined("a clause nests too deeply") from None
    if not readings:
        raise Declined(f'"{clause}" is not wording that it can be sure of')
    if len(readings) > 1:
        raise Declined(f'"{clause}" can be read in more than one way')
    return readings[0]


def _mixes_notations(clause: str) -> bool:
    """Return whether words and signs are mixed outside brackets, as in the ambiguous "10 minus 2+3"."""
    brackets = _INNERMOST_BRACKETS.search(clause)
    if brackets:
        inside = brackets[1]
        outside = clause.replace(brackets[0], "0")
        return _mixes_notations(inside) or _mixes_notations(outside)
    if _OPERATOR_WORD.search(clause) and _OPERATOR_SIGN.search(clause):
        return True
    tokens = clause.split()
    return "÷" in tokens and "/" in tokens


def _mentions(reading: Reading, pronoun: str) -> bool:
    if "{" + pronoun + "}" in reading.meaning:
        return True
    return any(_mentions(part, pronoun) for part in reading.parts)
