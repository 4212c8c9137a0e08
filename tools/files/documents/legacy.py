"""Read RTF files, and old Word and PowerPoint files, which are converted to today's formats if possible."""

import io
import re
import struct
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from tools.files.documents import docx_file, pptx_file
from tools.files.source import Block, Source, password_error
from tools.files.text import decode
from tools.support.context import ToolError

_NOTE = "[An old format, converted. Charts, equations and drawings may be missing.]"
_TEXT_ONLY = "[An old format, read as text only. Deleted text may show; headers and comments are missing.]"


def read_doc(source: Source) -> Iterator[Block]:
    import olefile

    with olefile.OleFileIO(str(source.path)) as container:
        stream = container.openstream("WordDocument").read()
    if 101 <= int.from_bytes(stream[2:4], "little") <= 105:  # the version numbers of Word 6 and 95
        return _read_word_6(stream)
    import doc2docx

    return _read_converted(source, doc2docx.convert, "docx", docx_file.read)


def read_ppt(source: Source) -> Iterator[Block]:
    import ppt2pptx

    return _read_converted(source, ppt2pptx.convert, "pptx", pptx_file.read)


def read_rtf(source: Source) -> Iterator[Block]:
    from striprtf.striprtf import rtf_to_text

    markup = source.path.read_bytes().decode("cp1252", "replace")
    # striprtf shows tracked deletions, but skips the rest of a group after \*.
    accepted, deletions = re.subn(r"(?<!\\)\\deleted\b", r"\\*\\deleted", markup)
    yield docx_file.CHANGES_NOTE if deletions else ""
    yield "[Struck-out and hidden text is not marked.]" if re.search(r"\\(?:strike|v)\b", markup) else ""
    accepted = re.sub(r"(?<!\\)\\su(per|b)\b ?", lambda found: "^" if found[1] == "per" else "_", accepted)
    yield rtf_to_text(accepted, errors="replace").strip()


def _read_word_6(stream: bytes) -> Iterator[Block]:
    """Yield the text of a Word 6 or 95 file, which no library reads. Its header says where the text lies."""
    flags, start, end = struct.unpack_from("<10xH12xII", stream)
    if flags & 0x100:
        raise password_error()
    rows = (row.partition(b"\a") for row in stream[start:end].split(b"\a\a"))  # \a ends a cell, and a row
    lines = (first + mark + rest.replace(b"\r", b" ") for first, mark, rest in rows)
    text, warning = decode(b"\r".join(lines).replace(b"\a", b"|"))
    text = re.sub(r"\x13[^\x13-\x15]*|[\0-\x08\x0e-\x1f]", "", text.replace("\x1e", "-"))  # fields' codes
    yield "[A Word 6 or 95 file, read as text only. Deleted text may show, and tables may be out of shape.]"
    yield "[It was fast-saved, so its latest edits are missing or out of place.]" if flags & 4 else ""
    yield from (warning, *map(str.strip, text.splitlines()))


def _read_converted(
    source: Source, convert: Callable[..., object], suffix: str, read: Callable[..., Iterator[Block]]
) -> Iterator[Block]:
    """Yield the converted file's blocks. The converters refuse any flaw, so anydoc then gets a try."""
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            convert(source.path, path := Path(folder, f"converted.{suffix}"))
            blocks = [_NOTE, *read(source, io.BytesIO(path.read_bytes()))]
    except (ToolError, MemoryError):
        raise
    except Exception:
        import anydoc

        try:
            blocks = [_TEXT_ONLY, anydoc.to_markdown_bytes(source.path.read_bytes()).replace("\n\n", "\n")]
        except anydoc.EncryptedError:
            raise password_error() from None
        except anydoc.ConvertError as error:
            advice = f"It may be read once it is saved as .{suffix}."
            raise ToolError(f"The file is damaged, or too old ({error}). {advice}") from None
    yield from blocks
