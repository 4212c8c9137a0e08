"""Runs questions in background threads, which go on when the page is closed."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Literal

from agent.runtime.events import Event
from common import in_thread, wait
from gaia_client import CourseUnreachable
from harness import status
from harness.listener import Listener
from harness.store.records import Row, Task
from harness.store.run_folder import RunFolder
from harness.trimming import MOST_EVENTS, trimmed
from settings import UserError
from ui.disk_quota import DiskQuota
from ui.users import User

JobKind = Literal["run", "ask"]
MAX_VISITOR_JOBS = 10
UNEXPECTED_ERROR = "Something went wrong, and the server's log has the details. Finished answers are kept."
_STILL_GOING = {
    "run": "Your run is still going. Wait for it, or stop it.",
    "ask": "Your last question is still going. Wait for it, or stop it.",
}
_QUOTA_CHECK_SECONDS = 0.5
_STOP_SECONDS = 5


class Busy(UserError):
    """A refusal that is true only for a while."""

    def __init__(self, text: str, still_holds: Callable[[], bool]) -> None:
        super().__init__(text)
        self.still_holds = still_holds


class Job(Listener):
    """A run or a single question in the background. It listens to the run, and keeps what the page shows.

    `work(job)` does it, and returns the reason if it paused.
    """

    def __init__(
        self, user: User, folder: RunFolder, work: Callable[["Job"], str | None], submits: bool = False
    ) -> None:
        self.user = user
        self.folder = folder
        self._work = work
        self.submits = submits
        """Whether the answers are submitted when it, or the next job, ends."""
        self.next: Job | None = None
        """The job that starts when this one has ended well."""
        self.stop = threading.Event()
        self.running = True
        self._started = time.monotonic()

        self.had_work = False
        """Whether the run found any task to answer."""
        self.unfinished_ids: list[str] = []
        self._finished_count = 0
        self._latest_id = ""
        self.second_try_total = 0
        """While the run's second try is under way, the number of tasks that it is to answer."""
        self._pass_started = self._started
        self.live_events: dict[str, deque[Any]] = {}
        """The events so far of each task that is being answered."""
        self.requests_left: dict[str, int] = {}
        """What is left of today's free quota, by model."""

        self.notice = ""
        """What it is waiting for."""
        self.announcement = ""
        """The last thing that the run said of itself."""
        self.problem = ""
        """Why it ended early."""
        self.pause = ""
        """The same, if the work itself gave that as its reason to pause."""
        self.course_is_down = False
        self.filled_the_disk = False
        self.is_cut_off = False
        """Whether it was stopped because the server is closing."""

    # What the run tells its listener

    def planned(self, tasks: list[Task], todo: list[Task]) -> None:
        self.unfinished_ids = [task.task_id for task in todo]
        if todo:  # each repeat is planned by itself
            self.had_work = True
        if len(tasks) == 1:
            self._latest_id = tasks[0].task_id

    def second_try_began(self, todo: list[Task]) -> None:
        self.had_work = True
        self.announcement = ""
        self.unfinished_ids = [task.task_id for task in todo]
        self._finished_count = 0
        self._pass_started = time.monotonic()
        self.second_try_total = len(todo)

    def second_try_ended(self) -> None:
        self.unfinished_ids = []
        self.second_try_total = 0

    def event(self, event: Event) -> None:
        task_id = event["task_id"]
        if event["type"] == "start":
            self.live_events[task_id] = deque(maxlen=MOST_EVENTS)
        elif event["type"] == "model" and "requests_left" in event:
            self.requests_left[event["model"]] = event["requests_left"]

        events = self.live_events.get(task_id)
        if events is not None:
            events.append(trimmed(event))

        notice = status.of_event(event)
        if notice:
            self.notice = notice
        elif event["type"] == "step":
            self.notice = ""

    def finished(self, task: Task, row: Row | None) -> None:
        self.live_events.pop(task.task_id, None)
        self.unfinished_ids = [task_id for task_id in self.unfinished_ids if task_id != task.task_id]
        self._finished_count += 1
        self._latest_id = task.task_id

    def announce(self, text: str) -> None:
        self.announcement = text

    # What the page asks. It does so from other threads, so these work on copies.

    def events_of(self, task_id: str) -> list[Any] | None:
        """Return the events so far of a task that is being answered, or None if it is not."""
        events = self.live_events.get(task_id)
        if events is None:
            return None
        return list(events)

    def current_task_id(self) -> str:
        """Return the task that has been under way the longest, or else the last that ended."""
        under_way = list(self.live_events)
        if under_way:
            return under_way[0]
        return self._latest_id

    def seconds_so_far(self) -> float:
        return time.monotonic() - self._started

    def seconds_left(self) -> float | None:
        """Return an estimate from the pace so far, or None before any task has ended."""
        finished_count = self._finished_count
        if not finished_count:
            return None
        seconds_per_task = (time.monotonic() - self._pass_started) / finished_count
        return seconds_per_task * len(self.unfinished_ids)

    # What the JobManager calls

    def follow_with(self, job: "Job") -> None:
        self.next = job
        self.submits = job.submits

    def run_to_end(self, quota: DiskQuota) -> None:
        """Do the work, and keep any problem. Stop it if it fills its user's share of the disk."""
        self._started = time.monotonic()
        self._pass_started = self._started
        future = in_thread(lambda: self._work(self))
        quota_problem = ""
        while not wait(future, seconds=_QUOTA_CHECK_SECONDS):
            try:
                quota.bytes_left(self.user)
            except UserError as error:
                quota_problem = str(error)
                self.filled_the_disk = True
                self.stop.set()
        try:
            self.pause = future.result() or ""
            self.problem = self.pause or quota_problem
        except (UserError, OSError) as error:
            self.problem = str(error)
            self.course_is_down = isinstance(error, CourseUnreachable) and not self.folder.exists()
        except Exception:
            logging.getLogger(__name__).exception("A background job failed")
            self.problem = UNEXPECTED_ERROR

    def cut_off(self) -> None:
        self.is_cut_off = not self.stop.is_set()
        self.stop.set()

    def mark_ended(self) -> None:
        self.notice = ""
        self.unfinished_ids = []
        self.second_try_total = 0
        self.live_events = {}
        self.running = False

    def mark_failed(self, problem: str) -> None:
        self.problem = problem


