"""Turn bytes into plain text. chardet finds the encoding."""

import re

import chardet
from chardet.registry import get_candidates, lookup_encoding

from tools.files.input_file import InputFile
from tools.files.size_limits import MAX_TEXT_BYTES, MB, limit_error
from tools.support.context import ToolError

# Given all its encodings, chardet takes a lone € or ° for a letter of some rare DOS code page.
_COMMON = get_candidates(chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO)
_ENCODINGS: list[str] = [encoding.name for encoding in _COMMON]
_ENCODINGS += ["mac-roman", "cp850", "cp852", "cp866"]
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]

_BYTE_ORDER_MARK = "\ufeff"
_UNDECODABLE = "\ufffd"
_END_PADDING = "\x1a\0"  # DOS's end-of-file mark, and zero bytes
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_CHARS_PER_CONTROL = 50  # a text has at most one control character in so many
_CHARSET = re.compile(r"""charset=["']?([\w-]+)""", re.IGNORECASE)  # as in text/html; charset=utf-8
_IN_CODE_FENCE = re.compile(r"\A```\w*\n(.*\n)```\s*\Z", re.DOTALL)


def decode(data: bytes, content_type: str | None = None) -> tuple[str, str]:
    """Return the bytes as text with Unix line ends, and a warning if the encoding is uncertain."""
    charset = _server_charset(content_type or "")
    encoding = find_encoding(data, charset)
    text = data.decode(encoding, "replace")
    for line_end in ("\r\r\n", "\r\n", "\r"):
        text = text.replace(line_end, "\n")
    text = text.lstrip(_BYTE_ORDER_MARK).rstrip(_END_PADDING)
    is_certain = text.isascii() or charset or encoding.startswith("utf")
    if is_certain and _UNDECODABLE not in text:
        return text, ""
    return text, f"[The encoding, {encoding}, is a guess.]"


def find_encoding(data: bytes, charset: str | None = None) -> str:
    """Return the likeliest encoding of the bytes. Only Unicode can outrank a declared `charset`."""
    candidates = _ENCODINGS
    if charset:
        candidates = [*_UNICODE, charset]
    detection = chardet.detect(
        data,
        max_bytes=len(data) or 1,
        include_encodings=candidates,
        no_match_encoding=charset or "cp1252",
        prefer_superset=True,
        compat_names=False,
    )
    return detection["encoding"] or "utf-8"  # chardet names none for a text that starts with BMI or MZ


def is_binary(text: str) -> bool:
    """Return whether decoded bytes have too many control characters to be text."""
    controls = _CONTROL_CHARACTER.findall(text)
    return len(controls) > len(text) // _CHARS_PER_CONTROL


def read_text(source: InputFile) -> tuple[str, str]:
    """Return a file's text and the warning from `decode`. Refuse a file that is blank or too large."""
    if source.path.stat().st_size > MAX_TEXT_BYTES:
        raise limit_error(f"has more than {MAX_TEXT_BYTES // MB} MB of text")
    text, warning = decode(source.path.read_bytes(), source.content_type)
    if not text.strip():
        raise ToolError("The file is empty, apart from white space.")
    return text, warning


def without_code_fence(text: str) -> str:
    """Remove the ``` lines around a text that was pasted from a chat."""
    return _IN_CODE_FENCE.sub(r"\1", text)


def _server_charset(content_type: str) -> str | None:
    """Return the encoding that a Content-Type header names. chardet alone can misread a short page."""
    match = _CHARSET.search(content_type)
    if not match:
        return None
    charset = lookup_encoding(match[1])
    if charset == "utf-8" and "html" not in content_type:  # servers put this label on any data file
        return None
    if charset in ("ascii", "iso8859-1"):  # as browsers read these labels
        return "cp1252"
    return charset
