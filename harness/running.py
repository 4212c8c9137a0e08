"""START HERE for the harness. `Run` answers a source's tasks into a run folder, and resumes where it ended.

    paused = Run(folder, RunOptions(source="practice", limit=3)).execute(settings)

Its methods stand in the order in which things happen. one_task.py has what happens to a single task.
"""

import contextlib
import queue
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass

from agent.runtime.limits import Halt
from agent.runtime.my_agent import with_agents_settings
from agent.runtime.solver import Solver
from agent.runtime.steering import Steering
from agent.task import check_attachment
from common import wait
from harness import free_quota, made_with, provenance, same_settings, second_try
from harness.attachments import with_attachments_of
from harness.edits import apply_edits
from harness.integrations import otlp
from harness.listener import Listener
from harness.one_task import AttemptKind, TaskAnswerer, cannot_write
from harness.options import RunOptions
from harness.reports.summary import reference_warnings, save_summary
from harness.rescore import score_answers
from harness.same_settings import Beginning
from harness.scorers import Scorer, open_scorer
from harness.solvers import open_agent
from harness.sources import Source, open_source
from harness.store import moving, run_info
from harness.store.records import Row, Task
from harness.store.run_folder import MAX_REPEATS, RunFolder
from harness.store.run_settings import remembered_data
from harness.store.task_record import stream_repeat
from harness.store.verdicts import Verdicts
from settings import Settings, UserError


@dataclass(frozen=True)
class _Repeat:
    """One pass over the tasks. The first is kept in the run's folder, and the others in folders inside it."""

    folder: RunFolder
    source: Source
    agent: Solver
    tasks: list[Task]
    rows: dict[str, Row]
    """The row of each task so far, by its id."""
    verdicts: Verdicts
    trace_sender: Listener


