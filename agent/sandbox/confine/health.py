"""Checks that Python still does ordinary work once it is confined."""

import importlib
import socket
import threading
from pathlib import Path

_COMPILED_MODULES = ("ssl", "sqlite3", "lzma", "numpy")  # they load libraries from outside Python's folder


def failed_checks() -> list[str]:
    """Return the names of the checks that fail in this process."""
    failed = []
    for name in _COMPILED_MODULES:
        try:
            importlib.import_module(name)
        except Exception:
            failed.append(name)
    for check in (_use_files, _use_thread, _use_socket_pair):
        try:
            check()
        except Exception:
            failed.append(check.__name__)
    return failed


def _use_files() -> None:
    file = Path("folder", "file")
    file.parent.mkdir()
    file.write_bytes(b"text")
    file.rename("moved").read_bytes()
    list(Path.cwd().iterdir())


def _use_thread() -> None:
    thread = threading.Thread()
    thread.start()
    thread.join()


def _use_socket_pair() -> None:
    for end in socket.socketpair():  # asyncio needs one
        end.close()
