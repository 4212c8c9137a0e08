"""Read PDF files: text in reading order, tables, forms and comments, with OCR for scans."""

import contextlib
import math
import re
import time
from collections.abc import Iterator
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from tools.files.blocks import Block
from tools.files.grid import Grid
from tools.files.input_file import InputFile, password_error
from tools.files.pdf.annotations import read_annotations, with_form_values
from tools.files.pdf.glyphs import point_to_look
from tools.files.pdf.layout import arrange
from tools.files.pdf.page import PageContent
from tools.files.pdf.page_tables import with_tables
from tools.files.pdf.runs import UNKNOWN_SIGN
from tools.files.pdf.table_context import add_captions, join_if_continued, mark_fragments
from tools.files.size_limits import MAX_PAGES, limit_error
from tools.support.context import ToolError

_POINTS_PER_INCH = 72
_SCAN_DPI = 300
_SCAN_PIXELS = 5_000_000
_STAMP_CHARS = 100  # a scan may carry this much real text, such as a stamp or a page number
# How much of a page is covered by pictures
_SCAN_SHARE = 0.5
_NOTABLE_PICTURE_SHARE = 0.02

_TABLE_LINES = re.compile(r"((?:^\|.*\|\n)+)", re.MULTILINE)  # as OCR writes them: | a | b |
# What is left when time runs out is offered as a copy of the file, whose name says where to go on.
_RESUMED_NAME = re.compile(r"from-page-(\d+)\.pdf")


def read(source: InputFile) -> Iterator[Block]:
    """Yield a line about the document, then its pages, then the files that are attached to it."""
    with contextlib.closing(_open(source)) as document:
        if len(document) > MAX_PAGES:
            raise limit_error(f"has more than {MAX_PAGES:,} pages")
        document.init_forms()
        yield _summary(document)
        yield from _pages(source, document)
        for index in range(document.count_attachments()):
            attachment = document.get_attachment(index)
            saved = source.save(attachment.get_name(), [bytes(attachment.get_data())])
            yield f"[Attached file {saved.as_posix()}]"


def _open(source: InputFile) -> Any:
    try:
        return pdfium.PdfDocument(source.path)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise password_error() from None
        raise ToolError("The PDF is damaged or incomplete, and cannot be opened.") from None


def _summary(document: Any) -> str:
    """Return a line such as `[PDF, 3 pages; title: Tides]`."""
    pages = "page" if len(document) == 1 else "pages"
    facts = [f"PDF, {len(document)} {pages}"]
    for key in ("Title", "Author"):
        text = document.get_metadata_value(key)
        if text.strip():
            facts.append(f"{key.lower()}: {text}")
    return f"[{'; '.join(facts)}]"


def _pages(source: InputFile, document: Any) -> Iterator[Block]:
    """Yield each page's blocks. OCR stops at the deadline, and pages of text get 50% more time."""
    first_number = 1
    if resumed := _RESUMED_NAME.fullmatch(source.path.name):
        first_number = int(resumed[1])
    seconds_left = max(source.deadline - time.monotonic(), 0)
    text_deadline = source.deadline + seconds_left / 2

    unread_numbers = []
    previous_table = None
    for number in range(first_number, len(document) + 1):
        now = time.monotonic()
        is_first = number == first_number  # it is always read, so that every call gets further
        blocks = None
        if is_first or now <= text_deadline:
            blocks = _page(source, document, number, allow_ocr=is_first or now <= source.deadline)
        if blocks is None:
            unread_numbers.append(number)
            continue

        tables = [block for block in blocks if isinstance(block, Grid)]
        for table in tables:
            table.place = f"Page {number}"
        if tables and previous_table:
            join_if_continued(previous_table, tables[0])
        previous_table = tables[-1] if tables else None
        yield _page_heading(document, number)
        yield from blocks

    if unread_numbers:
        yield _offer_the_rest(source, unread_numbers)


def _page_heading(document: Any, number: int) -> str:
    label = document.get_page_label(number - 1)
    if label in ("", str(number)):
        return f"## Page {number}"
    return f"## Page {number} (numbered {label})"


