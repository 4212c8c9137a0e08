"""The list of public files, its two halves, its labels, and the download."""

import csv
import hashlib
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import yaml

from benchmarks.readers.corpus import answer_file, fetch

_HERE = Path(__file__).parent


class Entry(NamedTuple):
    """A row of files.tsv. `answer` is the path of what the file's publisher or collector says of it."""

    kind: str
    sha256: str
    repository: str
    commit: str
    path: str
    answer: str = ""

    @property
    def name(self) -> str:
        """What the downloaded file is called, such as `sheet-3fa9c1.xlsx`."""
        return f"{self.kind}-{self.sha256[:6]}{PurePosixPath(self.path).suffix.lower()}"


class Label(NamedTuple):
    """Where a table is. labels.yaml explains the fields."""

    header: list[int]
    last: int
    table: int = 1
    minus: bool = False
    columns: list[int] | None = None
    rows: list[int] | None = None
    merged: str = ""


def listed(half: str) -> list[Entry]:
    """Return one half of the list."""
    lines = (_HERE / "files.tsv").read_text(encoding="utf-8").splitlines()
    return [Entry(*fields) for row_half, *fields in csv.reader(lines, delimiter="\t") if row_half == half]


def labels() -> dict[str, list[Label]]:
    """Return the labels of each file that has any, by its name."""
    found = {}
    for name, tables in yaml.safe_load((_HERE / "labels.yaml").read_bytes()).items():
        found[name] = [Label(**fields) for fields in tables]
    return found


def download(entry: Entry, half: Path, source: str) -> None:
    """Save a file in the folder of its half, and its answer in `answers` beside that folder."""
    file = half / entry.name
    if file.exists():
        return
    content = fetch(entry.repository, entry.commit, entry.path, source)
    if hashlib.sha256(content).hexdigest() != entry.sha256:
        raise ValueError(f"{entry.path} in {entry.repository} is not the file that files.tsv lists.")
    if entry.answer:
        answer_file(file).parent.mkdir(parents=True, exist_ok=True)
        answer_file(file).write_bytes(fetch(entry.repository, entry.commit, entry.answer, source))
    half.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