class Run:
    """One go at a run folder, which starts a run or carries it on. Setting `stop` ends it early.

    `steering` is for a run of one question, and carries the user's messages to the agent.
    """

    def __init__(
        self,
        folder: RunFolder,
        options: RunOptions | None = None,
        listener: Listener | None = None,
        stop: threading.Event | None = None,
        steering: Steering | None = None,
    ) -> None:
        self._folder = folder
        self._options = options or RunOptions()
        self._listener = listener or Listener()
        self._stop = stop or threading.Event()
        self._steering = steering
        self._scorer: Scorer | None = None  # without one, the source's own rule scores the answers
        self._notice_of_changes = ""
        self._keeps_files = False  # only if `execute` made the agent, from the files that the settings name
        self._paused: str | None = None  # why the run cannot go on, and what to do about it
        self._has_news = False  # whether a task has got an answer, or has come to its first end

    @property
    def _halted(self) -> bool:
        return self._stop.is_set() or bool(self._paused)

    # The whole run

    def execute(
        self,
        settings: Settings,
        *,
        executor: Executor | None = None,
        scorer: Scorer | None = None,
        like: RunFolder | None = None,
    ) -> str | None:
        """Open the source, the scorer and the agent, and answer. Return why the run paused, if it did.

        Args:
            executor: Workers to answer on.
            scorer: A scorer that several runs share, in place of the one that the options name.
            like: A run whose version of the data this one is to use, if it is new.
        """
        folder = self._folder
        options = self._options
        settings = with_agents_settings(settings)
        self._keeps_files = options.keep_agent
        if options.fresh and folder.exists():
            self._set_aside(settings)

        same_settings.check_answerer(folder, settings)
        if count_repeats(folder, options) > 1:
            same_settings.check_repeats(folder, settings)
        else:
            self._notice_of_changes = same_settings.notice_of_changes(folder, settings)

        if like is None or folder.exists():
            like = folder
        with self._open_source(settings, like) as source:
            self._scorer = scorer or self._open_scorer(settings)
            with open_agent(source.settings, executor) as agent:
                return self.answer(source, agent)

    def _open_source(
        self, settings: Settings, like: RunFolder | None
    ) -> contextlib.AbstractContextManager[Source]:
        """Open the options' source: on the version of the data that `like` has, or else on the newest."""
        options = self._options
        if like:
            return open_source_like(like, options, settings)
        return open_source(options.source, settings, options.split, None, options.without_course)

    def _set_aside(self, settings: Settings) -> None:
        """Move the folder's earlier run away. The options are tried first, as a slip must not move it."""
        options = self._options
        with self._open_source(settings, like=None) as source:
            options.filter(source.tasks())
        if options.scorer:
            self._open_scorer(settings)
        new_place = moving.set_aside(self._folder)
        self._listener.announce(f"The earlier run is now in {new_place}.")

    def _open_scorer(self, settings: Settings) -> Scorer | None:
        options = self._options
        return open_scorer(options.scorer, options.judge_model, self._folder, settings, self._stop)

    def answer(self, source: Source, agent: Solver) -> str | None:
        """Answer and score the tasks in every repeat. Return why the run paused, if it did.

        Call it in place of `execute` if you have a source and an agent already.
        """
        begun = [repeat for repeat in self._folder.repeats() if repeat.exists()]
        self._check_options(begun)
        for repeat in begun:
            _count_earlier_spending(agent, repeat)
        count = count_repeats(self._folder, self._options)
        if self._options.repeats and count > self._options.repeats:
            self._listener.warn(
                f"This run has begun {count} repeats, and keeps them. For fewer, name a new --out."
            )

        self._run_repeat(1, count, source, agent)
        if count == 1 and not self._scorer:
            return self._paused

        with self._folder.writing():
            source = with_attachments_of(self._folder, source)
            for number in range(2, count + 1):
                if self._visits_repeat(number):
                    self._run_repeat(number, count, source, agent)
            self._score_the_rest()
            save_summary(self._folder)
        return self._paused

    def _check_options(self, begun: list[RunFolder]) -> None:
        """Raise UserError if the options make no sense for the repeats that have begun."""
        options = self._options
        if options.repeats and options.repeats > MAX_REPEATS:
            raise UserError(f"A run can have {MAX_REPEATS:,} repeats, and no more. Lower --repeats.")
        if options.doubtful_only and not begun:
            raise UserError(
                f"{self._folder.path} has no answers to retry. Run it first, or name its folder with --out."
            )
        if (
            options.failed_only
            and not options.reruns
            and not any(_has_failed_row(repeat) for repeat in begun)
        ):
            raise UserError("No row has failed. A plain run answers those that are unfinished.")

    @property
    def _may_begin_repeats(self) -> bool:
        return not (self._options.reruns or self._options.failed_only)

    def _visits_repeat(self, number: int) -> bool:
        """Whether to go on to a later repeat."""
        if self._options.random:
            return False
        if self._folder.repeat(number).exists():
            return True  # even after a pause, so that it follows the source's edits
        return self._may_begin_repeats and not self._halted

    def _score_the_rest(self) -> None:
        """Score the answers that have no verdict yet."""
        if not self._scorer or self._halted:
            return
        try:
            score_answers(self._folder, self._scorer)
        except UserError as error:
            self._paused = str(error)

    # One repeat

    def _run_repeat(self, number: int, count: int, source: Source, agent: Solver) -> None:
        """Answer the tasks that still need it in repeat `number` of `count`, and write its summary."""
        options = self._options
        folder = self._folder.repeat(number)
        if count > 1 and not self._halted:
            self._listener.announce(f"Repeat {number} of {count}")

        with self._open_trace_sender(folder, source.settings) as trace_sender, folder.writing():
            tasks = self._choose_tasks(folder, source)
            if options.repeats and number == 1:
                folder.update_info(repeats=count)
            if self._scorer:
                run_info.set_scorer(folder, self._scorer.name, self._scorer.judge)
            for file in options.supplied.values():
                check_attachment(file, source.settings)
            rows = apply_edits(folder, source, tasks, options.supplied)
            repeat = _Repeat(folder, source, agent, tasks, rows, folder.verdicts(), trace_sender)

            if not self._halted:
                self._answer_tasks(repeat, self._repeats_to_come(number, count))
            if self._second_try_is_due(repeat, count):
                self._try_again(repeat)
            save_summary(folder)

    def _open_trace_sender(
        self, folder: RunFolder, settings: Settings
    ) -> contextlib.AbstractContextManager[Listener]:
        if self._options.send_traces:
            return otlp.sending(folder, settings)
        return contextlib.nullcontext(Listener())

    def _choose_tasks(self, folder: RunFolder, source: Source) -> list[Task]:
        """Return the tasks that the options select, and record them in the folder."""
        options = self._options
        available = _available_tasks(folder, source)
        named_ids = options.named_ids(list(available.values()))
        if options.random and source.random_task:
            drawn = source.random_task()
            available.setdefault(drawn.task_id, drawn)
            named_ids.append(drawn.task_id)

        if named_ids:
            tasks = [available[task_id] for task_id in dict.fromkeys(named_ids)]
        else:
            tasks = options.filter(list(available.values()))
            if options.failed_only or options.doubtful_only:  # these add no task to the run
                begun_ids = {task.task_id for task in folder.each_task()}
                tasks = [task for task in tasks if task.task_id in begun_ids]

        run_info.begin(folder, source.name, source.settings, tasks, source.dataset, len(available))
        if source.editable:
            run_info.count_only(folder, available)
        return tasks

    def _repeats_to_come(self, number: int, count: int) -> int:
        """Return how many repeats after this one are still to begin."""
        if not self._may_begin_repeats:
            return 0
        return sum(not self._folder.repeat(later).exists() for later in range(number + 1, count + 1))

    def _answer_tasks(self, repeat: _Repeat, repeats_to_come: int) -> None:
        """Say which tasks need an answer, and answer them."""
        options = self._options
        # A task that is named is answered again. One that is drawn again keeps its answer.
        are_named = bool(options.only or options.supplied) and not options.random
        todo = repeat.tasks
        if not are_named:
            todo = [task for task in todo if options.wants(repeat.rows.get(task.task_id))]

        if todo and self._notice_of_changes:
            self._listener.announce(self._notice_of_changes)
        for warning in reference_warnings(todo, repeat.verdicts.scorer):
            self._listener.warn(warning)
        self._listener.planned(repeat.tasks, todo)
        if not todo:
            return

        at_once = self._prepare(repeat, len(todo) + len(repeat.tasks) * repeats_to_come)
        kind: AttemptKind = "resume"
        if options.doubtful_only:
            kind = "settle"
        elif are_named:
            kind = "rerun"
        self._answer_in_threads(repeat, todo, kind, at_once)

    def _prepare(self, repeat: _Repeat, questions: int) -> Callable[[], int]:
        """Get the agent ready for that many questions. Return a function for how many to take at once."""
        settings = repeat.source.settings
        capacity = repeat.agent.prepare()
        free_quota.share_between(repeat.agent, questions)
        run_info.add_settings(repeat.folder, settings, provenance.hashes_of(repeat.agent))
        # Until there is an answer, the files may still be corrected.
        if self._keeps_files and not Beginning.of(self._folder):
            made_with.keep(self._folder, settings, self._options.sweep_file)
        return lambda: settings.concurrency or repeat.agent.capacity_now() or capacity

    def _answer_in_threads(
        self, repeat: _Repeat, todo: list[Task], kind: AttemptKind, at_once: Callable[[], int]
    ) -> None:
        """Answer as many tasks at a time as `at_once` says. Only the calling thread writes rows."""
        answerer = TaskAnswerer(
            repeat.folder, repeat.source, repeat.agent, self._listener.event, self._stop, self._steering
        )
        waiting = deque(todo)
        running: dict[Future[Row | None], Task] = {}
        ended: queue.Queue[Future[Row | None]] = queue.Queue()
        with ThreadPoolExecutor(len(todo)) as pool:  # it starts a thread only when none is idle
            try:
                while True:
                    while waiting and len(running) < at_once() and not self._halted:
                        task = waiting.popleft()
                        future = pool.submit(answerer.answer, task, repeat.rows.get(task.task_id), kind)
                        running[future] = task
                        future.add_done_callback(ended.put)
                    if not running:
                        return
                    wait(ended)  # on Windows, Ctrl-C would not interrupt `get`
                    while not ended.empty():  # all of them, as one may have paused the run
                        future = ended.get()
                        self._finish_task(repeat, running.pop(future), future)
            except BaseException:
                self._stop.set()  # or leaving the pool would wait for the other tasks' answers
                raise

    def _finish_task(self, repeat: _Repeat, task: Task, future: Future[Row | None]) -> None:
        """Save an ended task's row, pause the run if the task paused, and tell the listeners."""
        try:
            row = future.result()
            if row:
                row = self._save_row(repeat, row)
        except OSError as error:
            row = None
            self._paused = cannot_write(repeat.folder, error)
        if row and row.stop_reason == "paused" and not self._paused:
            self._paused = row.error
        self._listener.finished(task, row)
        repeat.trace_sender.finished(task, row)

    def _save_row(self, repeat: _Repeat, row: Row) -> Row:
        """Save a row, and return it with its verdict. One with no answer never replaces an answer."""
        before = repeat.rows.get(row.task_id)
        if row.double_check and not row.prediction:  # that is no failure of the run's
            repeat.folder.add_unused_row(row)
            return row
        if before and before.prediction and not row.prediction:
            repeat.folder.add_unused_row(row)
            self._listener.announce(f"{row.task_id} got no new answer, so its earlier one stands.")
            return row
        repeat.folder.add_row(row)
        row = self._with_verdict(row, repeat.verdicts)
        repeat.rows[row.task_id] = row
        if row.prediction or not (before and before.finished):
            self._has_news = True
        return row

    def _with_verdict(self, row: Row, verdicts: Verdicts) -> Row:
        """Return the row, scored. If the scorer fails, it is tried again when the run ends."""
        row = verdicts.apply(row)
        needs_verdict = row.references and row.correct is None
        if needs_verdict and self._scorer and self._scorer.decide:
            with contextlib.suppress(UserError, Halt):
                verdicts.add(self._scorer.decide(row))
        return verdicts.apply(row)

    # The second try

    def _second_try_is_due(self, repeat: _Repeat, repeat_count: int) -> bool:
        """Whether every task is finished, and the options and SECOND_TRY call for answering them again."""
        options = self._options
        setting = repeat.source.settings.second_try
        if setting == "off" or not options.double_check or options.reruns:
            return False
        if self._halted or not _all_finished(repeat):
            return False
        if setting == "on":
            return True
        if second_try.is_a_measurement(repeat.tasks, repeat_count):
            return False
        # Otherwise each go at a finished run would take another half of the day.
        return self._has_news or second_try.is_under_way(repeat.folder)

    def _try_again(self, repeat: _Repeat) -> None:
        """Answer each task a second time, for as long as the allowance lasts. No answer is lost by it."""
        agent = repeat.agent
        todo = second_try.tasks_to_try(repeat.folder, repeat.tasks, repeat.rows)
        allowance = None
        if todo:
            allowance = second_try.allowance_for(agent, repeat.source.settings, self._listener)
        if allowance is None:
            second_try.set_under_way(repeat.folder, False)
            return
        rows_before = dict(repeat.rows)
        in_doubt = [task for task in todo if repeat.rows[task.task_id].is_in_doubt]
        capacity = self._prepare(repeat, len(in_doubt))  # those have first call on the strong requests

        def at_once() -> int:
            return free_quota.tries_within(allowance, agent, most=capacity())

        second_try.set_under_way(repeat.folder, True)
        save_summary(repeat.folder)  # for a user who submits now, and never comes back
        self._listener.second_try_began(todo)
        with free_quota.second_tries(agent, allowance):
            self._answer_in_threads(repeat, todo, "double_check", at_once)
        self._paused = None  # every answer still stands
        self._listener.second_try_ended()

        if self._stop.is_set():
            self._listener.announce(second_try.STOPPED)
        else:
            second_try.set_under_way(repeat.folder, False)
            self._listener.announce(second_try.outcome(todo, rows_before, repeat.rows))


