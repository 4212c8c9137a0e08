"""What a reader is given, what it gives back, and the limits on both."""

import base64
import os
import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from tools.context import ToolError, safe_name

MAX_FILE_BYTES = 1024 * 2**20
MAX_TEXT_BYTES = 100 * 2**20
MAX_EXPANDED_BYTES = 1024 * 2**20
MAX_MEMBERS = 10_000
MAX_NESTING = 4
MAX_CELLS = 10_000_000
MAX_PAGES = 5_000


class Tabular(Protocol):
    def text(self) -> str: ...

    def data(self) -> dict[str, Any]:
        """Its `name`, `columns`, `rows` of typed values and `notes`."""


class Media(NamedTuple):
    """A picture, sound or video, which the parent process reads because that may need a model."""

    name: str
    kind: str


Block = str | Tabular | Media


@dataclass
class Allowance:
    """What one file may still expand to, with all the archives inside it."""

    size: int = MAX_EXPANDED_BYTES
    members: int = MAX_MEMBERS

    def spend(self, size: int, members: int = 0) -> None:
        if size > self.size or members > self.members:
            raise too_big(f"expands to more than {MAX_EXPANDED_BYTES >> 20} MB or {MAX_MEMBERS:,} members")
        self.size -= size
        self.members -= members


@dataclass(frozen=True)
class Source:
    """One file, by its path from the workspace, which is the current folder."""

    path: Path
    deadline: float
    """The `time.monotonic()` after which slow work is left for another call."""
    url: str | None = None
    content_type: str | None = None
    depth: int = 0
    allowance: Allowance = field(default_factory=Allowance)

    @property
    def name(self) -> str:
        return self.path.as_posix()

    @property
    def folder(self) -> Path:
        """Where the files found inside this one go: `report_docx` for `report.docx`."""
        return self.path.with_name(f"{self.path.stem}_{self.path.suffix[1:] or 'files'}")

    def save(self, name: str, chunks: Iterable[bytes]) -> Path:
        """Write a file found inside this one. No name leads out of `folder`."""
        parts = [safe_name(part) for part in re.split(r"[/\\]", name) if part.strip(". ")]
        path = self.folder.joinpath(*parts or ["file"])
        check_inside(path.parent)
        path.parent.mkdir(parents=True, exist_ok=True)
        # Renaming never follows a link, and another worker never sees half a file.
        partial = path.with_name(f".{os.urandom(8).hex()}")
        try:
            with partial.open("xb") as file:
                file.writelines(chunks)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        return path

    def picture(self, name: str, content: bytes, description: str = "") -> str:
        """Save an embedded picture, and return the words that stand in its place."""
        path = self.save(name.rpartition("/")[2], [content])
        caption = f": {' '.join(description.split())}" if description else ""
        return f"[Picture {path.as_posix()}{caption}]"

    def encoded_picture(self, encoded: str, suffix: str, description: str = "") -> str:
        """The same for a picture in base64, which has no name."""
        try:
            content = base64.b64decode(encoded + "==")
        except ValueError:
            return "[Damaged picture]"
        return self.picture(f"{zlib.crc32(content):08x}.{suffix}", content, description)


def check_inside(path: Path) -> None:
    if not path.resolve().is_relative_to(Path.cwd().resolve()):
        raise ToolError(f"{path.as_posix()} is a link out of this task's folder, and is not followed.")


def check_table(cells: int, characters: int) -> None:
    """Spans and repeats let a small file describe a vast table."""
    if cells > MAX_CELLS or characters > MAX_TEXT_BYTES:
        raise too_big(f"has a table of more than {MAX_CELLS:,} cells or {MAX_TEXT_BYTES >> 20} MB")


def too_big(how: str) -> ToolError:
    return ToolError(f"The file {how}, which is the reader's limit. Open the part you need with code.")


def locked() -> ToolError:
    return ToolError("The file is password-protected. It can be read once it is saved without the password.")
