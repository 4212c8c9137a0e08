"""The list of public files, its two halves, and their download."""

import csv
import hashlib
import subprocess
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import quote
from urllib.request import urlopen

HALVES = ("dev", "unseen")
RAW_GITHUB = "https://raw.githubusercontent.com"


class Entry(NamedTuple):
    """A row of files.tsv. `answer` names the suite's own expected article or tables, beside the file."""

    kind: str
    repository: str
    commit: str
    path: str
    answer: str = ""

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.path.encode()).hexdigest()

    @property
    def name(self) -> str:
        return f"{self.kind}-{self.digest[:6]}{PurePosixPath(self.path).suffix}"


def listed(half: str) -> list[Entry]:
    """Return one half of the list."""
    lines = Path(__file__).with_name("files.tsv").read_text(encoding="utf-8").splitlines()
    return [Entry(*row) for first, *row in csv.reader(lines, delimiter="\t") if first == half]


def download(entry: Entry, half: Path, source: str) -> None:
    """Save a file in the folder of its half, and its answer in `answers` beside that folder.

    `source` is an address laid out like GitHub's raw files, or a folder of clones named `owner+name`.
    """
    targets = {entry.path: half / entry.name}
    if entry.answer:
        targets[str(PurePosixPath(entry.path).with_name(entry.answer))] = answer_file(half / entry.name)
    for path, target in targets.items():
        if target.exists():
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        if Path(source).is_dir():
            clone = Path(source, entry.repository.replace("/", "+"))
            data = subprocess.check_output(["git", "-C", clone, "show", f"{entry.commit}:{path}"])
        else:
            with urlopen(f"{source}/{entry.repository}/{entry.commit}/{quote(path)}", timeout=60) as reply:
                data = reply.read()
        target.write_bytes(data)


def answer_file(file: Path) -> Path:
    """Return where the suite's expected article or tables for a downloaded file are kept."""
    return file.parent.with_name("answers") / file.name
