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
def ours() -> Iterator[Read]:
    sys.path.insert(0, str(Path.cwd()))
    from agent.sandbox import Sandbox
    from agent.sandbox.workspace import workspace
    from settings import Settings
    from tools import ToolContext
    from tools.builtin import read

    settings = Settings()
    with workspace() as folder, contextlib.closing(Sandbox(folder, settings)) as sandbox:
        context = ToolContext(
            settings, folder, isolated=sandbox.call, note=lambda kind, /, **data: None, models=_NoModels()
        )

        def read_copy(file: Path, find: str | None = None) -> str:
            if not (folder / file.name).exists():
                shutil.copyfile(file, folder / file.name)
            return read(context, file.name, find=find)

        yield read_copy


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


_READERS = {"ours": ours, "markitdown": markitdown, "trafilatura": trafilatura, "docling": docling}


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
