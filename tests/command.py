"""The command line of this checkout, for tests that need a process of their own."""

import contextlib
import socket
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.platforms import WINE

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-P", "-c", f"import sys; sys.path.insert(0, {str(ROOT)!r}); import cli.__main__"]


def free_port():
    """Return a port that is free now. Another process may take it before it is used."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def python_of(process):
    """Return the process that runs a Popen's code. On Windows, a venv's python.exe only starts another."""
    started = psutil.Process(process.pid)
    if sys.platform == "win32" and sys.prefix != sys.base_prefix:
        return next(iter(started.children()), started)
    return started


def address_of(process):
    """Wait until a server's process listens on a port, and return its address."""
    if WINE:
        process.kill()
        pytest.skip("Wine cannot show which process listens on a port")
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            for connection in python_of(process).net_connections("tcp4"):
                if connection.status == psutil.CONN_LISTEN:
                    return f"http://127.0.0.1:{connection.laddr.port}"
        time.sleep(0.05)
    raise AssertionError("The server did not start.")
