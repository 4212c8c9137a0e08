"""Ending a child that was started in a session of its own, and whatever it has started."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterable

import psutil


def kill_descendants(child: "subprocess.Popen[bytes]", family: Iterable[psutil.Process] = ()) -> None:
    """The child itself is spared. `family` adds those that it is no longer an ancestor of."""
    found = list(family)
    with contextlib.suppress(psutil.Error):  # these may have left its session
        if child.poll() is None:
            found += psutil.Process(child.pid).children(recursive=True)
    for process in found:
        if process.pid != child.pid:
            with contextlib.suppress(psutil.Error):
                process.kill()


def kill_tree(child: "subprocess.Popen[bytes]", family: Iterable[psutil.Process] = ()) -> None:
    """Returns once the child has ended."""
    kill_descendants(child, family)
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    child.wait()
