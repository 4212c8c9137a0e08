"""Choose a file's reader, by its content first and then by its name.

A reader is a function in this package that takes an `InputFile` and yields blocks. It is named here as
`"module:function"`, so that its libraries load only when it is chosen.
"""

import pkgutil
import re
import zipfile

from tools.files.blocks import Block, Media
from tools.files.grid import Grid
from tools.files.grid.as_text import sheet_list
from tools.files.input_file import InputFile, check_in_workspace
from tools.files.names import file_kind
from tools.files.size_limits import check_file_size
from tools.files.text import decode, is_binary
from tools.support.context import ToolError

_CSV = "sheets.csv_file:read"
_EMAIL = "documents.mail:read"
_HTML = "html.html_file:read"
_JSON = "data.text_files:read_json"
_NOTEBOOK = "data.ipynb:read"
_PDF = "pdf.pdf_file:read"
_PLAIN = "data.text_files:read_plain"
_PROTEIN = "data.text_files:read_structure"
_XLS = "sheets.xls:read"
_XML = "data.text_files:read_xml"
_MEDIA_KINDS = ("image", "audio", "video")  # these have no reader here: the parent process reads them

_START_BYTES = 4096
_DBASE_HEADER_BYTES = 32
_LONGEST_CAUSE = 200  # characters

# A binary file, by its first bytes. The first pattern that matches wins.
_BY_SIGNATURE = {
    rb"\s*(\xef\xbb\xbf)?%PDF-": _PDF,
    rb"SQLite format 3\0": "data.sqlite_file:read",
    rb"\{\\rtf": "documents.rtf:read",
    rb"\x09[\0\2\4\x08][\4\6\x08\x10]\0": _XLS,  # Excel's records, with no container around them
    rb"\x1f\x8b\x08|BZh\d1AY|\xfd7zXZ": "archive:read_compressed",  # gzip, bzip2, xz
    rb".{257}ustar[\0 ][\0 0]": "archive:read_tar",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "image",  # PNG, JPEG, GIF
    rb"II\*\0|MM\0\*|BM.{4}\0{4}": "image",  # TIFF, BMP
    rb"RIFF....WEBP|....ftyp(avif|hei|mif1)": "image",  # WebP, AVIF, HEIC
    rb"ID3[\2-\4]|\xff[\xf1-\xfb]": "audio",  # MP3, AAC
    rb"fLaC|RIFF....WAVE|FORM....AIF|....ftypM4[AB]|#!AMR": "audio",  # FLAC, WAV, AIFF, M4A, AMR
    rb"\0...(ftyp|moov|mdat|wide)|\x1a\x45\xdf\xa3": "video",  # MP4, QuickTime, Matroska, WebM
    rb"OggS\0.{,40}theora|RIFF....AVI |FLV\x01|\0\0\x01\xba": "video",  # Ogg video, AVI, Flash, MPEG
    rb"OggS\0": "audio",
}
# A ZIP archive, by a member that it has.
_BY_ZIP_MEMBER = {
    r"xl/workbook\d*\.xml": "sheets.xlsx:read",
    r"xl/workbook\.bin": "sheets.xlsb:read",
    r"word/document\d*\.xml": "documents.docx_file:read",
    r"ppt/presentation\.xml": "documents.pptx_file:read",
}
# An OLE file, which is the container of old Office files, by a stream that it has.
_BY_OLE_STREAM = {
    "encryptedpackage": "sheets.locked:read_locked",
    "worddocument": "documents.legacy:read_doc",
    "powerpoint document": "documents.legacy:read_ppt",
    "workbook": _XLS,
    "book": _XLS,
    "__properties_version1.0": "documents.outlook:read",
}
# A text, by how it starts. Case is ignored.
_BY_TEXT_START = {
    # A page's first tag or a bare table, after any XML declaration and comments.
    r"(<\?xml[^>]*>\s*)?(?><!--.*?-->\s*)*<(!doctype html|html|head|body|table[ >].*<t[dh][ >])": _HTML,
    r"(?>([\w-]+:|[ \t])[^\n]*\n)*?mime-version: ?1": _EMAIL,  # header lines, up to MIME-Version
    r"<\?xml": _XML,
    r'\{\s*"cells"\s*:\s*\[\s*\{.*"cell_type"': _NOTEBOOK,
    r'(\[\s*)?\{\s*"[^"\n]*"\s*:': _JSON,  # an object's first key, perhaps in a list
    r"(?-i:HEADER {4}.*\n(TITLE |COMPND|REMARK|ATOM  ))": _PROTEIN,
}
# A downloaded text, by a part of its Content-Type header.
_BY_CONTENT_TYPE = {
    "html": _HTML,
    "csv": _CSV,
    "message/rfc822": _EMAIL,
    "tab-separated": _CSV,
    "json": _JSON,
}
# A text, by the kind that its name suggests.
_BY_NAME = {
    "CSV table": _CSV,
    "TSV table": _CSV,
    "e-mail": _EMAIL,
    "web page": _HTML,
    "XML file": _XML,
    "Jupyter notebook": _NOTEBOOK,
    "protein structure": _PROTEIN,
    "Python script": _PLAIN,
    "source code": _PLAIN,
}
_KINDS_TRUSTED_BY_NAME = ("Python script", "source code", "Jupyter notebook", "XML file")
_KINDS_WITH_A_SIGNATURE = (
    "Excel workbook",
    "spreadsheet",
    "PDF document",
    "Word document",
    "slide deck",
    "ZIP archive",
    "SQLite database",
)


