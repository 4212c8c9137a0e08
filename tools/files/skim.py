"""Extract a file's words quickly, for the web tools' check for answer keys.

Unlike the readers, it keeps no layout, runs no OCR and writes nothing, so a file of any size costs little.
"""

import contextlib
import io
import re
import tarfile
import time
import zipfile
from collections.abc import Iterator
from typing import IO

from tools.files.compression import Decompressor, find_decompressor
from tools.files.size_limits import MAX_NESTING, MB

MAX_BYTES = 16 * MB  # of the file, and of each member
_SIGNATURE_BYTES = 1024
_TAR_SIGNATURE_OFFSET = 257
_ROOT_TAG_CHARS = 2000  # XML declares its namespaces within this many
_OFFICE_NAMESPACE = re.compile(r"xmlns[^>]{0,100}(?:openxmlformats|ooxml|opendocument)")
# Office splits words among tags at will, so only these tags stand for a space.
_OFFICE_SPACE = re.compile(r"</(?:\w+:)?(?:p|h|si|c)>|<\w+:(?:br|tab|s|line-break)\b[^<>]*>")
_TAG = re.compile(r"<[^<>]*>")


def skim(file: IO[bytes], deadline: float, depth: int = 0) -> Iterator[str]:
    """Yield the rough text of a file, or of each file inside it, until `time.monotonic()` passes `deadline`.

    This parses the file in the caller's process, so call it only in the confined worker.
    """
    start = file.read(_SIGNATURE_BYTES)
    with contextlib.suppress(Exception):  # what is damaged, locked or cut short gives as much as it can
        file.seek(0)
        members = _members(file, start)
        if members is not None:
            if depth < MAX_NESTING:
                yield from _skim_members(members, deadline, depth + 1)
            return
        if b"%PDF-" in start:
            yield "\n".join(_pdf_pages(file, deadline))
            return
    file.seek(0)
    yield _loose_text(file.read(MAX_BYTES))


def _skim_members(members: Iterator[bytes], deadline: float, depth: int) -> Iterator[str]:
    for content in members:
        if time.monotonic() > deadline:
            return
        yield from skim(io.BytesIO(content), deadline, depth)


def _members(file: IO[bytes], start: bytes) -> Iterator[bytes] | None:
    """Return the content of each file inside an archive, or None if this is not an archive."""
    if start.startswith(b"PK\3\4"):
        return _zip_members(file)
    if start.startswith(b"ustar", _TAR_SIGNATURE_OFFSET):
        return _tar_members(file)
    if decompressor := find_decompressor(start):
        return _compressed_member(file, decompressor)
    return None


def _zip_members(file: IO[bytes]) -> Iterator[bytes]:
    """Yield each member's bytes, smallest first, so that bulky data does not use up the time."""
    with zipfile.ZipFile(file) as archive:
        for entry in sorted(archive.infolist(), key=lambda entry: entry.file_size):
            content = b""
            with contextlib.suppress(Exception), archive.open(entry) as member:
                content = member.read(MAX_BYTES)
            yield content


def _tar_members(file: IO[bytes]) -> Iterator[bytes]:
    with tarfile.open(fileobj=file, mode="r:") as archive:
        for entry in archive:
            content = b""
            if entry.isfile():
                member = archive.extractfile(entry)
                assert member  # only folders and devices have no content
                content = member.read(MAX_BYTES)
            yield content


def _compressed_member(file: IO[bytes], decompressor: Decompressor) -> Iterator[bytes]:
    yield decompressor(file).read(MAX_BYTES)


def _pdf_pages(file: IO[bytes], deadline: float) -> Iterator[str]:
    import pypdfium2

    with contextlib.closing(pypdfium2.PdfDocument(file)) as document:
        for index in range(len(document)):
            with contextlib.suppress(pypdfium2.PdfiumError), contextlib.closing(document[index]) as page:
                yield page.get_textpage().get_text_bounded()
            if time.monotonic() > deadline:
                break


def _loose_text(data: bytes) -> str:
    """Return bytes as rough text. Zero bytes are dropped, so that UTF-16 in old Office files shows too."""
    text = data.replace(b"\0", b"").decode(errors="replace")
    is_xml = text.lstrip("\ufeff").startswith("<")
    if is_xml and _OFFICE_NAMESPACE.search(text[:_ROOT_TAG_CHARS]):
        spaced = _OFFICE_SPACE.sub(" ", text)
        return _TAG.sub("", spaced)
    return text
