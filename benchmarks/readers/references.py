"""What each file holds, according to programs that none of the compared readers uses."""

import contextlib
import csv
import email.policy
import itertools
import posixpath
import re
import subprocess
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

from benchmarks.readers import libreoffice
from benchmarks.readers.corpus import answer_file
from benchmarks.readers.scores import Reference

_PROSE_WORDS = 5  # a PDF line of this many words runs on into the next such line
_SELF_CLOSED = re.compile(r"<(title|script)\b[^<>]*/>")  # XHTML allows <title/>, but in HTML it never ends
_VISIBLE_TEXT_AND_ROWS = """whole => {
    const root = (!whole && document.querySelector("main")) || document.body;
    const rows = [...root.querySelectorAll("tr")]
        .filter(r => r.checkVisibility() && !r.querySelector("table"));
    return [root.innerText, rows.map(row => [...row.cells].map(cell => cell.innerText))];
}"""


def references(files: list[Path]) -> Iterator[tuple[Path, Reference]]:
    """Yield each file with its reference. A file that LibreOffice cannot open is left out."""
    yield from libreoffice.references([file for file in files if libreoffice.reads(file)])
    other_files = [file for file in files if not libreoffice.reads(file)]
    if other_files:
        with offline_tab() as tab:
            for file in other_files:
                yield file, _reference(file, tab)


@contextlib.contextmanager
def offline_tab() -> Iterator[Any]:
    """Open a tab in Chromium that runs no scripts and loads nothing."""
    from playwright.sync_api import sync_playwright

    from settings import Settings
    from tools.web.find_chromium import find_chromium

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(Settings()))
        tab = browser.new_page(java_script_enabled=False, offline=True)
        tab.route("**/*", lambda route: route.abort())
        yield tab


def _reference(file: Path, tab: Any) -> Reference:
    match file.suffix:
        case ".pdf":
            return Reference(_pdf_passages(file), _icdar_rows(answer_file(file)))
        case ".html":
            return _web_page(file, tab)
        case ".csv":
            return _csv(file)
        case ".epub":
            return _book(file, tab)
        case ".msg":
            return _mail(_output("msgconvert", "--outfile", "-", file), tab)
    return _mail(file.read_bytes(), tab)


def _output(*command: str | Path) -> bytes:
    return subprocess.run(command, capture_output=True, check=True).stdout


def _rendered(html: str, tab: Any, whole: bool = True) -> Reference:
    """Return what the browser shows of a page. Unless `whole`, that is its `<main>`, if it has one."""
    tab.set_content(html, wait_until="domcontentloaded")
    text, rows = tab.evaluate(_VISIBLE_TEXT_AND_ROWS, whole)
    return Reference(re.split(r"[\n\t]+", text), rows)


def _web_page(file: Path, tab: Any) -> Reference:
    """Return the article that the page's test suite expects, or else the page's main content."""
    article = answer_file(file)
    if article.exists():
        return _rendered(article.read_text("utf-8"), tab)
    return _rendered(file.read_text("utf-8"), tab, whole=False)


def _csv(file: Path) -> Reference:
    with file.open(encoding="utf-8-sig", newline="") as lines:
        rows = list(csv.reader(lines))
    cells = list(itertools.chain.from_iterable(rows))
    return Reference(cells, rows)


def _pdf_passages(file: Path) -> list[str]:
    """Return poppler's lines, joined where they are prose, so that a table may be read in any direction."""
    passages = []
    all_lines = _output("pdftotext", file, "-").decode().splitlines()
    for is_prose, lines in itertools.groupby(all_lines, lambda line: len(line.split()) >= _PROSE_WORDS):
        if is_prose:
            passages.append("\n".join(lines))
        else:
            passages.extend(lines)
    return passages


def _icdar_rows(answer: Path) -> list[list[str]]:
    """Return the rows that people marked up for the ICDAR 2013 table competition, if there are any."""
    if not answer.exists():
        return []
    rows = []
    for region in ElementTree.parse(answer).iter("region"):
        cells_by_row = defaultdict(list)
        for cell in region.iter("cell"):
            row = int(cell.attrib["start-row"])
            column = int(cell.attrib["start-col"])
            cells_by_row[row].append((column, cell.findtext("content", "")))
        for row in sorted(cells_by_row):
            rows.append([text for _, text in sorted(cells_by_row[row])])
    return rows


def _book(file: Path, tab: Any) -> Reference:
    passages = []
    rows = []
    for html in _chapters(file):
        chapter = _rendered(html, tab)
        passages += chapter.passages
        rows += chapter.rows
    return Reference(passages, rows)


def _chapters(file: Path) -> Iterator[str]:
    """Yield the HTML of an EPUB's chapters, in reading order."""
    with zipfile.ZipFile(file) as book:
        index = next(name for name in book.namelist() if name.endswith(".opf"))
        package = ElementTree.fromstring(book.read(index))
        addresses = {item.get("id"): item.attrib["href"] for item in package.iterfind(".//{*}item")}
        for chapter in package.iterfind(".//{*}itemref"):
            address = addresses[chapter.get("idref")]
            path = posixpath.join(posixpath.dirname(index), unquote(address))
            yield _SELF_CLOSED.sub("", book.read(path).decode())


def _mail(content: bytes, tab: Any) -> Reference:
    """Return a message's subject, and its plain text or else its HTML."""
    message = email.message_from_bytes(content, policy=email.policy.default)
    passages = [str(message["subject"] or "")]
    body = message.get_body(("plain", "html"))
    if body and body.get_content_subtype() == "html":
        passages += _rendered(body.get_content(), tab).passages
    elif body:
        passages += body.get_content().splitlines()
    return Reference(passages, rows=[])
