"""The arithmetic that the planner understands, as a table, and a parser that finds every reading of it.

In a pattern, a word in capitals is a slot for that kind, `a|b` is either word and `a?` is optional. In a
meaning, {0} and {1} are the slots, {it} is the last result and {other} is the one before it.

A phrase such as "half of" takes only an OPERAND, and nothing can follow it. So "half of 10 plus 2", which
people read in two ways, has no reading here.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from agent.arithmetic import words

_RULES: dict[str, dict[str, str]] = {
    "CLAUSE": {
        "EXPRESSION =?": "{0}",
        "calculate|compute|evaluate|find :? EXPRESSION": "{0}",
        "work out EXPRESSION": "{0}",
        "what is EXPRESSION": "{0}",
        "how much is EXPRESSION": "{0}",
        "what does EXPRESSION equal": "{0}",
        "what do you get": "{it}",
        "start|begin with EXPRESSION": "{0}",
        "take OPERAND": "{0}",
        "add|plus OPERAND": "{it} + {0}",
        "add OPERAND to|and OPERAND": "{0} + {1}",
        "add the two? results together?": "{other} + {it}",
        "subtract|minus OPERAND": "{it} - {0}",
        "take away NUMBER": "{it} - {0}",
        "subtract|take OPERAND from OPERAND": "{1} - {0}",
        "multiply|multiplied by OPERAND": "{it} * {0}",
        "times OPERAND": "{it} * {0}",
        "multiply OPERAND by|and OPERAND": "{0} * {1}",
        "multiply the two? results together?": "{other} * {it}",
        "divide|divided by OPERAND": "{it} / {0}",
        "divide OPERAND by OPERAND": "{0} / {1}",
        "double OPERAND": "{0} * 2",
        "triple OPERAND": "{0} * 3",
        "halve OPERAND": "{0} / 2",
        "square OPERAND": "{0} ^ 2",
        "cube OPERAND": "{0} ^ 3",
        "raise OPERAND to the power of? SIGNED": "{0} ^ {1}",
        "take|find the square root": "sqrt({it})",
        "increase OPERAND by NUMBER": "{0} + {1}",
        "increase OPERAND by NUMBER %": "{0} * (100 + {1}) / 100",
        "increase by NUMBER %": "{it} * (100 + {0}) / 100",
        "decrease|reduce OPERAND by NUMBER": "{0} - {1}",
        "decrease|reduce OPERAND by NUMBER %": "{0} * (100 - {1}) / 100",
        "decrease|reduce by NUMBER %": "{it} * (100 - {0}) / 100",
        "what %|percentage of OPERAND is OPERAND": "{1} * 100 / {0}",
        "OPERAND is what %|percentage of OPERAND": "{0} * 100 / {1}",
    },
    "EXPRESSION": {
        "SUM": "{0}",
        "PHRASE": "{0}",
        "SUM +|plus PHRASE": "{0} + {1}",
        "SUM -|minus PHRASE": "{0} - {1}",
        "PRODUCT *|times PHRASE": "{0} * {1}",
        "PRODUCT divided by PHRASE": "{0} / {1}",
        "NUMBER more than OPERAND": "{1} + {0}",
        "NUMBER less than OPERAND": "{1} - {0}",
        "NUMBER % more than OPERAND": "{1} * (100 + {0}) / 100",
        "NUMBER % less than OPERAND": "{1} * (100 - {0}) / 100",
        "NUMBER % off OPERAND": "{1} * (100 - {0}) / 100",
    },
    "OPERAND": {"SIGNED": "{0}", "PHRASE": "{0}"},
    "PHRASE": {
        "NUMBER % of OPERAND": "{1} * {0} / 100",
        "FRACTION of OPERAND": "{1} * {0}",
        "half of OPERAND": "{0} / 2",
        "twice OPERAND": "{0} * 2",
        "the sum|total of LIST": "{sum}",
        "the product of LIST": "{product}",
        "the average|mean of LIST": "({sum}) / {count}",
        "the difference between OPERAND and OPERAND": "abs({0} - {1})",
        "the quotient of OPERAND and OPERAND": "{0} / {1}",
        "the remainder when OPERAND is divided by OPERAND": "{0} mod {1}",
        "the? square root of OPERAND": "sqrt({0})",
        "the? cube root of OPERAND": "{0} ^ (1/3)",
        "the square of OPERAND": "{0} ^ 2",
        "the cube of OPERAND": "{0} ^ 3",
        "the absolute value of OPERAND": "abs({0})",
    },
    "LIST": {"OPERAND ,? and OPERAND": "", "OPERAND , OPERAND": "", "OPERAND , LIST": ""},
    "SUM": {"PRODUCT": "{0}", "SUM +|plus PRODUCT": "{0} + {1}", "SUM -|minus PRODUCT": "{0} - {1}"},
    "PRODUCT": {
        "POWER": "{0}",
        "PRODUCT *|times POWER": "{0} * {1}",
        "PRODUCT multiplied by POWER": "{0} * {1}",
        "PRODUCT /|÷ POWER": "{0} / {1}",
        "PRODUCT divided by POWER": "{0} / {1}",
        "PRODUCT mod|modulo POWER": "{0} mod {1}",
    },
    "POWER": {
        "SIGNED": "{0}",
        "ATOM squared": "{0} ^ 2",
        "ATOM cubed": "{0} ^ 3",
        "ATOM raised? to the power of? SIGNED": "{0} ^ {1}",
    },
    "SIGNED": {"ATOM": "{0}", "ATOM ^ SIGNED": "{0} ^ {1}", "- SIGNED": "-{0}", "negative NUMBER": "-{0}"},
    "ATOM": {
        "$? NUMBER": "{0}",
        "RATIO": "{0}",  # not in words: "add a third" may mean a third of the result
        "( EXPRESSION )": "{0}",
        "sqrt ( EXPRESSION )": "sqrt({0})",
        "it|that": "{it}",
        "the|that|this final? result|answer": "{it}",
    },
}
_LITERALS: dict[str, Callable[[tuple[str, ...]], str | None]] = {
    "NUMBER": words.number,
    "FRACTION": words.fraction,
    "RATIO": words.ratio,
}


def _first_words() -> frozenset[str]:
    found: list[str] = []
    for pattern in _RULES["CLAUSE"]:
        found += pattern.split()[0].split("|")
    return frozenset(filter(str.islower, found))


VERBS = _first_words()
"""The words that can begin a clause."""


class Reading(NamedTuple):
    """One way to understand some words, as a tree."""

    meaning: str
    """The meaning of the rule that fits them. For a number it is the digits, and for a list it is empty."""
    parts: tuple["Reading", ...] = ()
    """The readings of that rule's slots."""


