"""Compare the file readers with other converters, on public files. docs/figures.md has the method.

    python -m benchmarks.readers download FOLDER
    python -m benchmarks.readers score FOLDER [--half unseen] [--peers PYTHON] [--rounds N]
    python -m benchmarks.readers sheets

References need Chromium, LibreOffice with Base, pdftotext and msgconvert. They and the peers' texts stay in
FOLDER/cache. Some files link to other sites, so score with the network off (on Linux, `unshare -rn`).
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from benchmarks.readers import corpus, report
from benchmarks.readers.references import references
from benchmarks.readers.scores import Reference, phrases

_ROOT = Path(__file__).resolve().parents[2]
_PEERS = ("markitdown", "trafilatura", "docling")
_PAGES = ("article", "page")
_ROWS = (10_000, 100_000)


def run(reader: str, files: dict[Path, list[str]], python: str = sys.executable, tree: Path = _ROOT) -> Any:
    """Have one process read the files, and find the phrases given for each. See timed.py.

    It first reads a copy of the smallest file of each type, so that loading libraries counts as start-up.
    """
    smallest = {file.suffix: file for file in sorted(files, key=lambda file: -file.stat().st_size)}
    with tempfile.TemporaryDirectory() as folder:
        job, result = Path(folder, "job.json"), Path(folder, "result.json")
        copies = [str(shutil.copyfile(file, Path(folder, f"first{end}"))) for end, file in smallest.items()]
        job.write_text(json.dumps({"warm_up": copies, "files": {str(file): files[file] for file in files}}))
        command = [python, "-I", Path(__file__).with_name("timed.py"), reader, job, result]
        done = subprocess.run(command, cwd=tree, capture_output=True, text=True, errors="replace")
        if done.returncode:
            sys.exit(f"{reader} could not be run:\n{done.stderr[-2000:]}")
        return json.loads(result.read_bytes())


def download(arguments: argparse.Namespace) -> None:
    for half in corpus.HALVES:
        for entry in corpus.listed(half):
            corpus.download(entry, arguments.folder / half, arguments.source)


def score(arguments: argparse.Namespace) -> None:
    folder, half = arguments.folder.resolve(), arguments.half
    files = {entry: folder / half / entry.name for entry in corpus.listed(half)}
    if not all(file.exists() for file in files.values()):
        sys.exit(f"{folder / half} lacks files. Run the download command first.")
    cache = folder / "cache" / half
    cache.mkdir(parents=True, exist_ok=True)
    for file, reference in references([f for f in files.values() if not (cache / f"{f.name}.json").exists()]):
        (cache / f"{file.name}.json").write_text(json.dumps(reference))
    for peer in _PEERS if arguments.peers else ():
        if not (cache / f"{peer}.json").exists():
            given = {file: [] for entry, file in files.items() if _is_for(peer, entry)}
            (cache / f"{peer}.json").write_text(json.dumps(run(peer, given, arguments.peers)))

    chosen = [entry for entry in files if not arguments.kind or entry.kind in arguments.kind]
    wanted = {entry: Reference(*json.loads((cache / f"{entry.name}.json").read_bytes())) for entry in chosen}
    job = {files[entry]: phrases(wanted[entry]) if entry.kind in _PAGES else [] for entry in chosen}
    runs = {"ours": run("ours", job, tree=arguments.tree)}
    for _ in range(arguments.rounds - 1):  # in turn, so that a slow minute of the machine costs neither
        _keep_quickest(runs["ours"], run("ours", {file: [] for file in job}, tree=arguments.tree))
        if arguments.peers:
            kept = json.loads((saved := cache / "markitdown.json").read_bytes())
            _keep_quickest(kept, run("markitdown", {file: [] for file in job}, arguments.peers))
            saved.write_text(json.dumps(kept))
    if arguments.save:
        arguments.save.write_text(json.dumps(runs["ours"]))
    for reader in ("before", *_PEERS):
        if (cache / f"{reader}.json").exists():
            runs[reader] = json.loads((cache / f"{reader}.json").read_bytes())
    scores = {
        reader: [report.score(e, wanted[e], done["files"][e.name]) for e in chosen if e.name in done["files"]]
        for reader, done in runs.items()
    }
    report.print_tables(scores, {reader: done["start_up"] for reader, done in runs.items()})
    for reader in (reader for reader in scores if reader not in _PEERS):
        report.print_pages(reader, scores, wanted)
    if arguments.worst:
        report.print_worst(scores["ours"], arguments.worst)


def _keep_quickest(kept: Any, new: Any) -> None:
    kept["start_up"] = min(kept["start_up"], new["start_up"])
    for name, reading in new["files"].items():
        kept["files"][name]["seconds"] = min(kept["files"][name]["seconds"], reading["seconds"])


def _is_for(peer: str, entry: corpus.Entry) -> bool:
    """Return whether a peer is given a file. Docling needs its layout models for a PDF."""
    return {"trafilatura": entry.kind in _PAGES, "docling": not entry.path.endswith(".pdf")}.get(peer, True)


def sheets(_: argparse.Namespace) -> None:
    import xlsxwriter

    with tempfile.TemporaryDirectory() as folder:
        files = {count: Path(folder, f"{count}.xlsx") for count in (1, *_ROWS)}
        for count, file in files.items():
            with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as book:
                sheet = book.add_worksheet()
                sheet.write_row(0, 0, ["Order", "Day", "Item", "Units", "Price", "Total"])
                for n in range(1, count + 1):
                    day = date(2020, 1, 1) + timedelta(n % 1000)
                    sheet.write_row(n, 0, [f"order {n}", day, f"item {n % 97}", n % 13, n % 400 / 4])
                    sheet.write_formula(n, 5, f"=D{n + 1}*E{n + 1}", value=n % 13 * (n % 400 / 4))
        readings = run("ours", {file: [] for file in files.values()})["files"]
    for count in _ROWS:
        reading = readings[files[count].name]
        if f"order {count}|" not in reading["text"]:
            sys.exit(f"The sheet of {count:,} rows was not read to its end. {reading['error']}")
        print(f"{count:,} rows: {reading['seconds']:.1f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    commands.add_parser("sheets", help="time two long sheets").set_defaults(command=sheets)
    getting = commands.add_parser("download", help="download the files in files.tsv")
    scoring = commands.add_parser("score", help="score one half")
    for command, function in ((getting, download), (scoring, score)):
        command.add_argument("folder", type=Path, metavar="FOLDER")
        command.set_defaults(command=function)
    getting.add_argument("--source", default=corpus.RAW_GITHUB, help="or a folder of clones named owner+name")
    kinds = sorted({entry.kind for entry in corpus.listed("dev")})
    scoring.add_argument("--half", choices=corpus.HALVES, default="dev")
    scoring.add_argument("--kind", nargs="+", choices=kinds)
    scoring.add_argument(
        "--peers", metavar="PYTHON", help=f"of an environment with {', '.join(_PEERS)}, psutil"
    )
    scoring.add_argument(
        "--rounds", type=int, default=1, help="time us and markitdown so often; keep the best"
    )
    scoring.add_argument("--tree", type=Path, default=_ROOT, help="score another checkout's readers")
    scoring.add_argument(
        "--save", type=Path, help="save our texts; FOLDER/cache/HALF/before.json is compared"
    )
    scoring.add_argument("--worst", type=int, metavar="N", help="show what the N worst files lack")
    arguments = parser.parse_args()
    if getattr(arguments, "worst", None) and arguments.half == "unseen":
        parser.error("--worst is for the dev half: the other must stay unseen")
    arguments.command(arguments)


if __name__ == "__main__":
    main()
