"""The ways to start a run, shared by the page and the command line."""

import contextlib
import hashlib
import os
import secrets
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

from agent.gaia_agent import local_agent
from agent.models import catalogue
from agent.solver import AT_ONCE
from agent.task import Question
from harness.attempt import Agent
from harness.integrations.external import ExternalAgent
from harness.integrations.otlp import sending
from harness.integrations.workers import ExecutorAgent, on_dask
from harness.run_folder import RunFolder
from harness.runner import Listener, Run
from harness.selection import Selection
from harness.sources import NAMED, Source, open_source, own_question
from harness.sources.gaia import DEFAULT_SPLIT
from harness.status import START_OVER
from settings import Settings, UserError
from tools.context import safe_name


@contextlib.contextmanager
def open_agent(settings: Settings, executor: Executor | None = None) -> Iterator[Agent]:
    """Whoever the settings say is to answer."""
    if settings.external_python and not settings.external_agent:
        raise UserError("--python is the interpreter for --agent. Pass that too.")
    if settings.external_agent:
        if executor or settings.dask_scheduler or settings.solver != "agent":
            raise UserError("--agent cannot be combined with --scheduler or --solver. Drop one of them.")
        with contextlib.closing(ExternalAgent(settings)) as external:
            yield external
    elif executor:
        if isinstance(executor, ThreadPoolExecutor | ProcessPoolExecutor):  # no key leaves this machine
            settings = settings.but(worker_keys="shared")
        yield ExecutorAgent(executor, settings, local_agent, AT_ONCE)
    elif settings.dask_scheduler:
        with on_dask(settings, local_agent) as remote:
            yield remote
    else:
        yield local_agent(settings)


def default_folder(source: str, settings: Settings, split: str | None = None) -> RunFolder:
    if source == "gaia":
        source = f"gaia-{split or DEFAULT_SPLIT}"
    elif source not in NAMED:
        # Two files of one name in different folders must not resume each other's run.
        place = hashlib.sha256(os.fsencode(Path(source).resolve())).hexdigest()[:6]
        source = f"{Path(source).stem}-{place}"
    return RunFolder(settings.runs_dir / safe_name(source))


def new_folder(settings: Settings, group: str = "asked") -> RunFolder:
    """For work that is never resumed, so that several can go on at once."""
    return RunFolder(settings.runs_dir / group / f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(4)}")


def run_source(
    name: str,
    folder: RunFolder,
    settings: Settings,
    selection: Selection,
    listener: Listener,
    stop: threading.Event,
    executor: Executor | None = None,
) -> str | None:
    """Returns why the run paused, if it did."""
    _check_same_answerer(folder, settings)
    begun = (folder.info().get("dataset") or {}) if folder.exists() else {}
    with open_source(name, settings, selection.split or begun.get("split"), begun.get("revision")) as source:
        return _run(source, folder, selection, listener, stop, executor)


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


def _check_same_answerer(folder: RunFolder, settings: Settings) -> None:
    """Hosted models may change within a run. Who answers may not, or scores would be mixed up."""
    rows = [row for row in folder.rows().values() if row.prediction] if folder.exists() else []
    if not rows:
        return
    info = folder.info()
    earlier = (info.get("resumed") or [info])[-1].get("settings", {})
    before = earlier.get("external_agent") or earlier.get("solver")
    now = settings.external_agent or settings.solver
    if before and before != now:
        raise UserError(f"This run was answered by {before}, not {now}. Use another --out, or {START_OVER}.")
    if now == "agent" and not settings.dask_scheduler:
        used = {model.split("/")[0] for row in rows for model in row.models}
        chosen = [provider.id for provider in catalogue.chosen_providers(settings)]
        if "embedded" in used and "embedded" not in chosen:
            raise UserError(f"This run's answers are the embedded model's. To use your key, {START_OVER}.")
        if used - {"embedded"} and chosen == ["embedded"]:
            raise UserError(
                f"This run was begun with a key, and none is set now. Give it again, or {START_OVER}."
            )


def _run(
    source: Source,
    folder: RunFolder,
    selection: Selection,
    listener: Listener,
    stop: threading.Event,
    executor: Executor | None = None,
) -> str | None:
    with open_agent(source.settings, executor) as agent, sending(folder, source.settings) as sender:
        run = Run(folder, source, agent, [listener, sender], stop)
        run.execute(selection)
    return run.paused
