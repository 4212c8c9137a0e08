"""Ends the page's work in good order, whether the user presses Ctrl-C or a Space is told to restart."""

import contextlib
import functools
import signal
import threading
from collections.abc import Iterator

from harness.integrations.backup import Backup
from ui.jobs import JobManager


@contextlib.contextmanager
def saved_on_exit(jobs: JobManager, backup: Backup | None) -> Iterator[None]:
    """When the block ends or SIGTERM arrives, stop the jobs, let them record that, and make a last backup."""

    @functools.cache  # so that it is done once
    def save() -> None:
        jobs.stop_all()
        if backup:
            backup.stop()

    def on_sigterm(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        save()  # first, as closing the server can take most of the time that is left before SIGKILL
        raise KeyboardInterrupt

    with contextlib.ExitStack() as at_exit:
        if threading.current_thread() is threading.main_thread():  # no other thread may set a handler
            before = signal.signal(signal.SIGTERM, on_sigterm)
            at_exit.callback(signal.signal, signal.SIGTERM, before or signal.SIG_DFL)
        at_exit.callback(save)
        yield
