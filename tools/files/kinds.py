"""Choose a file's reader, by its content first and then by its name.

A reader is a function in this package that takes a `Source` and yields blocks. The tables below name it as
`"module:function"`, so that its libraries load only when it is chosen.
"""

import importlib
import re
import zipfile

from tools.files.names import file_kind
from tools.files.source import Block, Media, Source, check_file_size, check_in_workspace
from tools.files.text import decode, is_binary
from tools.support.context import ToolError

_MEDIA = ("image", "audio", "video")
_SIGNATURES = {
    rb"\s*(\xef\xbb\xbf)?%PDF-": "pdf.pdf_file:read",
    rb"SQLite format 3\0": "data.sqlite_file:read",
    rb"\{\\rtf": "documents.legacy:read_rtf",
    rb"\x09[\0\2\4\x08][\4\6\x08\x10]\0": "sheets.xls:read",
    rb"\x1f\x8b\x08|BZh\d1AY|\xfd7zXZ": "archive:read_compressed",
    rb".{257}ustar[\0 ][\0 0]": "archive:read_tar",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM.{4}\0{4}": "image",
    rb"RIFF....WEBP|....ftyp(avif|hei|mif1)": "image",
    rb"ID3[\2-\4]|fLaC|RIFF....WAVE|FORM....AIF|....ftypM4[AB]|#!AMR|\xff[\xf1-\xfb]": "audio",
    rb"OggS\0.{,40}theora|\0...(ftyp|moov|mdat|wide)|\x1a\x45\xdf\xa3|RIFF....AVI |FLV\1|\0\0\1\xba": "video",
    rb"OggS\0": "audio",
}
_ZIP_PARTS = {
    r"xl/workbook\d*\.xml": "sheets.xlsx:read",
    r"xl/workbook\.bin": "sheets.xlsb:read",
    r"word/document\d*\.xml": "documents.docx_file:read",
    r"ppt/presentation\.xml": "documents.pptx_file:read",
}
_OLE_STREAMS = {
    "encryptedpackage": "sheets.locked:read_locked",
    "worddocument": "documents.legacy:read_doc",
    "powerpoint document": "documents.legacy:read_ppt",
    "workbook": "sheets.xls:read",
    "book": "sheets.xls:read",
    "__properties_version1.0": "documents.mail:read_msg",
}
_TEXT_STARTS = {
    r"(<\?xml[^>]*>\s*)?(?><!--.*?-->\s*)*<(!doctype html|html|head|body|table[ >].*<t[dh][ >])": (
        "html.html_file:read"
    ),
    r"(?>([\w-]+:|[ \t])[^\n]*\n)*?mime-version: ?1": "documents.mail:read_eml",
    r"<\?xml": "data.text_files:read_xml",
    r'\{\s*"cells"\s*:\s*\[\s*\{.*"cell_type"': "data.text_files:read_notebook",
    r'(\[\s*)?\{\s*"[^"\n]*"\s*:': "data.text_files:read_json",
    r"(?-i:HEADER {4}.*\n(TITLE |COMPND|REMARK|ATOM  ))": "data.text_files:read_structure",
}
_TEXT_KINDS = {
    "CSV table": "sheets.csv_file:read",
    "TSV table": "sheets.csv_file:read",
    "e-mail": "documents.mail:read_eml",
    "web page": "html.html_file:read",
    "XML file": "data.text_files:read_xml",
    "Jupyter notebook": "data.text_files:read_notebook",
    "protein structure": "data.text_files:read_structure",
    "Python script": "data.text_files:read_plain",
    "source code": "data.text_files:read_plain",
}
_CONTENT_TYPES = {
    "html": "html.html_file:read",
    "csv": "sheets.csv_file:read",
    "message/rfc822": "documents.mail:read_eml",
    "tab-separated": "sheets.csv_file:read",
    "json": "data.text_files:read_json",
}
_BINARY_KINDS = (
    "Excel workbook",
    "spreadsheet",
    "PDF document",
    "Word document",
    "slide deck",
    "ZIP archive",
    "SQLite database",
)


