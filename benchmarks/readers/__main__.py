"""Compare the file readers with other converters, on public files. docs/figures.md has the method.

    python -m benchmarks.readers download FOLDER
    python -m benchmarks.readers score FOLDER [--half unseen] [--peers PYTHON] [--rounds N]
    python -m benchmarks.readers sheets

References need Chromium, LibreOffice with Base, pdftotext and msgconvert. They and the peers' texts stay in
FOLDER/cache. Some files link to other sites, so score with the network off (on Linux, `unshare -rn`).
"""

import argparse
import json
import sys
from pathlib import Path

from benchmarks.readers import corpus, report
from benchmarks.readers.corpus import Entry
from benchmarks.readers.long_sheets import time_long_sheets
from benchmarks.readers.readings import BEFORE, OURS, PEERS, ROOT, Readings, read_files
from benchmarks.readers.references import references
from benchmarks.readers.scores import Reference, phrases

_TIMED_PEER = "markitdown"  # the one that is timed again in each round


def download(arguments: argparse.Namespace) -> None:
    for half in corpus.HALVES:
        for entry in corpus.listed(half):
            corpus.download(entry, arguments.folder / half, arguments.source)


def score(arguments: argparse.Namespace) -> None:
    folder = arguments.folder.resolve()
    half = folder / arguments.half
    files = {entry: half / entry.name for entry in corpus.listed(arguments.half)}
    if not all(file.exists() for file in files.values()):
        sys.exit(f"{half} lacks files. Run the download command first.")

    cache = folder / "cache" / arguments.half
    cache.mkdir(parents=True, exist_ok=True)
    _cache_references(cache, list(files.values()))
    if arguments.peers:
        _cache_peers(cache, files, arguments.peers)

    if arguments.kind:
        files = {entry: file for entry, file in files.items() if entry.kind in arguments.kind}
    expected = {entry: _cached_reference(cache, entry) for entry in files}
    ours = _our_readings(arguments, cache, files, expected)
    if arguments.save:
        ours.save(arguments.save)

    readings = {OURS: ours}
    for reader in (BEFORE, *PEERS):
        saved = cache / f"{reader}.json"
        if saved.exists():
            readings[reader] = Readings.load(saved)
    report.print_report(readings, expected, worst_count=arguments.worst)


def sheets(arguments: argparse.Namespace) -> None:
    time_long_sheets()


def _cache_references(cache: Path, files: list[Path]) -> None:
    new_files = [file for file in files if not (cache / f"{file.name}.json").exists()]
    for file, reference in references(new_files):
        (cache / f"{file.name}.json").write_text(json.dumps(reference))


def _cached_reference(cache: Path, entry: Entry) -> Reference:
    passages, rows = json.loads((cache / f"{entry.name}.json").read_bytes())
    return Reference(passages, rows)


def _cache_peers(cache: Path, files: dict[Entry, Path], python: str) -> None:
    """Have each peer read its files, unless it has done so before."""
    for peer in PEERS:
        saved = cache / f"{peer}.json"
        if not saved.exists():
            given = [file for entry, file in files.items() if _is_for(peer, entry)]
            read_files(peer, given, python=python).save(saved)


def _is_for(peer: str, entry: Entry) -> bool:
    """Return whether a peer is given a file."""
    if peer == "trafilatura":
        return entry.is_web_page
    if peer == "docling":  # it needs its layout models for a PDF
        return not entry.path.endswith(".pdf")
    return True


def _our_readings(
    arguments: argparse.Namespace, cache: Path, files: dict[Entry, Path], expected: dict[Entry, Reference]
) -> Readings:
    """Have our readers read the files. Further rounds time them and one peer again, and keep the best."""
    paths = list(files.values())
    to_find = {file: phrases(expected[entry]) for entry, file in files.items() if entry.is_web_page}
    ours = read_files(OURS, paths, to_find, tree=arguments.tree)
    for _ in range(arguments.rounds - 1):  # in turn, so that a slow minute of the machine costs neither
        ours.keep_best_times(read_files(OURS, paths, tree=arguments.tree))
        if arguments.peers:
            saved = cache / f"{_TIMED_PEER}.json"
            theirs = Readings.load(saved)
            theirs.keep_best_times(read_files(_TIMED_PEER, paths, python=arguments.peers))
            theirs.save(saved)
    return ours


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)

    timing = commands.add_parser("sheets", help="time two long sheets")
    timing.set_defaults(command=sheets)

    getting = commands.add_parser("download", help="download the files in files.tsv")
    getting.set_defaults(command=download)
    getting.add_argument("folder", type=Path, metavar="FOLDER")
    getting.add_argument("--source", default=corpus.RAW_GITHUB, help="or a folder of clones named owner+name")

    kinds = sorted({entry.kind for entry in corpus.listed("dev")})
    scoring = commands.add_parser("score", help="score one half")
    scoring.set_defaults(command=score)
    scoring.add_argument("folder", type=Path, metavar="FOLDER")
    scoring.add_argument("--half", choices=corpus.HALVES, default="dev")
    scoring.add_argument("--kind", nargs="+", choices=kinds)
    scoring.add_argument(
        "--peers", metavar="PYTHON", help=f"of an environment with {', '.join(PEERS)}, psutil"
    )
    scoring.add_argument(
        "--rounds", type=int, default=1, help="time us and markitdown so often; keep the best"
    )
    scoring.add_argument("--tree", type=Path, default=ROOT, help="score another checkout's readers")
    scoring.add_argument(
        "--save", type=Path, help="save our texts; FOLDER/cache/HALF/before.json is compared"
    )
    scoring.add_argument("--worst", type=int, metavar="N", help="show what the N worst files lack")
    return parser


def main() -> None:
    parser = _parser()
    arguments = parser.parse_args()
    if arguments.command is score and arguments.worst and arguments.half == "unseen":
        parser.error("--worst is for the dev half: the other must stay unseen")
    arguments.command(arguments)


if __name__ == "__main__":
    main()
