"""The words and numbers that an agent has been shown, and whether a value follows from them."""

import calendar
import itertools
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

_MOST_CHARS = 400_000
"""Of one text. The model is shown less than this."""
_NEARBY_WORDS = 12
_STEM_LETTERS = 5
_SHORT_WORD_LETTERS = 3
_MOST_OPERANDS = 12
"""With more numbers than this, some pair of them gives nearly any result."""
_MOST_NUMBERS_IN_A_THOUGHT = 40
_FEWEST_TELLING_DIGITS = 2
_MOST_ROUNDED_ZEROS = 15
_SCALES = (100, 1e3, 1e6, 1e9, 1e-2, 1e-3, 1e-6, 1e-9)  # per cent, thousands, millions
_CONVERSIONS = (12, 24, 60, 3600, 0.3048, 2.54, 1.609344, 0.45359237)

_WORD = re.compile(r"[^\W\d_]+")
_ACCENT = re.compile("[\u0300-\u036f]")
_WITHOUT_ACCENT_FORM = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
NO_SPACES_BETWEEN_WORDS = re.compile("[\u0e00-\u0e7f\u3040-\u9fff]")  # Thai, Japanese and Chinese
_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?(?:e[-+]?\d\d?\b)?")  # 1,200.5
_OTHER_NUMBER = re.compile(r"\d{1,3}(?:[. ']\d{3})+(?:,\d+)?|\d+,\d+")  # 1.200,5 or 1 200
_DIGITS = re.compile(r"\d+")
_DECIMAL = re.compile(r"(?<![\d.])\d+\.\d+\b(?!\.\d)")  # 4.3, but not the date 4.3.2021
_YEAR = re.compile(r"(?:1\d|20)(?!00)\d\d")
_SMALL_NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
_MONTHS = [name.lower() for name in calendar.month_name]
_DAYS = [name.lower() for name in calendar.day_name]
NUMBER_WORDS = {
    **{word: value for value, word in enumerate(_SMALL_NUMBERS.split())},
    **{word: tens * 10 for tens, word in enumerate(_TENS.split(), start=2)},
}
_WORD_VALUES = {
    **NUMBER_WORDS,
    **{name: month for month, name in enumerate(_MONTHS) if name},
    **{name[:3]: month for month, name in enumerate(_MONTHS) if name},
}


def words_in(text: str) -> list[str]:
    """Return the words, in lower case and without accents."""
    return _WORD.findall(_plain(text))


def numbers_in(text: str) -> list[str]:
    """Return the numbers in order, without signs or thousands separators."""
    return [number.replace(",", "") for number in _NUMBER.findall(_plain(text))]


def _plain(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text[:_MOST_CHARS].casefold())
    return _ACCENT.sub("", decomposed).translate(_WITHOUT_ACCENT_FORM)


