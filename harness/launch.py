"""The ways to start a run, shared by the page and the command line."""

import contextlib
import hashlib
import os
import re
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from agent.models import catalogue
from agent.runtime.my_agent import brings_a_model, make_agent, with_agents_settings
from agent.runtime.solver import QUESTIONS_AT_ONCE, Solver
from agent.task import Question
from common import new_run_name
from harness.integrations.external import ExternalAgent
from harness.integrations.workers import ExecutorAgent, on_dask
from harness.provenance import starts_of
from harness.repeats import count_repeats, run_repeats
from harness.runner import Listener
from harness.same_settings import TRUST_WARNING, Beginning
from harness.scorers import Scorer, open_scorer
from harness.selection import Selection
from harness.sources import NAMED, Source, open_source, own_question
from harness.sources.gaia import DEFAULT_SPLIT
from harness.sources.hub import HUB_PREFIX
from harness.status import START_OVER
from harness.store.run_folder import RunFolder
from harness.store.run_settings import remembered_data
from settings import Settings, UserError
from tools.support.context import safe_name


@contextlib.contextmanager
def open_agent(settings: Settings, executor: Executor | None = None) -> Iterator[Solver]:
    """Yield whoever the settings say is to answer: our agent, someone else's, or workers."""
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
        yield ExecutorAgent(executor, settings, make_agent, QUESTIONS_AT_ONCE)
    elif settings.dask_scheduler:
        with on_dask(settings, make_agent) as remote:
            yield remote
    else:
        yield make_agent(settings)


def default_folder(source: str, settings: Settings, split: str | None = None) -> RunFolder:
    """Return the folder in which a source's run is kept, unless --out names another."""
    if source == "gaia":
        source = f"gaia-{split or DEFAULT_SPLIT}"
    elif source.startswith(HUB_PREFIX):
        source = "-".join(re.findall(r"[\w.]+", f"{source} {split or ''}"))
    elif source not in NAMED:
        # Two files of one name in different folders must not resume each other's run.
        place = hashlib.sha256(os.fsencode(Path(source).resolve())).hexdigest()[:6]
        source = f"{Path(source).stem}-{place}"
    return RunFolder(settings.runs_dir / safe_name(source))


def new_folder(settings: Settings, group: str = "asked") -> RunFolder:
    """Return a new folder, for a question that is never resumed."""
    return RunFolder(settings.runs_dir / group / new_run_name())


def run_source(
    name: str,
    folder: RunFolder,
    settings: Settings,
    selection: Selection,
    listener: Listener,
    stop: threading.Event,
    executor: Executor | None = None,
    scorer: Scorer | None = None,
    like: RunFolder | None = None,
) -> str | None:
    """Answer a source's tasks into the folder. Return why the run paused, if it did.

    `scorer` is for runs that share one, and takes the place of the one that `selection` names.
    `like` is a run whose version of the data this one is to use, if it is new.
    """
    settings = with_agents_settings(settings)
    _check_same_answerer(folder, settings)
    notice = _check_same_settings(folder, settings, selection)
    begun = like if like and not folder.exists() else folder
    with open_source_of(begun, name, settings, selection) as source:
        scorer = scorer or open_scorer(selection.scorer, selection.judge_model, folder, settings, stop)
        with open_agent(source.settings, executor) as agent:
            return run_repeats(folder, source, agent, scorer, selection, listener, stop, notice)


def open_source_of(
    folder: RunFolder, name: str, settings: Settings, selection: Selection
) -> contextlib.AbstractContextManager[Source]:
    """Open the user's source with the split, commit and columns of a run, unless the user names others."""
    remembered = remembered_data(folder)
    settings = settings.but(dataset_columns=settings.dataset_columns or remembered.columns)
    return open_source(name, settings, selection.split or remembered.split, remembered.revision)


def run_question(
    question: str,
    files: Sequence[Path],
    folder: RunFolder,
    settings: Settings,
    listener: Listener,
    stop: threading.Event,
) -> str | None:
    """Answer one question into the folder. Return why it paused, if it did."""
    settings = with_agents_settings(settings)
    Question(question, tuple(files)).check(settings)
    source, once = own_question(question, files, settings), Selection(double_check=False)
    with open_agent(settings) as agent:
        return run_repeats(folder, source, agent, None, once, listener, stop)


def _check_same_settings(folder: RunFolder, settings: Settings, selection: Selection) -> str:
    """Refuse to pool repeats that have other settings. For a single run, return what to say of the change."""
    beginning = Beginning.of(folder)
    changes = beginning.changes(settings) if beginning else []
    if not (beginning and changes):
        return ""
    if count_repeats(folder, selection) == 1:
        return beginning.notice(changes)
    lines = [
        "Nothing was run, since every repeat must use the settings that the run began with. Give:",
        *(f"  {change.as_flag()}" for change in changes),
        f"Use another --out, or {START_OVER}, to keep your new settings.",
        TRUST_WARNING,
    ]
    raise UserError("\n".join(lines))


def _check_same_answerer(folder: RunFolder, settings: Settings) -> None:
    """Refuse to resume a run with another agent, which would mix up their scores."""
    rows = [row for row in folder.rows().values() if row.prediction] if folder.exists() else []
    if not rows:
        return
    before = _answerer(starts_of(folder)[-1].settings)
    now = _answerer(settings.public())
    if before and before != now:
        raise UserError(f"This run was answered by {before}, not {now}. Use another --out, or {START_OVER}.")
    if settings.solver == "agent" and not (settings.dask_scheduler or brings_a_model(settings)):
        used = {model.split("/")[0] for row in rows for model in row.models}
        chosen = [provider.id for provider in catalogue.chosen_providers(settings)]
        if "embedded" in used and "embedded" not in chosen:
            raise UserError(f"This run's answers are the embedded model's. To use your key, {START_OVER}.")
        if used - {"embedded"} and chosen == ["embedded"]:
            raise UserError(
                f"This run was begun with a key, and none is set now. Give it again, or {START_OVER}."
            )


def _answerer(settings: dict[str, Any]) -> str | None:
    solver = settings.get("solver")
    return settings.get("external_agent") or (solver == "agent" and settings.get("my_agent")) or solver
