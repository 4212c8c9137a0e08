"""Read the text of RTF files and of Word and PowerPoint 97-2003 files, without their layout."""

import re
import struct
from collections.abc import Iterator

from tools.context import ToolError
from tools.files.source import Block, Source, password_error

_NOTE = "[An old format: text only, without pictures or layout.]"
_SLIDE_LIST, _SLIDE_ENTRY, _SLIDE_START, _NOTES_START = 4080, 1011, 1007, 1009
_TEXT = {4000: "utf-16-le", 4008: "latin-1"}
_ENCRYPTED = 0xF3D1C4DF


def read_rtf(source: Source) -> Iterator[Block]:
    from striprtf.striprtf import rtf_to_text

    yield rtf_to_text(source.path.read_bytes().decode("cp1252", "replace"), errors="replace").strip()


def read_doc(source: Source) -> Iterator[Block]:
    """Yield a .doc file's text. It is stored in pieces, which a table lists ([MS-DOC] 2.4.1)."""
    main = _stream(source, "WordDocument")
    version, flags = struct.unpack_from("<H6xH", main, 2)
    if flags & 0x0100:
        raise password_error()
    if version < 0xC0:
        raise ToolError("This Word file is older than Word 97. It can be read once it is saved as .docx.")
    table = _stream(source, "1Table" if flags & 0x0200 else "0Table")
    (at,) = struct.unpack_from("<I", main, 0x01A2)
    while table[at] == 1:  # formatting comes first
        at += 3 + struct.unpack_from("<H", table, at + 1)[0]
    count = (struct.unpack_from("<I", table, at + 1)[0] - 4) // 12
    bounds = struct.unpack_from(f"<{count + 1}I", table, at + 5)
    text = ""
    for index in range(count):
        (start,) = struct.unpack_from("<I", table, at + 11 + 4 * count + 8 * index)
        length = bounds[index + 1] - bounds[index]
        if start & 0x40000000:
            start = (start & 0x3FFFFFFF) // 2
            text += main[start : start + length].decode("cp1252", "replace")
        else:
            text += main[start : start + 2 * length].decode("utf-16-le", "replace")
    text = re.sub("\x13[^\x13\x14\x15]*", "", text)  # the instructions of fields
    yield from (_NOTE, _clean(text.replace("\x07\x07", "\n").replace("\x07", " | ").replace("\x1e", "-")))


def read_ppt(source: Source) -> Iterator[Block]:
    """Yield a .ppt file's slides, without the old versions that it also stores ([MS-PPT] 2.1.2)."""
    stream = _stream(source, "PowerPoint Document")
    token, edit = struct.unpack_from("<II", _stream(source, "Current User"), 12)
    if token == _ENCRYPTED:
        raise password_error()
    current = _current_records(stream, edit)
    (document,) = struct.unpack_from("<I", stream, edit + 24)
    slides: dict[int, list[str]] = {}
    texts: list[str] = []
    for kind, body in _records(stream, current[document]):
        if kind == _SLIDE_ENTRY:
            record, slide = struct.unpack_from("<I8xI", body)
            own = list(_records(stream, current[record]))
            texts = [_clean(body.decode(_TEXT[kind], "replace")) for kind, body in own if kind in _TEXT]
            if own[0][0] == _SLIDE_START:
                slides[slide] = texts
            elif own[0][0] == _NOTES_START:
                notes = (f"[Speaker notes] {text}" for text in texts if text != "*")
                slides.get(struct.unpack_from("<I", own[0][1])[0], []).extend(notes)
            placeholders = 0
        elif kind in _TEXT and slides:  # a title or a body, which is kept apart from its slide
            texts.insert(placeholders, _clean(body.decode(_TEXT[kind], "replace")))
            placeholders += 1
    yield _NOTE
    for number, texts in enumerate(slides.values(), 1):
        yield from (f"## Slide {number}", *(text for text in texts if text != "*"))


def _current_records(stream: bytes, edit: int) -> dict[int, int]:
    """Return the offset of each record's latest version. Every save lists the records that it moved."""
    earlier, listing = struct.unpack_from("<II", stream, edit + 16)
    places = _current_records(stream, earlier) if 0 < earlier < edit else {}
    _, body = next(_records(stream, listing))
    numbers = iter(struct.unpack(f"<{len(body) // 4}I", body))
    for run in numbers:
        first = run & 0xFFFFF
        places.update(zip(range(first, first + (run >> 20)), numbers, strict=False))
    return places


def _records(stream: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """Yield the type and content of each leaf under the record at `at`, except in master slides."""
    end = at + 8 + struct.unpack_from("<I", stream, at + 4)[0]
    while at < end:
        options, kind, length = struct.unpack_from("<HHI", stream, at)
        at += 8
        if options & 0xF != 0xF:
            yield kind, stream[at : at + length]
            at += length
        elif kind == _SLIDE_LIST and options >> 4 == 1:
            at += length


def _stream(source: Source, name: str) -> bytes:
    import olefile

    with olefile.OleFileIO(str(source.path)) as container:
        return bytes(container.openstream(name).read())


def _clean(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0e-\x1f]", "", re.sub(r"[\r\n\x0b\x0c]+", "\n", text)).strip()
