"""Extract a file's words quickly, for the web tools' check for answer keys. Runs in the worker.

Unlike the readers, it keeps no layout, runs no OCR and writes nothing, so a file of any size costs little.
"""

import contextlib
import io
import re
import tarfile
import time
import zipfile
from collections.abc import Callable, Iterator
from typing import IO

from tools.files.compression import find_decompressor as decompressor
from tools.files.size_limits import MAX_NESTING

MAX_BYTES = 16 * 2**20  # of the file, and of each member
_OFFICE_XML = re.compile(r"xmlns[^>]{0,100}(?:openxmlformats|ooxml|opendocument)")
# Office splits words among tags at will, so only these tags stand for a space.
_OFFICE_SPACE = re.compile(r"</(?:\w+:)?(?:p|h|si|c)>|<\w+:(?:br|tab|s|line-break)\b[^<>]*>")


def skim(file: IO[bytes], deadline: float, depth: int = 0) -> Iterator[str]:
    """Yield the rough text of a file, or of each file inside it, until the deadline."""
    head = file.read(1024)
    with contextlib.suppress(Exception):  # what is damaged, locked or cut short gives as much as it can
        file.seek(0)
        if unpack := _unpacker(head):
            for member in unpack(file) if depth < MAX_NESTING else ():
                if time.monotonic() > deadline:
                    break
                yield from skim(io.BytesIO(member), deadline, depth + 1)
            return
        if b"%PDF-" in head:
            yield "\n".join(_pages(file, deadline))
            return
    file.seek(0)
    yield _loose_text(file.read(MAX_BYTES))


def _unpacker(head: bytes) -> Callable[[IO[bytes]], Iterator[bytes]] | None:
    if head.startswith(b"PK\3\4"):
        return _zip_members
    if head[257:262] == b"ustar":
        return _tar_members
    if opener := decompressor(head):
        return lambda file: iter([opener(file).read(MAX_BYTES)])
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
            member = archive.extractfile(entry) if entry.isfile() else None
            yield member.read(MAX_BYTES) if member else b""


def _pages(file: IO[bytes], deadline: float) -> Iterator[str]:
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
    if text.lstrip("\ufeff").startswith("<") and _OFFICE_XML.search(text[:2000]):
        return re.sub(r"<[^<>]*>", "", _OFFICE_SPACE.sub(" ", text))
    return text
