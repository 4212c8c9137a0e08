"""The limits that keep a huge or hostile file from using up the memory or the disk."""

from dataclasses import dataclass
from pathlib import Path

from tools.support.context import ToolError

MB = 2**20
MAX_FILE_BYTES = 1024 * MB
MAX_TEXT_BYTES = 100 * MB
MAX_EXPANDED_BYTES = 1024 * MB
MAX_MEMBERS = 10_000
MAX_NESTING = 4
MAX_CELLS = 10_000_000
MAX_PAGES = 5_000


@dataclass
class UnpackBudget:
    """The bytes and members that may still be unpacked from one file and the archives inside it."""

    bytes_left: int = MAX_EXPANDED_BYTES
    members_left: int = MAX_MEMBERS

    def spend(self, size: int, members: int = 0) -> None:
        """Take `size` bytes and some members from the budget, or raise ToolError if it has too few."""
        if size > self.bytes_left or members > self.members_left:
            raise limit_error(
                f"expands to more than {MAX_EXPANDED_BYTES // MB} MB or {MAX_MEMBERS:,} members"
            )
        self.bytes_left -= size
        self.members_left -= members


def check_file_size(path: Path) -> None:
    """Raise ToolError if a file is empty, or too large to read."""
    size = path.stat().st_size
    if size == 0:
        raise ToolError("The file is empty.")
    if size > MAX_FILE_BYTES:
        raise limit_error(f"is larger than {MAX_FILE_BYTES // MB} MB")


def check_table_size(cells: int, characters: int = 0) -> None:
    """Raise ToolError if a table is too large. Spans and repeats let a small file describe a vast one."""
    if cells > MAX_CELLS or characters > MAX_TEXT_BYTES:
        raise limit_error(f"has a table of more than {MAX_CELLS:,} cells or {MAX_TEXT_BYTES // MB} MB")


def limit_error(problem: str) -> ToolError:
    """Return the error for a file past a limit. `problem` continues the words "The file"."""
    return ToolError(f"The file {problem}, which is the reader's limit. Open the part you need with code.")
