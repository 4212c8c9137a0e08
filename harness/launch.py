"""The ways to start a run, shared by the page and the command line."""

import contextlib
import secrets
import threading
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from agent.gaia_agent import GaiaAgent
from agent.task import Question
from harness.folder import RunFolder
from harness.runner import Agent, Listener, Run, Selection
from harness.sources import Source, open_source, own_question
from settings import Settings


@contextlib.contextmanager
def open_agent(settings: Settings) -> Iterator[Agent]:
    """Whoever the settings say is to answer."""
    if settings.solver != "agent":
        from agent.arithmetic import ArithmeticAgent

        yield ArithmeticAgent(settings)
    else:
        yield GaiaAgent(settings)


def default_folder(source: str, settings: Settings) -> RunFolder:
    return RunFolder(settings.runs_dir / source)


def new_folder(settings: Settings) -> RunFolder:
    """For a single question, so that several can be asked at once."""
    return RunFolder(settings.runs_dir / "asked" / f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}")


def run_source(
    name: str,
    folder: RunFolder,
    settings: Settings,
    selection: Selection,
    listener: Listener,
    stop: threading.Event,
) -> str | None:
    """Returns why the run paused, if it did."""
    with open_source(name, settings) as source:
        return _run(source, folder, selection, listener, stop)


def run_question(
    question: str,
    files: Sequence[Path],
    folder: RunFolder,
    settings: Settings,
    listener: Listener,
    stop: threading.Event,
) -> str | None:
    Question(question, tuple(files)).check(settings)
    return _run(own_question(question, files, settings), folder, Selection(), listener, stop)


def _run(
    source: Source, folder: RunFolder, selection: Selection, listener: Listener, stop: threading.Event
) -> str | None:
    with open_agent(source.settings) as agent:
        run = Run(folder, source, agent, listener, stop)
        run.execute(selection)
    return run.paused
