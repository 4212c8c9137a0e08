"""Turn bytes into plain text. chardet finds the encoding."""

import re

import chardet
from chardet.registry import get_candidates, lookup_encoding

from tools.files.source import MAX_TEXT_BYTES, Source, limit_error
from tools.support.context import ToolError

# Given all its encodings, chardet takes a lone € or ° for a letter of some rare DOS code page.
_COMMON = get_candidates(chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO)
_ENCODINGS = [*(encoding.name for encoding in _COMMON), "mac-roman", "cp850", "cp852", "cp866"]
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")


def decode(data: bytes, content_type: str | None = None) -> tuple[str, str]:
    """Return the bytes as text with Unix line ends, and a warning if the encoding is uncertain."""
    charset = _server_charset(content_type)
    encoding = find_encoding(data, charset)
    text = data.decode(encoding, "replace")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.lstrip("\ufeff").rstrip("\x1a\0")
    certain = text.isascii() or charset or encoding.startswith("utf")
    return text, "" if certain and "\ufffd" not in text else f"[The encoding, {encoding}, is a guess.]"


def find_encoding(data: bytes, charset: str | None = None) -> str:
    """Return the likeliest encoding of the bytes. Only Unicode can outrank a declared `charset`."""
    found = chardet.detect(
        data,
        max_bytes=len(data) or 1,
        include_encodings=[*_UNICODE, charset] if charset else _ENCODINGS,
        no_match_encoding=charset or "cp1252",
        prefer_superset=True,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"  # chardet names none for a text that starts with BMI or MZ


def _server_charset(content_type: str | None) -> str | None:
    """Return the encoding that a Content-Type header names. chardet alone can misread a short page."""
    match = re.search(r"""charset=["']?([\w-]+)""", content_type or "", re.IGNORECASE)
    charset = lookup_encoding(match[1]) if match else None
    if charset == "utf-8" and "html" not in str(content_type):  # servers put this label on any data file
        return None
    return "cp1252" if charset in ("ascii", "iso8859-1") else charset  # as browsers read these labels


def is_binary(text: str) -> bool:
    """Return whether decoded bytes have too many control characters to be text."""
    return len(_CONTROL_CHARACTER.findall(text)) > len(text) // 50


def read_text(source: Source) -> tuple[str, str]:
    """Return a file's text and the warning from `decode`. Refuse a file that is blank or too large."""
    if source.path.stat().st_size > MAX_TEXT_BYTES:
        raise limit_error(f"has more than {MAX_TEXT_BYTES >> 20} MB of text")
    text, warning = decode(source.path.read_bytes(), source.content_type)
    if not text.strip():
        raise ToolError("The file is empty, apart from white space.")
    return text, warning


def without_code_fence(text: str) -> str:
    """Remove the ``` lines around a text that was pasted from a chat."""
    return re.sub(r"(?s)\A```\w*\n(.*\n)```\s*\Z", r"\1", text)
