"""A page in this process, whose agent and course the test plays move by move. No model or sandbox starts."""

import contextlib
import queue
import shutil
import threading
import time
from pathlib import Path

import lxml.html

from agent.runtime.limits import Paused
from agent.runtime.solver import Solver
from agent.task import Result
from harness.store.run_folder import RunFolder
from settings import UserError
from tests.fakes.course import FakeCourse
from tests.fakes.server import Reply
from tests.ui.driving import RIGHT_KEY, Tab

READY = {"key": RIGHT_KEY, "username": "me", "code_link": "https://example.org/code"}
OTHER_KEY = "AIza-other-0123456789"
PAUSES = {
    "quota": "No model is left to use.\ngoogle: its quota is used up (429).\nResume tomorrow, or add another provider's key.",
    "junk": "No model is left to use.\ngoogle: the key was refused: check what you pasted, or GOOGLE_API_KEY (400).\nFix that, then resume.",
}
_PATIENCE_SECONDS = 120


class PlayedAgent(Solver):
    """Waits at each question for the test's move: right, wrong, doubtful, fail, or a name in PAUSES."""

    def __init__(self, settings, world):
        super().__init__(settings)
        self._world = world

    def answer(self, question, attempt):
        move = self._world.move_for(attempt)
        if move in PAUSES:
            raise Paused(PAUSES[move])
        if move == "fail":
            raise UserError("The model gave up.")
        answer = "0"
        if move == "right" and "double" in question.text:
            answer = str(2 * int(question.task_id[1:]))
        doubts = ("it is a guess",) if move == "doubtful" else ()
        return Result("final", answer, answer, doubts=doubts, models=(f"{self.settings.llm_provider}/fake",))


class SlowCourse(FakeCourse):
    """A submission waits for `may_answer`, and then fails if `is_down`."""

    def __init__(self, serve, count, files=None):
        self.may_answer, self.is_holding, self.is_down = threading.Event(), False, False
        self.may_answer.set()
        super().__init__(serve, count, files)

    def _api(self, request):
        if request.path == "/submit":
            self.is_holding = not self.may_answer.is_set()
            self.may_answer.wait(_PATIENCE_SECONDS)
            if self.is_down:
                return Reply({"detail": "Busy"}, 503, {"Retry-After": 0})
        return super()._api(request)


class World:
    """The page's `tab`, its `course` and its agent. Each method returns once nothing more would happen."""

    def __init__(self, serve, monkeypatch, count=3, files=None, name=None, **fields):
        self.course = SlowCourse(serve, count, files)
        for variable, value in self.course.environment().items():
            monkeypatch.setenv(variable, value)
        monkeypatch.setattr("gaia_client._BACKOFF_SECONDS", 0)
        monkeypatch.setattr("harness.running.open_agent", self._open_agent)
        self._moves, self._waiting, self._presses = queue.Queue(), None, []
        self.name = name
        self.tab = Tab(name=name, **fields)

    def _open_agent(self, settings, executor):
        return contextlib.nullcontext(PlayedAgent(settings, self))

    def move_for(self, attempt):
        self._waiting = attempt
        while True:
            attempt.limits.check()
            with contextlib.suppress(queue.Empty):
                return self._moves.get(timeout=0.002)

    @property
    def user(self):
        return self.tab.users.find(self.name, self.tab.token)

    @property
    def job(self):
        return self.tab.jobs.running(self.user, "run")

    @property
    def is_asked(self):
        """Whether the agent is waiting for a move."""
        job = self.job
        return bool(job and self._waiting and not job.stop.is_set())

    def settle(self):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self.course.is_holding and not self._is_still():
            assert time.monotonic() < deadline, self.tab.sees()
            time.sleep(0.002)
        if not self.job:
            self._waiting = None

    def _is_still(self):
        if any(press.is_alive() for press in self._presses):
            return False
        return self.is_asked or not self.job

    def click(self, **click):
        """Click in a thread, as a submission holds its click until the course answers."""
        self._presses = [press for press in self._presses if press.is_alive()]
        press = threading.Thread(target=self.tab.click, kwargs=click, daemon=True)
        was_holding = self.course.is_holding
        press.start()
        self._presses.append(press)
        if was_holding:
            press.join(_PATIENCE_SECONDS)
        self.settle()

    def press(self, *labels):
        for label in labels:
            self.click(**self.tab.button(label))

    def play(self, *moves):
        for move in moves:
            assert self.is_asked, self.tab.sees()
            self._waiting = None
            self._moves.put(move)
            self.settle()

    def let_course_answer(self):
        self.course.is_holding = False
        self.course.may_answer.set()
        self.settle()

    def restart(self, kill=False):
        """Close the server as SIGTERM does, or with `kill` give it no time, and start another."""
        self.let_course_answer()
        runs = Path(".runs")
        runs.mkdir(exist_ok=True)
        if kill:
            shutil.copytree(runs, "as-killed", ignore=shutil.ignore_patterns(".lock"))
        self.tab.jobs.stop_all()
        self.settle()
        if kill:
            shutil.rmtree(runs)
            Path("as-killed").rename(runs)
        self.tab = Tab(name=self.name)

    def card(self):
        return lxml.html.fromstring(self.tab.html()).xpath("//*[@data-state]")[0]

    @property
    def state(self):
        return self.card().get("data-state")

    def says(self):
        """Return the card's text, with any toast's."""
        parts = lxml.html.fromstring(self.tab.html()).xpath("//*[@data-state or @class='toast']")
        return " ".join(" ".join(part.text_content() for part in parts).split())

    def answers(self):
        rows = RunFolder(Path(self.user.settings.runs_dir, "course")).rows()
        return {task_id: row.prediction for task_id, row in rows.items() if row.prediction}
