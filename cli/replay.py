"""The command replay."""

from argparse import Namespace

from cli.text import plain
from harness.replay import replay as replay_run
from harness.run_folder import RunFolder
from settings import Settings


def replay(arguments: Namespace, settings: Settings) -> int:
    same = total = 0
    for task in replay_run(RunFolder(arguments.folder)):
        total += 1
        same += task.recorded == task.replayed
        if task.recorded != task.replayed:
            print(plain(f"{task.task_id}: was {task.recorded!r}, now {task.replayed!r}\n{task.difference}\n"))
    print(f"{same} of {total} answers are the same.")
    return int(same != total)
