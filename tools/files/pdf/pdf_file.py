"""Read PDF files: text in reading order, tables, forms and comments, with OCR for scans."""

import contextlib
import ctypes
import functools
import math
import re
import time
from collections.abc import Iterator
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from tools.files.pdf.grids import with_tables
from tools.files.pdf.layout import arrange
from tools.files.pdf.page import PageContent
from tools.files.source import MAX_PAGES, Block, Source, limit_error, password_error
from tools.files.table import Table, is_header
from tools.support.context import ToolError

_SCAN_PIXELS = 5_000_000
_SCAN_DPI = 300
_STAMP_CHARS = 100  # a scan may carry this much real text, such as a stamp or a page number
_UNREADABLE = re.compile("[\x7f-\x9f\ue000-\uf8ff\ufffd\U000f0000-\U0010ffff]")  # control and private signs
# What is left when time runs out is offered as a copy of the file, whose name says where to go on.
_RESUME = re.compile(r"from-page-(\d+)\.pdf")


def read(source: Source) -> Iterator[Block]:
    try:
        document = pdfium.PdfDocument(source.path)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise password_error() from None
        raise ToolError("The PDF is damaged or incomplete, and cannot be opened.") from None
    try:
        if len(document) > MAX_PAGES:
            raise limit_error(f"has more than {MAX_PAGES:,} pages")
        document.init_forms()
        known = {key: document.get_metadata_value(key) for key in ("Title", "Author")}
        facts = "".join(f"; {key.lower()}: {text}" for key, text in known.items() if text.strip())
        pages = "page" if len(document) == 1 else "pages"
        yield f"[PDF, {len(document)} {pages}{facts}]"
        yield from _pages(source, document)
        for index in range(document.count_attachments()):
            attached = document.get_attachment(index)
            saved = source.save(attached.get_name(), [bytes(attached.get_data())])
            yield f"[Attached file {saved.as_posix()}]"
    finally:
        document.close()


def _pages(source: Source, document: Any) -> Iterator[Block]:
    """Yield each page's blocks. OCR stops at the deadline, and pages of text get 50% more time."""
    resumed = _RESUME.fullmatch(source.path.name)
    first = int(resumed[1]) if resumed else 1
    text_deadline = source.deadline + max(source.deadline - time.monotonic(), 0) / 2
    unread: list[int] = []
    previous: Table | None = None
    for number in range(first, len(document) + 1):
        now = time.monotonic() if number > first else -math.inf
        blocks = None if now > text_deadline else _page(source, document, number, now <= source.deadline)
        if blocks is None:
            unread.append(number)
            continue
        tables = [block for block in blocks if isinstance(block, Table)]
        for table in tables:
            table.name = f"Page {number}"
        if tables and previous and len(top := tables[0].rows[0]) == len(previous.rows[0]):
            tables[0].continues = previous if top == previous.first().rows[0] or not is_header(top) else None
        previous = tables[-1] if tables else None
        label = document.get_page_label(number - 1)
        yield f"## Page {number}" if label in ("", str(number)) else f"## Page {number} (numbered {label})"
        yield from blocks
    if unread:
        copy = source.save(f"from-page-{unread[0]}.pdf", [source.path.read_bytes()]).as_posix()
        yield f"## Not read yet\n[No time for {len(unread)} page(s), from {unread[0]} on: read({copy!r})]"


