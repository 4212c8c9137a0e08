"""Bytes to text, and whether the encoding had to be guessed."""

import codecs
import contextlib
import re
import unicodedata

from tools.context import ToolError
from tools.files.source import MAX_TEXT_BYTES, Source, too_big

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_DECLARATION = re.compile(
    rb"""(?:<meta[^>]+charset|<\?xml[^>]+encoding|\A(?:.*\n)?#.*coding)\s*[:=]\s*["']?([\w-]+)""", re.I
)
_LATIN = ("cp1252", "cp1250", "iso8859-2", "cp1254", "cp1257", "mac-roman", "cp850", "cp852")
_OTHER = ("cp1251", "cp1253", "koi8-r", "cp866", "cp1255", "cp1256", "cp874")
_WIDE = ("cp932", "gb18030", "cp949", "big5", "euc-jp")
_ALPHABETS = (
    "àáâãäåæçèéêëíîïñóôõöøùúûüßœ",
    "ðáéíóúýæö",
    "àèéìòù",
    "ąćęłńóśźż",
    "áäčďéěíľňóôřšťúůýž",
    "áéíóöőúüű",
    "čćđšž",
    "ăâîşţ",
    "çğıİöşü",
    "ąčęėįšųūž",
    "āčēģīķļņšūž",
)
_FREQUENT = "оеаинтсрвл" "αοιετσνηυρς" "יוהלארתמבש" "اليمونرتبة" "านรอกเงมย่้"  # fmt: skip
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")


def read_text(source: Source) -> tuple[str, str]:
    """The file's text with plain line ends, and a note if its encoding is in doubt."""
    if source.path.stat().st_size > MAX_TEXT_BYTES:
        raise too_big(f"has more than {MAX_TEXT_BYTES >> 20} MB of text")
    text, note = decode(source.path.read_bytes(), source.content_type)
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if not (text := text.lstrip("\ufeff").rstrip("\x1a\0")).strip():
        raise ToolError("The file is empty, apart from white space.")
    return text, note


def is_text(start: bytes) -> bool:
    return bool(_unicode_form(start)) or len(_CONTROLS.findall(start.rstrip(b"\0"))) <= len(start) // 50


def decode(data: bytes, content_type: str | None = None) -> tuple[str, str]:
    if form := _unicode_form(data[:4096]):
        return data.decode(form, "replace"), ""
    # UTF-8 comes before what is declared: other text is almost never valid as it, and labels are often wrong.
    declared = _declared(data, content_type)
    for encoding in [declared, "utf-8"] if declared.startswith("iso2022") else ["utf-8", declared]:
        with contextlib.suppress(UnicodeError, LookupError):
            return data.decode(encoding), ""
    mended = data.decode("utf-8", "replace")
    broken = mended.count("\ufffd")
    if len(mended) - len(mended.encode("ascii", "ignore")) > 4 * broken:
        return mended, f"[{broken} character(s) are not valid UTF-8 and show as \ufffd.]"
    encoding = _guess(b"\n".join(line for line in data.splitlines() if not line.isascii())[:20_000])
    return data.decode(encoding, "replace"), f"[The encoding, {encoding}, is a guess.]"


def _unicode_form(start: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 8 and min(even, odd) <= max(even, odd) / 20:
        encoding = "utf-16-be" if even > odd else "utf-16-le"
        if "".join(start.decode(encoding, "ignore").split()).isprintable():
            return encoding
    return None


def _declared(data: bytes, content_type: str | None) -> str:
    header = re.search(rb"""charset=["']?([\w-]+)""", (content_type or "").encode(), re.IGNORECASE)
    if found := header or _DECLARATION.search(data[:4096]):
        with contextlib.suppress(LookupError):
            name = codecs.lookup(found[1].decode()).name
            # As in browsers, these labels stand for their usual supersets.
            wider = {"iso8859-1": "cp1252", "ascii": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932"}
            return wider.get(name, name)
    return ""


def _guess(sample: bytes) -> str:
    """charset-normalizer is erratic on short or mostly ASCII text, so it is asked only about Asian text."""
    readings = {encoding: sample.decode(encoding, "replace") for encoding in _LATIN + _OTHER}
    best = max(readings, key=lambda encoding: _plausibility(readings[encoding]))
    if _plausibility(readings[best]) < 0.8:
        from charset_normalizer import from_bytes

        if match := from_bytes(sample.rpartition(b"\n")[0] or sample, cp_isolation=list(_WIDE)).best():
            return match.encoding
    return best


def _plausibility(text: str) -> float:
    """From 0 to 1: how much of what is not ASCII looks like words of one language, or common signs."""
    letters, signs, foreign = "", 0, ""
    for match in re.finditer(r"[^\x00-\x7f]", text):
        letter, (start, end) = match[0], match.span()
        before, after = text[start - 1 : start], text[end : end + 1]
        if unicodedata.category(letter)[0] not in "LM" or letter in "µºª":
            inside_word = before.isalpha() and after.isalpha()
            signs += letter in ("’–—\xa0" if inside_word else "’–—\xa0‘“”„«»…€£¥°§©®™±×·•¿¡²³½µºª")
        elif letter.isupper() and before.islower():
            continue
        elif letter < "\u0250":
            letters += letter if text[max(start - 1, 0) : end + 2].encode("ascii", "ignore").strip() else ""
        elif not any(near.isascii() and near.isalpha() for near in (before, after)):
            foreign += letter
    latin = max(sum(c in alphabet or c.lower() in alphabet for c in letters) for alphabet in _ALPHABETS)
    # Text in the wrong alphabet has too few of the usual letters, and its cases swapped.
    usual = sum((c in _FREQUENT) + (c.lower() in _FREQUENT) for c in foreign) / 2
    other = min(len(foreign) * 0.9, usual * 1.6) + usual / 20
    return (signs + max(latin, other)) / max(len(text) - len(text.encode("ascii", "ignore")), 1)
