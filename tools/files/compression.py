"""Recognise a file that is compressed with gzip, bzip2 or xz."""

import bz2
import gzip
import lzma
from collections.abc import Callable
from typing import Any

Decompressor = Callable[[Any], Any]
"""A function such as `gzip.open`. It takes a path or an open file, and returns a file of the plain bytes."""

_BY_SIGNATURE: dict[bytes, Decompressor] = {
    b"\x1f\x8b\x08": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}


def find_decompressor(start: bytes) -> Decompressor | None:
    """Return the function that opens a file with these first bytes, or None if it is not compressed."""
    for signature, decompressor in _BY_SIGNATURE.items():
        if start.startswith(signature):
            return decompressor
    return None
