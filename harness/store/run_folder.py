"""A run on disk: plain files that people can grep, zip and move. docs/reference/runs.md gives the format.

`RunFolder` finds, reads and appends to those files. run_info.py begins a run, and moving.py moves one.
"""

import base64
import contextlib
import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

from pydantic import ValidationError

from agent.runtime.events import Event
from agent.task import Result
from common import read_whole, write_whole
from harness.store import jsonl, locking, upgrade
from harness.store.notes import write_readable
from harness.store.records import Row, Task, timestamp
from harness.store.run_paths import is_inside, path_in, refuse_links
from harness.store.verdicts import Verdicts
from settings import UserError
from tools.support.context import safe_name

FORMAT = 1
MAX_REPEATS = 1000
MADE_WITH = "made-with"
RECORDS = (
    "results.jsonl",
    "unused.jsonl",
    "verdicts.jsonl",
    "diagnoses.jsonl",
    "labels.jsonl",
    "tasks.jsonl",
    "summary.json",
    "submissions.jsonl",
    "tasks",
    "repeats",
    MADE_WITH,
    "run.json",
)
"""The files and folders in which a run is kept."""
EXPORT_NAMES = {
    "jsonl": "answers.jsonl",
    "csv": "answers.csv",
    "messages": "messages.jsonl",
    "inspect": "log.eval",
}
"""The file in the run to which each format is exported, unless the user names another."""

_SAFE_EVERYWHERE = re.compile(r"[a-z0-9][a-z0-9_.-]*")
"""A folder's name with no capitals, since some file systems ignore case."""


