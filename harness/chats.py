"""Single questions, and conversations on the page. Each is a run whose tasks are its questions, in order."""

import shutil
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from agent.runtime.my_agent import with_agents_settings
from agent.runtime.steering import Steering
from agent.task import Question, check_attachment
from common import remove
from harness import earlier_turns
from harness.listener import Listener
from harness.options import RunOptions
from harness.running import Run
from harness.solvers import open_agent
from harness.sources import Source, own_question
from harness.sources.local import by_unique_name
from harness.store import archive, run_info
from harness.store.records import Task
from harness.store.run_folder import RunFolder
from harness.store.task_record import list_records
from harness.turns import turns_of
from settings import Settings, UserError
from tools.support.context import safe_name


def saved(settings: Settings) -> dict[str, RunFolder]:
    """Return the conversations by name, the newest first. Each `gaia-agent ask` is one too."""
    return archive.runs_in(settings.runs_dir / "asked")


def drafts(settings: Settings) -> list[Path]:
    """Return the files that are attached to the next question."""
    return sorted(_drafts_folder(settings).glob("*"))


def add_drafts(settings: Settings, files: Mapping[str, Path], free_bytes: float) -> list[str]:
    """Copy files, given by name, to go with the next question. Raise UserError if they do not fit.

    A file takes the place of a draft of the same name. The names of such drafts are returned.
    """
    for path in files.values():
        check_attachment(path, settings)
    if sum(path.stat().st_size for path in files.values()) > free_bytes:
        raise UserError("There is no room for those files. Delete a conversation or a run first.")
    folder = _drafts_folder(settings)
    folder.mkdir(parents=True, exist_ok=True)
    names = {safe_name(name) for name in files}
    replaced = [path for path in drafts(settings) if path.name in names]
    remove_drafts(replaced)
    for name, path in files.items():
        shutil.copyfile(path, _unused_path(folder, name))
    return [path.name for path in replaced]


def remove_drafts(paths: Iterable[Path]) -> None:
    for path in paths:
        remove(path)


def add_question(
    folder: RunFolder, question: str, files: Sequence[Path], settings: Settings, report: bool = False
) -> None:
    """Add a question to a conversation. It gets the earlier turns, and the folder as the last one left it.

    With `report` the answer is explained, with its sources. Without, it is one exact string.
    """
    turns = []
    if folder.exists():
        turns = turns_of(list_records(folder))
    earlier_files = turns[-1].left_behind.files if turns else {}

    attached = {safe_name(name): path for name, path in by_unique_name(files).items()}
    task = Task(
        task_id=f"question-{len(turns) + 1}",
        question=settings.redact(question),
        file_names=tuple(attached),
        context=earlier_turns.describe(turns),
        earlier_files={name: path for name, path in earlier_files.items() if name not in attached},
        wants_report=report,
    )
    with folder.writing():
        run_info.begin(folder, "ask", settings, [task])
        for name, path in attached.items():
            copy = folder.attachment(task.task_id, name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def answer(
    folder: RunFolder,
    settings: Settings,
    listener: Listener,
    stop: threading.Event,
    steering: Steering | None = None,
) -> str | None:
    """Answer the conversation's last question, or go on with it. Return why it paused, if it did."""

    def last_question() -> list[Task]:
        return folder.tasks()[-1:]

    def fetch(task: Task, name: str, destination: Path) -> None:
        raise UserError(f"{name} is no longer here. Attach it again.")

    source = Source("ask", with_agents_settings(settings), last_question, fetch)
    return _answer_once(folder, source, listener, stop, steering)


def ask(
    question: str,
    files: Sequence[Path],
    folder: RunFolder,
    settings: Settings,
    listener: Listener,
    stop: threading.Event,
    report: bool = False,
) -> str | None:
    """Answer one question into a new folder. Return why it paused, if it did."""
    settings = with_agents_settings(settings)
    Question(question, tuple(files)).check(settings)
    return _answer_once(folder, own_question(question, files, settings, report), listener, stop)


def _answer_once(
    folder: RunFolder,
    source: Source,
    listener: Listener,
    stop: threading.Event,
    steering: Steering | None = None,
) -> str | None:
    run = Run(folder, RunOptions(double_check=False), listener, stop, steering)
    with open_agent(source.settings) as agent:
        return run.answer(source, agent)


def _drafts_folder(settings: Settings) -> Path:
    return settings.runs_dir / ".drafts"


def _unused_path(folder: Path, name: str) -> Path:
    """Return a path for a new file. If `a.txt` is taken, that is `2-a.txt`, and so on."""
    path = folder / safe_name(name)
    number = 1
    while path.exists():
        number += 1
        path = folder / safe_name(f"{number}-{name}")
    return path
