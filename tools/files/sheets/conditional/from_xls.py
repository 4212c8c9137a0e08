"""Read the conditional formats of an XLS worksheet, whose records xlrd skips.

The layouts are those of CondFmt, CF and DXFN in Microsoft's [MS-XLS].
"""

import struct
from collections.abc import Iterator
from typing import Any

from xlrd import formula

from tools.files.grid import Area, Style
from tools.files.sheets.conditional.rule import NOT_READ, Rule
from tools.files.sheets.fonts import Font

_RECORD_START = struct.Struct("<HH")  # its type and its size
_WINDOW_SETTINGS = _RECORD_START.pack(0x023E, 18)  # every worksheet has these, after its cells
_AREAS = 0x01B0
_RULE = 0x01B1
_NEWER_AREAS = 0x0879  # of the kinds of rule that Excel 2007 added
_END_OF_SHEET = 0x000A
_AREAS_START = {_AREAS: 14, _NEWER_AREAS: 26}

_RULE_START = struct.Struct("<BBHHIH")  # kind, comparison, the two formulas' sizes, and two sets of flags
_IS_COMPARISON = 1
_COMPARISONS = {
    1: "between",
    2: "notBetween",
    3: "equal",
    4: "notEqual",
    5: "greaterThan",
    6: "lessThan",
    7: "greaterThanOrEqual",
    8: "lessThanOrEqual",
}
# Among a rule's flags
_KEEPS_BACKGROUND = 1 << 18
_HAS_NUMBER_FORMAT = 1 << 25
_HAS_FONT = 1 << 26
_HAS_FILL = 1 << 29
_HAS_PROTECTION = 1 << 30

_FONT = struct.Struct("<68xIH6xi4xI")  # switches, weight, colour, and the switches that it leaves as they are
_ITALIC = 0x02
_STRUCK = 0x80
_BOLD_WEIGHT = 700
_COLOUR_BITS = 7


def read_rules(book: Any, sheet_number: int, palette: dict[int, str]) -> Iterator[Rule]:
    """Yield a worksheet's rules. The book must be opened `on_demand`, so that it keeps its bytes."""
    areas: list[Area] = []
    for record_type, record in _last_records(book, sheet_number):
        if record_type in _AREAS_START:
            areas = _areas(record[_AREAS_START[record_type] :])
        if record_type == _NEWER_AREAS and areas:
            yield Rule(areas, NOT_READ)
        elif record_type == _RULE and areas:
            try:
                yield _rule(book, record, areas, palette)
            except Exception:  # xlrd has many ways to refuse a formula
                yield Rule(areas, NOT_READ)


def _last_records(book: Any, sheet_number: int) -> Iterator[tuple[int, bytes]]:
    """Yield the type and the bytes of each record that follows a worksheet's cells."""
    start = book._sh_abs_posn[sheet_number]
    end = min((other for other in book._sh_abs_posn if other > start), default=len(book.mem))
    offset = book.mem.rfind(_WINDOW_SETTINGS, start, end)
    while start <= offset <= end - _RECORD_START.size:
        record_type, size = _RECORD_START.unpack_from(book.mem, offset)
        if record_type == _END_OF_SHEET:
            return
        offset += _RECORD_START.size
        yield record_type, book.mem[offset : offset + size]
        offset += size


def _areas(listed: bytes) -> list[Area]:
    whole = listed[: len(listed) - len(listed) % 8]
    corners = struct.iter_unpack("<4H", whole)
    return [Area(top + 1, left + 1, bottom + 1, right + 1) for top, bottom, left, right in corners]


def _rule(book: Any, record: bytes, areas: list[Area], palette: dict[int, str]) -> Rule:
    """Return the rule in a record, which has its look and then its formulas."""
    rule_type, comparison, first_size, second_size, flags, more_flags = _RULE_START.unpack_from(record)
    second_start = len(record) - second_size
    first_start = second_start - first_size
    anchor = (areas[0].top, areas[0].left)
    operands = []
    for code in (record[first_start:second_start], record[second_start:]):
        if code:
            operands.append(_formula_text(book, code, *anchor))

    look = record[_RULE_START.size : first_start]
    if flags & _HAS_NUMBER_FORMAT:
        is_spelled_out = more_flags & 1
        look = look[int.from_bytes(look[:2], "little") if is_spelled_out else 2 :]
    if flags & _HAS_PROTECTION:
        look = look[:-2]
    fill = None
    if flags & _HAS_FILL and not flags & _KEEPS_BACKGROUND:
        both_colours = int.from_bytes(look[-2:], "little")
        fill = palette.get((both_colours >> _COLOUR_BITS) % 2**_COLOUR_BITS)
    font = _font(look, palette) if flags & _HAS_FONT else Font()

    kind = _COMPARISONS[comparison] if rule_type == _IS_COMPARISON else "expression"
    style = Style(fill=fill, font=font.description())
    return Rule(areas, kind, operands, style, stops=True, written_for=anchor)


def _formula_text(book: Any, code: bytes, row: int, column: int) -> str:
    text: str = formula.decompile_formula(
        book, code, len(code), formula.FMLA_TYPE_COND_FMT, browx=row - 1, bcolx=column - 1
    )
    if not text:
        raise ValueError("not a whole formula")
    return text


def _font(look: bytes, palette: dict[int, str]) -> Font:
    switches, weight, colour, unchanged = _FONT.unpack_from(look)
    switches &= ~unchanged
    return Font(
        bold=weight == _BOLD_WEIGHT,
        italic=bool(switches & _ITALIC),
        struck=bool(switches & _STRUCK),
        colour=palette.get(colour),
    )
