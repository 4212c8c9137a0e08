"""A PDF's text according to pdftotext, and the cells that a label's edges cut out of its first page."""

import bisect
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from openpyxl.worksheet.cell_range import CellRange

from benchmarks.tables.corpus import Label
from benchmarks.tables.reference import Cell

_LINE_POINTS = 5  # words whose middles are nearer in height than this are on one line


class Word(NamedTuple):
    """A word, and its middle in points from the top left of the page."""

    x: float
    y: float
    text: str


def text_of(file: Path, *options: str) -> str:
    return subprocess.run(["pdftotext", *options, file, "-"], capture_output=True, check=True).stdout.decode()


def first_page_words(file: Path) -> list[Word]:
    page = ElementTree.fromstring(text_of(file, "-bbox", "-l", "1"))
    words = []
    for word in page.iterfind(".//{*}word"):
        box = {name: float(points) for name, points in word.attrib.items()}
        words.append(Word((box["xMin"] + box["xMax"]) / 2, (box["yMin"] + box["yMax"]) / 2, word.text))
    return words


def labelled_cells(words: list[Word], label: Label) -> list[Cell]:
    """Return the cells between a label's edges, each with the words whose middles lie in it."""
    merged_at = {}
    for area in map(CellRange, label.merged.split()):
        cell = Cell(area.min_row, area.min_col, "", area.size["columns"], area.size["rows"])
        merged_at.update(dict.fromkeys(area.cells, cell))

    words_by_cell = defaultdict(list)
    for word in words:
        row = bisect.bisect(label.rows, word.y)
        column = bisect.bisect(label.columns, word.x)
        if 0 < row < len(label.rows) and 0 < column < len(label.columns):
            words_by_cell[merged_at.get((row, column), Cell(row, column, ""))].append(word)
    return sorted(cell._replace(text=_in_reading_order(inside)) for cell, inside in words_by_cell.items())


def _in_reading_order(words: list[Word]) -> str:
    lines: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.y):
        if not lines or word.y - lines[-1][0].y > _LINE_POINTS:
            lines.append([])
        lines[-1].append(word)
    texts = []
    for line in lines:
        texts += [word.text for word in sorted(line)]
    return " ".join(texts)
