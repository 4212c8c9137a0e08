"""Limits how much of a Space's disk its visitors may fill with runs and uploads."""

import math
import shutil
import threading
import time
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from common import MEGABYTE, sizes
from settings import UserError
from ui.users import User

RUNS_MB = 512
VISITORS_KEPT = 20
UPLOADS_MB = 512
ALL_UPLOADS_MB = 4096
UPLOAD_LIFE_SECONDS = 3600
_WARNED_VISITORS = 5  # those of VISITORS_KEPT who were away longest
_PERIODS_UNTIL_DELETED = 2


class DiskQuota:
    """Counts each visitor's use of the disk. The owner and ALLOWED_USERS have no limit."""

    def __init__(self) -> None:
        self._folders: dict[str, Path] = {}  # by the visitor's name, with the latest visit last
        self._uploaded: dict[int, Counter[str]] = {}  # bytes by period, and then by the visitor's name
        self._evicted: set[str] = set()  # until they store something again
        self._lock = threading.Lock()

    def bytes_left(self, user: User) -> float:
        """Return how many bytes the user's runs may still take. Raise UserError if there are none."""
        if user.trusted:
            return math.inf
        bytes_used = sum(sizes(user.settings.runs_dir).values())
        bytes_left = RUNS_MB * MEGABYTE - bytes_used
        if bytes_left <= 0:
            raise UserError(
                f"Your runs fill the {RUNS_MB} MB allowed here. Download one and delete it under Runs, "
                "or duplicate this Space."
            )
        return bytes_left

    def evict_oldest(self, user: User, busy_visitors: Collection[str]) -> list[str]:
        """Note this visit, delete the runs of the visitors who were away longest, and return their names."""
        if user.trusted:
            return []
        with self._lock:
            self._folders.pop(user.name, None)
            self._folders[user.name] = user.settings.runs_dir
            evicted = [name for name in self._all_but_latest(VISITORS_KEPT) if name not in busy_visitors]
            for name in evicted:
                shutil.rmtree(self._folders.pop(name), ignore_errors=True)
            self._evicted.discard(user.name)
            self._evicted.update(evicted)
        return evicted

    def was_evicted(self, user: User) -> bool:
        """Return whether this visitor's runs were deleted, and they have stored nothing since."""
        return user.name in self._evicted

    def is_nearly_evicted(self, user: User) -> bool:
        """Return whether a few more visitors would have this one's runs deleted."""
        with self._lock:
            return user.name in self._all_but_latest(VISITORS_KEPT - _WARNED_VISITORS)

    def check_upload(self, user: User, size: int) -> None:
        """Raise UserError if `size` more bytes would pass this visitor's limit or that of all visitors."""
        if user.trusted:
            return
        with self._lock:
            uploaded = self._recent_uploads()
        is_over_own_limit = uploaded[user.name] + size > UPLOADS_MB * MEGABYTE
        is_over_shared_limit = uploaded.total() + size > ALL_UPLOADS_MB * MEGABYTE
        if is_over_own_limit or is_over_shared_limit:
            raise UserError(
                "There is no room for more uploads. Try again in a few hours, or duplicate this Space."
            )

    def count_upload(self, user: User, size: int) -> None:
        if user.trusted:
            return
        with self._lock:
            in_this_period = self._uploaded.setdefault(_period(), Counter())
            in_this_period[user.name] += size

    def _all_but_latest(self, count: int) -> list[str]:
        """Return the names of the visitors who came before the latest `count`."""
        return list(self._folders)[:-count]

    def _recent_uploads(self) -> Counter[str]:
        """Return the bytes that each visitor has uploaded, without those that Gradio has deleted by now."""
        oldest_period = _period() - _PERIODS_UNTIL_DELETED
        totals: Counter[str] = Counter()
        for period in list(self._uploaded):
            if period < oldest_period:
                del self._uploaded[period]
            else:
                totals += self._uploaded[period]
        return totals


def _period() -> int:
    """Return the number of the current period. Gradio deletes old uploads once in each."""
    return int(time.monotonic() // UPLOAD_LIFE_SECONDS)
