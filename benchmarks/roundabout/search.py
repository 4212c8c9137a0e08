"""A full-text search of the corpus: SQLite's FTS5, with BM25 and snippets.

It takes the text out of the files itself, so that it owes nothing to the readers of the agent under test.
"""

import contextlib
import json
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import lxml.html
import pypdfium2

MOST_HITS = 10
_SNIPPET_WORDS = 40
_TITLE_WEIGHT = 10
_PATH_WEIGHT = 5
_PHRASE_OR_WORD = re.compile(r'"[^"]*\w[^"]*"|\w+')  # "a phrase" or word
_OPERATOR = re.compile(r"\b(?:site|filetype|inurl|intitle):")  # what follows it counts as plain words
_TAG = re.compile(r"<[^<>]+>")
_FIRST_HEADING = re.compile(r"^(?:# |Title: )(.+)", re.MULTILINE)  # of Markdown, or of a PEP
_STOP_WORDS = frozenset(
    "a an and are as at be by did do does for from had has have how i in is it its many me much my of on or "  # noqa: SIM905
    "s that the their there this to was were what when where which who whose with".split()
)


class Hit(NamedTuple):
    path: str
    title: str
    snippet: str


def build_index(pages: Path, index: Path) -> int:
    """Write an index of every file under `pages`, and return how many there are."""
    files = sorted(path for path in pages.rglob("*") if path.is_file())
    index.unlink(missing_ok=True)
    with contextlib.closing(sqlite3.connect(index)) as database, database:
        database.execute("CREATE VIRTUAL TABLE pages USING fts5(path, title, body, tokenize=porter)")
        for file in files:
            path = file.relative_to(pages).as_posix()
            title, body = _title_and_text(file)
            row = (path, " ".join(title.split()) or path, " ".join(body.split()))
            database.execute("INSERT INTO pages VALUES (?, ?, ?)", row)
    return len(files)


def search(index: Path, query: str) -> list[Hit]:
    """Return the pages that best match any of a query's words and quoted phrases, the best first."""
    terms = []
    for term in _PHRASE_OR_WORD.findall(_OPERATOR.sub("", query.lower())):
        if term not in _STOP_WORDS:
            terms.append('"' + term.strip('"') + '"')
    if not terms:
        return []
    statement = (
        f"SELECT path, title, snippet(pages, 2, '', '', '…', {_SNIPPET_WORDS}) FROM pages "
        f"WHERE pages MATCH ? AND rank MATCH 'bm25({_PATH_WEIGHT}, {_TITLE_WEIGHT}, 1)' ORDER BY rank LIMIT ?"
    )
    with contextlib.closing(sqlite3.connect(index)) as database:
        rows = database.execute(statement, (" OR ".join(dict.fromkeys(terms)), MOST_HITS))
        return [Hit(*row) for row in rows]


def _title_and_text(file: Path) -> tuple[str, str]:
    """Return a file's title, which is empty if it has none, and its words."""
    if file.suffix == ".pdf":
        with contextlib.closing(pypdfium2.PdfDocument(file)) as document:
            return "", " ".join(page.get_textpage().get_text_range() for page in document)
    if file.suffix == ".html":
        page = lxml.html.document_fromstring(file.read_bytes(), lxml.html.HTMLParser(encoding="utf-8"))
        title = page.findtext(".//title") or ""
        for unseen in page.xpath("//head | //script | //style | //noscript | //svg | //nav | //comment()"):
            if unseen.getparent() is not None:
                unseen.drop_tree()
        return title, " ".join(page.itertext())

    text = file.read_text("utf-8", errors="replace")
    if file.suffix == ".json":
        return _factbook_entry(json.loads(text))
    heading = _FIRST_HEADING.search(text)
    if heading:
        return heading[1], text
    return "", text


def _factbook_entry(country: dict[str, Any]) -> tuple[str, str]:
    names = country.get("Government", {}).get("Country name", {})
    name = names.get("conventional short form", {}).get("text", "")
    return f"{name} - The World Factbook", _TAG.sub(" ", " ".join(_labels_and_values(country)))


def _labels_and_values(section: dict[str, Any]) -> Iterator[str]:
    for label, value in section.items():
        if label != "text":
            yield f"{label}:"
        if isinstance(value, dict):
            yield from _labels_and_values(value)
        else:
            yield str(value)
