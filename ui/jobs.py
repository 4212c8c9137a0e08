"""Run questions in background threads, which go on when the page is closed."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import wait
from typing import Any, Literal

from agent.runtime.events import Event
from common import in_thread
from gaia_client import CourseUnreachable
from harness import status
from harness.runner import Listener
from harness.store.records import Row, Task
from harness.store.run_folder import RunFolder
from harness.transcript import MOST_EVENTS, trimmed
from settings import UserError
from ui.access import User
from ui.quota import DiskQuota

JobKind = Literal["run", "ask"]
MAX_VISITOR_JOBS = 10
BROKEN = "Something went wrong, and the server's log has the details. Finished answers are kept."
_WATCH_SECONDS = 0.5
_STOP_SECONDS = 5


class Job(Listener):
    """A run or a single question in the background. It listens to the runner to keep its progress.

    `work(job)` does it, and returns the reason if it paused.
    """

    def __init__(self, user: User, folder: RunFolder, work: Callable[["Job"], str | None]) -> None:
        self.user, self.folder, self.work = user, folder, work
        self.stop, self.running, self.started = threading.Event(), True, time.monotonic()
        self.next: Job | None = None
        """The job that starts when this one has ended well."""
        self.submits = False
        """Whether the answers are submitted when it, or the next job, ends."""
        self.todo: list[str] = []
        self.done = 0
        self.live: dict[str, deque[Any]] = {}
        """The events so far of each task that is being answered."""
        self.latest_task = ""
        self.requests_left: dict[str, int] = {}
        self.notice = self.said = self.problem = ""
        """What it is waiting for, the runner's last announcement, and why it ended early."""
        self.course_is_down = self.had_work = False

    def planned(self, tasks: list[Task], todo: list[Task]) -> None:
        self.todo = [task.task_id for task in todo]
        self.had_work |= bool(todo)  # each repeat is planned by itself
        self.latest_task = tasks[0].task_id if len(tasks) == 1 else self.latest_task

    def event(self, event: Event) -> None:
        if event["type"] == "start":
            self.live[event["task_id"]] = deque(maxlen=MOST_EVENTS)
        elif event["type"] == "model" and "requests_left" in event:
            self.requests_left[event["model"]] = event["requests_left"]
        self.live.get(event["task_id"], deque()).append(trimmed(event))
        self.notice = status.of_event(event) or ("" if event["type"] == "step" else self.notice)

    def finished(self, task: Task, row: Row | None) -> None:
        self.live.pop(task.task_id, None)
        self.todo = [task_id for task_id in self.todo if task_id != task.task_id]
        self.done, self.latest_task = self.done + 1, task.task_id

    def announce(self, text: str) -> None:
        self.said = text

    def seconds_left(self) -> float | None:
        """Return an estimate from the pace so far, or None before any task has ended."""
        return (time.monotonic() - self.started) * len(self.todo) / self.done if self.done else None


class JobManager:
    """Starts and tracks the jobs. Each user may have one of each kind going at a time."""

    def __init__(self) -> None:
        self._jobs: dict[tuple[str, JobKind], Job] = {}
        self.quota = DiskQuota()
        self._lock = threading.RLock()

    def latest(self, user: User, kind: JobKind, folder: RunFolder | None = None) -> Job | None:
        """Return the user's most recent job of this kind, running or not. With a folder, it must be in it."""
        job = self._jobs.get((user.name, kind))
        return job if job and (not folder or job.folder.path == folder.path) else None

    def running(self, user: User, kind: JobKind) -> Job | None:
        job = self.latest(user, kind)
        return job if job and job.running else None

    def start(self, kind: JobKind, job: Job, queue: bool = False) -> None:
        """Start a job. If the user has one going, then with `queue` start it after that, or else refuse."""
        with self._lock:
            if current := self.running(job.user, kind):
                if not queue or current.stop.is_set():
                    going = "run" if kind == "run" else "last question"
                    raise UserError(f"Your {going} is still going. Wait for it, or stop it.")
                current.next, current.submits = job, job.submits
                return
            self.admit(job.user)
            self._jobs[job.user.name, kind], job.started = job, time.monotonic()
        threading.Thread(target=self._run, args=(kind, job), daemon=True).start()

    def admit(self, user: User) -> float:
        """Return the user's free bytes of disk. Raise UserError if there are none or the Space is busy."""
        with self._lock:
            busy = [job.user.name for job in self._jobs.values() if job.running and not job.user.trusted]
            if not user.trusted and len(busy) >= MAX_VISITOR_JOBS:
                raise UserError("This Space is busy. Try again in a few minutes, or duplicate it.")
            left = self.quota.bytes_left(user)
            for name in self.quota.evict_oldest(user, busy):
                self._jobs = {key: job for key, job in self._jobs.items() if key[0] != name}
        user.settings.runs_dir.mkdir(parents=True, exist_ok=True)
        user.state.had_runs = True
        return left

    def forget(self, user: User, folder: RunFolder) -> None:
        """Forget the finished job of a run that was deleted or replaced, and so its messages."""
        with self._lock:
            if (job := self.latest(user, "run", folder)) and not job.running:
                del self._jobs[user.name, "run"]

    def stop_all(self) -> None:
        """Stop every job, and give them a few seconds to record how far they got."""
        jobs = list(self._jobs.values())
        for job in jobs:
            job.stop.set()
        deadline = time.monotonic() + _STOP_SECONDS
        while any(job.running for job in jobs) and time.monotonic() < deadline:
            time.sleep(0.05)

    def _run(self, kind: JobKind, job: Job) -> None:
        """Run the job to its end and record any problem. Stop it if it fills its user's disk quota."""
        future, quota_error = in_thread(lambda: job.work(job)), ""
        while not wait([future], _WATCH_SECONDS).done:
            try:
                self.quota.bytes_left(job.user)
            except UserError as error:
                quota_error = str(error)
                job.stop.set()
        try:
            job.problem = future.result() or quota_error
        except (UserError, OSError) as error:
            job.problem = str(error)
            job.course_is_down = isinstance(error, CourseUnreachable) and not job.folder.exists()
        except Exception:
            logging.getLogger(__name__).exception("A background job failed")
            job.problem = BROKEN
        with self._lock:
            job.notice, job.todo, job.live, job.running = "", [], {}, False
            if job.next and not (job.problem or job.stop.is_set()):
                try:
                    self.start(kind, job.next)
                except UserError as error:
                    job.problem = str(error)