def _offer_the_rest(source: InputFile, unread_numbers: list[int]) -> str:
    """Save a copy of the file that is read from the first unread page on, and return how to read it."""
    first = unread_numbers[0]
    copy = source.save(f"from-page-{first}.pdf", [source.path.read_bytes()]).as_posix()
    return f"## Not read yet\n[No time for {len(unread_numbers)} page(s), from {first} on: read({copy!r})]"


def _page(source: InputFile, document: Any, number: int, allow_ocr: bool) -> list[Block] | None:
    """Return one page's blocks, or None if it needs OCR and `allow_ocr` is false."""
    look_call = f"look({source.name!r}, question, page={number})"
    try:
        with contextlib.closing(document[number - 1]) as page:
            return _page_blocks(page, document.formenv, look_call, allow_ocr)
    except pdfium.PdfiumError:
        return ["[This page is damaged.]"]


def _page_blocks(page: Any, form: Any, look_call: str, allow_ocr: bool) -> list[Block] | None:
    """Do the work of `_page`. `look_call` is the code with which the model can see the page."""
    content = PageContent(page)
    words = content.words
    text = "".join([word.text for word in words])
    is_garbled = text.count(UNKNOWN_SIGN) > len(text) / 3

    blocks: list[Block] = []
    if is_garbled or _is_scan(content, text):
        if not allow_ocr:
            return None
        blocks += _ocr_blocks(page, look_call)
    elif content.picture_share > _NOTABLE_PICTURE_SHARE:
        blocks.append(f"[Has pictures: {look_call}]")
    elif content.has_drawings:
        blocks.append(f"[Has drawings: {look_call}]")

    if is_garbled:
        words = []
    elif UNKNOWN_SIGN in text:
        blocks.append(f"[Each {UNKNOWN_SIGN} is a sign that could not be read: {look_call}]")
        point_to_look(words)
    if any(content.watermarks):
        blocks.append(f"[Watermark] {' / '.join(content.watermarks)}")

    annotations = read_annotations(page, content, form, shown_text=" ".join([word.text for word in words]))
    words = with_form_values(words, annotations.form_values)
    words = with_tables(words, page, content)
    blocks += arrange(words, content.rules)
    add_captions(blocks)
    mark_fragments(blocks)
    for block in blocks:
        if isinstance(block, Grid):
            _send_doubts_to_look(block, look_call)
    blocks += annotations.notes
    return blocks


def _send_doubts_to_look(table: Grid, look_call: str) -> None:
    """Make each doubt about a table say how to see it. `tables` gives none of the text around it."""
    if any(UNKNOWN_SIGN in "".join(filter(None, row)) for row in table.rows.values()):
        table.facts.append(f"A cell with {UNKNOWN_SIGN} has a sign that could not be read")
    table.facts = [f"{doubt}: {look_call}" for doubt in table.facts]


def _is_scan(content: PageContent, text: str) -> bool:
    """Return whether a page has only graphics, or is mostly a picture with a few words on it."""
    if not text:
        return content.picture_share > 0 or content.has_drawings
    return len(text) < _STAMP_CHARS and content.picture_share > _SCAN_SHARE


def _ocr_blocks(page: Any, look_call: str) -> Iterator[Block]:
    """Yield the text and tables that OCR finds in a picture of the page."""
    largest_scale = math.sqrt(_SCAN_PIXELS / math.prod(page.get_size()))
    scale = min(_SCAN_DPI / _POINTS_PER_INCH, largest_scale)
    image = page.render(scale=scale).to_pil()
    try:
        from tools.media.ocr import image_text

        text = image_text(image)
    except (ToolError, ImportError) as error:
        yield f"[A scan that was not read. {error} To see it: {look_call}]"
        return

    yield f"[A scan, read by OCR, which can err. To see it: {look_call}]"
    for index, part in enumerate(_TABLE_LINES.split(text + "\n")):
        is_table = index % 2 == 1  # split() gives text and tables in turn
        if is_table:
            table = Grid.from_texts([_cells(line) for line in part.splitlines()])
            table.facts.append("OCR may have misread this table")
            yield table
        else:
            yield part.strip()


def _cells(table_line: str) -> list[str]:
    return [cell.strip() for cell in table_line[1:-1].split("|")]
