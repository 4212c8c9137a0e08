"""Finds the web addresses in a text, and tells whether two of them are the same page."""

import re
from urllib.parse import unquote

_URL = re.compile(r"https?://[^\s<>\"“”«»`*\[\]|。，、（）]+", re.IGNORECASE)
_PUNCTUATION_AFTER = ".,;:!?'’"
_SCHEME_AND_WWW = re.compile(r"^(?:https?://)?(?:www\.)?", re.IGNORECASE)
_CODE = re.compile(r"(?ms)^ {0,3}(`{3,}+|~{3,}+).*?(?:^ {0,3}\1|\Z)|`[^`\n]+`")
"""A fenced block, even an unclosed one, or `code` within a line."""


def urls_in(text: str) -> list[str]:
    """Return each http or https address once, without the punctuation of the sentence around it."""
    return list(dict.fromkeys(_without_punctuation(url) for url in _URL.findall(text)))


def same_page_key(address: str) -> str:
    """Return `example.org/a b` for `https://www.Example.org/a%20b/#part`, and for its other spellings."""
    address, _, _ = _SCHEME_AND_WWW.sub("", address.strip()).partition("#")
    host, slash, path = address.partition("/")
    return unquote(f"{host.lower()}{slash}{path}").rstrip("/")


def with_code_blanked(markdown: str) -> str:
    """Return Markdown with spaces in place of its code, where a link or a `[1]` is no citation.

    Every other character keeps its position.
    """
    return _CODE.sub(lambda code: re.sub(r"[^\n]", " ", code[0]), markdown)


def _without_punctuation(url: str) -> str:
    """Cut at a bracket that the address did not open. The one in `/wiki/Mercury_(planet)` stays."""
    depth = 0
    for position, character in enumerate(url):
        if character == "(":
            depth += 1
        elif character == ")":
            depth -= 1
        if depth < 0:
            url = url[:position]
            break
    return url.rstrip(_PUNCTUATION_AFTER)
