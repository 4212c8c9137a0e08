"""The SHA-256 hashes by which a run knows its attachments and the files that it keeps."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_hashes(paths: Iterable[Path]) -> dict[str, str]:
    """Return the hash of each file that exists, by its name."""
    return {path.name: file_hash(path) for path in paths if path.is_file()}
