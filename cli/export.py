"""The command export."""

import contextlib
import sys
from argparse import Namespace
from pathlib import Path

from harness.reports import export as exports
from harness.store.run_folder import EXPORT_NAMES, RunFolder
from settings import Settings, UserError

_FORMAT_BY_SUFFIX = {".csv": "csv", ".jsonl": "jsonl", ".json": "jsonl", ".eval": "inspect"}


def export(arguments: Namespace, settings: Settings) -> int:
    """Write a run to a file and print its path, or send the run's traces to a collector."""
    folder = RunFolder(arguments.folder)
    folder.info()  # this raises if the folder is no run
    kind = arguments.format or _format_of(arguments.out)
    if arguments.correct_only and kind != "messages":
        raise UserError("--correct-only goes with --format messages.")
    if kind == "otlp":
        _send_traces(folder, settings)
        return 0

    path = arguments.out or folder.path / EXPORT_NAMES[kind]
    warnings = exports.write(folder, kind, path, arguments.partial, arguments.correct_only)
    for warning in warnings:
        print(warning, file=sys.stderr)
    print(path)
    return 0


def _format_of(out: Path | None) -> str:
    """Return the format that a file's name implies. Without a file, it is the leaderboard's."""
    if out is None:
        return "jsonl"
    suffix = out.suffix.lower()
    if suffix not in _FORMAT_BY_SUFFIX:
        raise UserError(f"{out.name} is neither .jsonl nor .csv nor .eval. Rename it, or pass --format.")
    return _FORMAT_BY_SUFFIX[suffix]


def _send_traces(folder: RunFolder, settings: Settings) -> None:
    from harness.integrations.otlp import Collector

    with contextlib.closing(Collector(settings)) as collector:
        span_count = collector.send_run(folder)
    print(f"Sent {span_count} spans.")
