"""Fits the program to the user's machine: its installation, its network and its limits.

start.py uses this package before anything is installed, so a module imports only the standard library at
its top. Start reading at set_up.py for the installation, or at `prepare` below for the rest.
"""

import contextlib
import sys

from machine import network

_OPEN_FILES = 10_240  # the most that every version of macOS grants


def prepare() -> None:
    """Make this process fit for a run. Each way into the program calls it, and a second call does no harm."""
    allow_more_open_files()
    network.trust_system_certificates()
    network.settle_proxy_variables()


def allow_more_open_files() -> None:
    """Raise the limit on open files. macOS starts at 256, which a few questions at once can use up."""
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES
    if hard != resource.RLIM_INFINITY:
        wanted = min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with contextlib.suppress(ValueError, OSError):  # the system has a lower limit of its own
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
