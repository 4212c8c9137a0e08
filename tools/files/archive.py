"""Unpack ZIP and tar archives and compressed files into the workspace, and read their members."""

import functools
import stat
import tarfile
import time
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

from tools.files import kinds
from tools.files.blocks import Block
from tools.files.compression import find_decompressor
from tools.files.input_file import InputFile, password_error, safe_path_parts
from tools.files.size_limits import MAX_NESTING, MB
from tools.support.context import ToolError

_SHOWN_BYTES = 20 * MB  # members past this are unpacked and listed, and read when they are asked for
_SIGNATURE_BYTES = 8
_ENCRYPTED = 0x1  # among a ZIP member's flags
_IS_LINK = "a link, which is not followed"


@dataclass(frozen=True)
class Member:
    """A file inside an archive or an e-mail. It has either `open` or a `problem`."""

    name: str
    open: Callable[[], Any] | None = None
    """Opens the member as a binary file."""
    problem: str = ""
    """Why it cannot be unpacked."""


def read_zip(source: InputFile) -> Iterator[Block]:
    """Yield a listing of a ZIP archive, and then each member's content."""
    with zipfile.ZipFile(source.path) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        if entries and all(entry.flag_bits & _ENCRYPTED for entry in entries):
            raise password_error()
        unpacked_bytes = sum(entry.file_size for entry in entries)
        source.budget.spend(unpacked_bytes, members=len(entries))
        members = [_zip_member(archive, entry) for entry in entries]
        yield from unpack_and_read(source, members)


def read_tar(source: InputFile) -> Iterator[Block]:
    """Yield a listing of a tar archive, and then each member's content."""
    with tarfile.open(source.path) as archive:
        members = []
        for entry in archive:
            if entry.isdir():
                continue
            source.budget.spend(entry.size, members=1)
            if entry.isfile():
                members.append(Member(entry.name, open=functools.partial(archive.extractfile, entry)))
            else:
                members.append(Member(entry.name, problem=_IS_LINK))
        yield from unpack_and_read(source, members)


def read_compressed(source: InputFile) -> Iterator[Block]:
    """Yield the content of a gzip, bzip2 or xz file, which holds a tar archive or one other file."""
    if tarfile.is_tarfile(source.path):
        yield from read_tar(source)
        return
    with source.path.open("rb") as file:
        decompressor = find_decompressor(file.read(_SIGNATURE_BYTES))
    assert decompressor  # this reader is chosen by the same signatures
    with decompressor(source.path) as file:  # its size is known only by going through it
        for chunk in _chunks(file):
            source.budget.spend(len(chunk))
    member = Member(source.path.stem, open=functools.partial(decompressor, source.path))
    yield from unpack_and_read(source, [member])


def unpack_and_read(source: InputFile, members: list[Member], label: str = "Archive") -> Iterator[Block]:
    """Save the members in the workspace. Yield a listing, and then each member's content."""
    if source.depth >= MAX_NESTING:
        raise ToolError(
            f"Archives are nested more than {MAX_NESTING} deep here, which is the reader's limit."
        )
    if not members:
        raise ToolError("The archive is empty.")
    sizes: dict[Path, int] = {}
    failures = []
    names_taken: Counter[str] = Counter()
    for member in members:
        if _is_macos_metadata(member.name):
            continue
        try:
            path = _unpack(source, member, names_taken)
            sizes[path] = path.stat().st_size
        except Exception as error:  # one bad member should not cost the others
            failures.append(f"- {member.name}: not unpacked ({error})")

    yield f"[{label}, unpacked into {source.folder.as_posix()}/]"
    for path, size in sizes.items():
        yield f"- {path.as_posix()} ({size:,} bytes)"
    yield from failures
    yield from _read_unpacked(source, sizes)


def _zip_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Member:
    try:
        name = entry.filename.encode("cp437").decode()  # many programs write UTF-8 names without saying so
    except UnicodeError:
        name = entry.filename
    if entry.flag_bits & _ENCRYPTED:
        return Member(name, problem="password-protected")
    unix_mode = entry.external_attr >> 16
    if stat.S_ISLNK(unix_mode):
        return Member(name, problem=_IS_LINK)
    return Member(name, open=functools.partial(archive.open, entry))


def _is_macos_metadata(name: str) -> bool:
    return name.startswith("__MACOSX/") or name.endswith(".DS_Store")


def _unpack(source: InputFile, member: Member, names_taken: Counter[str]) -> Path:
    """Save one member under a name of its own, and return its path."""
    if member.open is None:
        raise ToolError(member.problem)
    with member.open() as file:
        return source.save(_unique_name(member.name, names_taken), _chunks(file))


def _read_unpacked(source: InputFile, sizes: dict[Path, int]) -> Iterator[Block]:
    """Yield each unpacked file's content under a heading, as far as size and time allow."""
    bytes_left = _SHOWN_BYTES
    for path, size in sizes.items():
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
    """Return a safe form of the name that is not in `taken`, ignoring case, and add it there.

    A second `a.txt` becomes `a-2.txt`. `taken` keeps the last number that was put after each name.
    """
    wanted = PurePosixPath(*safe_path_parts(name))
    key = str(wanted).lower()
    candidate = str(wanted)
    while candidate.lower() in taken:
        taken[key] += 1
        candidate = str(wanted.with_stem(f"{wanted.stem}-{taken[key]}"))
    taken[candidate.lower()] = 1
    return candidate


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    while chunk := file.read(MB):
        yield chunk
