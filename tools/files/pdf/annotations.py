"""Read what is laid over a PDF page: comments, highlights, links and the values of form fields."""

import ctypes
from dataclasses import dataclass
from typing import Any

import pypdfium2.raw as raw

from tools.files.pdf.page import PageContent
from tools.files.pdf.words import Box, Word

_MARKUP_NAMES = {
    raw.FPDF_ANNOT_HIGHLIGHT: "Highlighted",
    raw.FPDF_ANNOT_UNDERLINE: "Highlighted",
    raw.FPDF_ANNOT_STRIKEOUT: "Struck out",
}
_LONGEST_URL = 2048

# In points
_FIRST_LINE_OF_FIELD = 24
_FIELD_TEXT_HEIGHT = 10
_OTHER_LINE_PENALTY = 50  # a point up or down counts as much as this many sideways


@dataclass
class PageAnnotations:
    notes: list[str]
    """A line for each comment, highlight and link, to follow the page's text."""
    form_values: list[Word]
    """The text of each form field, in its place on the page."""


def read_annotations(page: Any, content: PageContent, form: Any, shown_text: str) -> PageAnnotations:
    """Return a page's annotations. A link is left out if its address is in `shown_text`.

    `form` is PDFium's handle on the document's form, if it has one.
    """
    notes = []
    form_values = []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET:
            if text := _field_text(annotation, form):
                box = content.upright_box(_rectangle(annotation))
                form_values.append(_on_first_line(text, box))
        elif kind == raw.FPDF_ANNOT_LINK:
            notes.append(_link_note(page, annotation, shown_text))
        elif kind in _MARKUP_NAMES:
            notes.append(_markup_note(annotation, _MARKUP_NAMES[kind], content))
        elif kind != raw.FPDF_ANNOT_POPUP:  # a pop-up repeats the comment that it belongs to
            notes.append(_comment_note(annotation))
        raw.FPDFPage_CloseAnnot(annotation)
    distinct_notes = [note for note in dict.fromkeys(notes) if note]
    return PageAnnotations(distinct_notes, form_values)


def with_form_values(words: list[Word], form_values: list[Word]) -> list[Word]:
    """Return a page's words with each form value next to its nearest word, as if it were drawn there."""
    words = list(words)
    for form_value in form_values:
        words.insert(_position_among(words, form_value), form_value)
    return words


def _position_among(words: list[Word], form_value: Word) -> int:
    """Return the index at which a form value belongs: just before or after the nearest word."""
    if not words:
        return 0

    def distance(word: Word) -> float:
        sideways = -word.overlap(form_value)
        if word.is_level(form_value):
            return sideways
        return sideways + _OTHER_LINE_PENALTY * abs(word.top - form_value.top)

    nearest = min(words, key=distance)
    if nearest.is_level(form_value):
        comes_after = nearest.left < form_value.left
    else:
        comes_after = nearest.top < form_value.top
    if comes_after:
        return words.index(nearest) + 1
    return words.index(nearest)


def _on_first_line(text: str, box: Box) -> Word:
    """Return a field's text as a word on the first line of the field's box."""
    middle = box.top + min(box.bottom - box.top, _FIRST_LINE_OF_FIELD) / 2
    half_height = _FIELD_TEXT_HEIGHT / 2
    return Word(text, box.left, middle - half_height, box.right, middle + half_height)


def _field_text(annotation: Any, form: Any) -> str:
    """Return a form field as `[name: value]`, `[ ]`, `☒` or `☐`."""
    if not form:
        return _unlisted_field_text(annotation)
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return "☒" if raw.FPDFAnnot_IsChecked(form, annotation) else "☐"
    value = _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
    if not value:
        return "[ ]"
    full_name = _string(raw.FPDFAnnot_GetFormFieldName, form, annotation)  # such as page1.address.town
    name = full_name.rpartition(".")[2]
    return f"[{name}: {value}]"


def _unlisted_field_text(annotation: Any) -> str:
    """Return a field of a document that does not list its fields, or an empty string if it has no value."""
    name = _string(raw.FPDFAnnot_GetStringValue, annotation, b"T")
    value = _string(raw.FPDFAnnot_GetStringValue, annotation, b"V")
    if not value:
        return ""
    return f"[{name}: {value}]"


def _link_note(page: Any, annotation: Any, shown_text: str) -> str:
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
    buffer = ctypes.create_string_buffer(_LONGEST_URL)
    if not raw.FPDFAction_GetURIPath(page.pdf, action, buffer, len(buffer)):
        return ""
    url = buffer.value.decode(errors="replace")
    if url.rstrip("/") in shown_text:
        return ""
    return f"[Link] {url}"


def _markup_note(annotation: Any, name: str, content: PageContent) -> str:
    """Return the words that a reader highlighted or struck out, with the comment on them."""
    marked_words = content.text_in_rectangle(_rectangle(annotation)).split()
    note = f"[{name}] {' '.join(marked_words)}"
    if comment := _comment_note(annotation):
        note += f" {comment}"
    return note


def _comment_note(annotation: Any) -> str:
    comment = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if not comment:
        return ""
    return f"[Comment] {comment}"


def _rectangle(annotation: Any) -> Any:
    rectangle = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, rectangle)
    return rectangle


def _string(function: Any, *arguments: Any) -> str:
    """Call a PDFium function that gives a string, and return that on one line."""
    size = function(*arguments, None, 0)  # given no buffer, it says how large one must be
    buffer = ctypes.create_string_buffer(size)
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    text = buffer.raw[:-2].decode("utf-16-le", "replace")  # without the zero at its end
    return " ".join(text.split())