def read_blocks(source: Source) -> list[Block]:
    """Return a file's content as blocks. For tables, plain text outside an archive is read as CSV."""
    check_in_workspace(source.path)
    check_file_size(source.path)
    try:
        reader = _choose_reader(source)
        if reader in _MEDIA:
            return [Media(source.name, reader)]
        if source.for_tables and reader == "data.text_files:read_plain" and not source.depth:
            reader = "sheets.csv_file:read"
        elif source.for_tables and reader == "data.text_files:read_json":
            reader = "data.json_tables:read"
        module, function = reader.split(":")
        read = getattr(importlib.import_module(f"tools.files.{module}"), function)
        return [block for block in read(source) if block != ""]
    except ImportError as error:
        advice = "The user can run `gaia-agent doctor` to learn more."
        raise ToolError(f"A library for this kind of file did not load ({error}). {advice}") from None
    except (ToolError, MemoryError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"[:200]
        raise ToolError(f"The file is damaged or incomplete, and could not be read ({cause}).") from None


def _choose_reader(source: Source) -> str:
    """Return the file's reader as `"module:function"`, or its kind if it is an image, audio or video."""
    with source.path.open("rb") as file:
        start = file.read(4096)
    kind_by_name = file_kind(source.name)
    if start.startswith((b"PK\3\4", b"PK\5\6")):
        return _zip_reader(source)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return _ole_reader(source)
    for signature, reader in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            return "audio" if reader == "video" and kind_by_name == "audio" else reader
    if kind_by_name == "PDF document" and b"%PDF-" in start:
        return "pdf.pdf_file:read"
    if kind_by_name == "dBase table" and b"\0" in start[:32]:  # it has no signature
        return "data.dbf:read"
    text, _ = decode(start)
    if not is_binary(text):
        return _text_reader(source, text.lstrip(), kind_by_name)
    for kind in _MEDIA:
        if kind_by_name == kind or (source.content_type or "").startswith(f"{kind}/"):
            return kind
    if kind_by_name in _BINARY_KINDS:
        raise ToolError(f"The file is damaged: it does not start as any {kind_by_name} does.")
    raise ToolError(f"This binary file, which starts with {start[:16]!r}, has no reader. Open it with code.")


def _zip_reader(source: Source) -> str:
    with zipfile.ZipFile(source.path) as archive:
        names = {name.replace("\\", "/").lower() for name in archive.namelist()}
    if {"content.xml", "mimetype"} <= names:
        return "documents.odf:read"
    if "meta-inf/container.xml" in names and any(name.endswith(".opf") for name in names):
        return "documents.epub:read"
    for part, reader in _ZIP_PARTS.items():
        if any(re.fullmatch(part, name) for name in names):
            return reader
    return "archive:read_zip"


def _ole_reader(source: Source) -> str:
    import olefile

    with olefile.OleFileIO(str(source.path)) as container:
        for stream, reader in _OLE_STREAMS.items():
            if container.exists(stream):
                return reader
    raise ToolError("This old Office file is damaged, or is not from Word, Excel, PowerPoint or Outlook.")


def _text_reader(source: Source, text: str, kind_by_name: str) -> str:
    if text.startswith("version https://git-lfs"):
        raise ToolError("This is only a Git LFS pointer. The file itself was not downloaded.")
    content_type, flags = (source.content_type or "").lower(), re.IGNORECASE | re.DOTALL
    by_content = next(
        (reader for pattern, reader in _TEXT_STARTS.items() if re.match(pattern, text, flags)), None
    )
    by_content_type = next((reader for word, reader in _CONTENT_TYPES.items() if word in content_type), None)
    if by_content_type == "html.html_file:read" and "<" not in text:  # what many servers call everything
        by_content_type = None
    # An address often ends in .php or .py, and says less about what it serves than the name of a file does.
    choices = [by_content, by_content_type, _TEXT_KINDS.get(kind_by_name)]
    if not source.url and kind_by_name in ("Python script", "source code", "Jupyter notebook", "XML file"):
        choices.reverse()
    if chosen := next(filter(None, choices), None):
        return chosen
    if kind_by_name == "Excel workbook" and re.search("[\t,;]", text):  # as many web sites export
        return "sheets.csv_file:read"
    return "data.text_files:read_json" if kind_by_name.startswith("JSON") else "data.text_files:read_plain"
