"""Keeps published answers away from the model on graded tasks, and says so in the trace."""

import html
import re
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from tools import ToolContext, ToolError

_RUN = 4  # texts are compared by runs of this many words
_SHORTEST_QUESTION = 8  # in words; ordinary pages ask and answer shorter ones
_TELLING_RUNS = 9  # twelve words in a row
_NEARBY_CHARS = 600
_SKIM_SECONDS = 3

_HUB = r"(?:huggingface\.co|hf\.co|hf-mirror\.com)/(?:api/)?"
_CODE_HOST = rf"(?:{_HUB}|github\.com/|githubusercontent\.com/|gitlab\.com/|kaggle\.com/)"
# Gaia is also a space telescope, a goddess and much else, so the name alone is not enough.
_GAIA = r"(?<![a-z])gaia(?![a-z])(?![-_ ]?e?dr\d)"
_KNOWN_DUMP = re.compile(
    "|".join(
        (
            rf"(?:{_HUB}(?:datasets|spaces)/|dataset=)gaia-benchmark/",
            rf"(?:{_HUB}datasets/|dataset=)[^/]+/gaia(?:[-_](?:annotated|subset|text|level)[^/]*)?(?:[/?&#]|$)",
            rf"{_HUB}spaces/[^/]+/[^/]*(?:final[-_]?assignment|gaia[-_]?agent)",
            rf"{_CODE_HOST}.*agents?[-_]?course.*(?:final[-_]?(?:assignment|project)|students?[-_]scores)",
            rf"{_CODE_HOST}.*{_GAIA}.*(?:metadata[^/]*\.(?:jsonl|parquet)|2023/validation|answers)",
        )
    ),
    re.IGNORECASE,
)
_DUMP_FIELDS = ("task_id", "Final answer", "Annotator Metadata")
_CLUE = re.compile(r"answer|solution|truth|task.?id|gaia|gold|expected|\ba:")
_ANSWER = re.compile(r"\b(?:answers?|solution|gold|ground ?truth|expected (?:output|result))\b|\ba :")
# With a colon, as a label: research papers use the same terms in their prose.
_BENCHMARK = re.compile(
    r"\b(?:(?:(?:final|model|submitted|true|expected|reference) ?answer|ground ?truth|task ?id) :"
    r"|gaia (?:validation|level|task|question)\b)"
)


def skipped(context: ToolContext, url: str, text: str = "") -> str | None:
    """Why this address or its text must not be used, if so. The trace is told once."""
    if not context.graded:
        return None
    return _recorded(context, url, why(url, text, context.question))


def refuse(context: ToolContext, url: str, text: str = "") -> None:
    if reason := skipped(context, url, text):
        raise ToolError(f"{url} was skipped: {reason}. Work the answer out from primary sources.")


def refuse_file(context: ToolContext, url: str, path: Path) -> None:
    """The same for the file that came from an address, which is deleted if it must not be used."""
    if not context.graded:
        return
    try:
        reason = context.isolated(f"{__name__}:why_file", name=path.name, question=context.question)
    except ToolError as error:  # a file that defeats the check is still the model's to use
        context.note("answer_key_check_failed", url=url, reason=str(error))
        return
    if _recorded(context, url, reason):
        path.unlink(missing_ok=True)
        refuse(context, url)


def why_file(name: str, question: str) -> str | None:
    """Runs in the confined worker."""
    from tools.files.skim import skim

    with Path(name).open("rb") as file:
        reasons = (why("", text, question) for text in skim(file, time.monotonic() + _SKIM_SECONDS))
        return next(filter(None, reasons), None)


def why(url: str, text: str, question: str) -> str | None:
    if _KNOWN_DUMP.search(unquote(url)):
        return "it is a known source of benchmark answers"
    if all(field in text for field in _DUMP_FIELDS):
        return "it holds the benchmark's answer file"
    asked = _words(question)
    if len(asked) >= _SHORTEST_QUESTION:
        runs = set(_runs(asked))
        for passage in _passages(text.lower(), reach=len(question) * 2 + _NEARBY_CHARS):
            if _answers(_words(passage), runs):
                return "it repeats the question beside an answer"
    return None


def _recorded(context: ToolContext, url: str, reason: str | None) -> str | None:
    """The first reason that was found against an address, which holds for the rest of the question."""
    known: dict[str, str] = context.once("answer keys", dict)
    if reason and url not in known:
        known[url] = reason
        context.note("answer_key_skipped", url=url, reason=reason)
    return known.get(url)


def _passages(text: str, reach: int) -> Iterator[str]:
    """The stretches of a text around anything that could label an answer."""
    position = 0
    while clue := _CLUE.search(text, position):
        position = clue.start() + reach
        yield text[max(clue.start() - reach, 0) : position + reach]


def _answers(words: list[str], question: set[tuple[str, ...]]) -> bool:
    """A source may share a quotation with the question, so a part counts only beside a benchmark's labels."""
    shared = {index: run for index, run in enumerate(_runs(words)) if run in question}
    count = len(set(shared.values()))
    whole = count >= 0.8 * len(question)
    if not whole and count < _TELLING_RUNS:
        return False
    repeated = {index + offset for index in shared for offset in range(_RUN)}
    rest = " ".join(word for index, word in enumerate(words) if index not in repeated)
    return bool(_BENCHMARK.search(rest) or (whole and _ANSWER.search(rest)))


def _words(text: str) -> list[str]:
    """The words and colons of plain text, HTML or JSON alike."""
    text = re.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), text)
    text = html.unescape(re.sub(r"\\[nrt]|</?[a-z]+>", " ", text))
    return re.findall(r"[^\W_]+|:", text.lower())


def _runs(words: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(words[offset:] for offset in range(_RUN)), strict=False)
