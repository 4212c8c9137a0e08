"""Work that goes on in the server whether or not its page is open: one run and one question for each user."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import dataclass

from agent.events import Event
from agent.limits import in_thread
from gaia_client import CourseUnreachable
from harness import status
from harness.records import Row, Task
from harness.run_folder import RunFolder
from harness.runner import Listener
from settings import UserError
from ui.access import User
from ui.room import Room

MAX_VISITOR_JOBS = 10
_WATCH_SECONDS = 0.5


@dataclass
class Live:
    """A question that is being worked on."""

    started: float
    seconds: float = 0
    steps: int = 0
    tokens: int = 0


class Work(Listener):
    def __init__(self, user: User, folder: RunFolder, source: str = "", limit: int = 0) -> None:
        self.user, self.folder, self.source, self.limit = user, folder, source, limit
        self.stop = threading.Event()
        self.running = True
        self.todo: list[str] = []
        self.live: dict[str, Live] = {}
        self.lone_task = ""
        """The task, if only one is run: its steps are shown unasked."""
        self.notice = self.problem = self.result = ""
        self.course_is_down = self.idle = False

    def planned(self, tasks: list[Task], todo: list[Task]) -> None:
        self.todo = [task.task_id for task in todo]
        self.idle = not todo
        self.lone_task = self.todo[0] if len(todo) == 1 else ""

    def event(self, event: Event) -> None:
        if event["type"] == "start":
            self.live[event["task_id"]] = Live(time.monotonic())
        if live := self.live.get(event["task_id"]):
            live.seconds = time.monotonic() - live.started
            live.steps += event["type"] == "step"
            live.tokens += event.get("input_tokens", 0) + event.get("output_tokens", 0)
        self.notice = status.of_event(event) or ("" if event["type"] == "step" else self.notice)

    def finished(self, task: Task, row: Row | None) -> None:
        self.live.pop(task.task_id, None)
        self.todo = [task_id for task_id in self.todo if task_id != task.task_id]


class Background:
    def __init__(self) -> None:
        self._work: dict[tuple[str, str], Work] = {}
        self.room = Room()
        self._lock = threading.Lock()

    def latest(self, user: User, lane: str) -> Work | None:
        return self._work.get((user.name, lane))

    def start(self, lane: str, work: Work, do: Callable[[Work], str | None]) -> Work:
        """Returns the user's work that is still going, if there is one. `do` returns why it paused."""
        user = work.user
        with self._lock:
            if (current := self.latest(user, lane)) and current.running:
                return current
            self.admit(user)
            self._work[user.name, lane] = work
        threading.Thread(target=self._oversee, args=(work, do), daemon=True).start()
        return work

    def admit(self, user: User) -> float:
        """Keep visitors within the Space's memory and disk. Returns the bytes that this one has left."""
        running = [work.user for work in list(self._work.values()) if work.running]
        busy = [other.name for other in running if not other.trusted]
        if not user.trusted and len(busy) >= MAX_VISITOR_JOBS:
            raise UserError("This Space is busy. Try again in a few minutes, or duplicate it.")
        left = self.room.left_for(user)
        for name in self.room.make_for(user, busy):
            self._work = {key: work for key, work in self._work.items() if key[0] != name}
        return left

    def forget(self, user: User, folder: RunFolder) -> None:
        """What was said of a run must not outlive it, or be said of the one that takes its place."""
        if (work := self.latest(user, "run")) and not work.running and work.folder.path == folder.path:
            work.notice = work.problem = work.result = ""
            work.stop.clear()

    def stop_all(self) -> None:
        for work in list(self._work.values()):
            work.stop.set()

    def _oversee(self, work: Work, do: Callable[[Work], str | None]) -> None:
        """Carry the work out, and stop it if it fills its user's room."""
        job, full = in_thread(lambda: do(work)), ""
        while not wait([job], _WATCH_SECONDS).done:
            try:
                self.room.left_for(work.user)
            except UserError as error:
                full = str(error)
                work.stop.set()
        try:
            work.problem = work.user.explain(job.result() or full)
        except (UserError, OSError) as error:
            work.problem = work.user.explain(str(error))
            work.course_is_down = isinstance(error, CourseUnreachable) and not work.folder.exists()
        except Exception:
            logging.getLogger(__name__).exception("A background job failed")
            work.problem = (
                "Something went wrong; the server's log has the details. Finished answers are kept."
            )
        finally:
            work.notice = status.NOTHING_TO_RUN if work.idle else ""
            work.todo, work.live, work.running = [], {}, False
