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
from agent.sandbox import package_cache
from common import write_whole

_making_key = threading.Lock()


def sign(content: object) -> str:
    """Return a code for JSON-ready data that only this user, on this machine, can work out."""
    text = json.dumps(content, sort_keys=True, default=str)
    with _making_key:
        key = _key()
    return hmac.new(key, text.encode(), "sha256").hexdigest()[:32]


def signature(reply: ModelEvent) -> str:
    """Return the code for the parts of a reply from which its code is read."""
    return sign([reply["text"], reply["tool_calls"]])


def is_own(reply: ModelEvent) -> bool:
    """Whether the reply was recorded on this machine, and has not been edited since."""
    return reply.get("signature") == signature(reply)


@functools.cache
def _key() -> bytes:
    """Return the user's signing key. If it cannot be kept, replies count as foreign after a restart."""
    path = package_cache().with_name("signing-key")  # beside the packages, where no sandbox can read
    with contextlib.suppress(OSError):
        return path.read_bytes()
    key = secrets.token_bytes(32)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, key)
    return key
