"""Tells the replies that this machine recorded from those in a run that someone sent.

Resuming runs a recorded reply's code again, and only our own may then reach the web or a tool.
"""

import contextlib
import functools
import hmac
import json
import secrets
import threading

from agent.runtime.events import ModelEvent
from agent.sandbox.packages.listed import cache
from common import write_whole

_making_key = threading.Lock()


def signature(reply: ModelEvent) -> str:
    """Return a code for the reply that only this user, on this machine, can work out."""
    content = json.dumps([reply["text"], reply["tool_calls"]], sort_keys=True, default=str)
    with _making_key:
        key = _key()
    return hmac.new(key, content.encode(), "sha256").hexdigest()[:32]


def is_own(reply: ModelEvent) -> bool:
    """Whether the reply was recorded on this machine, and has not been edited since."""
    return reply.get("signature") == signature(reply)


@functools.cache
def _key() -> bytes:
    """Return the user's signing key. If it cannot be kept, replies count as foreign after a restart."""
    path = cache().with_name("signing-key")  # beside the packages, where no sandbox can read
    with contextlib.suppress(OSError):
        return path.read_bytes()
    key = secrets.token_bytes(32)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, key)
    return key
