"""Makes text safe to print. It imports nothing slow, as every command loads it."""

import re


def plain(text: str) -> str:
    """Replace control characters, so that a model or a web page cannot control the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)
