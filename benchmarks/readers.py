"""Compare the file readers with markitdown: coverage, time, peak memory, and growth with sheet length.

    python benchmarks/readers.py FOLDER [--markitdown PYTHON]

FOLDER has a manifest.json: a list of {"file": name, "expect": [strings that a faithful reading has]}.
PYTHON is the interpreter of a separate environment with `markitdown[docx,pdf,pptx,xls,xlsx]`.
Each file is read in a new process. `cold` is all of that process, and `warm` is a second read in it.
"""

import argparse
import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

_ROWS = (10_000, 100_000)
_SAMPLE_SECONDS = 0.02


class Result(NamedTuple):
    text: str
    cold: float
    warm: float
    megabytes: float


class _NoModels:
    def show(self, image: bytes) -> bool:
        return False

    def ask(self, prompt: str) -> None:
        return None

    def watch(self, *_: object) -> None:
        return None

    def describe(self, images: list[bytes], question: str) -> None:
        return None

    def transcribe(self, audio: bytes, file_name: str) -> None:
        return None


@contextlib.contextmanager
def _ours(file: Path) -> Iterator[Callable[[], str]]:
    import threading

    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    from agent.sandbox.parsers import Parsers
    from agent.sandbox.workspace import workspace
    from settings import Settings
    from tools import ToolContext
    from tools.files.reading import file_text

    with workspace() as folder, contextlib.closing(Parsers(folder, Settings(), threading.Event())) as parsers:
        context = ToolContext(Settings(), folder, parsers, lambda kind, /, **data: None, _NoModels())
        copy = shutil.copyfile(file, folder / file.name)
        yield lambda: file_text(context, copy)


@contextlib.contextmanager
def _markitdown(file: Path) -> Iterator[Callable[[], str]]:
    from markitdown import MarkItDown

    converter = MarkItDown()
    yield lambda: str(converter.convert(file).markdown)


def _child(reader: str, file: Path, report: Path) -> None:
    with {"ours": _ours, "markitdown": _markitdown}[reader](file) as read:
        text, first_done = read(), time.time()
        read()
        report.write_text(json.dumps([text, first_done, time.time() - first_done]))


def measure(python: str, reader: str, file: Path) -> Result | None:
    """Read a file in a new process. Return the text, times and memory with workers, or None if it fails."""
    import psutil

    with tempfile.TemporaryDirectory() as folder:
        report, peak, start = Path(folder, "report.json"), 0, time.time()
        command = [python, __file__, "--child", reader, str(file), str(report)]
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(_SAMPLE_SECONDS)
        if not report.exists():
            return None
        text, first_done, warm = json.loads(report.read_text())
    return Result(text, first_done - start, warm, peak / 2**20)


def compare(folder: Path, pythons: dict[str, str]) -> None:
    entries = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
    entries = [entry for entry in entries if entry.get("needs") != "speech"]
    print(f"{'':48}" + "".join(f"{reader:>36}" for reader in pythons))
    print(f"{'file':48}" + f"{'found':>12}{'cold s':>8}{'warm s':>8}{'MB':>8}" * len(pythons))
    complete = dict.fromkeys(pythons, 0)
    shared: list[dict[str, Result]] = []
    for entry in entries:
        line, read = f"{entry['file'][:47]:48}", {}
        for reader, python in pythons.items():
            result = measure(python, reader, folder / entry["file"])
            text = _folded(result.text) if result else ""
            found = sum(_folded(wanted) in text for wanted in entry["expect"])
            complete[reader] += found == len(entry["expect"])
            line += f"{found:>10}/{len(entry['expect'])}" + (
                _figures(result) if result else f"{'failed':>24}"
            )
            if result and text:
                read[reader] = result
        shared += [read] * (len(read) == len(pythons))
        print(line, flush=True)
    print(f"\nTotal time and peak memory are over the {len(shared)} files that every reader gave text for.")
    for reader in pythons:
        results = [read[reader] for read in shared]
        cold, warm = sum(result.cold for result in results), sum(result.warm for result in results)
        peak = max((result.megabytes for result in results), default=0)
        print(
            f"{reader}: {complete[reader]} of {len(entries)} files complete; "
            f"{cold:.1f} s cold, {warm:.2f} s warm, {peak:.0f} MB"
        )


def growth() -> None:
    import xlsxwriter

    print(f"\n{'our reader, on a sheet of':26}{'cold s':>8}{'warm s':>8}{'MB':>8}")
    seconds = []
    with tempfile.TemporaryDirectory() as folder:
        for count in _ROWS:
            file = Path(folder, f"{count}.xlsx")
            with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as book:
                sheet = book.add_worksheet()
                sheet.write_row(0, 0, ["Order", "Day", "Item", "Units", "Price", "Total"])
                for n in range(1, count + 1):
                    day = date(2020, 1, 1) + timedelta(n % 1000)
                    sheet.write_row(n, 0, [f"order {n}", day, f"item {n % 97}", n % 13, n % 400 / 4])
                    sheet.write_formula(n, 5, f"=D{n + 1}*E{n + 1}", value=n % 13 * (n % 400 / 4))
            result = measure(sys.executable, "ours", file)
            if not result or f"order {count}|" not in result.text:
                sys.exit(f"The sheet of {count:,} rows was not read to its end.")
            print(f"{f'{count:,} rows':26}{_figures(result)}", flush=True)
            seconds.append(result.warm)
    print(f"{_ROWS[1] // _ROWS[0]} times the rows took {seconds[1] / seconds[0]:.1f} times as long.")


def _figures(result: Result) -> str:
    return f"{result.cold:8.2f}{result.warm:8.2f}{result.megabytes:8.0f}"


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def main() -> None:
    if sys.argv[1:2] == ["--child"]:
        _child(sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]))
        return
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--markitdown", metavar="PYTHON")
    arguments = parser.parse_args()
    if not (arguments.folder / "manifest.json").is_file():
        parser.error(f"{arguments.folder} has no manifest.json")
    if arguments.markitdown and not shutil.which(arguments.markitdown):
        parser.error(f"{arguments.markitdown} is not a program; give the path of a Python interpreter")
    others = {"markitdown": arguments.markitdown} if arguments.markitdown else {}
    compare(arguments.folder, {"ours": sys.executable, **others})
    growth()


if __name__ == "__main__":
    main()
