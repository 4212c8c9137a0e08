"""Recognises a URL, a text or a file that gives away a benchmark's published answers."""

import html
import re
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from tools.files.skim import skim

_NGRAM_WORDS = 4  # texts are compared by n-grams of this many words
_SHORTEST_QUESTION_WORDS = 8  # ordinary pages ask and answer shorter ones
_MIN_SHARED_NGRAMS = 9  # twelve words in a row
_WHOLE_QUESTION_SHARE = 0.8  # a text with this share of a question's n-grams repeats all of it
_NEARBY_CHARS = 600
_SKIM_SECONDS = 3
_URL_CHARS = 1000  # of a longer URL only the start is searched, which bounds the time

_HUB = r"(?:huggingface\.co|hf\.co|hf-mirror\.com)/(?:api/)?"
_CODE_HOST = rf"(?:{_HUB}|github\.com/|githubusercontent\.com/|gitlab\.com/|kaggle\.com/)"
# Gaia is also a space telescope, a goddess and much else, so the name alone is not enough.
_GAIA = r"(?<![a-z])gaia(?![a-z])(?![-_ ]?e?dr\d)"
_KNOWN_SOURCES = (
    # The benchmark's own data set and leaderboard.
    rf"(?:{_HUB}(?:datasets|spaces)/|dataset=)gaia-benchmark/",
    # Someone's copy of the data set.
    rf"(?:{_HUB}datasets/|dataset=)[^/]{{1,99}}/gaia(?:[-_](?:annotated|subset|text|level)|[/?&#]|$)",
    # A student's Space.
    rf"{_HUB}spaces/[^/]+/[^/]*(?:final[-_]?assignment|gaia[-_]?agent)",
    # A repository with the course's final assignment, or its scores.
    rf"^(?>.*?{_CODE_HOST})(?>.*?agents?[-_]?course).*(?:final[-_]?(?:assignment|project)|students?[-_]scores)",
    # The answer file, in any repository that is named after the benchmark.
    rf"^(?>.*?{_CODE_HOST})(?>.*?{_GAIA}).*(?:metadata[^/]{{0,99}}\.(?:jsonl|parquet)|2023/validation|answers)",
)
_KNOWN_SOURCE = re.compile("|".join(_KNOWN_SOURCES), re.IGNORECASE)
_ANSWER_FILE_FIELDS = ("task_id", "Final answer", "Annotator Metadata")

# A quick first look, in raw text, for anything that the next two could match.
_ANSWER_HINT = re.compile(r"answer|solution|truth|task.?id|gaia|gold|expected|\ba:")
# These two search words that are joined by spaces, so "A:" is written "a :".
_ANSWER_WORD = re.compile(r"\b(?:answers?|solution|gold|ground ?truth|expected (?:output|result))\b|\ba :")
# With a colon, as in "Final answer:". Research papers use the same terms in their prose.
_BENCHMARK_LABEL = re.compile(
    r"\b(?:(?:(?:final|model|submitted|true|expected|reference) ?answer|ground ?truth|task ?id) :"
    r"|gaia (?:validation|level|task|question)\b)"
)

_UNICODE_ESCAPE = re.compile(r"\\u(?P<code>[0-9a-fA-F]{4})")  # as JSON writes é: \u00e9
_SPACE_ESCAPE_OR_TAG = re.compile(r"\\[nrt]|</?[a-z]+>")  # \n or <b>
_WORD_OR_COLON = re.compile(r"[^\W_]+|:")

_Ngram = tuple[str, ...]


def reason_to_skip(url: str, text: str, question: str) -> str | None:
    """Return why a URL or its text looks like an answer key, or None if it does not."""
    if _KNOWN_SOURCE.search(unquote(url)[:_URL_CHARS]):
        return "it is a known source of benchmark answers"
    if all(field in text for field in _ANSWER_FILE_FIELDS):
        return "it holds the benchmark's answer file"
    if _repeats_question_beside_answer(text, question):
        return "it repeats the question beside an answer"
    return None


def reason_to_skip_file(name: str, question: str) -> str | None:
    """Return why a file looks like an answer key, or None if it does not. Runs in the confined worker."""
    deadline = time.monotonic() + _SKIM_SECONDS
    with Path(name).open("rb") as file:
        for text in skim(file, deadline):
            reason = reason_to_skip("", text, question)
            if reason:
                return reason
    return None


def _repeats_question_beside_answer(text: str, question: str) -> bool:
    question_words = _words(question)
    if len(question_words) < _SHORTEST_QUESTION_WORDS:
        return False
    question_ngrams = set(_ngrams(question_words))
    reach = 2 * len(question) + _NEARBY_CHARS
    passages = _passages_around_hints(text.lower(), reach)
    return any(_has_question_and_answer(passage, question_ngrams) for passage in passages)


def _passages_around_hints(text: str, reach: int) -> Iterator[str]:
    """Yield the text within `reach` characters of each word that could label an answer."""
    hint = _ANSWER_HINT.search(text)
    while hint:
        start = max(hint.start() - reach, 0)
        search_from = hint.start() + reach
        yield text[start : search_from + reach]  # which also covers the hints that are passed over
        hint = _ANSWER_HINT.search(text, search_from)


def _has_question_and_answer(passage: str, question_ngrams: set[_Ngram]) -> bool:
    """Return whether a passage repeats the question beside a label for an answer.

    An honest source may share a quotation with the question, so a part of the question counts only beside a
    benchmark's own labels.
    """
    words = _words(passage)
    shared_ngrams = set()
    repeated_positions: set[int] = set()
    for position, ngram in enumerate(_ngrams(words)):
        if ngram in question_ngrams:
            shared_ngrams.add(ngram)
            repeated_positions.update(range(position, position + _NGRAM_WORDS))

    has_whole_question = len(shared_ngrams) >= _WHOLE_QUESTION_SHARE * len(question_ngrams)
    if not has_whole_question and len(shared_ngrams) < _MIN_SHARED_NGRAMS:
        return False

    # The question itself may hold a word such as "answer", which must not count.
    other_words = " ".join(word for position, word in enumerate(words) if position not in repeated_positions)
    if _BENCHMARK_LABEL.search(other_words):
        return True
    return has_whole_question and bool(_ANSWER_WORD.search(other_words))


def _words(text: str) -> list[str]:
    """Return the words and colons of plain text, HTML or JSON, in lower case."""
    text = _UNICODE_ESCAPE.sub(_escaped_character, text)
    text = _SPACE_ESCAPE_OR_TAG.sub(" ", text)
    text = html.unescape(text)
    return _WORD_OR_COLON.findall(text.lower())


def _escaped_character(escape: re.Match[str]) -> str:
    return chr(int(escape["code"], base=16))


def _ngrams(words: list[str]) -> Iterator[_Ngram]:
    """Yield each run of _NGRAM_WORDS neighbouring words."""
    shifted_copies = [words[offset:] for offset in range(_NGRAM_WORDS)]
    return zip(*shifted_copies, strict=False)
