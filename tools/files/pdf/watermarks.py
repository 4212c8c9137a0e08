"""Keep a PDF page's watermarks out of its lines and cells, and read the labels that are set at a slant."""

import ctypes
import math
import statistics
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pypdfium2.raw as raw

from tools.files.pdf.runs import Characters, Run
from tools.files.pdf.words import Box, group_neighbours

_LARGE = 1.7  # times the page's usual text
_FEWEST_LETTERS = 3  # in a level watermark; fewer may be a large bracket or a paragraph's initial
_PALE = 0.55  # on a white page, from 0 for black to 1 for white
_WHITE = 255
# Two slanted runs are one text if they are in line or, as on a curve, this close. These are in font sizes.
_OFF_LINE = 0.3
_NEXT_LETTER = 1.2
_ARTIFACT = "Artifact\0".encode("utf-16-le")


@dataclass
class SortedRuns:
    """A page's runs, by what they are."""

    ordinary: list[Run]
    labels: list[list[Run]] = field(default_factory=list)
    """Text at a slant that belongs to the page, such as a narrow column's heading."""
    watermarks: list[list[Run]] = field(default_factory=list)


def sort_runs(characters: Characters, groups: dict[bytes, Any]) -> SortedRuns:
    """Sort out the watermarks and slanted labels. `groups` gives the group that a text object is in."""
    level_runs = [run for run in characters.runs if not run.is_slanted]
    usual_height = _usual_height(level_runs)

    def is_unusual(run: Run) -> bool:
        if run.is_slanted or run.height > _LARGE * usual_height:
            return True
        mark = _artifact_mark(run, groups)
        # Only what is added to every page has a subtype. Careless tags make an artifact of anything.
        return bool(
            mark and raw.FPDFPageObjMark_GetParamValueType(mark, b"Subtype") != raw.FPDF_OBJECT_UNKNOWN
        )

    content = []
    unusual = []
    for run in characters.runs:
        if is_unusual(run):
            unusual.append(run)
        else:
            content.append(run)
    result = SortedRuns(content)
    if not unusual:
        return result

    page = _Content(characters, content, usual_height)
    kept = []
    for runs in group_neighbours(unusual, page.are_one_text):
        if page.is_watermark(runs, is_artifact=bool(_artifact_mark(runs[0], groups))):
            result.watermarks.append(runs)
        elif runs[0].is_slanted:
            result.labels.append(runs)
        else:
            kept += runs
    result.ordinary = sorted(content + kept, key=lambda run: run.start)
    return result


class _Content:
    """A page's ordinary text, over which a watermark lies."""

    def __init__(self, characters: Characters, runs: list[Run], usual_height: float) -> None:
        self._characters = characters
        self._runs = runs
        self._usual_height = usual_height

    @cached_property
    def _middles(self) -> list[float]:
        """The y of each run."""
        turns = self._characters.turns
        sides = []
        for run in self._runs:
            sides.append(run.first_sides if run.turns == turns else self._characters.sides(run.start, turns))
        return [(top + bottom) / 2 for _, top, _, bottom in sides]

    def are_one_text(self, run: Run, following: Run) -> bool:
        """Return whether `following` goes on where `run` ends."""
        between = self._characters.text[run.end : following.start]
        if run.is_slanted != following.is_slanted or between.strip():
            return False
        last = self._characters.origin(run.end - 1)
        first = self._characters.origin(following.start)
        across = first.left - last.left
        down = first.top - last.top
        size = self._characters.font_size(run.start)
        angle = self._characters.direction(run.start)
        off_line = abs(down * math.cos(angle) - across * math.sin(angle))
        return off_line < _OFF_LINE * size or math.hypot(across, down) < _NEXT_LETTER * size

    def is_watermark(self, runs: list[Run], is_artifact: bool) -> bool:
        """Return whether some text that is slanted, large or an artifact is laid over the page."""
        first = runs[0]
        if is_artifact and self._is_amid(first):
            return True
        text = self._characters.text
        letters = [index for index in range(first.start, runs[-1].end) if text[index].isalnum()]
        if not first.is_slanted:
            return len(letters) >= _FEWEST_LETTERS and self._covers_text(letters)
        is_large = self._characters.font_size(first.start) > _LARGE * self._usual_height
        return is_large or _is_pale(first) or self._crosses_text(letters)

    def _is_amid(self, run: Run) -> bool:
        """Return whether a run is not above or below all the content, as a header or a footer is."""
        box = self._characters.box(run.start)
        return bool(self._middles) and min(self._middles) < box.bottom and box.top < max(self._middles)

    def _covers_text(self, letters: list[int]) -> bool:
        """Return whether the middle of a line of text runs through some large letters."""
        first = self._upright(self._characters.ink(letters[0]))
        last = self._upright(self._characters.ink(letters[-1]))
        lines = self._lines_between(max(first.top, last.top), min(first.bottom, last.bottom))
        return any(line.left < last.right and first.left < line.right for line in lines)

    def _crosses_text(self, letters: list[int]) -> bool:
        """Return whether the centre of one of some slanted letters is on a line of text."""
        for index in letters:
            ink = self._upright(self._characters.ink(index))
            if any(line.left < ink.centre < line.right for line in self._lines_between(ink.top, ink.bottom)):
                return True
        return False

    def _lines_between(self, top: float, bottom: float) -> list[Box]:
        """Return the box of each run whose middle is between two heights."""
        lines = []
        for run, middle in zip(self._runs, self._middles, strict=True):
            if top < middle < bottom:
                last = self._characters.box(run.end - 1)
                lines.append(self._characters.box(run.start)._replace(right=last.right))
        return lines

    def _upright(self, box: Box) -> Box:
        return box.turned_back(self._characters.turns)


def _usual_height(runs: list[Run]) -> float:
    return statistics.median_low([run.height for run in runs] or [0])


def _artifact_mark(run: Run, groups: dict[bytes, Any]) -> Any:
    """Return the mark with which the file says that a run, or its group, is no part of the content."""
    mark = _own_artifact_mark(run.drawn)
    if mark is None and groups and (group := groups.get(bytes(run.drawn))):
        return _own_artifact_mark(group)
    return mark


def _own_artifact_mark(page_object: Any) -> Any:
    mark_count = raw.FPDFPageObj_CountMarks(page_object)
    if mark_count < 1 or raw.FPDFPageObj_GetMarkedContentID(page_object) >= 0:  # it is tagged content
        return None
    name = (raw.FPDF_WCHAR * (len(_ARTIFACT) // 2))()
    for index in range(mark_count):
        mark = raw.FPDFPageObj_GetMark(page_object, index)
        raw.FPDFPageObjMark_GetName(mark, name, len(_ARTIFACT), ctypes.c_ulong())
        if bytes(name) == _ARTIFACT:
            return mark
    return None


def _is_pale(run: Run) -> bool:
    """Return whether a run is faint or see-through. Plain white is for a label on something dark."""
    red, green, blue, opacity = (ctypes.c_uint() for _ in range(4))
    raw.FPDFPageObj_GetFillColor(run.drawn, red, green, blue, opacity)
    lightness = (red.value + green.value + blue.value) / 3 / _WHITE
    return opacity.value < _WHITE or _PALE < lightness < 1
