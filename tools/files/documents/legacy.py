"""Read old Word and PowerPoint files, which are converted to today's formats if possible."""

import io
import re
import struct
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from tools.files.blocks import Block
from tools.files.documents import docx_file, pptx_file
from tools.files.input_file import InputFile, password_error
from tools.files.text import decode
from tools.support.context import ToolError

_CONVERTED_NOTE = "[An old format, converted. Charts, equations and drawings may be missing.]"
_TEXT_ONLY_NOTE = (
    "[An old format, read as text only. Deleted text may show; headers and comments are missing.]"
)
_WORD_6_NOTE = (
    "[A Word 6 or 95 file, read as text only. Deleted text may show, and tables may be out of shape.]"
)
_FAST_SAVED_NOTE = "[It was fast-saved, so its latest edits are missing or out of place.]"

_WORD_6_VERSIONS = range(101, 106)  # Word 95's are among them
_WORD_6_HEADER = struct.Struct("<10xH12xII")  # its flags, and where the text starts and ends
_FAST_SAVED = 0x4  # among those flags
_ENCRYPTED = 0x100
_END_OF_CELL = b"\a"
_END_OF_ROW = b"\a\a"
_UNBREAKABLE_HYPHEN = "\x1e"
# A field's instruction, such as PAGE, which runs from \x13 to the field's text; or another control character
_NOT_TEXT = re.compile(r"\x13[^\x13-\x15]*|[\0-\x08\x0e-\x1f]")


def read_doc(source: InputFile) -> Iterator[Block]:
    """Yield the blocks of a .doc file."""
    import olefile

    with olefile.OleFileIO(str(source.path)) as container:
        stream = container.openstream("WordDocument").read()
    version = int.from_bytes(stream[2:4], "little")
    if version in _WORD_6_VERSIONS:
        return _read_word_6(stream)
    import doc2docx

    return _read_converted(source, doc2docx.convert, "docx", docx_file.read)


def read_ppt(source: InputFile) -> Iterator[Block]:
    """Yield the blocks of a .ppt file."""
    import ppt2pptx

    return _read_converted(source, ppt2pptx.convert, "pptx", pptx_file.read)


def _read_converted(
    source: InputFile,
    convert: Callable[[Path, Path], object],
    new_suffix: str,
    read: Callable[[InputFile, io.BytesIO], Iterator[Block]],
) -> Iterator[Block]:
    """Convert a file and `read` the result. The converters refuse any flaw, so anydoc then gets a try."""
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            new_path = Path(folder, f"converted.{new_suffix}")
            convert(source.path, new_path)
            converted = io.BytesIO(new_path.read_bytes())
        blocks = [_CONVERTED_NOTE, *read(source, converted)]
    except (ToolError, MemoryError):
        raise
    except Exception:
        blocks = [_TEXT_ONLY_NOTE, _text_from_anydoc(source, new_suffix)]
    yield from blocks


def _text_from_anydoc(source: InputFile, new_suffix: str) -> str:
    import anydoc

    try:
        markdown = anydoc.to_markdown_bytes(source.path.read_bytes())
    except anydoc.EncryptedError:
        raise password_error() from None
    except anydoc.ConvertError as error:
        advice = f"It may be read once it is saved as .{new_suffix}."
        raise ToolError(f"The file is damaged, or too old ({error}). {advice}") from None
    return markdown.replace("\n\n", "\n")


def _read_word_6(stream: bytes) -> Iterator[Block]:
    """Yield the text of a Word 6 or 95 file, which no library reads."""
    flags, start, end = _WORD_6_HEADER.unpack_from(stream)
    if flags & _ENCRYPTED:
        raise password_error()
    text, warning = decode(_rows_as_lines(stream[start:end]))
    text = text.replace(_UNBREAKABLE_HYPHEN, "-")
    text = _NOT_TEXT.sub("", text)

    yield _WORD_6_NOTE
    if flags & _FAST_SAVED:
        yield _FAST_SAVED_NOTE
    yield warning
    for line in text.splitlines():
        yield line.strip()


def _rows_as_lines(text: bytes) -> bytes:
    """Return Word 6's text with each row of a table on one line, and `|` between its cells."""
    lines = []
    for row in text.split(_END_OF_ROW):
        # Nothing marks where a table starts, so the line breaks up to the end of a row's first cell stay.
        first_cell, *other_cells = row.split(_END_OF_CELL)
        other_cells = [cell.replace(b"\r", b" ") for cell in other_cells]
        lines.append(b"|".join([first_cell, *other_cells]))
    return b"\r".join(lines)
