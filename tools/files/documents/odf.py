"""Read OpenDocument texts, slides and spreadsheets, as LibreOffice writes them."""

from collections.abc import Iterator

from tools.files.blocks import Block
from tools.files.documents.odf_styles import OdfStyles
from tools.files.documents.odf_text import TextReader
from tools.files.documents.odf_workbook import read_sheets
from tools.files.input_file import InputFile, password_error
from tools.files.package import Package

_MANIFEST = "META-INF/manifest.xml"
_HEADERS_AND_FOOTERS = ".//master-page/*[starts-with(name(), 'header') or starts-with(name(), 'footer')]"


def read(source: InputFile) -> Iterator[Block]:
    """Yield a spreadsheet's sheets, or else a document's page headers and footers and then its body."""
    package = Package(source)
    if _MANIFEST in package and b"encryption-data" in package.content(_MANIFEST):
        raise password_error()

    content = package.xml("content.xml")
    layout = content  # the part that has the shared styles and the pages' design
    if "styles.xml" in package:
        layout = package.xml("styles.xml")
    styles = OdfStyles([layout, content])
    text_reader = TextReader(package, styles)

    spreadsheet = content.find("body/spreadsheet")
    if spreadsheet is not None:
        yield from read_sheets(spreadsheet, package, styles, text_reader)
        return
    for margin in layout.xpath(_HEADERS_AND_FOOTERS):
        if text := text_reader.text(margin):
            yield f"[Page {margin.tag}] {text}"
    yield from text_reader.blocks(content.find("body"))
