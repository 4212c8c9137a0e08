"""The commands report, compare, download and replay. Slow imports are late, to keep reports quick."""

import sys
from argparse import Namespace

from cli.text import plain
from harness import reports
from harness.reports import compare as comparison
from harness.reports.export import saving
from harness.store.run_folder import RunFolder
from settings import Settings


def report(arguments: Namespace, settings: Settings) -> int:
    folder = RunFolder(arguments.folder)
    summary = reports.summarize(folder)
    print(summary.model_dump_json(indent=2) if arguments.json else plain(reports.as_text(summary)))
    if arguments.html:
        with saving(arguments.html) as file:
            file.write(reports.as_html(folder).encode(errors="replace"))
        print(f"Saved {arguments.html}", file=sys.stderr)
    return 0


def compare(arguments: Namespace, settings: Settings) -> int:
    found = comparison.compare(RunFolder(arguments.a), RunFolder(arguments.b))
    print(found.model_dump_json(indent=2) if arguments.json else plain(comparison.as_text(found)))
    return 0


def download(arguments: Namespace, settings: Settings) -> int:
    from harness.sources import gaia

    print(f"Downloading {settings.gaia_repo}. If cut short, the same command resumes.", file=sys.stderr)
    snapshot = gaia.download(settings, arguments.folder, arguments.split)
    print(f"{snapshot.repo} at {snapshot.revision} is in {snapshot.folder}")
    print(f"Next: gaia-agent run --source gaia --gaia-dir {snapshot.folder}", file=sys.stderr)
    return 0


def replay(arguments: Namespace, settings: Settings) -> int:
    from harness.replay import replay as replay_run

    same = total = 0
    for task in replay_run(RunFolder(arguments.folder), settings):
        total += 1
        same += task.recorded == task.replayed
        if task.recorded != task.replayed:
            name = f"{task.task_id}, repeat {task.repeat}" if task.repeat > 1 else task.task_id
            print(plain(f"{name}: was {task.recorded!r}, now {task.replayed!r}\n{task.difference}\n"))
    print(f"{same} of {total} answers are the same.")
    return int(same != total)