class Facts:
    """A growing collection of what was read, or worked out from what was read."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._words: list[str] = []
        self._places: dict[str, list[int]] = defaultdict(list)
        """Where the words stand in `_words`, by their first letters."""
        self._numbers: set[float] = set()

    def add(self, text: str) -> None:
        """Take in a text. A number such as 1.200 is kept in each way that it can be read."""
        text = _plain(text)
        words = _WORD.findall(text)
        self._texts.append(text)
        for place, word in enumerate(words, start=len(self._words)):
            self._places[word[:_SHORT_WORD_LETTERS]].append(place)
        self._words += words
        spellings = [number.replace(",", "") for number in _NUMBER.findall(text)]
        spellings += _DIGITS.findall(_DECIMAL.sub("", text))
        for number in _OTHER_NUMBER.findall(text):
            spellings.append(re.sub("[. ']", "", number).replace(",", "."))
        self._numbers.update(map(float, spellings))
        self._numbers.update(_WORD_VALUES[word] for word in _WORD_VALUES.keys() & words)

    def add_working(self, thought: str) -> None:
        """Take in each number of a thought that follows from known ones before it, as in "67 + 54 = 121"."""
        operands: list[float] = []
        for number in numbers_in(thought)[-_MOST_NUMBERS_IN_A_THOUGHT:]:
            value = float(number)
            if value in self._numbers or _is_among(number, _results(operands[-_MOST_OPERANDS:])):
                self._numbers.add(value)
                if value not in operands:
                    operands.append(value)

    def has_number(self, number: str) -> bool:
        """Whether a number was seen, or is a seen one rounded or in another scale, such as thousands."""
        if float(number) in self._numbers or _rounds_from(number, self._numbers):
            return True
        if _YEAR.fullmatch(number):
            return False
        return _is_among(number, (seen * scale for seen in self._numbers for scale in _SCALES))

    def gives_number(self, number: str, thought: str) -> bool:
        """Whether one sum in the head gives it, from the seen numbers that a thought names."""
        named = [float(each) for each in numbers_in(thought) if float(each) in self._numbers]
        named += [NUMBER_WORDS[word] for word in words_in(thought) if word in NUMBER_WORDS]
        operands = list(dict.fromkeys(named))[-_MOST_OPERANDS:]
        return _rounds_from(number, _results(operands))

    def is_one_step_from(self, number: str) -> bool:
        """Whether so few numbers were seen that it is no chance if one sum of them gives exactly this."""
        if len(self._numbers) > _MOST_OPERANDS:
            return False
        return any(math.isclose(float(number), result) for result in _results(sorted(self._numbers)))

    def has_phrase(self, phrase: str) -> bool:
        """Whether its words were seen close together, in any order. "St" counts for "Saint"."""
        if NO_SPACES_BETWEEN_WORDS.search(phrase):
            return any(_plain(phrase).strip() in text for text in self._texts)
        wanted = [word for word in words_in(phrase) if not self._is_seen_as_number(word)]
        if not wanted:
            return True
        longest = max(wanted, key=len)
        reach = _NEARBY_WORDS + len(wanted)
        for position in self._places.get(longest[:_SHORT_WORD_LETTERS], ()):
            if _is_same_word(longest, self._words[position]):
                nearby = self._words[max(position - reach, 0) : position + reach]
                beside = self._words[max(position - 1, 0) : position + 2]
                if all(_is_nearby(each, nearby, beside) for each in wanted):
                    return True
        return False

    def _is_seen_as_number(self, word: str) -> bool:
        return _WORD_VALUES.get(word) in self._numbers


def _is_same_word(one: str, other: str) -> bool:
    """Whether two words differ at most in their endings, as "berry" and "berries" do."""
    shorter, longer = sorted((one, other), key=len)
    if longer in _DAYS:  # Wed, Thurs
        return len(shorter) >= _SHORT_WORD_LETTERS and longer.startswith(shorter)
    if len(shorter) < _STEM_LETTERS:
        return longer in (shorter, f"{shorter}s", f"{shorter}es")
    return longer.startswith(shorter[:-1]) and len(longer) - len(shorter) <= _SHORT_WORD_LETTERS


def _is_nearby(word: str, nearby: Sequence[str], beside: Sequence[str]) -> bool:
    if any(_is_same_word(word, other) for other in nearby):
        return True
    return word in ("the", "and", "of", "a") or any(_abbreviates(other, word) for other in beside)


def _abbreviates(short: str, word: str) -> bool:
    """Whether it is the word's start, or its first and last letters."""
    return len(short) <= _SHORT_WORD_LETTERS and (word.startswith(short) or short == word[0] + word[-1])


def _results(operands: Sequence[float]) -> Iterator[float]:
    """Yield what one step of arithmetic can make of some numbers."""
    for first, second in itertools.permutations(operands, 2):
        yield from (first + second, first - second, first * second)
        if second:
            yield from (first / second, first / second * 100, abs(first - second) / second * 100)
    for start, end in itertools.combinations(range(len(operands) + 1), 2):
        total = sum(operands[start:end])
        yield from (total, total / (end - start))
    for operand, factor in itertools.product(operands, _CONVERSIONS):
        yield from (operand * factor, operand / factor)


def _is_among(number: str, values: Iterable[float]) -> bool:
    """Whether one of many values gives the number. One such as 3 must be exact, as much rounds to it."""
    if len(number.replace(".", "").strip("0")) > _FEWEST_TELLING_DIGITS or "." in number:
        return _rounds_from(number, values)
    wanted = float(number)
    return any(math.isclose(wanted, value) for value in values)


def _rounds_from(number: str, values: Iterable[float]) -> bool:
    """Whether a value, rounded to as many digits as the number shows, is that number."""
    _, _, fraction = number.partition(".")
    step = 10.0 ** -len(fraction)
    zeros = len(number) - len(number.rstrip("0"))
    if not fraction and 1 < zeros < _MOST_ROUNDED_ZEROS:  # 17400 may be rounded to hundreds
        step = 10.0**zeros
    wanted = float(number)
    return any(value and abs(value - wanted) <= step / 2 for value in values)
