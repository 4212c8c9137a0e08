"""Unpack ZIP and tar archives and compressed files into the workspace, and read their members."""

import bz2
import contextlib
import gzip
import lzma
import stat
import tarfile
import time
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

from tools.files import kinds
from tools.files.source import MAX_NESTING, Block, Source, password_error
from tools.support.context import ToolError, safe_name

_SHOWN_BYTES = 20 * 2**20  # members past this are unpacked and listed, and read when they are asked for
_LINK = "a link, which is not followed"
_COMPRESSED: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}

Member = tuple[str, Callable[[], IO[bytes] | None] | str]
"""A member's name, with a function that opens it or the reason why it is skipped."""


def read_zip(source: Source) -> Iterator[Block]:
    with zipfile.ZipFile(source.path) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        if entries and all(entry.flag_bits & 1 for entry in entries):
            raise password_error()
        source.budget.spend(sum(entry.file_size for entry in entries), len(entries))

        def member(entry: zipfile.ZipInfo) -> Member:
            name = entry.filename
            with contextlib.suppress(UnicodeError):  # many programs write UTF-8 names without saying so
                name = name.encode("cp437").decode()
            if entry.flag_bits & 1:
                return name, "password-protected"
            return name, _LINK if stat.S_ISLNK(entry.external_attr >> 16) else lambda: archive.open(entry)

        yield from unpack_and_read(source, [*map(member, entries)])


def read_tar(source: Source) -> Iterator[Block]:
    with tarfile.open(source.path) as archive:

        def member(entry: tarfile.TarInfo) -> Member:
            source.budget.spend(entry.size, 1)
            return entry.name, (lambda: archive.extractfile(entry)) if entry.isfile() else _LINK

        yield from unpack_and_read(source, [member(entry) for entry in archive if not entry.isdir()])


def decompressor(head: bytes) -> Callable[[Any], Any] | None:
    """Return the `open` function for a compressed file that starts with these bytes, or None."""
    return next((opener for start, opener in _COMPRESSED.items() if head.startswith(start)), None)


def read_compressed(source: Source) -> Iterator[Block]:
    if tarfile.is_tarfile(source.path):
        yield from read_tar(source)
        return
    with source.path.open("rb") as file:
        opener = decompressor(file.read(8))
    assert opener  # this reader is chosen by the same signatures
    with opener(source.path) as file:  # its size is known only by going through it
        for chunk in _chunks(file):
            source.budget.spend(len(chunk))
    yield from unpack_and_read(source, [(source.path.stem, lambda: opener(source.path))])


def unpack_and_read(source: Source, members: list[Member], label: str = "Archive") -> Iterator[Block]:
    """Save the members in the workspace. Yield a listing, and then each member's content."""
    if source.depth >= MAX_NESTING:
        raise ToolError(
            f"Archives are nested more than {MAX_NESTING} deep here, which is the reader's limit."
        )
    if not members:
        raise ToolError("The archive is empty.")
    saved: dict[Path, int] = {}
    skipped, taken = [], Counter[str]()
    for name, opener in members:
        if name.startswith("__MACOSX/") or name.endswith(".DS_Store"):
            continue
        try:
            if isinstance(opener, str):
                raise ToolError(opener)
            with opener() or contextlib.nullcontext() as file:
                path = source.save(_unique_name(name, taken), _chunks(file))
            saved[path] = path.stat().st_size
        except Exception as error:  # one bad member should not cost the others
            skipped.append(f"- {name}: not unpacked ({error})")
    yield f"[{label}, unpacked into {source.folder.as_posix()}/]"
    yield from (*(f"- {path.as_posix()} ({size:,} bytes)" for path, size in saved.items()), *skipped)
    bytes_left = _SHOWN_BYTES
    for path, size in saved.items():
        yield f"# {path.as_posix()}"
        if size > bytes_left or time.monotonic() > source.deadline:
            yield f"[Not shown here: read({path.as_posix()!r})]"
            continue
        bytes_left -= size
        inner = replace(source, path=path, url=None, content_type=None, depth=source.depth + 1)
        try:
            yield from kinds.read_blocks(inner)
        except ToolError as error:
            yield f"Not read: {error}"


def _unique_name(name: str, taken: Counter[str]) -> str:
    """Return a safe form of the name that is not in `taken`, ignoring case, and add it there."""
    wanted = PurePosixPath(*(safe_name(p) for p in name.replace("\\", "/").split("/") if p.strip(". ")), "")
    key, free = str(wanted).lower(), str(wanted)
    while free.lower() in taken:
        taken[key] += 1
        free = str(wanted.with_stem(f"{wanted.stem}-{taken[key]}"))
    taken[free.lower()] = 1
    return free


def _chunks(file: IO[bytes] | None) -> Iterator[bytes]:
    while file and (chunk := file.read(2**20)):
        yield chunk
