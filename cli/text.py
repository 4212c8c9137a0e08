"""Text that is safe to print. It imports nothing slow, as every command loads it."""

import re


def plain(text: str) -> str:
    """Models and web pages do not get to send control codes to the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)
