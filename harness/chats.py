"""Conversations on the page. Each is a run whose tasks are its questions, in order."""

import shutil
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from agent.runtime.my_agent import with_agents_settings
from agent.runtime.prompts import render
from agent.task import check_attachment
from common import remove
from harness import launch
from harness.repeats import run_repeats
from harness.runner import Listener
from harness.selection import Selection
from harness.sources import Source
from harness.store import archive, chat_folder
from harness.store.records import Task
from harness.store.run_folder import RunFolder
from settings import Settings, UserError
from tools.support.context import safe_name

_REMEMBERED_TURNS = 10


def saved(settings: Settings) -> dict[str, RunFolder]:
    """Return the conversations by name, the newest first. Each `gaia-agent ask` is one too."""
    return archive.runs_in(settings.runs_dir / "asked")


def drafts(settings: Settings) -> list[Path]:
    """Return the files that are attached to the next question."""
    return sorted(_drafts_folder(settings).glob("*"))


def add_drafts(settings: Settings, files: Mapping[str, Path], room: float) -> None:
    """Copy files, given by name, to go with the next question. `room` is in bytes."""
    for path in files.values():
        check_attachment(path, settings)
    if sum(path.stat().st_size for path in files.values()) > room:
        raise UserError("There is no room for those files. Delete a conversation or a run first.")
    _drafts_folder(settings).mkdir(parents=True, exist_ok=True)
    for name, path in files.items():
        names = (safe_name(f"{number}-{name}" if number > 1 else name) for number in range(1, 10_000))
        places = (_drafts_folder(settings) / name for name in names)
        shutil.copyfile(path, next(place for place in places if not place.exists()))


def clear_drafts(settings: Settings) -> None:
    remove(_drafts_folder(settings))


def add_question(folder: RunFolder, question: str, files: Sequence[Path], settings: Settings) -> None:
    """Add a question to a conversation. It gets the earlier turns, and the folder as the last one left it."""
    tasks = folder.tasks() if folder.exists() else []
    rows = folder.rows()
    turns = [
        {"question": task.question, "answer": rows[task.task_id].prediction, **folder.notes(task.task_id)}
        for task in tasks[-_REMEMBERED_TURNS:]
        if task.task_id in rows
    ]
    left = chat_folder.Listing()
    if tasks:
        left = chat_folder.left_by(folder, tasks[-1], rows.get(tasks[-1].task_id))
    attached = {safe_name(path.name): path for path in files}
    task = Task(
        task_id=f"question-{len(tasks) + 1}",
        question=question,
        file_names=tuple(attached),
        context=render("earlier_turns", turns=turns, not_kept=left.not_kept) if turns else "",
        earlier_files={name: path for name, path in left.files.items() if name not in attached},
    )
    with folder.writing():
        folder.begin("ask", settings, [task])
        for name, path in attached.items():
            copy = folder.attachment(task.task_id, name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def answer(folder: RunFolder, settings: Settings, listener: Listener, stop: threading.Event) -> str | None:
    """Answer the conversation's last question, or go on with it. Return why it paused, if it did."""

    def fetch(task: Task, name: str, destination: Path) -> None:
        raise UserError(f"{name} is no longer here. Attach it again.")

    source = Source("ask", with_agents_settings(settings), lambda: folder.tasks()[-1:], fetch)
    with launch.open_agent(source.settings) as agent:
        return run_repeats(folder, source, agent, None, Selection(double_check=False), listener, stop)


def _drafts_folder(settings: Settings) -> Path:
    return settings.runs_dir / ".drafts"
