"""Makes text safe to print. It imports nothing slow, as every command loads it."""

import re

_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
"""Any but a tab or a newline, such as the escape that starts a colour code."""


def plain(text: str) -> str:
    """Replace control characters, so that a model or a web page cannot control the terminal."""
    return _CONTROL_CHARACTER.sub("\ufffd", text)
