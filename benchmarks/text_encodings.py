"""Count the small CSV files in old encodings that are read as they were typed.

    python -m benchmarks.text_encodings

The words are the names of languages and currencies in Debian's `iso-codes`, which must be installed.
"""

import gettext
import random
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tools.files.text import decode


class Language(NamedTuple):
    code: str
    encoding: str
    site_ending: str


GROUPS = {
    "Western": [Language(code, "cp1252", "com") for code in ("da", "de", "es", "fr", "is", "it", "pt", "sv")],
    "Other Latin": [
        Language("pl", "cp1250", "pl"),
        Language("cs", "cp1250", "cz"),
        Language("hu", "cp1250", "hu"),
        Language("hr", "cp1250", "hr"),
        Language("tr", "cp1254", "tr"),
        Language("lt", "cp1257", "lt"),
    ],
    "Other scripts": [
        Language("ru", "cp1251", "ru"),
        Language("uk", "cp1251", "ua"),
        Language("el", "cp1253", "gr"),
        Language("th", "cp874", "th"),
        Language("ja", "cp932", "jp"),
        Language("zh_CN", "gb18030", "cn"),
        Language("ko", "cp949", "kr"),
    ],
}
# How many rows are in the language, and how many are in English
SHAPES = [(1, 0), (3, 0), (10, 0), (40, 0), (1, 10), (5, 40)]
FILES_OF_A_SHAPE = 4


def files(language: Language, chance: random.Random) -> Iterator[str]:
    """Yield the texts of CSV files that each have a letter beyond ASCII."""
    names = {}
    for domain in ("iso_639-2", "iso_4217"):
        names.update(vars(gettext.translation(domain, "/usr/share/locale", [language.code]))["_catalog"])
    english = sorted(name for name in names if name and name.isascii())
    translated = [names[name] for name in english if can_be_saved(names[name], language.encoding)]
    accented = [name for name in translated if not name.isascii()]
    for own_count, english_count in SHAPES * FILES_OF_A_SHAPE:
        words = [chance.choice(accented), *chance.choices(translated, k=own_count - 1)]
        words += chance.choices(english, k=english_count)
        yield "Name,Count\n" + "".join(f"{word},{chance.randint(1, 999)}\n" for word in words)


def can_be_saved(text: str, encoding: str) -> bool:
    return text.encode(encoding, "ignore").decode(encoding) == text


def main() -> None:
    chance = random.Random(0)
    for group, languages in GROUPS.items():
        counts: Counter[str] = Counter()
        for language in languages:
            for text in files(language, chance):
                data = text.encode(language.encoding)
                site = f"https://example.{language.site_ending}/"
                counts["files"] += 1
                counts["right from a .com site"] += decode(data, url="https://example.com/")[0] == text
                counts["right from its country's"] += decode(data, url=site)[0] == text
        print(group, dict(counts))


if __name__ == "__main__":
    main()