class RunFolder:
    """Reads and writes one run. Anyone may read at any time; one process writes, inside `writing()`."""

    def __init__(self, path: Path) -> None:
        self.path = path

    # Where things are.

    def exists(self) -> bool:
        """Whether a run has begun here."""
        return os.path.lexists(self.path / "run.json")

    def file(self, name: str) -> Path:
        """Return the path of a file or folder in the run. Raise UserError if it would lead out of the run."""
        return path_in(self.path, name)

    def contents(self) -> list[Path]:
        """Return the run's own files and folders. The user may keep others beside them."""
        paths = [self.path / name for name in (*EXPORT_NAMES.values(), *RECORDS)]
        return [path for path in paths if os.path.lexists(path)]

    def repeat(self, number: int) -> "RunFolder":
        """Return the folder of a repeat. The first is this one, and the others are inside it."""
        if number == 1:
            return self
        return RunFolder(self.file(f"repeats/{number}"))

    def repeats(self) -> list["RunFolder"]:
        """Return the folder of each repeat, begun or not."""
        if not self.exists():
            return [self]
        count = min(self.info()["repeats"], MAX_REPEATS)
        later_repeats = [self.repeat(number) for number in range(2, count + 1)]
        return [self, *later_repeats]

    def begun_repeats(self) -> list["RunFolder"]:
        """Return the folder of each repeat that has begun."""
        return [repeat for repeat in self.repeats() if repeat.exists()]

    def task_dir(self, task_id: str) -> Path:
        """Return a task's folder. It is named after the id if that is safe on every file system."""
        name = upgrade.name_without_marks(task_id)
        if name != task_id or not _SAFE_EVERYWHERE.fullmatch(name):
            digest = hashlib.sha256(task_id.encode(errors="replace")).hexdigest()
            name = f"{name[:40]}~{digest[:10]}"
        return self.file(f"tasks/{name}")

    def task_file(self, task_id: str, name: str) -> Path:
        """Return the path of a file or folder in a task's folder, checked as `file` does."""
        return path_in(self.task_dir(task_id), name)

    def attachment(self, task_id: str, name: str) -> Path:
        """Return where the run's copy of an attachment is kept."""
        older_copy = self.task_file(task_id, f"files/{upgrade.name_without_marks(name)}")
        if older_copy.exists():
            return older_copy
        return self.task_file(task_id, f"files/{safe_name(name)}")

    def outputs(self, task_id: str, attempt: int) -> Path:
        """Return the folder for the files that an attempt's code writes."""
        return self.task_file(task_id, f"outputs/{attempt}")

    def made(self, task_id: str, digest: str) -> Path:
        """Return where a file that a tool made is kept, given its hash."""
        return self.task_file(task_id, f"made/{safe_name(digest)}")

    # Reading.

    def info(self) -> dict[str, Any]:
        """Return run.json, or raise a UserError that says why this is not a run that can be opened."""
        return upgrade.run_info(self._stored_info())

    def _stored_info(self) -> dict[str, Any]:
        try:
            info = json.loads(read_whole(self.file("run.json")))
            is_newer = info["format"] > FORMAT
        except (FileNotFoundError, NotADirectoryError):
            raise self._not_a_run() from None
        except (ValueError, KeyError, TypeError):
            raise self.damaged("run.json") from None
        if "source" not in info:
            raise self.damaged("run.json")
        if is_newer:
            raise UserError(f"{self.path} was written by a newer gaia-agent. Upgrade to open it.")
        return dict(info)

    def _not_a_run(self) -> UserError:
        advice = "Make one with `run`"
        inner_run = min(self.path.glob("*/run.json"), default=None)
        if inner_run:
            advice = f"Give a folder in it, such as {inner_run.parent}"
        return UserError(f"{self.path} is not a run: it has no run.json. {advice}.")

    def damaged(self, name: str) -> UserError:
        """Return the error to raise for a file that cannot be understood."""
        return UserError(f"{self.path / name} is damaged. Restore it, or use another folder.")

    def removed_ids(self) -> set[str]:
        """Return the ids of the tasks that no longer count, since they have left the source."""
        if not self.exists():
            return set()
        return set(self.info()["removed"])

    def tasks(self) -> list[Task]:
        """Return the tasks that count."""
        return list(self.each_task())

    def each_task(self) -> Iterator[Task]:
        """Yield the tasks that count, reading one at a time."""
        removed = self.removed_ids()
        return (task for task in self.all_tasks() if task.task_id not in removed)

    def all_tasks(self) -> Iterator[Task]:
        """Yield every task that the run has had, the removed ones too."""
        for line in jsonl.read(self.file("tasks.jsonl")):
            yield self.parse_task(line)

    def parse_task(self, line: dict[str, Any]) -> Task:
        """Return a line of tasks.jsonl as a Task. Raise UserError if it is none."""
        try:
            return Task.model_validate(line)
        except ValidationError:
            raise UserError(f"{self.path / 'tasks.jsonl'} is damaged. Restore it, or delete it.") from None

    def rows(self) -> dict[str, Row]:
        """Return the last row of each task, by its id, with its verdict."""
        verdicts = self.verdicts()
        removed = self.removed_ids()
        rows = {}
        for row in _valid_rows(jsonl.read(self.file("results.jsonl"))):
            if row.task_id not in removed:
                rows[row.task_id] = verdicts.apply(row)
        return rows

    def rows_by_task(self) -> Iterator[list[Row]]:
        """Yield all the rows of one task at a time, in the order written, with no verdicts."""
        removed = self.removed_ids()
        with jsonl.open_by_key(self.file("results.jsonl"), "task_id") as lines:
            for task_id in lines.values():
                rows = list(_valid_rows(lines.records_with(task_id)))
                if rows and task_id not in removed:
                    yield rows

    @contextlib.contextmanager
    def unused_rows_by_task(self) -> Iterator[Callable[[str], list[Row]]]:
        """Give a function that reads a task's unused rows, given its id.

        They are the rows of reruns that gave no answer, and so left the earlier answer standing.
        """
        with jsonl.open_by_key(self.file("unused.jsonl"), "task_id") as lines:
            yield lambda task_id: list(_valid_rows(lines.records_with(task_id)))

    def verdicts(self) -> Verdicts:
        """Return how the run is scored, and its verdicts so far."""
        info = None
        if self.exists():
            info = self.info()
        return Verdicts(self.file("verdicts.jsonl"), info)

    def submissions(self) -> list[dict[str, Any]]:
        return list(jsonl.read(self.file("submissions.jsonl")))

    def notes(self, task_id: str) -> dict[str, Any]:
        """Return the `plan`, `evidence` and `note` behind a task's answer, or nothing if there are none."""
        try:
            return dict(json.loads(read_whole(self.task_file(task_id, "notes.json"))))
        except (OSError, ValueError, TypeError):
            return {}

    def events(self, task_id: str) -> Iterator[Event]:
        """Yield the events of all of a task's attempts."""
        stored = jsonl.read(self.task_file(task_id, "trace.jsonl"))
        return cast(Iterator[Event], upgrade.trace(stored))

    def attempt_events(self, task_id: str, attempt: int | None) -> list[Any]:
        """Return the events of one attempt, or with None, those of the last."""
        if attempt is not None:
            return [event for event in self.events(task_id) if event.get("attempt") == attempt]
        events: list[Any] = []
        for event in self.events(task_id):
            if events and events[-1].get("attempt") != event.get("attempt"):
                events.clear()
            events.append(event)
        return events

    def with_files(self, task_id: str, event: Event) -> Event:
        """Return a stored event with the contents of the files that its tool made, in place of hashes."""
        if event["type"] != "tool":
            return event
        contents = {}
        for name, digest in event["made"].items():
            path = self.made(task_id, digest)
            if is_inside(name) and path.is_file():  # a replay writes each file under its name
                contents[name] = base64.b64encode(path.read_bytes()).decode()
        return {**event, "made": contents}

    def version(self) -> object:
        """Return a value that changes whenever the run's records do, in any repeat. Traces do not count."""
        versions = []
        for folder in (self.path, *sorted(self.path.glob("repeats/*"))):
            versions += [_file_version(folder / name) for name in RECORDS]
        return tuple(versions)

    def trace_version(self, task_id: str) -> object:
        """Return a value that changes whenever the task's trace does."""
        return _file_version(self.task_dir(task_id) / "trace.jsonl")

    # Writing.

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Lock the run in order to add to it. Raise UserError if it holds a link, or if the disk is full."""
        with locking.locked(self.path):
            for path in self.contents():
                refuse_links(path)
            locking.check_writable(self.path)
            yield

    def write_info(self, info: dict[str, Any]) -> None:
        """Replace the whole of run.json."""
        _write_json(self.path / "run.json", info)

    def update_info(self, **fields: Any) -> None:
        """Set some fields of run.json."""
        self.write_info(self._stored_info() | fields)

    def append_to_info(self, name: str, item: dict[str, Any]) -> None:
        """Add an item to one of the lists in run.json."""
        earlier_items = self._stored_info().get(name, ())
        self.update_info(**{name: [*earlier_items, item]})

    def write_tasks(self, tasks: Iterable[Task]) -> None:
        lines = (jsonl.encode(task.model_dump()) + b"\n" for task in tasks)
        write_whole(self.path / "tasks.jsonl", lines)

    def add_row(self, row: Row) -> None:
        jsonl.append(self.file("results.jsonl"), row.model_dump(), durable=True)

    def add_unused_row(self, row: Row) -> None:
        """Keep the row of a rerun that gave no answer, for its cost."""
        jsonl.append(self.file("unused.jsonl"), row.model_dump())

    def add_event(self, task_id: str, event: Event) -> None:
        """Append an event to the trace. Files that a tool made are saved beside it, under their hashes."""
        line = dict(event)
        if event["type"] == "tool" and event.get("made"):
            line["made"] = self._save_made_files(task_id, event["made"])
        # An intent must outlast a power cut, or a resume could repeat the side effect that follows it.
        jsonl.append(self.task_file(task_id, "trace.jsonl"), line, durable=event["type"] == "intent")

    def _save_made_files(self, task_id: str, contents: dict[str, str]) -> dict[str, str]:
        """Save files that are given in base64 by their names. Return the hash of each."""
        hashes = {}
        for name, encoded in contents.items():
            content = base64.b64decode(encoded)
            hashes[name] = hashlib.sha256(content).hexdigest()
            path = self.made(task_id, hashes[name])
            path.parent.mkdir(exist_ok=True)
            write_whole(path, content)
        return hashes

    def add_submission(self, submission: dict[str, Any]) -> None:
        jsonl.append(self.file("submissions.jsonl"), {"time": timestamp(), **submission})

    def add_notes(self, task_id: str, result: Result) -> None:
        """Save the plan, the evidence and the last thought behind a task's answer, and any report."""
        notes: dict[str, Any] = {"plan": result.plan, "evidence": result.evidence, "note": result.note}
        if result.report:
            notes["report"] = result.report
            notes["explanation"] = result.explanation
            notes["sources"] = [asdict(source) for source in result.sources]
        _write_json(self.task_dir(task_id) / "notes.json", notes)
        write_readable(self.task_dir(task_id), result)

    def add_summary(self, summary: dict[str, Any]) -> None:
        _write_json(self.path / "summary.json", summary)

    def supply(self, task: Task, file: Path) -> None:
        """Store the user's file as the task's attachment of that name, or else as its first missing one."""
        if not task.file_names:
            raise UserError(f"Task {task.task_id} has no attachment to supply.")
        if not file.is_file():
            raise UserError(f"{file} is not a file. Check its path.")
        copies = [self.attachment(task.task_id, name) for name in task.file_names]
        target = min(copies, key=lambda copy: (copy.name != file.name, copy.exists()))
        target.parent.mkdir(parents=True, exist_ok=True)
        write_whole(target, file.read_bytes())


def _valid_rows(lines: Iterable[dict[str, Any]]) -> Iterator[Row]:
    """Yield the lines that are rows, without any of their `files` that lie outside the run."""
    for line in lines:
        try:
            row = Row.model_validate(line)
        except ValidationError:
            continue
        own_files = tuple(name for name in row.files if is_inside(name))
        if own_files != row.files:
            row = row.model_copy(update={"files": own_files})
        yield row


def _file_version(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _write_json(path: Path, content: dict[str, Any]) -> None:
    write_whole(path, jsonl.encode(content, indent=2) + b"\n")
