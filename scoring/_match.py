"""The two rules that answers are graded by."""

import re
import string


def course_match(answer: str, truth: str) -> bool:
    """The course's rule: equal once stripped and lower-cased."""
    return answer.strip().lower() == truth.strip().lower()


def gaia_match(answer: str, truth: str) -> bool:
    """GAIA's official rule, which the truth selects: a number, a list, or a string."""

    def same(given: str, wanted: str, ignored: str) -> bool:
        if (number := _float(wanted)) is not None:
            return _float(re.sub("[$%,]", "", given)) == number
        drop = str.maketrans("", "", ignored)
        first, second = ("".join(text.lower().split()).translate(drop) for text in (given, wanted))
        return first == second

    if _float(truth) is not None or not re.search("[,;]", truth):
        return same(answer, truth, string.punctuation)
    given, wanted = re.split("[,;]", answer), re.split("[,;]", truth)
    return len(given) == len(wanted) and all(same(a, b, "") for a, b in zip(given, wanted, strict=True))


def _float(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
