"""Turn bytes into plain text. chardet finds the encoding."""

import locale
import re
from urllib.parse import urlsplit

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

# The bytes of £ and ø are Ł and ř in another code page. A few such letters cannot settle which it is, so the
# encodings that are usual where a file comes from get a head start on chardet's confidence, of 0 to 1.
_WESTERN = "cp1252"
_HEAD_STARTS = {_WESTERN: 0.007, "mac-roman": 0.004, "cp850": 0.004}  # Western files are met everywhere
_REGIONAL_HEAD_START = 0.02
_COUNTRIES = {  # by their sites' endings
    "cp1250": "al ba cz hr hu me pl ro rs si sk",
    "cp1251": "bg by kg kz mk mn ru su tj ua uz xn--p1ai",
    "cp1253": "cy gr",
    "cp1254": "az tr",
    "cp1255": "il",
    "cp1256": "ae af bh dz eg iq ir jo kw lb ly ma om pk qa sa sd sy tn ye",
    "cp1257": "ee lt lv",
    "cp1258": "vn",
    "cp874": "th",
    "cp932": "jp",
    "cp949": "kr",
    "gb18030": "cn",
    "big5hkscs": "hk mo tw",
}

_BYTE_ORDER_MARK = "\ufeff"
_UNDECODABLE = "\ufffd"
_END_PADDING = "\x1a\0"  # DOS's end-of-file mark, and zero bytes
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_CHARS_PER_CONTROL = 50  # a text has at most one control character in so many
_CHARSET = re.compile(r"""charset=["']?([\w-]+)""", re.IGNORECASE)  # as in text/html; charset=utf-8
_IN_CODE_FENCE = re.compile(r"\A```\w*\n(.*\n)```\s*\Z", re.DOTALL)


def decode(
    data: bytes, content_type: str | None = None, url: str | None = None, chosen: str | None = None
) -> tuple[str, str]:
    """Return the bytes as text with Unix line ends, and a warning if the encoding is uncertain.

    `content_type` and `url` are a download's. A `chosen` encoding outranks any other.
    """
    charset = chosen or _server_charset(content_type or "")
    encoding = chosen or find_encoding(data, charset, url)
    text = data.decode(encoding, "replace")
    for line_end in ("\r\r\n", "\r\n", "\r"):
        text = text.replace(line_end, "\n")
    text = text.lstrip(_BYTE_ORDER_MARK).rstrip(_END_PADDING)
    is_certain = text.isascii() or charset or encoding.startswith("utf")
    if is_certain and _UNDECODABLE not in text:
        return text, ""
    if chosen:
        return text, f"[Some bytes are not valid in {chosen}, and are shown as {_UNDECODABLE}.]"
    return text, f"[The encoding, {encoding}, is a guess.]"


def find_encoding(data: bytes, charset: str | None = None, url: str | None = None) -> str:
    """Return the likeliest encoding of the bytes. Only Unicode can outrank a declared `charset`."""
    candidates = _ENCODINGS
    if charset:
        candidates = [*_UNICODE, charset]
    detections = chardet.detect_all(
        data,
        ignore_threshold=True,
        max_bytes=len(data) or 1,
        include_encodings=candidates,
        no_match_encoding=charset or _WESTERN,
        prefer_superset=True,
        compat_names=False,
    )
    head_starts = {_regional_encoding(url) or _WESTERN: _REGIONAL_HEAD_START} | _HEAD_STARTS
    best = max(detections, key=lambda found: found["confidence"] + head_starts.get(str(found["encoding"]), 0))
    return best["encoding"] or "utf-8"  # chardet names none for a text that starts with BMI or MZ


def is_binary(text: str) -> bool:
    """Return whether decoded bytes have too many control characters to be text."""
    controls = _CONTROL_CHARACTER.findall(text)
    return len(controls) > len(text) // _CHARS_PER_CONTROL


def read_text(source: InputFile) -> tuple[str, str]:
    """Return a file's text and the warning from `decode`. Refuse a file that is blank or too large."""
    if source.path.stat().st_size > MAX_TEXT_BYTES:
        raise limit_error(f"has more than {MAX_TEXT_BYTES // MB} MB of text")
    text, warning = decode(source.path.read_bytes(), source.content_type, source.url, source.encoding)
    if not text.strip():
        raise ToolError("The file is empty, apart from white space.")
    return text, warning


def without_code_fence(text: str) -> str:
    """Remove the ``` lines around a text that was pasted from a chat."""
    return _IN_CODE_FENCE.sub(r"\1", text)


def _regional_encoding(url: str | None) -> str | None:
    """Return the old encoding of a site's country, or for a local file, the one that Windows saves in."""
    if not url:
        return lookup_encoding(locale.getencoding())
    _, _, ending = (urlsplit(url).hostname or "").rpartition(".")
    for encoding, endings in _COUNTRIES.items():
        if ending in endings.split():
            return encoding
    return None


def _server_charset(content_type: str) -> str | None:
    """Return the encoding that a Content-Type header names. chardet alone can misread a short page."""
    match = _CHARSET.search(content_type)
    if not match:
        return None
    charset = lookup_encoding(match[1])
    if charset == "utf-8" and "html" not in content_type:  # servers put this label on any data file
        return None
    if charset in ("ascii", "iso8859-1"):  # as browsers read these labels
        return _WESTERN
    return charset
