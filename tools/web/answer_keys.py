"""On graded tasks, keeps pages and files that hold published answers away from the model."""

import html
import re
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from tools import ToolContext, ToolError

_NGRAM_WORDS = 4  # texts are compared by n-grams of this many words
_SHORTEST_QUESTION = 8  # in words; ordinary pages ask and answer shorter ones
_MIN_SHARED_NGRAMS = 9  # twelve words in a row
_NEARBY_CHARS = 600
_SKIM_SECONDS = 3
_URL_CHARS = 1000  # of a longer URL only the start is searched, which bounds the time

_HUB = r"(?:huggingface\.co|hf\.co|hf-mirror\.com)/(?:api/)?"
_CODE_HOST = rf"(?:{_HUB}|github\.com/|githubusercontent\.com/|gitlab\.com/|kaggle\.com/)"
# Gaia is also a space telescope, a goddess and much else, so the name alone is not enough.
_GAIA = r"(?<![a-z])gaia(?![a-z])(?![-_ ]?e?dr\d)"
_KNOWN_DUMP = re.compile(
    "|".join(
        (
            rf"(?:{_HUB}(?:datasets|spaces)/|dataset=)gaia-benchmark/",
            rf"(?:{_HUB}datasets/|dataset=)[^/]{{1,99}}/gaia(?:[-_](?:annotated|subset|text|level)|[/?&#]|$)",
            rf"{_HUB}spaces/[^/]+/[^/]*(?:final[-_]?assignment|gaia[-_]?agent)",
            rf"^(?>.*?{_CODE_HOST})(?>.*?agents?[-_]?course)"
            r".*(?:final[-_]?(?:assignment|project)|students?[-_]scores)",
            rf"^(?>.*?{_CODE_HOST})(?>.*?{_GAIA})"
            r".*(?:metadata[^/]{0,99}\.(?:jsonl|parquet)|2023/validation|answers)",
        )
    ),
    re.IGNORECASE,
)
_DUMP_FIELDS = ("task_id", "Final answer", "Annotator Metadata")
_ANSWER_HINT = re.compile(r"answer|solution|truth|task.?id|gaia|gold|expected|\ba:")
_ANSWER_WORD = re.compile(r"\b(?:answers?|solution|gold|ground ?truth|expected (?:output|result))\b|\ba :")
# With a colon, as a label: research papers use the same terms in their prose.
_BENCHMARK_LABEL = re.compile(
    r"\b(?:(?:(?:final|model|submitted|true|expected|reference) ?answer|ground ?truth|task ?id) :"
    r"|gaia (?:validation|level|task|question)\b)"
)


def is_answer_key(context: ToolContext, url: str, text: str = "") -> bool:
    """Return whether the task is graded and this URL, or its text, gives away published answers."""
    return context.graded and bool(_remember(context, url, reason_to_skip(url, text, context.question)))


def refuse(context: ToolContext, url: str, text: str = "") -> None:
    """Raise ToolError if the task is graded and this URL, or its text, gives away published answers."""
    if context.graded and (reason := _remember(context, url, reason_to_skip(url, text, context.question))):
        raise ToolError(f"{url} was skipped: {reason}. Work the answer out from primary sources.")


def refuse_file(context: ToolContext, url: str, path: Path) -> None:
    """Delete a downloaded file and raise ToolError if, on a graded task, it holds published answers."""
    from common import remove  # late, because the confined worker loads this module, and cannot load that

    if not context.graded:
        return
    try:
        reason = context.isolated(f"{__name__}:check_file", name=path.name, question=context.question)
    except ToolError as error:  # a file that defeats the check is still the model's to use
        context.note("answer_key_check_failed", url=url, reason=str(error))
        return
    if _remember(context, url, reason):
        remove(path)
        refuse(context, url)


def check_file(name: str, question: str) -> str | None:
    """Return why a file looks like an answer key, or None if it does not. Runs in the confined worker."""
    from tools.files.skim import skim

    with Path(name).open("rb") as file:
        texts = skim(file, time.monotonic() + _SKIM_SECONDS)
        return next(filter(None, (reason_to_skip("", text, question) for text in texts)), None)


def reason_to_skip(url: str, text: str, question: str) -> str | None:
    """Return why a URL or its text looks like an answer key, or None if it does not."""
    if _KNOWN_DUMP.search(unquote(url)[:_URL_CHARS]):
        return "it is a known source of benchmark answers"
    if all(field in text for field in _DUMP_FIELDS):
        return "it holds the benchmark's answer file"
    asked = _words(question)
    if len(asked) >= _SHORTEST_QUESTION:
        ngrams = set(_ngrams(asked))
        for passage in _passages(text.lower(), reach=len(question) * 2 + _NEARBY_CHARS):
            if _has_question_and_answer(_words(passage), ngrams):
                return "it repeats the question beside an answer"
    return None


def _remember(context: ToolContext, url: str, reason: str | None) -> str | None:
    """Return the first reason found against a URL during this question. A new one goes in the trace."""
    known: dict[str, str] = context.once("answer keys", dict)
    if reason and url not in known:
        known[url] = reason
        context.note("answer_key_skipped", url=url, reason=reason)
    return known.get(url)


def _passages(text: str, reach: int) -> Iterator[str]:
    """Yield the text within `reach` characters of each word that could label an answer."""
    position = 0
    while hint := _ANSWER_HINT.search(text, position):
        position = hint.start() + reach
        yield text[max(hint.start() - reach, 0) : position + reach]


def _has_question_and_answer(words: list[str], question: set[tuple[str, ...]]) -> bool:
    """Return whether the words repeat the question beside a label for an answer.

    An honest source may share a quotation with the question, so a part of the question counts only beside a
    benchmark's own labels.
    """
    shared = {index: ngram for index, ngram in enumerate(_ngrams(words)) if ngram in question}
    count = len(set(shared.values()))
    whole = count >= 0.8 * len(question)
    if not whole and count < _MIN_SHARED_NGRAMS:
        return False
    repeated = {index + offset for index in shared for offset in range(_NGRAM_WORDS)}
    rest = " ".join(word for index, word in enumerate(words) if index not in repeated)
    return bool(_BENCHMARK_LABEL.search(rest) or (whole and _ANSWER_WORD.search(rest)))


def _words(text: str) -> list[str]:
    """Return the words and colons of plain text, HTML or JSON, in lower case."""
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), text)
    text = html.unescape(re.sub(r"\\[nrt]|</?[a-z]+>", " ", text))
    return re.findall(r"[^\W_]+|:", text.lower())


def _ngrams(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[offset:] for offset in range(_NGRAM_WORDS)), strict=False)
