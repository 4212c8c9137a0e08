"""Keeps runs in a private Hub dataset (RUNS_DATASET), since a Space's disk is wiped when it restarts.

This file decides when, backup_mirror.py decides what, and backup_dataset.py talks to the Hub.
"""

import contextlib
import logging
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

from common import in_thread, wait
from harness.integrations.backup_dataset import Dataset, Overtaken
from harness.integrations.backup_mirror import Mirror
from settings import Settings, UserError

INTERVAL_SECONDS = 120.0
RETRY_SECONDS = 30.0
START_SECONDS = 10.0
STOP_SECONDS = 60.0
NOTICE_SECONDS = 900.0
_TRIES = 3
_MOST_REASON_CHARS = 200


class Backup:
    """Restores and saves the runs and conversations in some folders of RUNS_DIR, in the background."""

    def __init__(self, settings: Settings, folders: Sequence[Path]) -> None:
        self._settings = settings
        conversation_folders = [folder / "asked" for folder in folders]
        self._mirror = Mirror(settings.runs_dir, [*folders, *conversation_folders], self._tell)
        self._has_tried = threading.Event()
        self._stopping = threading.Event()
        self._loop = Future[None]()
        self._notices: dict[str, float] = {}  # when each was given
        self.problem = ""
        """Why runs are not being restored or saved, if they are not."""

    @property
    def notice(self) -> str:
        """What has lately been done that the user did not ask for, such as keeping two copies of a run."""
        now = time.monotonic()
        notices = self._notices.copy()  # the backup's thread may add one
        recent = [text for text, given_at in notices.items() if now - given_at < NOTICE_SECONDS]
        return " ".join(recent)

    def start(self) -> None:
        """Restore the dataset's runs, and from then on save what changes. Wait only briefly for the Hub."""
        self.problem = (
            f"Your saved runs have not arrived from {self._settings.runs_dataset} yet, as Hugging Face is "
            "slow to answer. They appear when it does, and nothing that you run now will replace them."
        )
        self._loop = in_thread(self._keep_in_step)
        wait(self._has_tried, seconds=START_SECONDS)

    def stop(self) -> None:
        """Save for the last time. If that fails, say so in the log, since the page is closing."""
        self._stopping.set()
        if not wait(self._loop, seconds=STOP_SECONDS):
            self.problem = f"The last save to {self._settings.runs_dataset} did not finish in time."
        if self.problem:
            logging.getLogger(__name__).warning(self.problem)

    def sync(self) -> None:
        """Take in what is new in the dataset, and save what is new here. A failure is kept in `problem`."""
        try:
            self._sync_with_retries()
            self.problem = ""
        except Exception as error:  # the runs are safe on the disk, and the next try may work
            self.problem = self._settings.redact(self._explain(error))

    def _sync_with_retries(self) -> None:
        """Sync, and begin again if another machine saves in the meantime."""
        for _ in range(_TRIES - 1):
            with contextlib.suppress(Overtaken):
                self._sync_once()
                return
        self._sync_once()

    def _sync_once(self) -> None:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
            scratch = Path(name)
            dataset = Dataset(self._settings, scratch)
            self._mirror.take_in(dataset, scratch)
            self._mirror.save(dataset, scratch)

    def _keep_in_step(self) -> None:
        while True:
            is_last = self._stopping.is_set()  # a save that began before the stop may have missed something
            self.sync()
            self._has_tried.set()
            if is_last:
                return
            pause = RETRY_SECONDS if self.problem else INTERVAL_SECONDS
            wait(self._stopping, seconds=pause)

    def _explain(self, error: Exception) -> str:
        """Return what the user is told about a sync that failed."""
        message = str(error) or repr(error)
        first_line = message.splitlines()[0]
        reason = first_line[:_MOST_REASON_CHARS].rstrip(".")
        text = f"Runs are not being kept in {self._settings.runs_dataset}: {reason}."
        if not self._mirror.has_restored:
            text += " Those that are saved there have not been restored, and will not be replaced."
        response = getattr(error, "response", None)
        status = getattr(response, "status_code", None)
        if isinstance(error, UserError | ValueError) or status in (401, 403, 404):
            advice = (
                "RUNS_DATASET must be a private dataset of yours, and HF_TOKEN a token that can write to it."
            )
        else:
            advice = "It is tried again shortly."
        return f"{text} {advice}"

    def _tell(self, text: str) -> None:
        logging.getLogger(__name__).warning(text)
        self._notices[text] = time.monotonic()
