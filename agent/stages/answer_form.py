"""Checks an answer's form against the question, with no model call.

The question's wording can be misread, so a check only asks. The model may reply with the same answer.
"""

import re
import unicodedata

from agent.models.markup import has_marks
from agent.runtime.prompts import render
from scoring import Form, normalize_answer

_MAX_ANSWER_CHARS = 2000
_MAX_WORDS = 12
_MAX_QUOTATION_WORDS = 30
_MAX_SENTENCES = 2
_SHORT_WORD_CHARS = 3  # "the" or "of", which says little about a text

# What stands in place of an answer.
_NOTHING = re.compile(r"(?i)none|null|n/a")
_ERROR = re.compile(r"[\w.]*(?:Error|Exception): ")  # KeyError: 'town'
_DEBRIS = re.compile(r"^(?:\.\.\.|nan|NaN|<.* at 0x.*>)$|^Traceback \(most|^\(My reply")  # <map at 0x7f>
_CANNOT = (
    r"(?:cannot|can't|could not|couldn't|unable to|not able to|need to|do(?: not|n't)(?= know| have)) \w"
)
_EXCUSE = re.compile(  # Unable to find it
    rf"(?i)^{_CANNOT}|^(?:sorry|I apologi|let me |insufficient |not enough info|no answer)|"
    r"^the (?:file|attachment|information)\b.*\b(?:missing|not|unavailable)"
)
_FIRST_PERSON_EXCUSE = re.compile(rf"(?i)\b(?:I|we)(?: am| was|'m)? {_CANNOT}|^I apologi")  # I can't tell
_ABOUT_THE_TASK = re.compile(
    r"(?i)\b(?:find|determin|access|answer|retriev|information|file|task|attachment|identif|verif|confirm|"
    r"locat|provid|search|check|calculat|comput|data|unable|not able|not know)|n't know"
)
_STOCK_PHRASE = re.compile(r"(?i)unable|insufficient|not enough|no answer|cannot be")

# What an answer can look like.
_NUMBER = re.compile(r"-?\d+(?:\.(?P<fraction>\d+))?")
_NUMBER_WITH_UNIT = re.compile(r"[\d,.]+ ?[a-z/]+")  # 17 km
_WHOLE_FLOAT = re.compile(r"-?\d+\.0")  # as Python writes it
_WHOLE_WITH_ZEROS = re.compile(r"-?\d+\.0+")  # 58.00
_TWO_LETTERS = re.compile(r"[^\W\d]{2}")
_SENTENCE_BREAK = re.compile(r"[a-z]{3}[.!?] [A-Z]")
_WORD = re.compile(r"[^\W\d_]+")
_ACCENT = re.compile("[\u0300-\u036f]")

# What a question can ask for.
_ASKS_FOR_RAW_VALUE = re.compile(r"(?i)\b(?:prints?|output|returns?|cell|field)\b")
_ASKS_FOR_ERROR = re.compile(r"(?i)\b(?:exception|error message|raises?|output)\b")
_ASKS_FOR_LETTERS = re.compile("words|spell|roman")
_ASKS_FOR_WHOLE_NUMBER = re.compile(r"nearest (?:whole|integer)|as an? (?:integer|whole number)")


def is_usable(answer: str, question: str) -> bool:
    """Whether it is an answer at all, rather than nothing, an error, an excuse or a model's markup."""
    if not answer or len(answer) > _MAX_ANSWER_CHARS:
        return False
    if _NOTHING.fullmatch(answer):
        return _is_offered(answer, question) or bool(_ASKS_FOR_RAW_VALUE.search(question))
    if _ERROR.match(answer):
        return bool(_ASKS_FOR_ERROR.search(question))
    if len(answer) > _SHORT_WORD_CHARS and answer in question:
        return True
    return not _is_excuse(answer, question) and not _DEBRIS.search(answer) and not has_marks(answer)


def is_complaint(answer: str, told: str, work: str) -> bool:
    """Whether an answer is about what we `told` the model, such as "No code block was given".

    Such an answer takes most of its words from our message, and is not found in the `work` on the task.
    """
    words = _words(answer)
    echoed = words & _words(told)
    if len(echoed) < 2 or len(echoed) < len(words) / 2:
        return False
    if all(len(word) <= _SHORT_WORD_CHARS for word in echoed):
        return False
    return not words <= _words(work)


def bare_answer(reply: str, question: str) -> str:
    """Return the answer if a reply with no code looks like one, and not like a sentence. Otherwise ""."""
    answer = normalize_answer(reply, question)
    is_sentence = " " in answer and reply.rstrip().endswith((".", ":", "?", "!"))
    if is_sentence or form_problems(answer, question):
        return ""
    return answer


def form_faults(answer: str, question: str) -> int:
    """Return 2 for no answer at all, 1 for one that is wrong for nearly any question, and otherwise 0."""
    if not is_usable(answer, question):
        return 2
    form = Form.of(question)
    may_be_list = form.is_list or form.is_plural
    is_essay = len(answer.split()) > _MAX_QUOTATION_WORDS and not may_be_list
    if is_essay or "\n" in answer or answer.lower() == "unknown":
        return 1
    return 0


