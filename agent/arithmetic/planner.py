"""Plans a word problem by rules. It declines unless every word can be read in exactly one way."""

import re
from collections.abc import Iterator

from agent.arithmetic import grammar, stories, words
from agent.arithmetic.grammar import Reading
from agent.arithmetic.plan import Declined, Step

MAX_CHARS = 2000
MAX_CLAUSE_TOKENS = 60

_LINK = r"(?:after that|afterwards|then|next|finally|lastly)"
_VERB = "|".join(sorted(grammar.VERBS | stories.VERBS | {"round"}))
_BREAK = re.compile(rf" [.?;](?= )|(?: ,)?(?: and)? {_LINK}(?: ,)?(?= )|(?: ,| and| , and)(?= (?:{_VERB}) )")
_OPENING = re.compile(r"^(?:(?:please|now) (?:, )?)+| (?:, )?please$")
_FIRST = re.compile(r"^first (?:, )?")
_FORMAT = re.compile(r"(?:answer with|reply with|give) (?:only |just )?(?:the|a) number(?: only)?")
_ROUNDING = re.compile(
    r"(?P<what>.*?)(?: ,)?(?: rounded)? to "
    r"(?:(?P<places>\w+) decimal places?|the nearest (?P<unit>whole number|integer|tenth|hundredth|cent))"
)
_IN_WORDS = re.compile(r"\b(?:minus|times|divided|multiplied|power|squared|cubed)\b")
_IN_SIGNS = re.compile(r" [+*/÷^] |[\d)] - ")
_UNITS = {"whole number": 0, "integer": 0, "tenth": 1, "hundredth": 2, "cent": 2}


def plan(problem: str) -> list[Step]:
    """Return the steps that solve a problem, of which the last gives the answer. Raise Declined if unsure."""
    if len(problem) > MAX_CHARS:
        raise Declined(f"it is over {MAX_CHARS:,} characters")
    clauses = [clause for clause in _clauses(problem) if not _FORMAT.fullmatch(clause)]
    if steps := stories.plan([_FIRST.sub("", clause) for clause in clauses]):
        return steps
    builder = _PlanBuilder()
    for clause in clauses:
        # Later on, "first" would put the clauses out of order.
        builder.add_clause(clause if builder.steps else _FIRST.sub("", clause))
    return builder.finish()


def _clauses(problem: str) -> Iterator[str]:
    for piece in _BREAK.split(f" {' '.join(words.tokens(problem))} "):
        if clause := _OPENING.sub("", piece.strip()):
            yield clause


class _PlanBuilder:
    """Turns clauses into steps, and passes each result forward."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._unused: list[str] = []

    def add_clause(self, clause: str) -> None:
        rounding = _ROUNDING.fullmatch(clause)
        text = (rounding["what"].removeprefix("round").strip() or "it") if rounding else clause
        reading = _only_reading(text)
        used = {name for name in ("it", "other") if _mentions(reading, name)}
        if len(used) > len(self._unused) or ("other" in used and len(self._unused) > 2):
            raise Declined(f'it is not clear which result "{clause}" refers to')
        earlier = {name: self._unused.pop() for name in sorted(used)}
        result = self._add_reading(reading, earlier)
        if rounding:
            places = _UNITS[rounding["unit"]] if rounding["unit"] else words.number([rounding["places"]])
            if places is None:
                raise Declined(f'"{clause}" does not give a number of places')
            result = self._add_step(Step(result, int(places)))
        self._unused.append(result)

    def finish(self) -> list[Step]:
        if not self.steps:
            raise Declined("there is nothing to calculate")
        if self._unused != [f"s{len(self.steps)}"]:
            raise Declined("it has more than one result, and does not say how to combine them")
        return self.steps

    def _add_reading(self, reading: Reading, earlier: dict[str, str]) -> str:
        """Add a reading's steps, innermost first. Return its value: a number or a step's name."""
        if reading.meaning == "{it}":
            return earlier["it"]
        if "{" not in reading.meaning:
            return reading.meaning
        parts = [self._add_reading(part, earlier) for part in reading.parts]
        lists = {"sum": " + ".join(parts), "product": " * ".join(parts), "count": len(parts)}
        return self._add_step(Step(reading.meaning.format(*parts, **lists, **earlier)))

    def _add_step(self, step: Step) -> str:
        self.steps.append(step)
        return f"s{len(self.steps)}"


def _only_reading(clause: str) -> Reading:
    """Return the one way to parse a clause. Raise Declined if there are none, or several."""
    tokens = tuple(clause.split())
    if len(tokens) > MAX_CLAUSE_TOKENS:
        raise Declined(f"a clause has over {MAX_CLAUSE_TOKENS} words and signs")
    if _mixes_notations(clause):
        raise Declined(f'"{clause}" mixes words and signs, so it needs brackets')
    try:
        found = grammar.readings(tokens)
    except RecursionError:
        raise Declined("a clause nests too deeply") from None
    if len(found) != 1:
        fault = "can be read in more than one way" if found else "is not wording that it can be sure of"
        raise Declined(f'"{clause}" {fault}')
    return found[0]


def _mixes_notations(clause: str) -> bool:
    """Return whether words and signs are mixed outside brackets, as in the ambiguous "10 minus 2+3"."""
    if inner := re.search(r"\(([^()]*)\)", clause):
        return _mixes_notations(inner[1]) or _mixes_notations(clause.replace(inner[0], "0"))
    return bool(_IN_WORDS.search(clause) and _IN_SIGNS.search(clause)) or {"÷", "/"} <= {*clause.split()}


def _mentions(reading: Reading, name: str) -> bool:
    return f"{{{name}}}" in reading.meaning or any(_mentions(part, name) for part in reading.parts)