def _page(source: Source, document: Any, number: int, allow_ocr: bool) -> list[Block] | None:
    """Return one page's blocks, or None if it needs OCR and `allow_ocr` is false."""
    look = f"look({source.name!r}, question, page={number})"
    try:
        with contextlib.closing(document[number - 1]) as page:
            page_content = PageContent(page)
            text = "".join(word.text for word in page_content.words)
            covered = page_content.picture_area / max(math.prod(page.get_size()), 1)
            garbled = len(_UNREADABLE.findall(text)) > len(text) / 3
            only_graphics = not text and (covered or page_content.has_drawings)
            blocks: list[Block] = []
            if garbled or only_graphics or (len(text) < _STAMP_CHARS and covered > 0.5):
                if not allow_ocr:
                    return None
                blocks += _ocr_page(page, look)
            elif covered > 0.02 or page_content.has_drawings:
                blocks.append(f"[Has {'pictures' if covered > 0.02 else 'drawings'}: {look}]")
            if garbled:
                page_content.words.clear()
            elif "\ufffd" in text:
                blocks.append(f"[Each \ufffd is a sign that could not be read: {look}]")
            notes = dict.fromkeys(_annotations(page, page_content, document.formenv))
            return [*blocks, *arrange(with_tables(page_content.words, page_content.rules)), *notes]
    except pdfium.PdfiumError:
        return ["[This page is damaged.]"]


def _ocr_page(page: Any, look: str) -> Iterator[Block]:
    scale = min(_SCAN_DPI / 72, math.sqrt(_SCAN_PIXELS / math.prod(page.get_size())))
    image = page.render(scale=scale).to_pil()
    try:
        from tools.media.ocr import image_text

        text = image_text(image)
    except (ToolError, ImportError) as error:
        yield f"[A scan that was not read. {error} To see it: {look}]"
        return
    yield f"[A scan, read by OCR, which can err. To see it: {look}]"
    for index, part in enumerate(re.split(r"(?m)((?:^\|.*\|\n)+)", text + "\n")):
        rows = [[cell.strip() for cell in row[1:-1].split("|")] for row in part.splitlines()]
        yield Table(rows) if index % 2 else part.strip()


def _annotations(page: Any, page_content: PageContent, form: Any) -> Iterator[str]:
    """Yield a page's comments and links, and add its form values to the page's words."""
    shown = " ".join(word.text for word in page_content.words)
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        item = raw.FPDFPage_GetAnnot(page, index)
        kind, where = raw.FPDFAnnot_GetSubtype(item), raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(item, where)
        comment = _string(raw.FPDFAnnot_GetStringValue, item, b"Contents")
        if kind == raw.FPDF_ANNOT_WIDGET:
            if field := _field(item, form):
                page_content.add_word(field, where)
        elif kind == raw.FPDF_ANNOT_LINK:
            action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(item))
            address = ctypes.create_string_buffer(2048)
            if raw.FPDFAction_GetURIPath(page.pdf, action, address, len(address)):
                url = address.value.decode(errors="replace")
                if url.rstrip("/") not in shown:
                    yield f"[Link] {url}"
        elif kind in (raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_UNDERLINE, raw.FPDF_ANNOT_STRIKEOUT):
            words = page_content.text.get_text_bounded(where.left, where.bottom, where.right, where.top)
            how = "Struck out" if kind == raw.FPDF_ANNOT_STRIKEOUT else "Highlighted"
            remark = f" [Comment] {comment}" if comment else ""
            yield f"[{how}] {' '.join(words.split())}{remark}"
        elif comment and kind != raw.FPDF_ANNOT_POPUP:
            yield f"[Comment] {comment}"
        raw.FPDFPage_CloseAnnot(item)


def _field(item: Any, form: Any) -> str:
    if not form:  # a form whose fields the document does not list
        name, content = (_string(raw.FPDFAnnot_GetStringValue, item, key) for key in (b"T", b"V"))
        return f"[{name}: {content}]" if content else ""
    name = _string(raw.FPDFAnnot_GetFormFieldName, form, item).rpartition(".")[2]
    kind = raw.FPDFAnnot_GetFormFieldType(form, item)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return "☒" if raw.FPDFAnnot_IsChecked(form, item) else "☐"
    content = _string(raw.FPDFAnnot_GetFormFieldValue, form, item)
    return f"[{name}: {content}]" if content else "[ ]"


def _string(function: Any, *arguments: Any) -> str:
    """Call a PDFium function that gives a string: once for the size, and once for the UTF-16 text."""
    fetch = functools.partial(function, *arguments)
    buffer = ctypes.create_string_buffer(size := fetch(None, 0))
    fetch(ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())
