"""Single questions, and conversations on the page. Each is a run whose tasks are its questions, in order."""

import shutil
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from agent.runtime.my_agent import with_agents_settings
from agent.runtime.prompts import render
from agent.task import Question, check_attachment
from common import remove
from harness.listener import Listener
from harness.options import RunOptions
from harness.running import Run
from harness.solvers import open_agent
from harness.sources import Source, own_question
from harness.store import archive, chat_folder, run_info
from harness.store.records import Task
from harness.store.run_folder import RunFolder
from harness.store.task_record import TaskRecord, list_records
from settings import Settings, UserError
from tools.support.context import safe_name

_REMEMBERED_TURNS = 10


def saved(settings: Settings) -> dict[str, RunFolder]:
    """Return the conversations by name, the newest first. Each `gaia-agent ask` is one too."""
    return archive.runs_in(settings.runs_dir / "asked")


def drafts(settings: Settings) -> list[Path]:
    """Return the files that are attached to the next question."""
    return sorted(_drafts_folder(settings).glob("*"))


def add_drafts(settings: Settings, files: Mapping[str, Path], free_bytes: float) -> None:
    """Copy files, given by name, to go with the next question. Raise UserError if they do not fit."""
    for path in files.values():
        check_attachment(path, settings)
    if sum(path.stat().st_size for path in files.values()) > free_bytes:
        raise UserError("There is no room for those files. Delete a conversation or a run first.")
    folder = _drafts_folder(settings)
    folder.mkdir(parents=True, exist_ok=True)
    for name, path in files.items():
        shutil.copyfile(path, _unused_path(folder, name))


def clear_drafts(settings: Settings) -> None:
    remove(_drafts_folder(settings))


def add_question(folder: RunFolder, question: str, files: Sequence[Path], settings: Settings) -> None:
    """Add a question to a conversation. It gets the earlier turns, and the folder as the last one left it."""
    records = []
    if folder.exists():
        records = list_records(folder)
    left_behind = chat_folder.Listing()
    if records:
        left_behind = chat_folder.left_by(folder, records[-1].task, records[-1].row)
    context = ""
    turns = _recent_turns(records)
    if turns:
        context = render("earlier_turns", turns=turns, not_kept=left_behind.not_kept)

    attached = {safe_name(path.name): path for path in files}
    task = Task(
        task_id=f"question-{len(records) + 1}",
        question=question,
        file_names=tuple(attached),
        context=context,
        earlier_files={name: path for name, path in left_behind.files.items() if name not in attached},
    )
    with folder.writing():
        run_info.begin(folder, "ask", settings, [task])
        for name, path in attached.items():
            copy = folder.attachment(task.task_id, name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def answer(folder: RunFolder, settings: Settings, listener: Listener, stop: threading.Event) -> str | None:
    """Answer the conversation's last question, or go on with it. Return why it paused, if it did."""

    def last_question() -> list[Task]:
        return folder.tasks()[-1:]

    def fetch(task: Task, name: str, destination: Path) -> None:
        raise UserError(f"{name} is no longer here. Attach it again.")

    source = Source("ask", with_agents_settings(settings), last_question, fetch)
    return _answer_once(folder, source, listener, stop)


def ask(
    question: str,
    files: Sequence[Path],
    folder: RunFolder,
    settings: Settings,
    listener: Listener,
    stop: threading.Event,
) -> str | None:
    """Answer one question into a new folder. Return why it paused, if it did."""
    settings = with_agents_settings(settings)
    Question(question, tuple(files)).check(settings)
    return _answer_once(folder, own_question(question, files, settings), listener, stop)


def _answer_once(folder: RunFolder, source: Source, listener: Listener, stop: threading.Event) -> str | None:
    run = Run(folder, RunOptions(double_check=False), listener, stop)
    with open_agent(source.settings) as agent:
        return run.answer(source, agent)


def _recent_turns(records: list[TaskRecord]) -> list[dict[str, Any]]:
    """Return the last few questions, each with its answer and the agent's notes."""
    turns = []
    for record in records[-_REMEMBERED_TURNS:]:
        if record.row:
            turn = {"question": record.task.question, "answer": record.row.prediction}
            turns.append(turn | record.folder.notes(record.task.task_id))
    return turns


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
