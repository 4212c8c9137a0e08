"""Marks and helpers for tests that not every system can run."""

import ctypes
import os
import socket
import sys

import pytest

WINDOWS = sys.platform == "win32"
MACOS = sys.platform == "darwin"
WINE = WINDOWS and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")


def needs_posix(reason):
    """Skip a test on Windows, which lacks what the reason names, such as "SIGTERM"."""
    return pytest.mark.skipif(WINDOWS, reason=f"Windows has no {reason}")


def needs_linux(reason):
    """Skip a test on Windows and macOS, which lack what the reason names, such as "/proc"."""
    return pytest.mark.skipif(sys.platform != "linux", reason=f"only Linux has {reason}")


def needs_windows(reason):
    """Run a test only on Windows or Wine, for what the reason names, such as "locks on open files"."""
    return pytest.mark.skipif(not WINDOWS, reason=f"only Windows has {reason}")


def wine_cannot_show(reason):
    """Skip a test under Wine, which does not imitate what the reason names. Real Windows still runs it."""
    return pytest.mark.skipif(WINE, reason=f"Wine cannot show {reason}")


def link_or_skip(link, target):
    """Make a symbolic link, or skip the test. Windows needs a privilege for one, and Wine only pretends."""
    try:
        link.symlink_to(target, target_is_directory=os.path.isdir(target))  # noqa: PTH112
    except OSError:
        pytest.skip("this account cannot make symbolic links")
    if not link.is_symlink():
        pytest.skip("this system makes no symbolic links")


def _can_listen_on(address):
    try:
        socket.create_server((address, 0)).close()
    except OSError:
        return False
    return True


needs_second_loopback = pytest.mark.skipif(not _can_listen_on("127.0.0.2"), reason="macOS has no 127.0.0.2")
