"""Strategy hints from one's own earlier questions (SELF_EVOLVE writes them, RETRIEVER_ENABLED reads them).

No answer can get in, because a record holds no free text: only the names of tools and of file kinds,
and hashes of the question's words to measure likeness by.
"""

import contextlib
import itertools
import json
import re
import zlib
from collections import deque
from pathlib import Path

from agent.task import Question, ToolCall
from settings import Settings
from tools.files import file_kind

_RECORDS_READ = 2000
_HINTS_OFFERED = 2
_LEAST_LIKENESS = 0.15
_MOST_TOOLS = 8
_WORD_HASHES = 2**16
_LONG_WORD = re.compile(r"[^\W\d]{4,}")


def remember(question: Question, calls: list[ToolCall], settings: Settings) -> None:
    """Record which tools worked and which failed on a question."""
    if not settings.self_evolve or question.earlier:  # the first attempt has been recorded
        return
    successes = [call.name for call in calls if not call.failed]
    worked = [name for name, _ in itertools.groupby(successes)]  # once for each run of the same tool
    failed = {call.name for call in calls if call.name not in worked}
    record = {
        "words": sorted(_fingerprint(question)),
        "kinds": sorted(set(_file_kinds(question))),
        "worked": worked[:_MOST_TOOLS],
        "failed": sorted(failed),
    }
    path = _path(settings)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")


def recall(question: Question, settings: Settings) -> list[str]:
    """Return what worked on the most similar earlier questions. A second try must find its own way."""
    path = _path(settings)
    if not settings.retriever_enabled or question.earlier or not path.exists():
        return []
    with path.open(encoding="utf-8", errors="replace") as file:
        newest_lines = deque(file, _RECORDS_READ)

    words = _fingerprint(question)
    scored = []
    for line in newest_lines:
        with contextlib.suppress(ValueError, KeyError, TypeError, ZeroDivisionError):  # a damaged line
            record = json.loads(line)
            other_words = set(record["words"])
            likeness = len(words & other_words) / len(words | other_words)
            if likeness >= _LEAST_LIKENESS:
                scored.append((likeness, _hint(record)))
    best_first = [hint for _, hint in sorted(scored, reverse=True)]
    return list(dict.fromkeys(best_first))[:_HINTS_OFFERED]


def _hint(record: dict[str, list[str]]) -> str:
    hint = ", then ".join(record["worked"]) or "plain Python, with no tools"
    if record["kinds"]:
        hint = f"With {' and '.join(record['kinds'])}: {hint}"
    if record["failed"]:
        hint += f" ({' and '.join(record['failed'])} did not help)"
    return hint


def _fingerprint(question: Question) -> set[int]:
    words = _LONG_WORD.findall(question.text.lower()) + _file_kinds(question)
    return {zlib.crc32(word.encode()) % _WORD_HASHES for word in words}


def _file_kinds(question: Question) -> list[str]:
    return [file_kind(path.name) for path in question.attachments]


def _path(settings: Settings) -> Path:
    return settings.runs_dir / "hints.jsonl"
