"""The text of RTF files and of Word and PowerPoint 97-2003 files, without their layout."""

import re
import struct
from collections.abc import Iterator

from tools.context import ToolError
from tools.files._source import Block, Source, locked

_NOTE = "[An old format: text only, without pictures or layout.]"
_SLIDE_LIST, _SLIDE_MARK, _SLIDE, _NOTES, _MASTER = 4080, 1011, 1006, 1008, 1016
_PPT_TEXT = {4000: "utf-16-le", 4008: "latin-1"}


def read_rtf(source: Source) -> Iterator[Block]:
    from striprtf.striprtf import rtf_to_text

    yield rtf_to_text(source.path.read_bytes().decode("cp1252", "replace"), errors="replace").strip()


def read_doc(source: Source) -> Iterator[Block]:
    """Word keeps its text in pieces, which a table in another stream lists ([MS-DOC] 2.4.1)."""
    main = _stream(source, "WordDocument")
    version, flags = struct.unpack_from("<H6xH", main, 2)
    if flags & 0x0100:
        raise locked()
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
    yield from (_NOTE, _tidied(text.replace("\x07\x07", "\n").replace("\x07", " | ").replace("\x1e", "-")))


def read_ppt(source: Source) -> Iterator[Block]:
    """PowerPoint's stream is a tree of records, some of which are text ([MS-PPT] 2.3.1)."""
    stream = _stream(source, "PowerPoint Document")
    if _stream(source, "Current User")[12:16] == b"\xdf\xc4\xd1\xf3":
        raise locked()
    slides: dict[int, list[list[str]]] = {_SLIDE_MARK: [], _SLIDE: [], _NOTES: []}
    current: list[str] = []
    at = 0
    while at + 8 <= len(stream):
        options, kind, length = struct.unpack_from("<HHI", stream, at)
        at += 8
        if kind in slides:
            slides[kind].append(current := [])
        if kind in _PPT_TEXT:
            current.append(_tidied(stream[at : at + length].decode(_PPT_TEXT[kind], "replace")))
        about_layout = kind == _MASTER or (kind == _SLIDE_LIST and options >> 4)
        at += length if about_layout or options & 0xF != 0xF else 0
    yield _NOTE
    # A slide's placeholders are in a list at the start, and its other shapes in a record of its own.
    for index in range(max(len(slides[_SLIDE_MARK]), len(slides[_SLIDE]))):
        yield f"## Slide {index + 1}"
        for kind in (_SLIDE_MARK, _SLIDE):
            yield from (text for texts in slides[kind][index : index + 1] for text in texts if text != "*")
    for texts in slides[_NOTES]:
        yield from (
            f"[Speaker notes] {text}" for text in texts if text != "*" and not text.startswith("Click to")
        )


def _stream(source: Source, name: str) -> bytes:
    import olefile

    with olefile.OleFileIO(str(source.path)) as container:
        return bytes(container.openstream(name).read())


def _tidied(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0e-\x1f]", "", re.sub(r"[\r\n\x0b\x0c]+", "\n", text)).strip()
