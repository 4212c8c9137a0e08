"""Read the tables that a PDF page declares in its tags, which are like HTML's: Table, TR, TH and TD.

A tag points to its text by content ids, which the page's text objects carry.
"""

import ctypes
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2.raw as raw

_SECTIONS = ("THead", "TBody", "TFoot")
_WITHOUT_TABLES = {"Span", "Link", "Lbl", "Formula", "TOC", "H", "H1", "H2", "H3", "H4", "H5", "H6"}
_LONGEST_TYPE = 64  # bytes
_TypeBuffer = ctypes.c_char * _LONGEST_TYPE
_DEEPEST_TAG = 40
_LARGEST_SPAN = 1000

# A document's tags are one tree, in which only one page's are filled in. They stand close together.
_FEW_CHILDREN = 200
_SEARCH_STEP = 16


class TaggedCell(NamedTuple):
    content_ids: list[int]
    across: int = 1
    down: int = 1
    is_heading: bool = False


TaggedTable = list[list[TaggedCell]]


def tagged_tables(page: Any) -> list[TaggedTable]:
    """Return the rows that are on this page of each table. Of tables inside each other, the inner count."""
    tree = raw.FPDF_StructTree_GetForPage(page)
    if not tree:
        return []
    try:
        tables = []
        for index in range(raw.FPDF_StructTree_CountChildren(tree)):
            if root := raw.FPDF_StructTree_GetChildAtIndex(tree, index):
                tables += _tables_in(root, depth=0)
        return tables
    finally:
        raw.FPDF_StructTree_Close(tree)


def _tables_in(tag: Any, depth: int) -> list[TaggedTable]:
    kind = _type(tag)
    if kind in _WITHOUT_TABLES or depth > _DEEPEST_TAG:
        return []
    if kind == "Table":
        inner_tables: list[TaggedTable] = []
        rows = list(_rows(tag, False, inner_tables, depth))
        return inner_tables or [rows]
    tables = []
    for child in _children(tag):
        tables += _tables_in(child, depth + 1)
    return tables


def _rows(tag: Any, in_head: bool, inner_tables: list[TaggedTable], depth: int) -> Iterator[list[TaggedCell]]:
    """Yield the rows of a table, or of one of its sections. A table in a cell goes to `inner_tables`."""
    for child in _children(tag):
        kind = _type(child)
        if kind == "TR":
            count = raw.FPDF_StructElement_CountChildren(child)
            cells = [raw.FPDF_StructElement_GetChildAtIndex(child, index) for index in range(count)]
            yield [_cell(cell, in_head, inner_tables, depth) for cell in cells]
        elif kind in _SECTIONS and depth < _DEEPEST_TAG:
            yield from _rows(child, kind == "THead", inner_tables, depth + 1)


def _cell(tag: Any, in_head: bool, inner_tables: list[TaggedTable], depth: int) -> TaggedCell:
    if not tag:  # PDFium leaves out a cell that has nothing on this page
        return TaggedCell([])
    across = down = 1
    for index in range(raw.FPDF_StructElement_GetAttributeCount(tag)):
        attributes = raw.FPDF_StructElement_GetAttributeAtIndex(tag, index)
        across = max(across, _span(attributes, b"ColSpan"))
        down = max(down, _span(attributes, b"RowSpan"))
    content_ids = _content_ids(tag, inner_tables, depth + 1)
    return TaggedCell(content_ids, across, down, in_head or _type(tag) == "TH")


def _span(attributes: Any, name: bytes) -> int:
    number = ctypes.c_float()
    value = raw.FPDF_StructElement_Attr_GetValue(attributes, name)
    if value and raw.FPDF_StructElement_Attr_GetNumberValue(value, number):
        return int(min(number.value, _LARGEST_SPAN))
    return 1


def _content_ids(tag: Any, inner_tables: list[TaggedTable], depth: int) -> list[int]:
    """Return the ids of all that a tag holds on this page, in reading order."""
    content_ids = []
    for index in range(raw.FPDF_StructElement_CountChildren(tag)):
        content_id = raw.FPDF_StructElement_GetChildMarkedContentID(tag, index)
        if content_id >= 0:
            content_ids.append(content_id)
            continue
        child = raw.FPDF_StructElement_GetChildAtIndex(tag, index)
        if not child or depth > _DEEPEST_TAG:
            continue
        if _type(child) == "Table":
            inner_tables += _tables_in(child, depth + 1)
        else:
            content_ids += _content_ids(child, inner_tables, depth + 1)
    return content_ids


def _children(tag: Any) -> list[Any]:
    """Return a tag's children on this page, without asking for each of a long document's."""

    def child_at(index: int) -> Any:
        return raw.FPDF_StructElement_GetChildAtIndex(tag, index)

    count = raw.FPDF_StructElement_CountChildren(tag)
    indexes = range(count)
    if count > _FEW_CHILDREN:
        hits = [index for index in range(0, count, _SEARCH_STEP) if child_at(index)]
        if hits:
            indexes = indexes[max(hits[0] - _FEW_CHILDREN, 0) : hits[-1] + _FEW_CHILDREN]
    return [child for child in map(child_at, indexes) if child]


def _type(tag: Any) -> str:
    buffer = _TypeBuffer()
    size = raw.FPDF_StructElement_GetType(tag, buffer, _LONGEST_TYPE)
    return buffer.raw[:size].decode("utf-16-le", "replace").rstrip("\0")
