"""Score `tables` on public files, beside markitdown and camelot. docs/figures.md has the method.

    python -m benchmarks.tables download FOLDER
    python -m benchmarks.tables score FOLDER [--half unseen] [--peers PYTHON] [--before CHECKOUT] [--misses N]

References need Chromium, LibreOffice and pdftotext. They and the other readers' tables stay in FOLDER/cache.
"""

import argparse
import json
import sys
from pathlib import Path

from benchmarks.readers.corpus import HALVES, RAW_GITHUB
from benchmarks.readers.readings import BEFORE, OURS, ROOT, TIMED, Reading, Readings, read_files
from benchmarks.tables import corpus, report, scores
from benchmarks.tables.alignment import Given
from benchmarks.tables.corpus import Entry
from benchmarks.tables.markdown import markdown_tables
from benchmarks.tables.reference import Cell, Reference, Table
from benchmarks.tables.references import references

_MARKITDOWN = "markitdown"
_CAMELOT = "camelot"
_OUR_TABLES = "our_tables"  # as timed.py calls it


def download(arguments: argparse.Namespace) -> None:
    for half in arguments.half:
        for entry in corpus.listed(half):
            corpus.download(entry, arguments.folder / half, arguments.source)


def score(arguments: argparse.Namespace) -> None:
    folder = arguments.folder.resolve()
    files = {folder / arguments.half / entry.name: entry for entry in corpus.listed(arguments.half)}
    if not all(file.exists() for file in files):
        sys.exit(f"{folder / arguments.half} lacks files. Run the download command first.")
    cache = folder / "cache" / arguments.half
    cache.mkdir(parents=True, exist_ok=True)
    _cache_references(cache, files)
    _cache_others(cache, list(files), arguments)

    files = {file: entry for file, entry in files.items() if file.name.startswith(tuple(arguments.only))}
    readings = {OURS: read_files(_OUR_TABLES, list(files))}
    if arguments.save:
        readings[OURS].save(arguments.save)
    for reader in (BEFORE, _MARKITDOWN, _CAMELOT):
        saved = cache / f"{reader}.json"
        if saved.exists() and not arguments.alone:
            readings[reader] = Readings.load(saved)

    expected = {entry: _cached_reference(cache, entry) for entry in files.values()}
    results = {reader: _scores(reader, readings[reader], expected) for reader in readings}
    report.print_scores(results)
    if arguments.misses:
        report.print_misses(results[OURS], arguments.misses)


def _cache_references(cache: Path, files: dict[Path, Entry]) -> None:
    new_files = {file: entry for file, entry in files.items() if not (cache / f"{file.name}.json").exists()}
    for file, reference in references(new_files):
        (cache / f"{file.name}.json").write_text(json.dumps(reference))


def _cached_reference(cache: Path, entry: Entry) -> Reference:
    saved_tables, text = json.loads((cache / f"{entry.name}.json").read_bytes())
    tables = []
    for header, body, brackets_mean_minus in saved_tables:
        tables.append(Table(list(map(Cell._make, header)), list(map(Cell._make, body)), brackets_mean_minus))
    return Reference(tables, text)


def _cache_others(cache: Path, files: list[Path], arguments: argparse.Namespace) -> None:
    """Have the peers and the earlier checkout read their files, unless they have done so before."""
    saved = cache / f"{BEFORE}.json"
    if arguments.before and not saved.exists():
        read_files(_OUR_TABLES, files, tree=arguments.before, script=ROOT / TIMED).save(saved)
    pdf_files = [file for file in files if file.suffix == ".pdf"]
    for peer, given in {_MARKITDOWN: files, _CAMELOT: pdf_files}.items():
        saved = cache / f"{peer}.json"
        if arguments.peers and not saved.exists():
            read_files(peer, given, python=arguments.peers).save(saved)


def _scores(reader: str, readings: Readings, expected: dict[Entry, Reference]) -> dict[Entry, scores.Score]:
    """Score each file that a reader was given. In one that it could not read, every number is lost."""
    by_file = {}
    for entry, reference in expected.items():
        if entry.name in readings.files:
            by_file[entry] = scores.score(reference, _tables(reader, readings.files[entry.name]))
    return by_file


def _tables(reader: str, reading: Reading) -> list[Given]:
    if reader == _MARKITDOWN:
        return markdown_tables(reading.text)
    tables = json.loads(reading.text or "[]")
    return [Given(table["columns"], table["rows"], table["notes"]) for table in tables]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)

    getting = commands.add_parser("download", help="download the files in files.tsv")
    getting.set_defaults(command=download)
    getting.add_argument("folder", type=Path, metavar="FOLDER")
    getting.add_argument("--half", nargs="+", choices=HALVES, default=HALVES)
    getting.add_argument("--source", default=RAW_GITHUB, help="or a folder of clones named owner+name")

    scoring = commands.add_parser("score", help="score one half")
    scoring.set_defaults(command=score)
    scoring.add_argument("folder", type=Path, metavar="FOLDER")
    scoring.add_argument("--half", choices=HALVES, default="dev")
    scoring.add_argument("--only", nargs="+", default=[""], metavar="START", help="of names, such as docx")
    scoring.add_argument("--alone", action="store_true", help="leave out the other readers")
    scoring.add_argument("--peers", metavar="PYTHON", help="of an environment with the peers and psutil")
    scoring.add_argument("--before", type=Path, metavar="CHECKOUT", help="compare another checkout's readers")
    scoring.add_argument("--save", type=Path, help="save our tables as JSON")
    scoring.add_argument("--misses", type=int, metavar="N", help="show N of each kind of miss in each file")
    return parser


def main() -> None:
    arguments = _parser().parse_args()
    arguments.command(arguments)


if __name__ == "__main__":
    main()