class JobManager:
    """Starts and tracks the jobs. Each user may have one of each kind going at a time."""

    def __init__(self) -> None:
        self.quota = DiskQuota()
        self._jobs: dict[tuple[str, JobKind], Job] = {}  # by the user's name and the kind
        self._lock = threading.RLock()

    def latest(self, user: User, kind: JobKind, folder: RunFolder) -> Job | None:
        """Return the user's most recent job of this kind, running or not, if it was in this folder."""
        with self._lock:  # under which a queued job takes the last one's place
            job = self._jobs.get((user.name, kind))
        if job and job.folder.path == folder.path:
            return job
        return None

    def running(self, user: User, kind: JobKind) -> Job | None:
        """Return the job of this kind that the user has going, if any."""
        with self._lock:
            job = self._jobs.get((user.name, kind))
            if job and job.running:
                return job
        return None

    def is_busy(self, user: User) -> bool:
        """Return whether the user has a job of any kind going."""
        return bool(self.running(user, "run") or self.running(user, "ask"))

    def check_idle(self, user: User, kind: JobKind) -> None:
        """Raise UserError if the user has a job of this kind going."""
        job = self.running(user, kind)
        if job:
            raise Busy(_STILL_GOING[kind], still_holds=lambda: job.running)

    def check_unused(self, user: User, folder: RunFolder) -> None:
        """Raise UserError if the user's run is being answered or submitted, and so cannot be moved."""
        if self.latest(user, "run", folder):
            self.check_idle(user, "run")
        name = user.name_of(folder)
        if name in user.state.sending:
            raise Busy("That run is being submitted. Wait for its score.", lambda: name in user.state.sending)

    def start(self, kind: JobKind, job: Job, queue: bool = False) -> None:
        """Start a job. If the user has one going, then with `queue` start it after that, or else refuse."""
        with self._lock:
            current = self.running(job.user, kind)
            if current and queue and not current.stop.is_set():
                current.follow_with(job)
                return
            self.check_idle(job.user, kind)
            self.admit(job.user)
            self._jobs[job.user.name, kind] = job
        threading.Thread(target=self._run, args=(kind, job), daemon=True).start()

    def admit(self, user: User) -> float:
        """Make the user's folder ready for new work, and return how many bytes they may still store.

        Raise UserError if that is none, or if the Space is busy.
        """
        with self._lock:
            if not user.trusted and self._is_full():
                raise Busy("This Space is busy. Try again in a few minutes, or duplicate it.", self._is_full)
            bytes_left = self.quota.bytes_left(user)
            for name in self.quota.evict_oldest(user, self._busy_visitors()):
                self._jobs.pop((name, "run"), None)
                self._jobs.pop((name, "ask"), None)
        user.settings.runs_dir.mkdir(parents=True, exist_ok=True)
        return bytes_left

    def forget(self, user: User, folder: RunFolder) -> None:
        """Forget the finished job of a run that was deleted or replaced, and so its messages."""
        user.state.forget_run(user.name_of(folder))
        with self._lock:
            job = self.latest(user, "run", folder)
            if job and not job.running:
                del self._jobs[user.name, "run"]

    def stop(self, user: User, kind: JobKind) -> None:
        """Ask the user's job of this kind to stop, if they have one going."""
        job = self.running(user, kind)
        if job:
            job.stop.set()

    def stop_all(self) -> None:
        """Stop every job, and give them a few seconds to record how far they got."""
        jobs = list(self._jobs.values())
        for job in jobs:
            job.cut_off()
        wait(lambda: not any(job.running for job in jobs), seconds=_STOP_SECONDS)

    def _busy_visitors(self) -> list[str]:
        with self._lock:
            return [job.user.name for job in self._jobs.values() if job.running and not job.user.trusted]

    def _is_full(self) -> bool:
        return len(self._busy_visitors()) >= MAX_VISITOR_JOBS

    def _run(self, kind: JobKind, job: Job) -> None:
        job.run_to_end(self.quota)
        with self._lock:
            job.mark_ended()
            ended_well = not job.problem and not job.stop.is_set()
            if job.next and ended_well:
                try:
                    self.start(kind, job.next)
                except UserError as error:
                    job.mark_failed(str(error))
