"""Collects what a confined process prints."""

import os
import secrets
import threading
from typing import IO

from common import MEGABYTE

MAX_OUTPUT_MB = 16
_MAX_BYTES = MAX_OUTPUT_MB * MEGABYTE
_CHUNK_BYTES = 2**16
_MARKER_SECONDS = 2


class PrintedOutput:
    """The text that a process has printed since it was last taken.

    It comes through another pipe than the message that a request is done, so it can arrive later. The
    process therefore prints `marker` after each request, and `take` waits for that.
    """

    def __init__(self) -> None:
        self.marker = secrets.token_hex(16)
        self._content = bytearray()
        self._is_complete = threading.Event()

    def collect(self, pipe: IO[bytes]) -> None:
        """Read the pipe until it closes."""
        marker = self.marker.encode()
        overlap = len(marker) - 1  # a marker may be split between two chunks
        recent = b""
        with pipe:
            while chunk := os.read(pipe.fileno(), _CHUNK_BYTES):
                if len(self._content) <= _MAX_BYTES:
                    self._content += chunk
                recent = recent[-overlap:] + chunk
                if marker in recent:
                    self._is_complete.set()
        self._is_complete.set()

    def expect_marker(self) -> None:
        """Note that a request has begun, so that `take` waits for its end."""
        self._is_complete.clear()

    def take(self) -> str:
        """Return what was printed, and forget it. Call this when a request or the process has ended."""
        self._is_complete.wait(_MARKER_SECONDS)
        content = self._content
        self._content = bytearray()
        kept = content[:_MAX_BYTES].replace(self.marker.encode(), b"")
        text = kept.decode(errors="replace")
        if len(content) > _MAX_BYTES:
            text += f"\n[Output past {MAX_OUTPUT_MB} MB was dropped.]"
        return text.replace("\r\n", "\n")
