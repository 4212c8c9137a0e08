"""Writing a file whole, and measuring a folder that is in use."""

import contextlib
import os
import secrets
from collections.abc import Iterable
from pathlib import Path


def write_whole(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Readers see the old content or the new, never a part."""
    partial = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with partial.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def sizes(folder: Path, folders_too: bool = False) -> dict[Path, int]:
    """Of the files at any depth. Links are not followed, and what vanishes meanwhile is left out."""
    found = {}
    for parent, inner, files in os.walk(folder):
        for name in files + inner if folders_too else files:
            with contextlib.suppress(OSError):
                path = Path(parent, name)
                found[path] = path.lstat().st_size
    return found
