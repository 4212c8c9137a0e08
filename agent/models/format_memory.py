"""Remembers in which format a model gives its code best, so that no request is spent on finding out twice."""

import contextlib
import hashlib
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from agent.task import ActionFormat
from common import remove, write_whole

_KEPT_SECONDS = 30 * 24 * 3600
"""Providers mend their models, so a better format is tried again after a month."""
_SUCCESSES_PER_FAILURE = 3
"""A format with fewer good replies than this for each malformed one is given up."""
_NAME_CHARS = 16


class FormatMemory:
    """One model's action formats, best first, and which of them is in use.

    Args:
        formats: Those that may be tried. With only one, nothing is learned.
        path: The file that keeps the choice for other runs. Without it, the choice lasts for this one.
    """

    def __init__(self, formats: Sequence[ActionFormat] = ("text",), path: Path | None = None) -> None:
        self._formats = list(formats)
        self._path = path
        self._refused: set[ActionFormat] = set()
        self._failing: set[ActionFormat] = set()
        self._successes: Counter[ActionFormat] = Counter()
        self._failures: Counter[ActionFormat] = Counter()
        self.current = self._stored() or self._formats[0]

    def pick(self, failed_tries: int = 0) -> ActionFormat:
        """Return the format to try. The same request would fail again, so each failed try moves on by one."""
        start = self._formats.index(self.current)
        in_turn = self._formats[start:] + self._formats[:start]
        possible = [each for each in in_turn if each not in self._refused]
        if possible[0] in self._failing:  # another request has just found that out
            failed_tries = max(failed_tries, 1)
        return possible[failed_tries % len(possible)]

    def can_give_up(self, action_format: ActionFormat) -> bool:
        """Whether another format would be left."""
        return any(each != action_format and each not in self._refused for each in self._formats)

    def note_refused(self, action_format: ActionFormat) -> None:
        """Record that the provider does not take this format at all."""
        if self.can_give_up(action_format):
            self._refused.add(action_format)

    def note_malformed(self, action_format: ActionFormat, failures_needed: int) -> None:
        """Record that the model spoiled a reply. After that many, a format that often fails is left."""
        self._failures[action_format] += 1
        failures = self._failures[action_format]
        fails_often = failures * _SUCCESSES_PER_FAILURE > self._successes[action_format]
        if fails_often and failures >= failures_needed:
            self._failing.add(action_format)

    def note_success(self, action_format: ActionFormat) -> None:
        """Record a good reply. Its format takes over if the one in use is refused, or keeps failing."""
        self._successes[action_format] += 1
        if action_format != self.current and self.current in self._refused | self._failing:
            self.keep(action_format)
        self._failing.discard(action_format)

    def keep(self, action_format: ActionFormat) -> None:
        """Use this format from now on, in other runs too."""
        self.current = action_format
        self._store()

    def forget(self) -> None:
        """Start again from the best format."""
        self.current = self._formats[0]
        if self._path:
            with contextlib.suppress(OSError):
                remove(self._path)

    def _stored(self) -> ActionFormat | None:
        if not self._path:
            return None
        try:
            age = time.time() - self._path.stat().st_mtime
            stored = self._path.read_bytes()
        except OSError:
            return None
        for action_format in self._formats:
            if stored == action_format.encode() and age < _KEPT_SECONDS:
                return action_format
        return None

    def _store(self) -> None:
        if not self._path:
            return
        with contextlib.suppress(OSError):  # the next run then finds out again
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(self._path, self.current.encode())


def memory_path(runs_dir: Path, url: str, model: str) -> Path:
    """Return the file for the model at that address. Its name is a hash, since an address can hold a key."""
    name = hashlib.sha256(f"{url} {model}".encode()).hexdigest()[:_NAME_CHARS]
    return runs_dir.absolute() / ".quota" / f"format-{name}"
