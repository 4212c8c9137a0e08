"""The units that clean-up knows, each with its spellings."""

import re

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
UNIT = "|".join(_UNIT_SPELLINGS)
"""A pattern for any of them."""


def is_same_unit(a: str, b: str) -> bool:
    """Whether two spellings name one unit, as `km` and `kilometres` do."""
    for spellings in _UNIT_SPELLINGS:
        if re.fullmatch(spellings, a, re.IGNORECASE):
            return bool(re.fullmatch(spellings, b, re.IGNORECASE))
    return False
