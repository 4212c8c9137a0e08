"""What each file holds, according to its publisher, or to programs that none of the compared readers uses."""

import csv
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.readers import libreoffice
from benchmarks.readers.corpus import answer_file
from benchmarks.readers.references import offline_tab
from benchmarks.tables import browser, corpus, poppler
from benchmarks.tables.corpus import Entry, Label
from benchmarks.tables.opendocument import flat_content
from benchmarks.tables.reference import Cell, Content, Reference, Table

_FLAT_FORMATS = {"sheet": "fods", "docx": "fodt"}
_FORMULA = re.compile(rb"<f\b[^<>]*(?:/>|>[^<>]*</f>)")  # <f>A1*2</f>, or <f t="shared" si="0"/>


def references(files: dict[Path, Entry]) -> Iterator[tuple[Path, Reference]]:
    """Yield each file with its reference."""
    labels = corpus.labels()
    for kind, flat_format in _FLAT_FORMATS.items():
        batch = [file for file, entry in files.items() if entry.kind == kind]
        with tempfile.TemporaryDirectory() as folder:
            originals = {_copy_without_formulas(file, Path(folder)): file for file in batch}
            for copy, xml in libreoffice.convert(list(originals), flat_format):
                yield originals[copy], _labelled(flat_content(xml), labels[copy.name])

    other_files = {file: entry for file, entry in files.items() if entry.kind not in _FLAT_FORMATS}
    if other_files:
        with offline_tab() as tab:
            for file, entry in other_files.items():
                yield file, _reference(file, entry.kind, labels.get(file.name, []), tab)


def _copy_without_formulas(file: Path, folder: Path) -> Path:
    """Copy a file. An XLSX keeps only its saved results, as LibreOffice would draw RAND() anew."""
    if file.suffix != ".xlsx":
        return shutil.copyfile(file, folder / file.name)
    with zipfile.ZipFile(file) as book, zipfile.ZipFile(folder / file.name, "w") as copy:
        for name in book.namelist():
            content = book.read(name)
            copy.writestr(name, _FORMULA.sub(b"", content) if name.startswith("xl/worksheets/") else content)
    return folder / file.name


def _reference(file: Path, kind: str, labels: list[Label], tab: Any) -> Reference:
    match kind:
        case "html":
            return _labelled(browser.web_page(file.read_text("utf-8", "replace"), tab).content, labels)
        case "article":
            return _article(file, labels, tab)
        case "csv":
            return _csv(file)
    words = poppler.first_page_words(file)
    tables = [_table(poppler.labelled_cells(words, label), label) for label in labels]
    return Reference(tables, " ".join(word.text for word in words))


def _table(cells: list[Cell], label: Label) -> Table:
    first, last_of_header = label.header
    header = [cell for cell in cells if first <= cell.row <= last_of_header]
    body = [cell for cell in cells if last_of_header < cell.row <= label.last]
    return Table(header, body, label.minus)


def _labelled(content: Content, labels: list[Label]) -> Reference:
    return Reference([_table(content.grids[label.table - 1], label) for label in labels], content.text)


def _article(file: Path, labels: list[Label], tab: Any) -> Reference:
    """Return every table in the publisher's XML of an article. Its `thead` is the header, unless labelled."""
    page = browser.article(answer_file(file).read_text("utf-8"), tab)
    label_by_table = {label.table: label for label in labels}
    tables = []
    for index, cells in enumerate(page.content.grids):
        if cells:
            as_published = Label([1, page.head_rows[index]], last=cells[-1].row)
            tables.append(_table(cells, label_by_table.get(index + 1, as_published)))
    return Reference(tables, f"{page.content.text} {poppler.text_of(file)}")


def _csv(file: Path) -> Reference:
    """Read a CSV file with the encoding, delimiter and counts of lines that the Pollock survey gives."""
    survey = json.loads(answer_file(file).read_bytes())
    with file.open(encoding=survey["encoding"], newline="") as lines:
        rows = list(csv.reader(lines, delimiter=survey["delimiter"]))
    cells = []
    for row, texts in enumerate(rows, start=1):
        cells += [Cell(row, column, text) for column, text in enumerate(texts, start=1) if text.strip()]
    preamble = int(survey["preamble_lines"])
    header = [preamble + 1, preamble + int(survey["header_lines"])]
    label = Label(header, last=len(rows) - int(survey["footnote_lines"]))
    return Reference([_table(cells, label)], " ".join(cell.text for cell in cells))
