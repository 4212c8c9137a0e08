"""The questions of questions.yaml, and their two halves."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import yaml

HALVES = ("tune", "held-out")
LEVELS = (1, 2, 3)


@dataclass(frozen=True)
class LabelledQuestion:
    id: str
    level: int
    text: str
    answer: str
    sources: Sequence[str] = ()
    """The pages that hold the answer. With none, the question needs no search."""
    attachment: str = ""


def all_questions() -> list[LabelledQuestion]:
    records = yaml.safe_load(Path(__file__).with_name("questions.yaml").read_text("utf-8"))
    return [LabelledQuestion(**record) for record in records]


def half(name: str) -> list[LabelledQuestion]:
    """Return one half. Each level is put in the order of its ids' hashes, and dealt to the halves in turn."""
    shuffled = sorted(all_questions(), key=lambda question: hashlib.sha256(question.id.encode()).digest())
    chosen = []
    for level in LEVELS:
        of_level = [question for question in shuffled if question.level == level]
        chosen += of_level[HALVES.index(name) :: len(HALVES)]
    return chosen
