"""Builds the practice documents. The same data always give the same bytes. Libraries load on first use."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from html import escape
from typing import Any

Rows = Sequence[Sequence[object]]

_ODF = "urn:oasis:names:tc:opendocument:xmlns"
_TRACKED_CHANGE = re.compile(r"\[([-+][^\[]*?)[-+]\]")  # [-old-] or [+new+]

# A PDF measures in points, from the bottom left.
_A4_WIDTH = 595
_A4_HEIGHT = 842
_TEXT_LEFT = 60
_TEXT_TOP = 780
_TEXT_WIDTH = 480
_LINE_HEIGHT = 20
_PDF_FONTS = b"<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"


def lines(texts: Iterable[str]) -> bytes:
    return "".join(f"{text}\n" for text in texts).encode()


def delimited(rows: Rows, separator: str = ",", encoding: str = "utf-8") -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode(encoding)


def html_table(rows: Rows) -> str:
    """Return an HTML table whose first row is its header."""
    table = "<table>\n"
    for number, row in enumerate(rows):
        tag = "th" if number == 0 else "td"
        cells = "".join(f"<{tag}>{escape(str(value))}</{tag}>" for value in row)
        table += f"<tr>{cells}</tr>\n"
    return table + "</table>"


def html_page(title: str, body: str) -> str:
    return (
        f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>{escape(title)}</title></head>'
        f"\n<body><main><h1>{escape(title)}</h1>\n{body}\n</main></body></html>\n"
    )


def archive(members: Mapping[str, bytes | str]) -> bytes:
    """Return a ZIP file without timestamps. A `mimetype` member stays uncompressed, for OpenDocument."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as packed:
        for name, content in members.items():
            method = zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED
            packed.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def xlsx(sheets: Mapping[str, Rows], style: Callable[[Any, Any], None] | None = None) -> bytes:
    """Return a workbook of these sheets. `style(book, sheet)` can change the first, through XlsxWriter."""
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2020, 1, 1)})
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        if style:
            style(book, book.worksheets()[0])
    return _without_timestamps(file.getvalue())


def docx(title: str, paragraphs: Iterable[str], table: Rows = ()) -> bytes:
    """Return a Word file. In a paragraph, `[-old-]` is a tracked deletion and `[+new+]` an insertion."""
    from docx import Document

    document = Document()
    document.add_heading(title, 1)
    for number, text in enumerate(paragraphs):
        paragraph = document.add_paragraph()
        for index, piece in enumerate(_TRACKED_CHANGE.split(text)):
            if index % 2 == 0:  # the pieces are plain text and changes by turns
                paragraph.add_run(piece)
            else:
                _add_tracked_change(paragraph, piece, change_id=100 * number + index)
    if table:
        grid = document.add_table(0, len(table[0]), "Table Grid")
        for row in table:
            for cell, value in zip(grid.add_row().cells, row, strict=True):
                cell.text = str(value)
    return _without_timestamps(saved_bytes(document.save))


def _add_tracked_change(paragraph: Any, change: str, change_id: int) -> None:
    """Add `-old` to a Word paragraph as a deletion, or `+new` as an insertion."""
    from docx.oxml import OxmlElement
    from docx.oxml.ns import qn

    run = paragraph.add_run(change[1:])._r
    details = {qn("w:id"): str(change_id), qn("w:author"): "Editor"}
    if change.startswith("-"):
        wrapper = OxmlElement("w:del", details)
        run[0].tag = qn("w:delText")
    else:
        wrapper = OxmlElement("w:ins", details)
    run.addprevious(wrapper)
    wrapper.append(run)


def pptx(slides: Iterable[tuple[str, str, str]]) -> bytes:
    """Return a PowerPoint file. Each slide is a title, a body and the speaker's notes."""
    from pptx import Presentation

    deck = Presentation()
    for title, body, notes in slides:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = title
        slide.placeholders[1].text = body
        slide.notes_slide.notes_text_frame.text = notes
    return _without_timestamps(saved_bytes(deck.save))


