"""Read files with one reader, in this process, and save each text with its CPU time.

    python timed.py READER JOB.json RESULT.json

This runs in the peers' environment too, so it imports the project only for our own reader.
"""

import contextlib
import json
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import psutil

Read = Callable[..., str]
"""Returns a file's text. Ours also takes `find=`."""

_COUNT_OF_MATCHES = re.compile(r"\[\d+ match(es)? in all")


class _NoModels:
    """Tells the tools that no model is set up."""

    def show(self, image: bytes) -> bool:
        return False

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *arguments: None


@contextlib.contextmanager
def _our_tool(name: str) -> Iterator[Callable[..., Any]]:
    """Start the sandbox of the checkout in the current folder, and yield one of its tools."""
    sys.path.insert(0, str(Path.cwd()))
    from agent.sandbox import Sandbox
    from agent.sandbox.workspace import workspace
    from settings import Settings
    from tools import ToolContext, builtin

    settings = Settings()
    with workspace() as folder, contextlib.closing(Sandbox(folder, settings)) as sandbox:
        context = ToolContext(
            settings, folder, isolated=sandbox.call, note=lambda kind, /, **data: None, models=_NoModels()
        )

        def call_on_copy(file: Path, **options: str) -> Any:
            if not (folder / file.name).exists():
                shutil.copyfile(file, folder / file.name)
            return getattr(builtin, name)(context, file.name, **options)

        yield call_on_copy


@contextlib.contextmanager
def ours() -> Iterator[Read]:
    with _our_tool("read") as read:
        yield read


@contextlib.contextmanager
def our_tables() -> Iterator[Read]:
    """The text is what `tables` returns, as JSON."""
    with _our_tool("tables") as tables:
        yield lambda file: json.dumps(tables(file), default=str)


@contextlib.contextmanager
def camelot() -> Iterator[Read]:
    """The text is JSON, like that of `our_tables`. A table's first row is taken for its header."""
    from camelot import read_pdf

    def read(file: Path) -> str:
        tables = []
        for table in read_pdf(str(file), pages="all", flavor="auto"):
            columns, *rows = table.data
            tables.append({"columns": columns, "rows": rows, "notes": []})
        return json.dumps(tables)

    yield read


@contextlib.contextmanager
def markitdown() -> Iterator[Read]:
    from markitdown import MarkItDown

    converter = MarkItDown()
    yield lambda file: converter.convert(file).markdown


@contextlib.contextmanager
def trafilatura() -> Iterator[Read]:
    from trafilatura import extract

    yield lambda file: extract(file.read_bytes(), output_format="markdown") or ""


@contextlib.contextmanager
def docling() -> Iterator[Read]:
    from docling.document_converter import DocumentConverter

    converter = DocumentConverter()
    yield lambda file: converter.convert(file).document.export_to_markdown(image_placeholder="")


_READERS = {
    reader.__name__: reader for reader in (ours, our_tables, camelot, markitdown, trafilatura, docling)
}


def cpu_seconds() -> float:
    """Return the user and system time of this process and all that it has started."""
    this_process = psutil.Process()
    own = this_process.cpu_times()
    seconds = time.process_time() + own.children_user + own.children_system  # of the children that have ended
    for child in this_process.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            times = child.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
    return seconds


def _text_and_error(read: Read, file: Path, **options: str) -> tuple[str, str]:
    try:
        return read(file, **options), ""
    except Exception as error:
        return "", f"{type(error).__name__}: {error}"


def _reading(read: Read, file: Path, phrases: list[str]) -> dict[str, Any]:
    """Read a file, look for the phrases in it, and return the fields of a `readings.Reading`."""
    started = cpu_seconds()
    text, error = _text_and_error(read, file)
    seconds = cpu_seconds() - started

    found = {}
    for phrase in phrases:
        matches, _ = _text_and_error(read, file, find=phrase)
        found[phrase] = bool(_COUNT_OF_MATCHES.search(matches))
    return {"text": text, "error": error, "seconds": seconds, "found": found}


def main(reader: str, job_file: str, result_file: str) -> None:
    """Do a job, which has `warm_up`, files that count as start-up, and `files`, each with phrases to find."""
    job = json.loads(Path(job_file).read_bytes())
    readings = {}
    with _READERS[reader]() as read:
        for name in job["warm_up"]:
            _text_and_error(read, Path(name))
        start_up = cpu_seconds()
        for name, phrases in job["files"].items():
            file = Path(name)
            readings[file.name] = _reading(read, file, phrases)
    Path(result_file).write_text(json.dumps({"start_up": start_up, "files": readings}))


if __name__ == "__main__":
    main(*sys.argv[1:])
