"""Checks an answer's form against the question, with no model call.

`form_problems` has what code can tell, such as a count of decimals. A model is better at the rest
(form_reviewer.py), and `form_suspicions` stands in where none can be asked. The question's wording can be
misread, so a check only asks. The solver may reply with the same answer.
"""

import re
import unicodedata

from agent.models.markup import has_marks
from agent.runtime.prompts import render
from scoring import Form, normalize_answer

_MAX_ANSWER_CHARS = 2000
_MAX_WORDS = 12
_MAX_QUOTATION_WORDS = 30
_MAX_ITEM_WORDS = 7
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
_ASKS_FOR_ORDER = re.compile(  # but not "first alphabetically", or "in ascending order by mass"
    r"(?<!first )(?<!last )(?:alphabeti(?:cal(?:ly| order)|[sz]e)|"
    r"(?:a|de)scending(?: order)?+)\b(?! by| of| on)"
)
_OTHER_ORDER = re.compile(r"\b(?:ties?|reverse)\b")

_SUSPICIOUS_SHAPES = (
    # The prompt under `suspicion`, a pattern for the answer, and one for the request ("" matches any).
    (
        "unit",
        r"^[-−]?[$€£¥] ?\d|^[-−]?\d[\d.,\s]*(?:[%°$€£¥]|[^\W\d]\S*(?<!\dst|\dnd|\drd|\dth)(?<!0s)$)",
        "",
    ),
    ("separators", r"^-?\d{1,3}(?:[,\s'’]\d{3})+(?:[.,]\d+)?$|^\d{1,3}(?:\.\d{3}){2,}|^-?\d+(?:,\d+)+$", ""),
    ("words", r"^(?:[^\W\d]{1,2}\.?|(?i:about|around|circa|since|year)) \d{3,}$|^[~≈]", ""),  # In 1820
    ("brackets", r"\w \(.+\)$|\w\[\d+\]$|^[\w-]+: \w", ""),  # Malta (MLT), Tromsø[3], Winner: Ann
    ("markup", r"\\[a-z]+\b|\*\*\w|^(?:np\.\w+|Timestamp|Decimal)\(|^\{.*\}$| 00:00:00$|dtype: ", ""),
    ("sentence", r"^\w+\.$|\w{4}\.$|。$|\b(?:is|are|was|were) \S", ""),
    ("list", r"^(?:\S+ ){1,6}(?:and|und|et|y|e|og|и|&) (?:\S+ ?){1,2}$|[^\W\d][,;、，][^\W\d]", ""),
    ("rounding", r"^-?\d+\.\d{5,}$", r"^(?!.*decimal place)"),
    ("truth", r"^(?:True|False)$", r"^(?!.*\b(?:true|false|prints?|output|returns?)\b)"),
    ("part_of_name", r"^[^,]+ [^,]+$", r"\b(?:first|given|last|family) name|surname|\b(?:one|single) word"),
    ("abbreviation", r"\b[A-Z][a-z]{0,3}\.|\b[A-Z]{2,3}\b", r"(?:no|without|not|n't)(?: \w+){0,2} abbreviat"),
)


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
    is_essay = _longest_phrase(answer) > _MAX_QUOTATION_WORDS
    if is_essay or "\n" in answer or answer.lower() == "unknown":
        return 1
    return 0


def form_problems(answer: str, question: str) -> list[str]:
    """Return what may be wrong with the answer's form, in words for the model."""
    if not is_usable(answer, question):
        return [render("form.nothing" if means_nothing(answer) else "form.unusable")]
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


def form_suspicions(answer: str, question: str) -> list[str]:
    """Return a question for the model if the answer has a shape that is often wrong, as `Malta (MLT)` has."""
    form = Form.of(question)
    if answer in question:  # one of the question's own options
        return []
    has_tight_commas = " " not in form.item_separator
    wanted = {
        "unit": form.keeps_units,
        "separators": form.keeps_separators or has_tight_commas,
        "list": has_tight_commas,
        "sentence": form.keeps_punctuation,
    }
    for name, shape, request in _SUSPICIOUS_SHAPES:
        if not wanted.get(name) and re.search(shape, answer) and re.search(request, form.request):
            return [render(f"suspicion.{name}")]
    return []


def means_nothing(answer: str) -> bool:
    """Whether it is "None", "Null" or "N/A". That is mostly a slip of the code, but can be the answer."""
    return bool(_NOTHING.fullmatch(answer))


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


def _longest_phrase(answer: str) -> int:
    """Return the most words in one item of a list. Text whose items are not all short counts as one."""
    longest = max(len(item.split()) for item in _items(answer))
    if longest > _MAX_ITEM_WORDS:
        return len(answer.split())
    return longest


# Each check returns what to tell the model, or None if it has nothing to say.


def _check_brevity(answer: str, question: str, form: Form) -> str | None:
    """The answer must be one short line, and "unknown" is too short."""
    if answer.lower() == "unknown" and "unknown" not in question:
        return render("form.unknown")
    if "\n" in answer:
        return render("form.lines")
    max_words = _MAX_QUOTATION_WORDS if form.is_text else _MAX_WORDS
    sentence_count = len(_SENTENCE_BREAK.findall(answer)) + 1
    if _longest_phrase(answer) > max_words or sentence_count > _MAX_SENTENCES:
        return render("form.long")
    return None


def _check_words_beside_number(answer: str, question: str, form: Form) -> str | None:
    if form.keeps_units or form.keeps_separators or _NOTHING.fullmatch(answer):
        return None
    # Digits with signs between them, such as 3/4 or 02:15, are a form that the model chose.
    if form.is_number and _TWO_LETTERS.search(answer) and not _ASKS_FOR_LETTERS.search(question):
        return render("form.number")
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
    asked = _ASKS_FOR_ORDER.search(form.request)
    if not asked or _OTHER_ORDER.search(form.request):
        return None
    order = "alphabetical" if asked[0].startswith("alpha") else asked[0].split()[0]
    items = _items(answer)
    are_numbers = all(_NUMBER.fullmatch(item) for item in items)
    in_order = True
    if are_numbers and order != "alphabetical":
        numbers = [float(item) for item in items]
        in_order = numbers == sorted(numbers, reverse=order == "descending")
    elif not are_numbers and order == "alphabetical":
        in_order = _is_alphabetical(items)
    if in_order:
        return None
    return render("form.order", order=order)


def _is_alphabetical(items: list[str]) -> bool:
    """Whether items are sorted word by word or letter by letter. Case and accents do not count."""
    names = [_ACCENT.sub("", unicodedata.normalize("NFKD", item.casefold())) for item in items]
    word_by_word = sorted(names)
    letter_by_letter = sorted(names, key=lambda name: re.sub(r"\W", "", name))
    return names in (word_by_word, letter_by_letter)