def ods(sheets: Mapping[str, Rows]) -> bytes:
    """Return an OpenDocument spreadsheet of these sheets."""
    body = ""
    for name, rows in sheets.items():
        body += f'<table:table table:name="{escape(name)}">'
        body += f'<table:table-column table:number-columns-repeated="{len(rows[0])}"/>'
        for row in rows:
            cells = "".join(_ods_cell(value) for value in row)
            body += f"<table:table-row>{cells}</table:table-row>"
        body += "</table:table>"
    return _opendocument("spreadsheet", body)


def _ods_cell(value: object) -> str:
    attributes = 'office:value-type="string"'
    if isinstance(value, int | float):
        attributes = f'office:value-type="float" office:value="{value}"'
    return f"<table:table-cell {attributes}><text:p>{escape(str(value))}</text:p></table:table-cell>"


def odt(title: str, paragraphs: Iterable[tuple[str, str]]) -> bytes:
    """Return an OpenDocument text. Each paragraph is a text and its footnote."""
    body = f'<text:h text:outline-level="1">{escape(title)}</text:h>'
    for number, (text, note) in enumerate(paragraphs, 1):
        body += (
            f'<text:p>{escape(text)}<text:note text:id="note{number}" text:note-class="footnote">'
            f"<text:note-citation>{number}</text:note-citation>"
            f"<text:note-body><text:p>{escape(note)}</text:p></text:note-body></text:note></text:p>"
        )
    return _opendocument("text", body)


def pdf(pages: Iterable[Rows]) -> bytes:
    """Return a PDF of A4 pages. A row's cells are spread evenly, so a row of one cell is a line of text."""
    from pypdf import PdfWriter
    from pypdf.generic import ContentStream, DictionaryObject, NameObject, read_object

    writer = PdfWriter()
    for rows in pages:
        drawing = ContentStream(None, writer)
        drawing.set_data(_pdf_text_commands(rows))
        page = writer.add_blank_page(_A4_WIDTH, _A4_HEIGHT)
        resources = read_object(io.BytesIO(_PDF_FONTS), None)
        assert isinstance(resources, DictionaryObject)
        page[NameObject("/Resources")] = resources
        page.replace_contents(drawing)
    return saved_bytes(writer.write)


def _pdf_text_commands(rows: Rows) -> bytes:
    commands = []
    for number, row in enumerate(rows):
        y = _TEXT_TOP - _LINE_HEIGHT * number
        for column, value in enumerate(row):
            x = _TEXT_LEFT + column * _TEXT_WIDTH // len(row)
            hex_text = str(value).encode("ascii").hex()
            commands.append(f"BT /F 11 Tf {x} {y} Td <{hex_text}> Tj ET")
    return lines(commands)


def _opendocument(kind: str, body: str) -> bytes:
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    namespaces = " ".join(f'xmlns:{name}="{_ODF}:{name}:1.0"' for name in ("office", "text", "table"))
    declaration = '<?xml version="1.0" encoding="UTF-8"?>\n'
    content = (
        f'{declaration}<office:document-content {namespaces} office:version="1.2">'
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
        "</office:document-content>"
    )
    manifest = (
        f'{declaration}<manifest:manifest xmlns:manifest="{_ODF}:manifest:1.0" manifest:version="1.2">'
        f'<manifest:file-entry manifest:full-path="/" manifest:media-type="{media_type}"/>'
        '<manifest:file-entry manifest:full-path="content.xml" manifest:media-type="text/xml"/>'
        "</manifest:manifest>"
    )
    return archive({"mimetype": media_type, "content.xml": content, "META-INF/manifest.xml": manifest})


def saved_bytes(save: Callable[[io.BytesIO], object]) -> bytes:
    """Return what `save(file)` writes."""
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def _without_timestamps(zip_bytes: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(zip_bytes)) as packed:
        return archive({name: packed.read(name) for name in packed.namelist()})
