"""A run on disk: plain files that people can grep, zip and move. docs/runs.md gives the format."""

import base64
import contextlib
import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

from filelock import FileLock, Timeout
from pydantic import ValidationError

from agent.runtime.events import Event
from agent.task import Result
from common import FileInUse, code_version, move_all, read_whole, write_whole
from harness.store import jsonl
from harness.store.notes import write_readable
from harness.store.records import Row, Task
from harness.store.run_paths import is_inside, path_in, refuse_links
from harness.store.verdicts import Verdicts
from settings import Settings, UserError
from tools.support.context import safe_name

FORMAT = 1
MAX_REPEATS = 1000
RECORDS = (
    *("results.jsonl", "unused.jsonl", "verdicts.jsonl", "tasks.jsonl", "summary.json", "submissions.jsonl"),
    *("tasks", "repeats", "run.json"),
)
_EXPORTS = ("answers.jsonl", "answers.csv", "messages.jsonl", "log.eval")
_LEAST_FREE_BYTES = 2**16


class RunFolder:
    """Reads and writes one run. Anyone may read at any time; one process writes, inside `writing()`."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def exists(self) -> bool:
        return os.path.lexists(self.path / "run.json")

    def file(self, name: str) -> Path:
        """Return the path of a file or folder in the run. Raise UserError if it would lead out of the run."""
        return path_in(self.path, name)

    def damaged(self, name: str) -> UserError:
        """Return the error to raise for a record that cannot be understood."""
        return UserError(f"{self.path / name} is damaged. Restore it, or use another folder.")

    def info(self) -> dict[str, Any]:
        """Return run.json, or raise a UserError that says why this is not a run that can be opened."""
        try:
            info = json.loads(read_whole(self.file("run.json")))
            newer, _ = info["format"] > FORMAT, info["source"]
        except (FileNotFoundError, NotADirectoryError):
            inner = min(self.path.glob("*/run.json"), default=None)
            advice = f"Give a folder in it, such as {inner.parent}" if inner else "Make one with `run`"
            raise UserError(f"{self.path} is not a run: it has no run.json. {advice}.") from None
        except (ValueError, KeyError, TypeError):
            raise self.damaged("run.json") from None
        if newer:
            raise UserError(f"{self.path} was written by a newer gaia-agent. Upgrade to open it.")
        return dict(info)

    def repeats(self) -> list["RunFolder"]:
        """Return a run folder for each repeat, begun or not. The first is this one."""
        count = self.info().get("repeats") if self.exists() else 1
        later = range(2, min(count, MAX_REPEATS) + 1) if isinstance(count, int) else ()
        return [self, *map(self.repeat, later)]

    def repeat(self, number: int) -> "RunFolder":
        return self if number == 1 else RunFolder(self.file(f"repeats/{number}"))

    def tasks(self) -> list[Task]:
        return list(self.each_task())

    def each_task(self) -> Iterator[Task]:
        removed = self._removed()
        return (task for task in self._all_tasks() if task.task_id not in removed)

    def _all_tasks(self) -> Iterator[Task]:
        try:
            yield from map(Task.model_validate, jsonl.read(self.file("tasks.jsonl")))
        except ValidationError:
            raise UserError(f"{self.path / 'tasks.jsonl'} is damaged. Restore it, or delete it.") from None

    def rows(self) -> dict[str, Row]:
        """Return the last row of each task, by its id, with its verdict."""
        verdicts, removed = self.verdicts(), self._removed()
        rows = {row.task_id: row for row in _valid(jsonl.read(self.file("results.jsonl")))}
        return {task_id: verdicts.apply(row) for task_id, row in rows.items() if task_id not in removed}

    def rows_by_task(self) -> Iterator[list[Row]]:
        """Yield all the rows of one task at a time, in the order written, with no verdicts."""
        removed = self._removed()
        groups = (list(_valid(records)) for records in jsonl.grouped(self.file("results.jsonl"), "task_id"))
        return (rows for rows in groups if rows and rows[0].task_id not in removed)

    def unused_rows(self) -> Iterator[Row]:
        """Yield the rows of reruns that gave no answer, and so left the earlier answer standing."""
        return _valid(jsonl.read(self.file("unused.jsonl")))

    def verdicts(self) -> Verdicts:
        return Verdicts(self.file("verdicts.jsonl"), self.info() if self.exists() else {})

    def _removed(self) -> set[str]:
        return set(self.info().get("removed", ())) if self.exists() else set()

    def events(self, task_id: str) -> Iterator[Event]:
        return cast(Iterator[Event], jsonl.read(self.task_file(task_id, "trace.jsonl")))

    def version(self) -> object:
        """Return a value that changes whenever the run's records do, in any repeat. Traces do not count."""
        folders = (self.path, *sorted(self.path.glob("repeats/*")))
        return tuple(_version(folder / name) for folder in folders for name in RECORDS)

    def trace_version(self, task_id: str) -> object:
        """Return a value that changes whenever the task's trace does."""
        return _version(self.task_dir(task_id) / "trace.jsonl")

    def with_files(self, task_id: str, event: Event) -> Event:
        """Return an event with the contents of the files that its tool made, in place of their hashes."""
        if event["type"] != "tool":
            return event
        paths = {name: self.made(task_id, digest) for name, digest in (event.get("made") or {}).items()}
        made = {
            name: base64.b64encode(path.read_bytes()).decode()
            for name, path in paths.items()
            if is_inside(name) and path.is_file()  # a replay writes each file under its name
        }
        return {**event, "made": made}

    def made(self, task_id: str, digest: str) -> Path:
        """Return where a file that a tool made is kept, given its hash."""
        return self.task_file(task_id, f"made/{safe_name(digest)}")

    def notes(self, task_id: str) -> dict[str, Any]:
        try:
            return dict(json.loads(read_whole(self.task_file(task_id, "notes.json"))))
        except (OSError, ValueError, TypeError):
            return {}

    def submissions(self) -> list[dict[str, Any]]:
        return list(jsonl.read(self.file("submissions.jsonl")))

    def task_dir(self, task_id: str) -> Path:
        """Return a task's folder. It is named after the id if that is safe on every file system."""
        name = safe_name(task_id)
        if name != task_id or not re.fullmatch(r"[a-z0-9][a-z0-9_.-]*", name):
            name = f"{name[:40]}~{hashlib.sha256(task_id.encode(errors='replace')).hexdigest()[:10]}"
        return self.file(f"tasks/{name}")

    def task_file(self, task_id: str, name: str) -> Path:
        """Return the path of a file or folder in a task's folder, checked as `file` does."""
        return path_in(self.task_dir(task_id), name)

    def attachment(self, task_id: str, name: str) -> Path:
        return self.task_file(task_id, f"files/{safe_name(name)}")

    def outputs(self, task_id: str, attempt: int) -> Path:
        """Return the folder for the files that an attempt's code writes."""
        return self.task_file(task_id, f"outputs/{attempt}")

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Lock the run in order to add to it. Raise UserError if it holds a link, or if the disk is full."""
        with self._locked():
            for path in self.contents():
                refuse_links(path)
            self._check_room()
            yield

    def _check_room(self) -> None:
        """Try a write, so that nothing is paid for that could not be saved. Free space would miss a quota."""
        try:
            with tempfile.TemporaryFile(dir=self.path, prefix=".") as file:
                file.write(os.urandom(_LEAST_FREE_BYTES))
        except OSError as error:
            raise self.unwritable(error) from None

    def unwritable(self, error: OSError) -> UserError:
        """Return the error to raise when the run cannot be added to."""
        if isinstance(error, FileInUse):
            return UserError(str(error))
        return UserError(
            f"{self.path} cannot be written to ({error.strerror}). Make room on the disk, then try again."
        )

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        if self.path.is_file():
            raise UserError(f"{self.path} is a file, and a run is a folder. Use another --out.")
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.file(".lock")).acquire(timeout=0)
        except Timeout:
            raise UserError(
                f"{self.path} is in use by a run that is still going. Stop it, or wait."
            ) from None
        with lock:
            yield

    def begin(
        self,
        source: str,
        settings: Settings,
        tasks: list[Task],
        dataset: dict[str, Any] | None = None,
        available: int | None = None,
    ) -> None:
        """Create the run, or add any new tasks to it. `available` is how many the source has."""
        if not self.exists():
            if taken := [name for name in RECORDS if (self.path / name).exists()]:
                raise UserError(
                    f"{self.path} is not a run, and its {taken[0]} would be lost. Use another --out."
                )
            info = {"format": FORMAT, "source": source, "dataset": dataset, **_stamp(settings)}
        else:
            self.check_source(source, dataset)
            info = self.info()
        known = {task.task_id: task for task in [*self._all_tasks(), *tasks]}
        lines = (jsonl.encode(task.model_dump()) + b"\n" for task in known.values())
        self._set_info(info | {"available": max(available or 0, len(known), info.get("available", 0))})
        write_whole(self.path / "tasks.jsonl", lines)

    def check_source(self, source: str, dataset: dict[str, Any] | None) -> None:
        """Raise UserError if the run is of another source, or of another version of its dataset."""
        info = self.info()
        if info["source"] != source:
            raise UserError(f"{self.path} holds a run of {info['source']}, not {source}. Use another --out.")
        before = info.get("dataset") or {}
        now = dataset or {}
        for key in before | now:
            if before.get(key) != now.get(key):
                raise UserError(
                    f"{self.path} holds a run whose {key} is {before.get(key)}, not {now.get(key)}. "
                    "Use another --out."
                )

    def count_only(self, task_ids: Collection[str]) -> None:
        """Leave all other tasks out of the run. Their records stay, and count again once they are named."""
        removed = [task.task_id for task in self._all_tasks() if task.task_id not in task_ids]
        self.update_info(removed=removed, available=len(task_ids))

    def add_settings(self, settings: Settings, hashes: dict[str, dict[str, str]]) -> None:
        """Record the settings and the hashes that further tasks are about to run with, if they are new."""
        info = self.info()
        now = {"settings": settings.public(), "most_steps": settings.most_steps, "hashes": hashes}
        last = (info.get("resumed") or [info])[-1]
        if "hashes" not in last and not (self.path / "results.jsonl").exists():  # nothing has run yet
            self.update_info(**now)
        elif any(last.get(name) != now[name] for name in now):
            answers = sum(row.answered for row in self.rows().values())
            start = _stamp(settings) | now | {"earlier_answers": answers}
            self.update_info(resumed=[*info.get("resumed", ()), start])

    def set_scorer(self, scorer: str, judge: str | None = None) -> None:
        """Make this the run's scorer. If answers were scored in another way before, record the change."""
        before, changes = self.verdicts(), list(self.info().get("rescored") or ())
        if (before.scorer, before.judge) != (scorer, judge):
            if (self.path / "results.jsonl").exists():
                changes.append({"time": _now(), "scorer": before.scorer, "judge": before.judge})
            self.update_info(scorer=scorer, judge=judge, rescored=changes)

    def update_info(self, **fields: Any) -> None:
        self._set_info(self.info() | fields)

    def _set_info(self, info: dict[str, Any]) -> None:
        write_whole(self.path / "run.json", jsonl.encode(info, indent=2) + b"\n")

    def contents(self) -> list[Path]:
        """Return the run's own files and folders. The user may keep others beside them."""
        paths = (self.path / name for name in _EXPORTS + RECORDS)
        return [path for path in paths if os.path.lexists(path)]

    def add_row(self, row: Row) -> None:
        jsonl.append(self.file("results.jsonl"), row.model_dump(), durable=True)

    def add_unused_row(self, row: Row) -> None:
        jsonl.append(self.file("unused.jsonl"), row.model_dump())

    def add_event(self, task_id: str, event: Event) -> None:
        """Append an event to the trace. Files that a tool made are saved beside it, under their hashes."""
        hashes = {}
        for name, encoded in (event.get("made") or {}).items() if event["type"] == "tool" else ():
            data = base64.b64decode(encoded)
            hashes[name] = hashlib.sha256(data).hexdigest()
            (path := self.made(task_id, hashes[name])).parent.mkdir(exist_ok=True)
            write_whole(path, data)
        record = {**event, "made": hashes} if hashes else dict(event)
        # An intent must outlast a power cut, or a resume could repeat the side effect that follows it.
        jsonl.append(self.task_file(task_id, "trace.jsonl"), record, durable=event["type"] == "intent")

    def add_submission(self, record: dict[str, Any]) -> None:
        jsonl.append(self.file("submissions.jsonl"), {"time": _now(), **record})

    def add_notes(self, task_id: str, result: Result) -> None:
        notes = {"plan": result.plan, "evidence": result.evidence, "note": result.note}
        write_whole(self.task_dir(task_id) / "notes.json", jsonl.encode(notes, indent=2) + b"\n")
        write_readable(self.task_dir(task_id), result)

    def add_summary(self, summary: dict[str, Any]) -> None:
        write_whole(self.path / "summary.json", jsonl.encode(summary, indent=2) + b"\n")

    def supply(self, task: Task, file: Path) -> None:
        """Take the user's copy of an attachment, for the first one that is missing."""
        if not task.file_names:
            raise UserError(f"Task {task.task_id} has no attachment to supply.")
        if not file.is_file():
            raise UserError(f"{file} is not a file. Check its path.")
        places = [self.attachment(task.task_id, name) for name in task.file_names]
        place = min(places, key=lambda place: (place.name != file.name, place.exists()))
        place.parent.mkdir(parents=True, exist_ok=True)
        write_whole(place, file.read_bytes())

    def set_aside(self) -> Path | None:
        """Move the run, so that a new one can take its place. Return where it went."""
        if not self.exists():
            return None
        self.move_to(RunFolder(aside := self.aside()))
        return aside

    def aside(self) -> Path:
        """Return a new path beside this one, for an earlier run of the same name."""
        whole = self.path.resolve()
        return whole.with_name(f"{whole.name}-{datetime.now():%Y%m%d-%H%M%S-%f}"[:-3])

    def move_to(self, target: "RunFolder") -> None:
        """Move the run's files to a folder that holds no run."""
        try:
            with self._locked(), target._locked():
                if self.path.stat().st_dev == target.path.stat().st_dev:
                    move_all(self.contents(), target.path)
                else:
                    for path in self.contents():
                        shutil.move(path, target.path)
        except OSError:
            target._remove_if_empty()
            raise
        self._remove_if_empty()

    def _remove_if_empty(self) -> None:
        with contextlib.suppress(OSError):  # it stays if it holds anything else
            (self.path / ".lock").unlink()
            self.path.rmdir()


def _version(path: Path) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size
    return None


def _valid(records: Iterable[dict[str, Any]]) -> Iterator[Row]:
    for record in records:
        with contextlib.suppress(ValidationError):
            yield _with_own_paths(Row.model_validate(record))


def _with_own_paths(row: Row) -> Row:
    """Return the row without any of its `files` that lie outside the run."""
    files = tuple(filter(is_inside, row.files))
    return row if files == row.files else row.model_copy(update={"files": files})


def _stamp(settings: Settings) -> dict[str, Any]:
    return {"started": _now(), "code_version": code_version(), "settings": settings.public()}


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
