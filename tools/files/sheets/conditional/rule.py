"""One rule of a conditional format, in the terms of XLSX."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tools.files.grid import Area, Grid, Style
from tools.files.grid.addresses import Position, address

UNKNOWN: Any = object()
"""Stands for a value that could not be calculated."""
NOT_READ = "a rule that could not be read"
"""The kind of a rule of which only the cells are known."""


class Operand(NamedTuple):
    """A rule's formula, as it is written for the cell `anchor`."""

    sheet: str
    formula: str
    anchor: Position


class ScalePoint(NamedTuple):
    """A value on a colour scale, and the colour that it has. Its number is among the rule's operands."""

    kind: str
    """`min`, `max`, `percent`, `percentile`, or any other for the number itself."""
    colour: str | None


@dataclass(frozen=True)
class Rule:
    """Which cells get which look. A rule of an unknown kind is reported, and not applied."""

    areas: list[Area]
    kind: str
    """Such as `greaterThan`, `containsText`, `expression`, `top`, `duplicateValues` or `colorScale`."""
    operands: list[str] = field(default_factory=list)
    """Constants or formulas, without `=`."""
    style: Style = field(default_factory=Style)
    scale: list[ScalePoint] = field(default_factory=list)
    stops: bool = False
    """Whether later rules are left out for a cell that this one matches."""
    written_for: Position | None = None
    """The cell that the operands' references are relative to, if that is not the first one."""

    def anchor(self) -> Position:
        """Return the cell that the operands' references are relative to."""
        if self.written_for:
            return self.written_for
        return min(area.top for area in self.areas), min(area.left for area in self.areas)

    def changes_look(self) -> bool:
        """Return whether the rule may set a fill or a font. Others draw bars, icons or borders."""
        return bool(self.scale or self.style.fill or self.style.font or self.kind == NOT_READ)

    def note(self) -> str:
        """Return a line such as `Conditional format on A1:A9: greaterThan 5 -> font bold`."""
        where = " ".join(_area_name(area) for area in self.areas)
        condition = self.kind
        if not self.scale:
            condition = " ".join([self.kind, *self.operands])
        effects = []
        if self.style.fill:
            effects.append(f"fill {self.style.fill_text()}")
        if self.style.font:
            effects.append(f"font {self.style.font}")
        if not effects:
            return f"Conditional format on {where}: {condition}"
        return f"Conditional format on {where}: {condition} -> {', '.join(effects)}"


@dataclass(frozen=True)
class SheetRules:
    """A sheet with its rules, the strongest first."""

    sheet: Grid
    rules: list[Rule]
    stored_texts: dict[Position, str] = field(default_factory=dict)
    """The texts that the sheet shows otherwise, such as the `ü` behind a tick. Rules test these."""


def _area_name(area: Area) -> str:
    if (area.top, area.left) == (area.bottom, area.right):
        return address((area.top, area.left))
    return str(area)
