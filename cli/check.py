"""The commands read and doctor."""

import sys
from argparse import Namespace

from agent.runtime.tool_context import read_source
from cli.text import plain
from harness.doctor import examine
from settings import Settings


def read(arguments: Namespace, settings: Settings) -> int:
    text = read_source(arguments.source, settings)
    print(plain(text) if sys.stdout.isatty() else text)
    return 0


def doctor(arguments: Namespace, settings: Settings) -> int:
    findings = examine(settings)
    for finding in findings:
        print(plain(f"{finding.state:<8}{finding.subject}: {finding.text}"))
    return int(any(finding.state == "problem" for finding in findings))
