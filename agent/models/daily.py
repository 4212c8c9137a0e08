"""Counts a model's requests today. The count is on disk, so that it holds for every run on one key."""

import contextlib
import hashlib
import time
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

_NAME_CHARS = 16


def next_midnight(zone: str) -> float:
    """Return the time at which the day ends in that time zone."""
    now = datetime.fromtimestamp(time.time(), ZoneInfo(zone))
    tomorrow = now + timedelta(days=1)
    return tomorrow.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()


class DailyCount:
    """A file for the day, which grows by a byte with each request.

    Its name is a hash of `identity`, so it shows no key. The day ends at midnight in the time zone `zone`.
    """

    def __init__(self, runs_dir: Path, zone: str, *identity: str) -> None:
        self._folder = runs_dir.absolute() / ".quota"
        self._zone = zone or "UTC"
        digest = hashlib.sha256(" ".join(identity).encode()).hexdigest()
        self._name = digest[:_NAME_CHARS]

    def count(self) -> int:
        """Return the number of requests so far today."""
        try:
            return self._todays_path().stat().st_size
        except OSError:
            return 0

    def add(self) -> None:
        """Count one more request, and delete the files of earlier days."""
        todays_path = self._todays_path()
        with contextlib.suppress(OSError):  # the provider's refusal will then end the day
            self._folder.mkdir(parents=True, exist_ok=True)
            for path in list(self._folder.glob(f"{self._name}-*")):
                if path != todays_path:
                    path.unlink(missing_ok=True)
            with todays_path.open("ab") as file:
                file.write(b".")

    def _todays_path(self) -> Path:
        return self._folder / f"{self._name}-{next_midnight(self._zone):.0f}"
