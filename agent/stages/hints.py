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

from agent.runtime.toolbox import ToolCall
from agent.task import Question
from settings import Settings
from tools.files.names import file_kind

_REMEMBERED, _OFFERED, _LEAST_LIKENESS = 2000, 2, 0.15


def remember(question: Question, calls: list[ToolCall], settings: Settings) -> None:
    """Record which tools worked and which failed on a question."""
    if not settings.self_evolve:
        return
    worked = [name for name, _ in itertools.groupby(call.name for call in calls if not call.failed)]
    record = {
        "words": sorted(_fingerprint(question)),
        "kinds": sorted({file_kind(path.name) for path in question.attachments}),
        "worked": worked[:8],
        "failed": sorted({call.name for call in calls if call.failed} - set(worked)),
    }
    with contextlib.suppress(OSError):
        _file(settings).parent.mkdir(parents=True, exist_ok=True)
        with _file(settings).open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")


def recall(question: Question, settings: Settings) -> list[str]:
    """Return what worked on the most similar earlier questions."""
    if not settings.retriever_enabled or not _file(settings).exists():
        return []
    words, scored = _fingerprint(question), []
    with _file(settings).open(encoding="utf-8", errors="replace") as file:
        for line in deque(file, _REMEMBERED):
            with contextlib.suppress(ValueError, KeyError, TypeError, ZeroDivisionError):
                record = json.loads(line)
                likeness = len(words & set(record["words"])) / len(words | set(record["words"]))
                if likeness >= _LEAST_LIKENESS:
                    scored.append((likeness, _hint(record)))
    return list(dict.fromkeys(hint for _, hint in sorted(scored, reverse=True)))[:_OFFERED]


def _hint(record: dict[str, list[str]]) -> str:
    files = f"With {' and '.join(record['kinds'])}: " if record["kinds"] else ""
    failed = f" ({' and '.join(record['failed'])} did not help)" if record["failed"] else ""
    return files + (", then ".join(record["worked"]) or "plain Python, with no tools") + failed


def _fingerprint(question: Question) -> set[int]:
    kinds = [file_kind(path.name) for path in question.attachments]
    words = re.findall(r"[^\W\d]{4,}", question.text.lower())
    return {zlib.crc32(word.encode()) % 2**16 for word in words + kinds}


def _file(settings: Settings) -> Path:
    return settings.runs_dir / "hints.jsonl"