def count_repeats(folder: RunFolder, options: RunOptions) -> int:
    """Return the run's number of repeats. Each that has begun counts, or bad ones could be dropped."""
    repeats = folder.repeats()
    begun = sum(repeat.exists() for repeat in repeats)
    return max(options.repeats or len(repeats), begun)


def open_source_like(
    folder: RunFolder, options: RunOptions, settings: Settings
) -> contextlib.AbstractContextManager[Source]:
    """Open the options' source with the split, commit and columns of a run, unless the user names others."""
    remembered = remembered_data(folder)
    settings = settings.but(dataset_columns=settings.dataset_columns or remembered.columns)
    split = options.split or remembered.split
    without_course = options.without_course or remembered.without_course
    return open_source(options.source, settings, split, remembered.revision, without_course)


def _available_tasks(folder: RunFolder, source: Source) -> dict[str, Task]:
    """Return the source's tasks by id. If it cannot be reached, return those that the run has."""
    try:
        tasks = source.tasks()
    except UserError:
        tasks = folder.tasks()
        if not tasks:
            raise
    return {task.task_id: task for task in tasks}


def _has_failed_row(repeat: RunFolder) -> bool:
    return any(row.failed for row in repeat.rows().values())


def _count_earlier_spending(agent: Solver, repeat: RunFolder) -> None:
    """Count earlier attempts towards the run's budget. Interrupted work is counted as it is replayed."""
    for record in stream_repeat(repeat):
        has_prediction = bool(record.row and record.row.prediction)
        for row in record.attempts:
            if row.finished or has_prediction:
                agent.spending.add(row.usage)


def _all_finished(repeat: _Repeat) -> bool:
    rows = [repeat.rows.get(task.task_id) for task in repeat.tasks]
    return all(row and row.finished for row in rows)
