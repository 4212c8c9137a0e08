"""The arithmetic that the planner understands, as a table, and a parser that finds every reading of it.

In a pattern, a word in capitals is a slot for that kind, `a|b` is either word and `a?` is optional. In a
meaning, {0} and {1} are the slots, {it} is the last result and {other} is the one before it.

A phrase such as "half of" takes only an OPERAND, and nothing can follow it. So "half of 10 plus 2", which
people read in two ways, has no reading here.
"""

import functools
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

# The words that can begin a clause.
VERBS = frozenset(
    word for pattern in _RULES["CLAUSE"] for word in pattern.split()[0].split("|") if word.islower()
)


class Reading(NamedTuple):
    """A parse tree: a rule's meaning and its slots' readings. A number means its digits, and a list ""."""

    meaning: str
    parts: tuple["Reading", ...] = ()


def readings(clause: tuple[str, ...]) -> list[Reading]:
    """Return up to two parses of the whole clause, which is enough to tell whether it is ambiguous."""

    @functools.cache
    def read(kind: str, start: int, end: int) -> list[Reading]:
        if kind in _LITERALS:
            digits = _LITERALS[kind](clause[start:end])
            return [Reading(digits)] if digits else []
        found = (
            _reading(meaning, parts)
            for pattern, meaning in _RULES[kind].items()
            for parts in match(pattern.split(), start, end)
        )
        return list(dict.fromkeys(found))[:2]

    def match(pattern: list[str], start: int, end: int) -> Iterator[tuple[Reading, ...]]:
        """Yield each way to fill the pattern's slots with the tokens from `start` to `end`."""
        if not pattern:
            if start == end:
                yield ()
            return
        first, rest = pattern[0], pattern[1:]
        if first.isupper():
            for stop in range(start + 1, end + 1) if rest else [end] * (start < end):
                for others in match(rest, stop, end):  # first, so that a slot is only read where it can end
                    yield from ((part, *others) for part in read(first, start, stop))
            return
        if start < end and clause[start] in first.removesuffix("?").split("|"):
            yield from match(rest, start + 1, end)
        if first.endswith("?"):
            yield from match(rest, start, end)

    return read("CLAUSE", 0, len(clause))


def _reading(meaning: str, parts: tuple[Reading, ...]) -> Reading:
    if meaning == "{0}":
        return parts[0]
    items = (item for part in parts for item in ([part] if part.meaning else part.parts))
    return Reading(meaning, tuple(items))
