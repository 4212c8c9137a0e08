"""One question with its answer, its files and its steps, as all three tabs show it."""

from dataclasses import dataclass
from typing import Any

from harness import status
from harness.store.records import Row, written_name
from harness.store.task_record import TaskRecord
from harness.transcript import Passage, transcript
from harness.trimming import MOST_CHARS, sources
from ui import run_cache
from ui.file_links import FileLink, file_link, is_picture
from ui.jobs import Job
from ui.users import User
from ui.wording import explain

_MOST_PASSAGE_CHARS = 2 * MOST_CHARS  # the events are trimmed already, and must not be cut a second time


@dataclass(frozen=True)
class QuestionCard:
    """A task's record, with what the page adds to it: its steps so far, links, and the page's wording."""

    record: TaskRecord
    is_live: bool
    """Whether it is being answered now."""
    row: Row | None
    """The record's row, or None while a new answer is under way. During a second try, it is the first's."""
    steps: list[list[Passage]]
    """Each step, followed by its calls and its output."""
    sources: list[str]
    attached: list[FileLink]
    made: list[FileLink]
    """The files that the code wrote."""
    fetched: list[FileLink]
    """The pictures that the tools saved."""
    problems: list[str]
    failed_rerun: str
    """Why a later attempt gave no answer, if there was one."""
    second_try: str
    """What the run's second try is doing with it, or has made of it."""

    @property
    def answer(self) -> str:
        return self.row.prediction if self.row else ""

    @property
    def ending(self) -> str:
        """How it ended, such as `right` or `failed: time limit`."""
        return status.of_row(self.row) if self.row else ""

    @property
    def problem_style(self) -> str:
        """The class of the notes with its problems. They are red, unless the user stopped it."""
        return "" if self.row and self.row.stop_reason == "stopped" else "problem"

    @property
    def has_its_files(self) -> bool:
        return all(link.url for link in self.attached)


def card_of(user: User, record: TaskRecord, job: Job | None = None) -> QuestionCard:
    """Return what is shown of a question: live if `job` is answering it, or else as it is stored."""
    live_events = job.events_of(record.task.task_id) if job else None
    if live_events is None:
        row = record.row
        events = run_cache.events(record)
    else:
        row = record.row if job and job.second_try_total else None
        events = live_events
    return QuestionCard(
        record=record,
        is_live=live_events is not None,
        row=row,
        steps=_group_by_step(transcript(events, _MOST_PASSAGE_CHARS)),
        sources=sources(events),
        attached=_attached_files(user, record),
        made=_made_files(user, record, row),
        fetched=_fetched_pictures(user, record, events),
        problems=_problems(user, row),
        failed_rerun=_failed_rerun(user, record, row),
        second_try=_second_try(row, is_live=live_events is not None),
    )


def _group_by_step(passages: list[Passage]) -> list[list[Passage]]:
    groups: list[list[Passage]] = []
    for passage in passages:
        if passage.kind in ("step", "reply") or not groups:
            groups.append([])
        groups[-1].append(passage)
    return groups


def _attached_files(user: User, record: TaskRecord) -> list[FileLink]:
    task = record.task
    return [file_link(user, record.folder.attachment(task.task_id, name), name) for name in task.file_names]


def _made_files(user: User, record: TaskRecord, row: Row | None) -> list[FileLink]:
    if not row:
        return []
    paths = {written_name(path): record.folder.file(path) for path in row.files}
    return [file_link(user, path, name) for name, path in paths.items()]


def _fetched_pictures(user: User, record: TaskRecord, events: list[Any]) -> list[FileLink]:
    paths = {}
    for event in events:
        if event["type"] != "tool" or event["name"] == "skill":  # a skill's own pictures were not fetched
            continue
        for name, digest in event["made"].items():
            if is_picture(name):
                paths[name] = record.folder.made(record.task.task_id, digest)
    return [file_link(user, path, name) for name, path in paths.items()]


def _problems(user: User, row: Row | None) -> list[str]:
    if not row:
        return []
    return [explain(user, problem) for problem in (row.error, row.attachment_error) if problem]


def _second_try(row: Row | None, is_live: bool) -> str:
    if not row:
        return ""
    if is_live:
        return "The first try stands while it is answered again. These are the second try's steps."
    return status.of_second_try(row)


def _failed_rerun(user: User, record: TaskRecord, row: Row | None) -> str:
    if not row or not record.attempts:
        return ""
    last_attempt = record.attempts[-1]
    if last_attempt.attempt > row.attempt and last_attempt.error and not last_attempt.double_check:
        return explain(user, last_attempt.error)
    return ""