def readings(clause: tuple[str, ...]) -> list[Reading]:
    """Return up to two readings of the whole clause, which is enough to tell whether it is ambiguous."""
    return _Parser(clause).read("CLAUSE", 0, len(clause))


class _Parser:
    """Tries every rule on every stretch of one clause, and remembers what each stretch gave."""

    def __init__(self, clause: tuple[str, ...]) -> None:
        self._clause = clause
        self._known: dict[tuple[str, int, int], list[Reading]] = {}

    def read(self, kind: str, start: int, end: int) -> list[Reading]:
        """Return up to two readings of the tokens from `start` to `end` as a NUMBER, a SUM or other kind."""
        stretch = (kind, start, end)
        if stretch not in self._known:
            self._known[stretch] = self._read_afresh(kind, start, end)
        return self._known[stretch]

    def _read_afresh(self, kind: str, start: int, end: int) -> list[Reading]:
        if kind in _LITERALS:
            digits = _LITERALS[kind](self._clause[start:end])
            return [Reading(digits)] if digits else []
        found = []
        for pattern, meaning in _RULES[kind].items():
            for slots in self._fill_slots(pattern.split(), start, end):
                found.append(_combine(meaning, slots))
        distinct = list(dict.fromkeys(found))
        return distinct[:2]

    def _fill_slots(self, pattern: list[str], start: int, end: int) -> Iterator[tuple[Reading, ...]]:
        """Yield each way to fill the pattern's slots with the tokens from `start` to `end`."""
        if not pattern:
            if start == end:
                yield ()
            return

        first, *rest = pattern
        if first.isupper():
            stops = range(start + 1, end + 1)
            if not rest:
                stops = stops[-1:]  # the last slot takes all that is left
            for stop in stops:
                # The later slots come first, so that this one is only read where it can end.
                for later_slots in self._fill_slots(rest, stop, end):
                    for reading in self.read(first, start, stop):
                        yield (reading, *later_slots)
            return

        choices = first.removesuffix("?").split("|")
        if start < end and self._clause[start] in choices:
            yield from self._fill_slots(rest, start + 1, end)
        if first.endswith("?"):
            yield from self._fill_slots(rest, start, end)


def _combine(meaning: str, slots: tuple[Reading, ...]) -> Reading:
    """Return the reading that a rule gives to its slots. A list in a slot is spread out into its items."""
    if meaning == "{0}":
        return slots[0]
    parts: list[Reading] = []
    for slot in slots:
        if slot.meaning:
            parts.append(slot)
        else:
            parts.extend(slot.parts)
    return Reading(meaning, tuple(parts))
