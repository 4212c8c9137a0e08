"""The command export."""

import contextlib
import sys
from argparse import Namespace
from pathlib import Path

from harness.reports import export as exports
from harness.store.run_folder import RunFolder
from settings import Settings, UserError

_BY_SUFFIX = {".csv": "csv", ".jsonl": "jsonl", ".json": "jsonl", ".eval": "inspect"}


def export(arguments: Namespace, settings: Settings) -> int:
    folder, out = RunFolder(arguments.folder), arguments.out
    folder.info()
    kind = arguments.format or (_BY_SUFFIX.get(out.suffix.lower()) if out else "jsonl")
    if not kind:
        raise UserError(f"{out.name} is neither .jsonl nor .csv nor .eval. Rename it, or pass --format.")
    if arguments.correct_only and kind != "messages":
        raise UserError("--correct-only goes with --format messages.")
    if kind == "otlp":
        from harness.integrations.otlp import Collector

        with contextlib.closing(Collector(settings)) as collector:
            sent = sum(collector.send(repeat, repeat.rows().values()) for repeat in folder.repeats())
        print(f"Sent {sent} spans.")
        return 0
    path: Path = out or folder.path / exports.FILE_NAMES[kind]
    for warning in exports.write(folder, kind, path, arguments.partial, arguments.correct_only):
        print(warning, file=sys.stderr)
    print(path)
    return 0
