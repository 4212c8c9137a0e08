"""Work that goes on in the server whether or not its page is open: one run and one question for each user."""

import logging
import shutil
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from agent._trace import Event
from gaia_client import CourseUnreachable
from harness import _status
from harness._folder import RunFolder
from harness._records import Row, Task
from harness._runner import Listener
from settings import UserError
from ui._access import User

MAX_VISITOR_JOBS = 10
MAX_VISITOR_DISK_MB = 1024
MAX_VISITORS_KEPT = 20


@dataclass
class Live:
    """A question that is being worked on."""

    started: float
    seconds: float = 0
    steps: int = 0
    tokens: int = 0


class Work(Listener):
    def __init__(self, folder: RunFolder, source: str = "") -> None:
        self.folder, self.source = folder, source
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
        self.notice = _status.of_event(event) or ("" if event["type"] == "step" else self.notice)

    def finished(self, task: Task, row: Row | None) -> None:
        self.live.pop(task.task_id, None)
        self.todo = [task_id for task_id in self.todo if task_id != task.task_id]


class Background:
    def __init__(self) -> None:
        self._work: dict[tuple[str, str], Work] = {}
        self._visitors: dict[str, Path] = {}
        self._lock = threading.Lock()

    def latest(self, user: User, lane: str) -> Work | None:
        return self._work.get((user.name, lane))

    def start(self, user: User, lane: str, work: Work, do: Callable[[Work], str | None]) -> Work:
        """Returns the user's work that is still going, if there is one. `do` returns why it paused."""
        with self._lock:
            if (current := self.latest(user, lane)) and current.running:
                return current
            self.admit(user)
            self._work[user.name, lane] = work
        threading.Thread(target=_carry_out, args=(user, work, do), daemon=True).start()
        return work

    def admit(self, user: User) -> None:
        """Keep visitors within the Space's memory and disk. The longest absent one's runs make way."""
        if user.trusted:
            return
        busy = [
            name for (name, _), work in list(self._work.items()) if work.running and name in self._visitors
        ]
        if len(busy) >= MAX_VISITOR_JOBS:
            raise UserError("This Space is busy. Try again in a few minutes, or duplicate it.")
        if (
            sum(path.lstat().st_size for path in user.settings.runs_dir.rglob("*"))
            > MAX_VISITOR_DISK_MB * 2**20
        ):
            raise UserError(
                f"Your runs fill the {MAX_VISITOR_DISK_MB} MB allowed here. Delete one under Runs."
            )
        self._visitors.pop(user.name, None)
        self._visitors[user.name] = user.settings.runs_dir
        for name in [name for name in self._visitors if name not in busy][:-MAX_VISITORS_KEPT]:
            shutil.rmtree(self._visitors.pop(name), ignore_errors=True)
            self._work = {key: work for key, work in self._work.items() if key[0] != name}

    def stop_all(self) -> None:
        for work in list(self._work.values()):
            work.stop.set()


def _carry_out(user: User, work: Work, do: Callable[[Work], str | None]) -> None:
    try:
        work.problem = do(work) or ""
    except (UserError, OSError) as error:
        work.problem = user.settings.redact(str(error))
        work.course_is_down = isinstance(error, CourseUnreachable) and not work.folder.exists()
    except Exception:
        logging.getLogger(__name__).exception("A background job failed")
        work.problem = "Something went wrong; the server's log has the details. Finished answers are kept."
    finally:
        work.notice = _status.NOTHING_TO_RUN if work.idle else ""
        work.todo, work.live, work.running = [], {}, False
