"""Reads the stored run, the job and the set-up into the card's Facts. It asks no outside service."""

import weakref
from dataclasses import replace

from agent.runtime.my_agent import with_agents_settings
from harness import second_try
from harness.integrations.backup import Backup
from harness.same_settings import NOTICE_START
from harness.store.run_folder import RunFolder
from settings import UserError
from ui import question_list, readiness, run_cache, submit_panel
from ui.card import losses, problems
from ui.card.facts import Ending, Facts, Going, StoredRun
from ui.jobs import Job, JobManager
from ui.key_checks import KeyChecks
from ui.users import User
from ui.wording import explain, with_row_numbers


class Gatherer:
    """Holds the parts of the server that know something of the card."""

    def __init__(self, jobs: JobManager, checks: KeyChecks, backup: Backup | None) -> None:
        self._jobs = jobs
        self._checks = checks
        self._backup = backup
        self._gathered: weakref.WeakKeyDictionary[User, Facts] = weakref.WeakKeyDictionary()

    def facts(self, user: User) -> Facts:
        """Return the facts. Each request has a User of its own, so all its screens show the same moment."""
        if user not in self._gathered:
            self._gathered[user] = self._gather(user)
        return self._gathered[user]

    def _gather(self, user: User) -> Facts:
        folder = user.current_run()
        source = folder.path.name
        job = self._jobs.latest(user, "run", folder)
        going = _going(user, job)  # before the run is read, so that a job which has ended has all its rows
        outcome = problems.last_outcome(folder, job)
        news = [_announcement(user, folder, job)]
        problem = None
        if not going:
            news += [problems.news_of_login(user, outcome), _notice_of_changes(user, folder)]
            problem = problems.standing_problem(user, folder, job, outcome, self._jobs.quota)

        facts = Facts(
            source=source,
            setup=readiness.set_up(user, source, self._checks),
            run=_stored_run(user, folder, outcome.ending, is_idle=not going),
            going=going,
            problem=problem,
            submitted=submit_panel.panel_of(user, folder),
            news=tuple(text for text in news if text),
        )
        if facts.run.other_answerer:  # no new answer will be made, in any way
            facts = replace(facts, news=())
        if not user.name:
            return facts
        now = losses.glimpse_of(user, folder, facts.run)
        loss = losses.loss_of(user, now, self._jobs.quota, self._backup)
        return replace(facts, loss=loss, keeping=losses.keeping_of(user, now), glimpse=now)


def _going(user: User, job: Job | None) -> Going | None:
    if not job or not job.running:
        return None
    second_try_total = job.second_try_total
    return Going(
        submits=job.submits,
        is_stopping=job.stop.is_set(),
        second_try_total=second_try_total,
        second_try_done=max(0, second_try_total - len(job.unfinished_ids)),
        seconds_so_far=job.seconds_so_far(),
        seconds_left=job.seconds_left(),
        requests_left=job.requests_left.copy(),
        notice=explain(user, job.notice),
    )


def _stored_run(user: User, folder: RunFolder, ending: Ending, is_idle: bool) -> StoredRun:
    records = run_cache.records(folder)
    if not records:
        has_earlier = any(folder.path.parent.glob(f"{folder.path.name}-*/run.json"))
        return StoredRun(damage=explain(user, run_cache.damage(folder)), has_earlier=has_earlier)

    first_repeat = [record for record in records if record.repeat == 1]  # which is what is submitted
    rows = [record.row for record in first_repeat if record.row]
    return StoredRun(
        total=len(first_repeat),
        answered=sum(1 for row in rows if row.prediction),
        finished=sum(row.finished for row in rows),
        available=folder.info()["available"],
        doubtful=sum(row.is_in_doubt for row in rows),
        without_file=sum(1 for row in rows if row.attachment_error),
        outdated=sum(row.outdated for row in rows),
        totals=run_cache.totals(folder),
        ending=ending,
        has_second_try_left=second_try.is_under_way(folder),
        other_answerer=_other_answerer(user, folder) if is_idle else "",
    )


def _other_answerer(user: User, folder: RunFolder) -> str:
    try:
        settings = with_agents_settings(user.run_settings())
        return explain(user, run_cache.other_answerer(folder, settings))
    except UserError:  # the set-up lacks something, and the card says what
        return ""


def _announcement(user: User, folder: RunFolder, job: Job | None) -> str:
    """Return what the job last said of the run."""
    if not job or not job.announcement:
        return ""
    if not job.running and job.announcement.startswith(NOTICE_START):  # the settings may have changed again
        return ""
    numbers = question_list.numbers(run_cache.records(folder))
    return explain(user, with_row_numbers(job.announcement, numbers))


def _notice_of_changes(user: User, folder: RunFolder) -> str:
    """Return how the run's next answers would be made differently, to be read before a button is pressed."""
    try:
        beginning = run_cache.beginning(folder)
        if not beginning or len(folder.repeats()) > 1:  # a run with repeats stops instead, and says why
            return ""
        settings = with_agents_settings(user.run_settings())
        changes = beginning.changes(settings, ask_local_server=False)
    except UserError:  # the set-up lacks something, and the card says what
        return ""
    if not changes:
        return ""
    return explain(user, beginning.notice(changes))
