"""The command submit."""

import sys
from argparse import Namespace

from cli.terminal import Terminal
from harness import submission
from harness.reports.advice import PRACTISE_ELSEWHERE
from harness.store.run_folder import RunFolder
from settings import Settings, UserError


def submit(arguments: Namespace, settings: Settings) -> int:
    """Show a run's answers, send them if the user agrees, and print the score."""
    folder = RunFolder(arguments.folder)
    code_link = arguments.agent_code or submission.code_link(settings)
    ready = submission.prepare(folder, settings.hf_username, code_link)
    _describe(ready)
    if not (arguments.yes or confirmed("Submit?")):
        raise UserError("Nothing was sent. Answer y, or pass --yes.")
    print(submission.send(folder, ready, settings))
    if ready.source == "course":
        Terminal().say(PRACTISE_ELSEWHERE)
    return 0


def _describe(ready: submission.Submission) -> None:
    terminal = Terminal()
    for task_id, answer in ready.answers.items():
        terminal.say(f"{task_id}  {answer}")
    answered = len(ready.answers)
    total = f"{answered} of {answered + ready.unanswered} questions answered"
    if ready.source == "course":
        total += f", as {ready.username}, with the code at {ready.agent_code}"
    terminal.say(total)
    if ready.outdated:
        terminal.say(f"Answers given before their question or file changed: {ready.outdated}.", "yellow")


def confirmed(question: str) -> bool:
    """Ask the user a question, and return whether they said yes."""
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
