"""The command submit."""

import sys
from argparse import Namespace

from cli.terminal import Terminal
from harness import submission
from harness.store.run_folder import RunFolder
from settings import Settings, UserError


def submit(arguments: Namespace, settings: Settings) -> int:
    folder, terminal = RunFolder(arguments.folder), Terminal()
    ready = submission.prepare(
        folder, settings.hf_username, arguments.agent_code or submission.code_link(settings)
    )
    for task_id, answer in ready.answers.items():
        terminal.say(f"{task_id}  {answer}")
    who = f", as {ready.username}, with the code at {ready.agent_code}" if ready.source == "course" else ""
    terminal.say(f"{len(ready.answers)} of {len(ready.answers) + ready.unanswered} questions answered{who}")
    if ready.outdated:
        terminal.say(f"Answers given before their question or file changed: {ready.outdated}.", "yellow")
    if not (arguments.yes or confirmed("Submit?")):
        raise UserError("Nothing was sent. Answer y, or pass --yes.")
    print(submission.send(folder, ready, settings))
    return 0


def confirmed(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
