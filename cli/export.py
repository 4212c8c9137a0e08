"""The command export."""

import contextlib
import sys
from argparse import Namespace
from pathlib import Path

from harness.reports import export as exports
from harness.reports import sweep_export
from harness.reports.sweep_summary import read_sweep_summary
from harness.store.run_folder import EXPORT_NAMES, RunFolder
from harness.store.sweep_folder import SweepFolder
from settings import Settings, UserError

_FORMAT_BY_SUFFIX = {".csv": "csv", ".jsonl": "jsonl", ".json": "jsonl", ".eval": "inspect"}
_SWEEP_FORMAT_BY_SUFFIX = {".csv": "csv", ".md": "markdown", ".markdown": "markdown"}


def export(arguments: Namespace, settings: Settings) -> int:
    """Write a run or a sweep's table to a file and print its path, or send a run's traces to a collector."""
    folder = RunFolder(arguments.folder)
    sweep = SweepFolder(arguments.folder)
    if sweep.exists() and not folder.exists():
        print(_export_sweep(sweep, arguments))
        return 0

    folder.info()  # this raises if the folder is no run
    kind = arguments.format or _format_of(arguments.out)
    if kind == "markdown":
        raise UserError("Markdown is for a sweep's table, and this is one run. Give the sweep's folder.")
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


def _export_sweep(sweep: SweepFolder, arguments: Namespace) -> Path:
    """Write a sweep's table, and return where."""
    out: Path | None = arguments.out
    kind = "markdown"
    if arguments.format:
        kind = arguments.format
    elif out:
        kind = _SWEEP_FORMAT_BY_SUFFIX.get(out.suffix.lower(), "")
    if kind not in sweep_export.FORMATS or arguments.correct_only:
        raise UserError(
            f"{sweep.path} is a sweep, whose table takes --format csv or --format markdown. "
            "For any other export, give the folder of one of its runs."
        )

    runs = read_sweep_summary(sweep)
    table_format = sweep_export.FORMATS[kind]
    path = out or sweep.path / table_format.file_name
    with exports.saving(path) as file:
        file.write(table_format.write(runs))
    if not all(run.done for run in runs):
        print("The sweep is not finished. The table marks the runs that are partial.", file=sys.stderr)
    return path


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
