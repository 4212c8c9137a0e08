"""Convert OpenDocument's references to cells, such as `[$Costs.A1:.B2]`, to Excel's."""

import re
from collections.abc import Iterator

from tools.files.grid import Area

_SHEET = r"\$?(?P<sheet>'(?:[^']|'')*+'|[^\s.:'\[\]]*+)"  # Costs or $'May costs', or nothing for its own
_OTHER_SHEET = r"\$?(?:'(?:[^']|'')*+'|[^\s.:'\[\]]*+)"
_RANGE = rf"{_SHEET}\.(?P<first>[$A-Z\d]+)(?::(?P<other>{_OTHER_SHEET})\.(?P<last>[$A-Z\d]+))?"
_FORMULA_PART = re.compile(rf'"[^"]*"|;|\[{_RANGE}\]')  # texts are matched so that their insides are not
_LISTED_RANGE = re.compile(rf"(?<!\S){_RANGE}")
_CELL = re.compile(r"[A-Z]{1,3}\d{1,7}")


def as_in_excel(formula: str) -> str:
    """Return `SUM([$Costs.A1:.B2];5)` as `SUM(Costs!A1:B2,5)`."""
    return _FORMULA_PART.sub(_part_in_excel, formula)


def areas_in(addresses: str) -> Iterator[tuple[str, Area]]:
    """Yield the sheet's name and the area of each range in a list such as `Costs.A1:Costs.B2 Costs.D4`."""
    for found in _LISTED_RANGE.finditer(addresses):
        ends = [end.replace("$", "") for end in (found["first"], found["last"]) if end]
        if all(_CELL.fullmatch(end) for end in ends):
            name = found["sheet"].removeprefix("'").removesuffix("'").replace("''", "'")
            yield name, Area.parse(":".join(ends))


def _part_in_excel(part: re.Match[str]) -> str:
    if part[0] == ";":
        return ","
    if not part["first"]:
        return part[0]
    cells = part["first"]
    if part["last"]:
        cells += f":{part['last']}"
    sheets = part["sheet"]
    other_sheet = (part["other"] or "").removeprefix("$")
    if other_sheet not in ("", sheets):
        sheets += f":{other_sheet}"
    if not sheets:
        return cells
    return f"{sheets}!{cells}"
