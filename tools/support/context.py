"""The ToolContext that a tool can ask for: one question's folder, settings, trace and helpers."""

from __future__ import annotations

import itertools
import re
import threading
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:  # the parser worker imports this module, and should start without pydantic
    from settings import Settings

T = TypeVar("T")
Item = TypeVar("Item")

_THREADS = 8
_MAX_FILES_LISTED = 30
_MAX_STEM_BYTES = 150
_MAX_SUFFIX_CHARS = 20
_UNUSUAL_CHARACTER = re.compile(r"[^\w.,()+=@ -]")
_JOINERS = "\u200c\u200d"  # Persian and the Indic scripts spell with these
_WINDOWS_DEVICE_NAME = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


class ToolError(Exception):
    """A failure to tell the model about: what happened, and what to try instead."""


class Isolated(Protocol):
    def __call__(self, function: str, /, **arguments: Any) -> Any:
        """Call `"tools.package.module:function"` in a confined worker that can be killed.

        The worker's current folder is the workspace, and it has no network. Arguments and the result
        are JSON, plus bytes, decimals, dates and times. Any failure, hang or crash is a ToolError.
        """


class Note(Protocol):
    def __call__(self, kind: str, /, **data: Any) -> object:
        """Add an event to the trace."""


class ToolModels(Protocol):
    """The models that tools can use. A method returns False or None when no such model is set up."""

    def show(self, image: bytes) -> bool:
        """Put a PNG or JPEG in front of the main model, with this step's observation."""

    def most_pictures(self) -> int:
        """How many pictures one step can show the main model, which is 0 if it cannot see."""

    def ask(self, prompt: str) -> str | None:
        """Ask the cheapest model about a text. Keep the prompt within `ToolContext.page_chars()`."""

    def describe(self, images: list[bytes], question: str) -> str | None:
        """Ask a vision model about PNG or JPEG images."""

    def transcribe(self, audio: bytes, file_name: str) -> str | None:
        """Have a provider transcribe an MP3 or WAV file."""

    def watch(self, url: str, question: str, start: int = 0, end: int | None = None) -> str | None:
        """Ask a model about a public YouTube video, or about the part from `start` to `end` seconds."""

    def read_page(self, url: str) -> str | None:
        """Have a provider fetch a public page, and return its model's account of it."""

    def can_search(self) -> bool:
        """Whether a provider that searches the web is set up."""

    def search(self, query: str) -> list[dict[str, str]]:
        """Have that provider search, and return the title, url and content of each hit."""


@dataclass(frozen=True)
class ToolContext:
    """What a tool can use of the question that it works for. Calls can overlap, in threads.

    A tool gets it by naming its first parameter `context`.
    """

    settings: Settings
    workspace: Path
    """The question's folder, which holds its attachments and is the current folder of the model's code."""
    isolated: Isolated
    note: Note
    models: ToolModels
    question: str = ""
    graded: bool = False
    """True on course and GAIA tasks, where published answers must not be used."""
    page_chars: Callable[[], int] = lambda: 20_000
    """How many characters one observation can show the current model."""
    cancelled: threading.Event = field(default_factory=threading.Event)
    """Set when the question ends. A slow tool should then stop."""
    cleanup: ExitStack = field(default_factory=ExitStack)
    """Closed when the question ends."""
    _values: dict[object, Any] = field(default_factory=dict)
    _locks: dict[object, threading.Lock] = field(default_factory=dict)

    def once(self, key: object, make: Callable[[], T]) -> T:
        """Return `make()`, computed once for this question and key. A failure is not remembered."""
        lock = self._locks.setdefault(key, threading.Lock())
        with lock:
            if key not in self._values:
                self._values[key] = make()
            value: T = self._values[key]
            return value

    def map(self, function: Callable[[Item], T], items: Sequence[Item]) -> list[T]:
        """Return the function's result for each item. They run at once, if the stage `parallel` is on."""
        if len(items) < 2 or "parallel" not in self.settings.stages:
            return [function(item) for item in items]
        self.note("parallel")
        with ThreadPoolExecutor(_THREADS) as pool:
            return list(pool.map(function, items))

    def path(self, name: str) -> Path:
        """Return the path of a file that the model named, or raise ToolError if it is not in the workspace.

        Running code can swap the file for a link afterwards, so open it through `isolated`.
        """
        try:
            path = self.workspace / name
            # On Windows, merely resolving //host/share would log in to that host as the user.
            if path.drive.lower() == self.workspace.drive.lower():
                path = path.resolve()
            is_inside = path.is_relative_to(self.workspace)
            if is_inside and path.is_file():
                return path
        except (OSError, ValueError, RuntimeError):
            raise ToolError(f"{name[:80]!r} is not a file name or a URL.") from None
        if not is_inside:
            raise ToolError(f"{name} is outside this task's folder. Only its own files can be used.")
        raise ToolError(f"There is no file {name}. This folder has: {self._file_names() or 'nothing'}.")

    def save(self, name: str, chunks: Iterable[bytes]) -> Path:
        """Write a new file in the workspace, and return its path. A name that is taken gets a number."""
        wanted = Path(safe_name(name))
        path = self.workspace / wanted
        for next_number in itertools.count(2):
            try:
                file = path.open("xb")  # exclusive creation never follows a link
                break
            except FileExistsError:
                path = self.workspace / f"{wanted.stem}-{next_number}{wanted.suffix}"
        try:
            with file:
                file.writelines(chunks)
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        return path

    def _file_names(self) -> str:
        names = sorted(path.name for path in self.workspace.iterdir())
        visible = [name for name in names if not name.startswith(".")]
        return ", ".join(visible[:_MAX_FILES_LISTED])


def is_mark(character: str) -> bool:
    """Whether a character is a part of a word though it is no letter, as an accent or Hindi's vowel signs."""
    return unicodedata.category(character).startswith("M") or character in _JOINERS


def _kept_or_replaced(unusual: re.Match[str]) -> str:
    return unusual[0] if is_mark(unusual[0]) else "_"


def safe_name(name: str) -> str:
    """Return someone else's file name as one path component that every platform accepts."""
    last_component = re.split(r"[/\\]", name)[-1]
    cleaned = _UNUSUAL_CHARACTER.sub(_kept_or_replaced, last_component).strip(". -")
    path = Path(cleaned or "file")
    stem = path.stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore")
    if _WINDOWS_DEVICE_NAME.fullmatch(stem):
        stem = f"_{stem}"
    return stem + path.suffix[:_MAX_SUFFIX_CHARS]
