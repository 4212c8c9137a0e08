"""Reads a conversation as turns: each question with its answer, its explanation, its sources and files."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from agent.task import Citation
from harness.store import chat_folder, sent_messages
from harness.store.records import written_name
from harness.store.run_folder import RunFolder
from harness.store.sent_messages import SentMessage
from harness.store.task_record import TaskRecord, list_records

_MOST_OTHER_FILES = 20


class WriteUp(BaseModel):
    """The part of a task's notes.json that a report adds. The fields are those of a Result."""

    report: str = ""
    explanation: str = ""
    sources: tuple[Citation, ...] = ()


@dataclass(frozen=True)
class Turn:
    """One question of a conversation, as it is stored. All its text is the user's or the model's."""

    record: TaskRecord
    write_up: WriteUp
    messages: list[SentMessage]
    """What the user sent while it was being answered."""
    attached: dict[str, Path]
    """The files that the user added with this question, by name."""
    made: dict[str, Path]
    """The files that the code wrote, by name."""
    also_saved: dict[str, Path]
    """Some other files that are new or changed, such as downloads and what was written before Stop."""
    left_behind: chat_folder.Listing
    """The working folder as this turn left it."""

    @property
    def question(self) -> str:
        return self.record.task.question

    @property
    def answer(self) -> str:
        return self.record.answer

    def file(self, name: str) -> Path | None:
        """Return the file that the explanation or a source names, if the turn has it."""
        if name in self.made:
            return self.made[name]
        path_in_run = self.left_behind.files.get(name)
        if path_in_run:
            return self.record.folder.file(path_in_run)
        return self.attached.get(name)


def turns_of(records: list[TaskRecord]) -> list[Turn]:
    """Return a conversation's turns, given all its records in order."""
    turns = []
    folder_before = chat_folder.Listing()
    for record in records:
        run = record.folder
        task = record.task
        added = chat_folder.attached_by_user(run, task, folder_before)
        made = _made_files(record)
        left_behind = chat_folder.left_by(run, task, record.row)
        changed = chat_folder.changed_by(run, task, left_behind)
        others = sorted(changed.keys() - made.keys())[:_MOST_OTHER_FILES]
        turn = Turn(
            record=record,
            write_up=_write_up(record),
            messages=sent_messages.read(run, task.task_id),
            attached={name: run.attachment(task.task_id, name) for name in added},
            made=made,
            also_saved={name: run.file(changed[name]) for name in others},
            left_behind=left_behind,
        )
        turns.append(turn)
        folder_before = left_behind
    return turns


def last_answer(folder: RunFolder) -> dict[str, Any]:
    """Return a conversation's last answer as plain data."""
    return as_plain_data(turns_of(list_records(folder))[-1])


def as_plain_data(turn: Turn) -> dict[str, Any]:
    """Return a turn's answer for another program. docs/reference/ask.md lists the keys."""
    from harness import safe_markdown  # its libraries would slow the start of every command

    row = turn.record.row

    def own_address(name: str) -> str:
        return quote(name) if name in turn.made else ""

    own_files = safe_markdown.OwnFiles(picture=own_address, download=own_address)
    report = safe_markdown.as_markdown(turn.write_up.report, own_files)
    return {
        "answer": turn.answer,
        "explanation": safe_markdown.as_markdown(turn.write_up.explanation, own_files),
        "report": report or safe_markdown.escaped(turn.answer),
        "sources": [asdict(source) for source in turn.write_up.sources],
        "doubts": list(row.doubts) if row else [],
        "files": {name: str(path.absolute()) for name, path in turn.made.items()},
        "error": row.error if row else "It was not answered.",
    }


def _write_up(record: TaskRecord) -> WriteUp:
    if not record.answer:
        return WriteUp()
    try:
        return WriteUp.model_validate(record.folder.notes(record.task.task_id))
    except ValidationError:  # damaged notes must not hide the answer
        return WriteUp()


def _made_files(record: TaskRecord) -> dict[str, Path]:
    if not record.row:
        return {}
    return {written_name(path): record.folder.file(path) for path in record.row.files}
