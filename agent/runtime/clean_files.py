"""Takes the user's keys out of a file before a run keeps it."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import cast

from redaction import Redactor

MAX_UNPACKED_MB = 256

_ZIP = b"PK\x03\x04"  # also xlsx, docx, pptx, odt, epub and npz
_STREAMS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": lambda file: gzip.GzipFile(fileobj=file),
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ": lzma.LZMAFile,
}
_UNREADABLE = (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


def without_keys(content: bytes, redactor: Redactor) -> bytes | None:
    """Return a file's bytes without the keys, or None if the file must not be kept.

    A compressed file cannot be edited in place. It is refused if it holds a key, or cannot be searched.
    """
    if not _is_compressed(content):
        return redactor.content(content)
    try:
        holds_a_key = any(redactor.finds(part) for part in _parts(content))
    except _UNREADABLE:
        return None
    return None if holds_a_key else content


def _is_compressed(content: bytes) -> bool:
    return content.startswith((_ZIP, *_STREAMS))


def _parts(content: bytes) -> Iterator[bytes]:
    """Yield a compressed file, and all that is packed in it at any depth. Raise ValueError at the limit."""
    yield content
    bytes_left = MAX_UNPACKED_MB * 2**20
    packed = [content]
    while packed:
        for member in _members(packed.pop()):
            part = member.read(bytes_left + 1)
            bytes_left -= len(part)
            if bytes_left < 0:
                raise ValueError("too large to search")
            yield part
            if _is_compressed(part):
                packed.append(part)


def _members(content: bytes) -> Iterator[io.BufferedIOBase]:
    """Yield an open file for each thing that is packed in a compressed file."""
    for signature, open_stream in _STREAMS.items():
        if content.startswith(signature):
            yield open_stream(io.BytesIO(content))
            return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.infolist():
            # With any other method, zipfile unpacks a whole block at once, however large it is.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("an unusual method")
            with archive.open(member) as file:
                yield cast(io.BufferedIOBase, file)