def read_blocks(source: InputFile) -> list[Block]:
    """Return a file's content as blocks, or raise a ToolError that says why it cannot be read."""
    check_in_workspace(source.path)
    check_file_size(source.path)
    try:
        reader = _choose_reader(source)
        if reader in _MEDIA_KINDS:
            return [Media(source.name, kind=reader)]
        if source.for_tables:
            reader = _reader_for_tables(source, reader)
        read = pkgutil.resolve_name(f"tools.files.{reader}")
        return _with_sheet_list([block for block in read(source) if block != ""])
    except ImportError as error:
        advice = "The user can run `gaia-agent doctor` to learn more."
        raise ToolError(f"A library for this kind of file did not load ({error}). {advice}") from None
    except (ToolError, MemoryError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"[:_LONGEST_CAUSE]
        raise ToolError(f"The file is damaged or incomplete, and could not be read ({cause}).") from None


def _with_sheet_list(blocks: list[Block]) -> list[Block]:
    """Return a file's blocks, after a list of its sheets if it is a workbook with several."""
    sheets = [block for block in blocks if isinstance(block, Grid) and block.kind == "sheet"]
    if len(sheets) > 1 and blocks[0] is sheets[0]:  # an archive starts with its own listing
        return [sheet_list(sheets), *blocks]
    return blocks


def _reader_for_tables(source: InputFile, reader: str) -> str:
    """Return the reader that finds a file's tables. In an archive, plain text is passed over."""
    if reader == _PLAIN and source.depth == 0:
        return "data.text_tables:read"
    if reader == _XML and source.depth == 0:
        return "data.text_tables:refuse_xml"
    if reader == _JSON:
        return "data.json_tables:read"
    return reader


def _choose_reader(source: InputFile) -> str:
    """Return the file's reader as `"module:function"`, or its kind if it is an image, audio or video."""
    with source.path.open("rb") as file:
        start = file.read(_START_BYTES)
    kind_by_name = file_kind(source.name)
    if reader := _binary_reader(source, start, kind_by_name):
        return reader
    text, _ = decode(start)
    if not is_binary(text):
        return _text_reader(source, text.lstrip(), kind_by_name)

    content_type = source.content_type or ""
    for kind in _MEDIA_KINDS:
        if kind_by_name == kind or content_type.startswith(f"{kind}/"):
            return kind
    if kind_by_name in _KINDS_WITH_A_SIGNATURE:
        raise ToolError(f"The file is damaged: it does not start as any {kind_by_name} does.")
    raise ToolError(f"This binary file, which starts with {start[:16]!r}, has no reader. Open it with code.")


def _binary_reader(source: InputFile, start: bytes, kind_by_name: str) -> str | None:
    """Return the reader of a file whose first bytes are those of a known format, or else None."""
    if start.startswith((b"PK\3\4", b"PK\5\6")):
        return _zip_reader(source)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return _ole_reader(source)
    for signature, reader in _BY_SIGNATURE.items():
        if re.match(signature, start, re.DOTALL):
            if reader == "video" and kind_by_name == "audio":  # sound comes in the same containers
                return "audio"
            return reader
    if kind_by_name == "PDF document" and b"%PDF-" in start:
        return _PDF
    if kind_by_name == "dBase table" and b"\0" in start[:_DBASE_HEADER_BYTES]:  # it has no signature
        return "data.dbf:read"
    return None


def _zip_reader(source: InputFile) -> str:
    with zipfile.ZipFile(source.path) as archive:
        names = {name.replace("\\", "/").lower() for name in archive.namelist()}
    if "content.xml" in names and "mimetype" in names:
        return "documents.odf:read"
    if "meta-inf/container.xml" in names and any(name.endswith(".opf") for name in names):
        return "documents.epub:read"
    for pattern, reader in _BY_ZIP_MEMBER.items():
        if any(re.fullmatch(pattern, name) for name in names):
            return reader
    return "archive:read_zip"


def _ole_reader(source: InputFile) -> str:
    import olefile

    with olefile.OleFileIO(str(source.path)) as container:
        for stream, reader in _BY_OLE_STREAM.items():
            if container.exists(stream):
                return reader
    raise ToolError("This old Office file is damaged, or is not from Word, Excel, PowerPoint or Outlook.")


def _text_reader(source: InputFile, text: str, kind_by_name: str) -> str:
    """Return the reader of a file that starts with this text."""
    if text.startswith("version https://git-lfs"):
        raise ToolError("This is only a Git LFS pointer. The file itself was not downloaded.")
    # An address often ends in .php or .py, and says less about what it serves than the name of a file does.
    if kind_by_name in _KINDS_TRUSTED_BY_NAME and not source.url:
        return _BY_NAME[kind_by_name]
    for pattern, reader in _BY_TEXT_START.items():
        if re.match(pattern, text, re.IGNORECASE | re.DOTALL):
            return reader
    if declared := _declared_reader(source.content_type or "", text):
        return declared
    if kind_by_name in _BY_NAME:
        return _BY_NAME[kind_by_name]
    if kind_by_name == "Excel workbook" and re.search("[\t,;]", text):  # as many web sites export
        return _CSV
    if kind_by_name.startswith("JSON"):
        return _JSON
    return _PLAIN


def _declared_reader(content_type: str, text: str) -> str | None:
    """Return the reader that a Content-Type header calls for, or None if it tells nothing."""
    for part, reader in _BY_CONTENT_TYPE.items():
        if part in content_type.lower():
            if reader == _HTML and "<" not in text:  # many servers call everything HTML
                return None
            return reader
    return None
