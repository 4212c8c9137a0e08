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
    def name(self) -> str:
        """What the downloaded file is called, such as `docx-3fa9c1.docx`."""
        digest = hashlib.sha256(self.path.encode()).hexdigest()
        return f"{self.kind}-{digest[:6]}{PurePosixPath(self.path).suffix}"

    @property
    def is_web_page(self) -> bool:
        return self.kind in ("article", "page")


def listed(half: str) -> list[Entry]:
    """Return one half of the list."""
    lines = Path(__file__).with_name("files.tsv").read_text(encoding="utf-8").splitlines()
    entries = []
    for row_half, *fields in csv.reader(lines, delimiter="\t"):
        if row_half == half:
            entries.append(Entry(*fields))
    return entries


def download(entry: Entry, half: Path, source: str) -> None:
    """Save a file in the folder of its half, and its answer in `answers` beside that folder.

    `source` is an address laid out like GitHub's raw files, or a folder of clones named `owner+name`.
    """
    file = half / entry.name
    targets = {entry.path: file}
    if entry.answer:
        answer_path = PurePosixPath(entry.path).with_name(entry.answer)
        targets[str(answer_path)] = answer_file(file)
    for path, target in targets.items():
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(fetch(entry.repository, entry.commit, path, source))


def fetch(repository: str, commit: str, path: str, source: str) -> bytes:
    """Return the file at `path` in a repository's commit. `source` is as for `download`."""
    if Path(source).is_dir():
        clone = Path(source, repository.replace("/", "+"))
        return subprocess.check_output(["git", "-C", clone, "show", f"{commit}:{path}"])
    with urlopen(f"{source}/{repository}/{commit}/{quote(path)}", timeout=60) as reply:
        return reply.read()


def answer_file(file: Path) -> Path:
    """Return where the suite's expected article or tables for a downloaded file are kept."""
    return file.parent.with_name("answers") / file.name
