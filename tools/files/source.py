"""A reader's input (`Source`), its output (`Block`), and the limits on both."""

import base64
import filecmp
import itertools
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from tools.support.context import ToolError, safe_name

MAX_FILE_BYTES = 1024 * 2**20
MAX_TEXT_BYTES = 100 * 2**20
MAX_EXPANDED_BYTES = 1024 * 2**20
MAX_MEMBERS = 10_000
MAX_NESTING = 4
MAX_CELLS = 10_000_000
MAX_PAGES = 5_000
_LONGEST_FOLDER_STEM = 50  # Windows allows a whole path only 259 characters


class Tabular(Protocol):
    """A sheet or a table."""

    def text(self) -> str: ...

    def data(self) -> dict[str, Any]:
        """Return its `name`, `columns`, `rows` of typed values and `notes`."""


class Media(NamedTuple):
    """An image, audio or video file. The parent process reads it, because that may need a model."""

    name: str
    kind: str


Block = str | Tabular | Media


@dataclass
class UnpackBudget:
    """The bytes and members that may still be unpacked from one file and the archives inside it."""

    size: int = MAX_EXPANDED_BYTES
    members: int = MAX_MEMBERS

    def spend(self, size: int, members: int = 0) -> None:
        if size > self.size or members > self.members:
            raise limit_error(
                f"expands to more than {MAX_EXPANDED_BYTES >> 20} MB or {MAX_MEMBERS:,} members"
            )
        self.size -= size
        self.members -= members


@dataclass(frozen=True)
class Source:
    """A file to read. Its path is relative to the workspace, which is the current folder."""

    path: Path
    deadline: float
    """The `time.monotonic()` after which slow work is left for another call."""
    url: str | None = None
    content_type: str | None = None
    depth: int = 0
    budget: UnpackBudget = field(default_factory=UnpackBudget)
    for_tables: bool = False
    """The caller wants tables, not text. It holds for an archive's members too."""
    table_numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))
    """For the tables that stand inside other tables."""

    @property
    def name(self) -> str:
        return self.path.as_posix()

    @property
    def folder(self) -> Path:
        """Return the folder for files found inside this one: `report_docx` for `report.docx`."""
        stem = self.path.stem
        if len(stem) > _LONGEST_FOLDER_STEM:
            stem = f"{stem[: _LONGEST_FOLDER_STEM - 9]}-{zlib.crc32(ascii(stem).encode()):08x}"
        return self.path.with_name(f"{stem}_{self.path.suffix[1:] or 'files'}")

    def save(self, name: str, chunks: Iterable[bytes]) -> Path:
        """Save a file found inside this one, and return its path, which is always within `folder`."""
        parts = [safe_name(part) for part in re.split(r"[/\\]", name) if part.strip(". ")]
        path = self.folder.joinpath(*parts or ["file"])
        check_in_workspace(path.parent)
        path.parent.mkdir(parents=True, exist_ok=True)
        # Renaming never follows a link, and another worker never sees half a file.
        partial = path.with_name(f".{os.urandom(8).hex()}")
        try:
            with partial.open("xb") as file:
                file.writelines(chunks)
            _put_in_place(partial, path)
        finally:
            partial.unlink(missing_ok=True)
        return path

    def save_picture(self, name: str, content: bytes, description: str = "") -> str:
        """Save an embedded picture, and return the `[Picture …]` text that stands for it."""
        path = self.save(name.rpartition("/")[2], [content])
        caption = f": {' '.join(description.split())}" if description else ""
        return f"[Picture {path.as_posix()}{caption}]"

    def save_base64_picture(self, encoded: str, suffix: str, description: str = "") -> str:
        """Decode a picture and save it like `save_picture`, under a name made from its content."""
        try:
            content = base64.b64decode(encoded + "==")
        except ValueError:
            return "[Damaged picture]"
        return self.save_picture(f"{zlib.crc32(content):08x}.{suffix}", content, description)


def _put_in_place(partial: Path, path: Path) -> None:
    """Rename a new file over an earlier copy, which Windows refuses while the model's code has that open."""
    try:
        partial.replace(path)
    except PermissionError:
        is_unchanged = path.is_file() and not path.is_symlink() and filecmp.cmp(partial, path, shallow=False)
        if not is_unchanged:
            raise ToolError(
                f"{path.as_posix()} cannot be replaced. If your code has it open, close it."
            ) from None


def check_in_workspace(path: Path) -> None:
    if not path.resolve().is_relative_to(Path.cwd().resolve()):
        raise ToolError(f"{path.as_posix()} is a link out of this task's folder, and is not followed.")


def check_file_size(path: Path) -> None:
    if not (size := path.stat().st_size):
        raise ToolError("The file is empty.")
    if size > MAX_FILE_BYTES:
        raise limit_error(f"is larger than {MAX_FILE_BYTES >> 20} MB")


def check_table_size(cells: int, characters: int) -> None:
    """Raise ToolError if a table is too large. Spans and repeats let a small file describe a vast one."""
    if cells > MAX_CELLS or characters > MAX_TEXT_BYTES:
        raise limit_error(f"has a table of more than {MAX_CELLS:,} cells or {MAX_TEXT_BYTES >> 20} MB")


def limit_error(how: str) -> ToolError:
    return ToolError(f"The file {how}, which is the reader's limit. Open the part you need with code.")


def password_error() -> ToolError:
    return ToolError("The file is password-protected. It can be read once it is saved without the password.")
