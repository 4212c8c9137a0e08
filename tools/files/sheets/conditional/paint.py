"""Work out the look that conditional formats give to cells, and say where that cannot be done."""

import re
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tools.files.colours import colour_name
from tools.files.grid import Area, Grid, Style
from tools.files.grid.addresses import Position, ranges
from tools.files.sheets.conditional import matching
from tools.files.sheets.conditional.rule import UNKNOWN, Operand, Rule, SheetRules
from tools.files.sheets.conditional.stored_values import StoredValues

_MOST_TESTS = 1_000_000  # of a cell against a rule, in one workbook
_MOST_SECONDS = 10  # for the rules' formulas
_NUMBER = re.compile(r"-?\d+(\.\d+)?(E[-+]?\d+)?", re.IGNORECASE)  # -1.5 or 1E-3
_TEXT = re.compile(r'"((?:[^"]|"")*)"')  # "a ""quoted"" word"


@dataclass(frozen=True)
class Conventions:
    """What a workbook's rules need to know of it."""

    from_1904: bool = False
    names: dict[str, str] = field(default_factory=dict)
    """The formula of each defined name, by the name in capitals."""
    compares_across_types: bool = True
    """Whether a text counts as greater than a number, as in Excel. In LibreOffice they have no order."""


class _Job(NamedTuple):
    """A rule, with the cells to test. These are None if there are too many."""

    rule: Rule
    values: StoredValues
    places: list[Position] | None

    def operands(self) -> list[Operand]:
        return [Operand(self.values.sheet.name, text, self.rule.anchor()) for text in self.rule.operands]


_Calculated = dict[Operand, dict[Position, Any]]
_Looks = dict[Position, Style | None]
"""The look of each cell that a rule matches, and None for each where that cannot be worked out."""


def paint(workbook: list[SheetRules], conventions: Conventions, deadline: float) -> None:
    """Fill in each sheet's overlays, and add a note for each of its rules."""
    if not any(sheet_rules.rules for sheet_rules in workbook):
        return
    all_values = [StoredValues(sheet_rules, conventions.from_1904) for sheet_rules in workbook]
    jobs = _jobs(workbook, all_values)
    calculated = _calculate(jobs, all_values, conventions, deadline)

    stopped: dict[str, set[Position]] = defaultdict(set)  # by sheet, the cells that take no more rules
    for job in jobs:
        sheet = job.values.sheet
        if job.places is None:
            sheet.notes.append(f"{job.rule.note()}. Not worked out, as the rules cover too many cells.")
            continue
        looks = _looks(job, job.places, calculated, conventions)
        looks = {at: look for at, look in looks.items() if at not in stopped[sheet.name]}
        _apply(job.rule, looks, sheet)
        if job.rule.stops:
            stopped[sheet.name].update(at for at, look in looks.items() if look is not None)


def _apply(rule: Rule, looks: _Looks, sheet: Grid) -> None:
    """Paint a rule's looks under those of the stronger rules, and add its note."""
    unsure = []
    for at, look in looks.items():
        if look is None:
            unsure.append(at)
        elif at in sheet.overlays:
            sheet.overlays[at] = look.under(sheet.overlays[at])
        elif any(look):
            sheet.overlays[at] = look
    note = rule.note()
    if unsure:
        note += f". Not worked out for {ranges(unsure)}, which may look otherwise than listed."
        sheet.unsure_looks.update(unsure)
    sheet.notes.append(note)


def _jobs(workbook: list[SheetRules], all_values: list[StoredValues]) -> list[_Job]:
    """Return each rule with its cells. Many cover whole columns, so they end where the values do."""
    jobs = []
    tests_left = _MOST_TESTS
    for sheet_rules, values in zip(workbook, all_values, strict=True):
        last_row = max(values.sheet.rows, default=0)
        last_column = values.sheet.width
        for rule in sheet_rules.rules:
            areas = []
            if rule.changes_look() or rule.stops:
                areas = [_within(area, last_row, last_column) for area in rule.areas]
            test_count = sum(len(area.rows) * len(area.columns) for area in areas)
            if test_count > tests_left:
                jobs.append(_Job(rule, values, None))
                continue
            tests_left -= test_count
            places = dict.fromkeys(at for area in areas for at in area.places())
            jobs.append(_Job(rule, values, list(places)))
    return jobs


def _within(area: Area, last_row: int, last_column: int) -> Area:
    return area._replace(bottom=min(area.bottom, last_row), right=min(area.right, last_column))


def _calculate(
    jobs: list[_Job], all_values: list[StoredValues], conventions: Conventions, deadline: float
) -> _Calculated:
    """Return the values of the operands that are formulas, or none if that fails."""
    wanted: dict[Operand, set[Position]] = defaultdict(set)
    for job in jobs:
        for operand in job.operands():
            if job.places and _constant(operand.formula) is UNKNOWN:
                wanted[operand].update(job.places)
    if not wanted:
        return {}
    try:
        from tools.files.sheets.conditional.operands import calculate

        return calculate(
            wanted, all_values, conventions.names, min(deadline, time.monotonic() + _MOST_SECONDS)
        )
    except BaseException:  # a panic in the library's Rust code is not an Exception
        return {}


def _looks(job: _Job, places: list[Position], calculated: _Calculated, conventions: Conventions) -> _Looks:
    if not places:
        return {}
    rule = job.rule
    values = [job.values.at(at) for at in places]
    operands = []
    for operand in job.operands():
        constant = _constant(operand.formula)
        by_place = calculated.get(operand, {})
        operands.append([by_place.get(at, constant) for at in places])
    if rule.scale:
        colours = matching.scale_colours(rule.scale, values, [operand[0] for operand in operands])
        return _scale_looks(places, colours)

    look = rule.style._replace(fill_origin="conditional" if rule.style.fill else "")
    verdicts = matching.verdicts(rule.kind, values, operands, conventions.compares_across_types)
    looks: _Looks = {}
    for at, verdict in zip(places, verdicts, strict=True):
        if verdict is None:
            looks[at] = None
        elif verdict:
            looks[at] = look
    return looks


def _scale_looks(places: list[Position], colours: list[str | None] | None) -> _Looks:
    """Return a colour scale's fills by name alone, or else each cell would get a line of its own."""
    if colours is None:
        return dict.fromkeys(places)
    coloured = zip(places, colours, strict=True)
    return {at: Style(fill_name=colour_name(colour)) for at, colour in coloured if colour}


def _constant(operand: str) -> Any:
    """Return the number, text or truth value that an operand spells out, or UNKNOWN for a formula."""
    if _NUMBER.fullmatch(operand):
        return float(operand)
    if text := _TEXT.fullmatch(operand):
        return text[1].replace('""', '"')
    return {"TRUE": True, "FALSE": False}.get(operand.upper(), UNKNOWN)
