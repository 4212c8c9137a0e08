"""The file that a reader is given, and the place where it saves the files that it finds inside."""

import base64
import filecmp
import itertools
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tools.files.size_limits import UnpackBudget
from tools.support.context import ToolError, safe_name

_LONGEST_FOLDER_STEM = 50  # Windows allows a whole path only 259 characters


@dataclass(frozen=True)
class InputFile:
    """A file to read. Its path is relative to the workspace, which is the current folder."""

    path: Path
    deadline: float
    """The `time.monotonic()` after which slow work is left for another call."""
    url: str | None = None
    content_type: str | None = None
    encoding: str | None = None
    """The encoding that the model asked for, which outranks any other."""
    depth: int = 0
    """How many archives the file is inside."""
    budget: UnpackBudget = field(default_factory=UnpackBudget)
    for_tables: bool = False
    """The caller wants tables, not text. It holds for an archive's members too."""
    table_numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))
    """Numbers the tables that stand inside other tables."""

    @property
    def name(self) -> str:
        """The path as the model is shown it, with forward slashes."""
        return self.path.as_posix()

    @property
    def folder(self) -> Path:
        """The folder for files found inside this one: `report_docx` for `report.docx`."""
        stem = self.path.stem
        if len(stem) > _LONGEST_FOLDER_STEM:
            ending = "-" + _checksum(ascii(stem).encode())
            stem = stem[: _LONGEST_FOLDER_STEM - len(ending)] + ending
        extension = self.path.suffix.removeprefix(".") or "files"
        return self.path.with_name(f"{stem}_{extension}")

    def save(self, name: str, chunks: Iterable[bytes]) -> Path:
        """Save a file found inside this one, and return its path, which is always within `folder`."""
        parts = safe_path_parts(name) or ["file"]
        path = self.folder.joinpath(*parts)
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
        _, _, file_name = name.rpartition("/")
        path = self.save(file_name, [content])
        if not description:
            return f"[Picture {path.as_posix()}]"
        caption = " ".join(description.split())
        return f"[Picture {path.as_posix()}: {caption}]"

    def save_base64_picture(self, encoded: str, suffix: str, description: str = "") -> str:
        """Decode a picture and save it like `save_picture`, under a name made from its content."""
        try:
            content = base64.b64decode(encoded + "==")  # padding may be missing, and too much does no harm
        except ValueError:
            return "[Damaged picture]"
        return self.save_picture(f"{_checksum(content)}.{suffix}", content, description)


def safe_path_parts(name: str) -> list[str]:
    """Split someone else's path into names that every platform accepts, leaving out `.` and `..`."""
    parts = re.split(r"[/\\]", name)
    return [safe_name(part) for part in parts if part.strip(". ")]


def check_in_workspace(path: Path) -> None:
    """Raise ToolError if a path leads out of the workspace, as a symbolic link can."""
    workspace = Path.cwd().resolve()
    if not path.resolve().is_relative_to(workspace):
        raise ToolError(f"{path.as_posix()} is a link out of this task's folder, and is not followed.")


def password_error() -> ToolError:
    """Return the error for a file that is encrypted."""
    return ToolError("The file is password-protected. It can be read once it is saved without the password.")


def _checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


def _put_in_place(partial: Path, path: Path) -> None:
    """Rename a new file over an earlier copy, which Windows refuses while the model's code has that open."""
    try:
        partial.replace(path)
    except PermissionError:
        is_plain_file = path.is_file() and not path.is_symlink()
        if is_plain_file and filecmp.cmp(partial, path, shallow=False):
            return
        raise ToolError(
            f"{path.as_posix()} cannot be replaced. If your code has it open, close it."
        ) from None
