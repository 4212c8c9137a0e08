"""Lets the sandbox's other processes, which have no pipe to the app, send it requests through the worker.

A request is a file in a folder that the worker watches, and the reply is a file beside it.
"""

import contextlib
import os
import threading
import time
from collections.abc import Callable

VARIABLE = "SANDBOX_MAILBOX"
_REQUEST_POLL_SECONDS = 0.05
_REPLY_POLL_SECONDS = 0.01


def exchange(request: bytes) -> bytes:
    """Send a request to the worker, and wait for the reply."""
    from pathlib import Path  # not at the top, where it would slow the start of every script

    path = Path(os.environ[VARIABLE], os.urandom(8).hex())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(request)
    path.rename(path.with_suffix(".request"))  # only now, so that the worker never reads a part of it
    reply = path.with_suffix(".reply")
    while not reply.exists():
        time.sleep(_REPLY_POLL_SECONDS)
    content = reply.read_bytes()
    with contextlib.suppress(PermissionError):  # on Windows, a virus scanner may have it open
        reply.unlink()
    return content


def serve(folder: str, answer: Callable[[bytes], bytes]) -> None:
    """In the worker: answer each request, in a thread of its own."""
    from pathlib import Path

    def reply(path: Path) -> None:
        with contextlib.suppress(OSError):
            request = path.read_bytes()
            path.write_bytes(answer(request))
            path.rename(path.with_suffix(".reply"))

    def watch() -> None:
        while True:
            time.sleep(_REQUEST_POLL_SECONDS)
            with contextlib.suppress(OSError):
                for path in Path(folder).glob("*.request"):
                    taken = path.rename(path.with_suffix(".taken"))
                    threading.Thread(target=reply, args=[taken], daemon=True).start()

    os.environ[VARIABLE] = folder
    threading.Thread(target=watch, daemon=True).start()
