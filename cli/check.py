"""The commands read and doctor."""

import sys
from argparse import Namespace

from agent.runtime.tool_context import read_source
from cli.text import plain
from harness.doctor import examine
from harness.live_check import check_live
from settings import Settings


def read(arguments: Namespace, settings: Settings) -> int:
    """Print a file or a web page as the agent would read it."""
    text = read_source(arguments.source, settings)
    if sys.stdout.isatty():
        text = plain(text)
    print(text)
    return 0


def doctor(arguments: Namespace, settings: Settings) -> int:
    """Print what each check finds. The exit status is 1 if any finds a problem."""
    findings = examine(settings)
    if arguments.live:
        findings += check_live(settings)
    for finding in findings:
        print(plain(f"{finding.state:<8}{finding.subject}: {finding.text}"))
    if any(finding.state == "problem" for finding in findings):
        return 1
    return 0
