"""Measures the checks on an answer: its form (`forms`) and its evidence (`doubts`). See docs/figures.md."""

import zlib
from pathlib import Path
from typing import Any

import yaml

HALVES = ("tuning", "unseen")


def load(name: str) -> Any:
    """Return the cases in one of this folder's files."""
    return yaml.safe_load(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def half_of(case: object) -> str:
    """Return the half that a case is in. A hash decides, so that nobody chose."""
    return HALVES[zlib.crc32(ascii(case).encode()) % 2]