def form_problems(answer: str, question: str) -> list[str]:
    """Return what may be wrong with the answer's form, in words for the model."""
    if not is_usable(answer, question):
        return [render("form.unusable")]
    form = Form.of(question)
    question = question.lower()
    problems = [
        _check_brevity(answer, question, form),
        _check_words_beside_number(answer, question, form),
        _check_decimal_places(answer, question, form),
        _check_missing_unit(answer, form),
        _check_needless_zeros(answer, form),
        _check_order(answer, form),
    ]
    return [problem for problem in problems if problem]


def _is_offered(answer: str, question: str) -> bool:
    """Whether the question names this word as a possible answer, as in "If there are none, write None"."""
    offer = rf"(?i)\b(?:answer|write|say|reply|respond|or|word)\W+(?:with\W+)?{answer}\b"
    return bool(re.search(offer, question))


def _is_excuse(answer: str, question: str) -> bool:
    """Whether it says that the task could not be done. A title or quotation with "can't" does not."""
    answer = answer.replace("’", "'")
    if _is_title(answer) and not _STOCK_PHRASE.match(answer):
        return False
    if _ABOUT_THE_TASK.search(answer):
        return bool(_EXCUSE.search(answer) or _FIRST_PERSON_EXCUSE.search(answer))
    return bool(_FIRST_PERSON_EXCUSE.search(answer)) and not Form.of(question).is_text


def _is_title(answer: str) -> bool:
    """Whether its long words have capitals. The first word would have one in any case."""
    long_words = [word for word in answer.split()[1:] if len(word) > _SHORT_WORD_CHARS]
    return bool(long_words) and all(word[0].isupper() for word in long_words)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _items(answer: str) -> list[str]:
    return [item.strip() for item in re.split("[,;]", answer)]


# Each check returns what to tell the model, or None if it has nothing to say.


def _check_brevity(answer: str, question: str, form: Form) -> str | None:
    """The answer must be one short line, and "unknown" is too short."""
    if answer.lower() == "unknown" and "unknown" not in question:
        return render("form.unknown")
    if "\n" in answer:
        return render("form.lines")
    phrases = _items(answer) if form.is_list or form.is_plural else [answer]
    word_count = max(len(phrase.split()) for phrase in phrases)
    max_words = _MAX_QUOTATION_WORDS if form.is_text else _MAX_WORDS
    sentence_count = len(_SENTENCE_BREAK.findall(answer)) + 1
    if word_count > max_words or sentence_count > _MAX_SENTENCES:
        return render("form.long")
    return None


def _check_words_beside_number(answer: str, question: str, form: Form) -> str | None:
    if form.keeps_units or form.keeps_separators or _NOTHING.fullmatch(answer):
        return None
    # Digits with signs between them, such as 3/4 or 02:15, are a form that the model chose.
    if form.is_number and _TWO_LETTERS.search(answer) and not _ASKS_FOR_LETTERS.search(question):
        return render("form.number")
    if not form.is_text and _NUMBER_WITH_UNIT.fullmatch(answer) and normalize_answer(answer) != answer:
        return render("form.extra_unit")
    return None


def _check_decimal_places(answer: str, question: str, form: Form) -> str | None:
    number = _NUMBER.fullmatch(answer)
    if not number or form.is_list:
        return None
    places = len(number["fraction"] or "")
    if _ASKS_FOR_WHOLE_NUMBER.search(question):
        if places == 0:
            return None
        if form.decimals is None:
            return render("form.whole")
    if form.decimals is not None and places != form.decimals:
        return render("form.decimals", places=form.decimals)
    return None


def _check_missing_unit(answer: str, form: Form) -> str | None:
    if form.keeps_units and not form.is_list and _NUMBER.fullmatch(answer):
        return render("form.unit")
    return None


def _check_needless_zeros(answer: str, form: Form) -> str | None:
    with_zeros = _WHOLE_WITH_ZEROS if form.is_number else _WHOLE_FLOAT
    if not form.keeps_zeros and all(with_zeros.fullmatch(item) for item in _items(answer)):
        return render("form.zero")
    return None


def _check_order(answer: str, form: Form) -> str | None:
    items = _items(answer)
    are_numbers = all(_NUMBER.fullmatch(item) for item in items)
    in_order = True
    if are_numbers and form.order in ("ascending", "descending"):
        numbers = [float(item) for item in items]
        in_order = numbers == sorted(numbers, reverse=form.order == "descending")
    elif not are_numbers and form.order == "alphabetical":
        in_order = _is_alphabetical(items)
    if in_order:
        return None
    return render("form.order", order=form.order)


def _is_alphabetical(items: list[str]) -> bool:
    """Whether items are sorted word by word or letter by letter. Case and accents do not count."""
    names = [_ACCENT.sub("", unicodedata.normalize("NFKD", item.casefold())) for item in items]
    word_by_word = sorted(names)
    letter_by_letter = sorted(names, key=lambda name: re.sub(r"\W", "", name))
    return names in (word_by_word, letter_by_letter)
