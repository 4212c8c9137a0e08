"""Starts the answering of a user's own question, for the Ask tab and for other programs alike."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from agent.task import Question
from common import wait
from harness import chats
from harness.live_chat import LiveChat
from harness.store.run_folder import RunFolder
from ui.jobs import Job, JobManager
from ui.users import User

_ENDING_SECONDS = 10


class ChatJob(Job):
    """A job that answers a conversation's last question, and takes messages meanwhile."""

    def __init__(self, user: User, folder: RunFolder) -> None:
        self.chat = LiveChat(folder, user.run_settings())
        super().__init__(user, folder, lambda job: self.chat.run(job, job.stop))


class Asker:
    """Turns what a user sends into a new question, or into a message for the agent that is at work."""

    def __init__(self, jobs: JobManager) -> None:
        self._jobs = jobs
        self._locks: dict[str, threading.RLock] = defaultdict(threading.RLock)

    def one_at_a_time(self, user: User) -> threading.RLock:
        """Return the user's lock. Without it, two quick presses of Enter would both find nothing running."""
        return self._locks[user.name]

    def ask(self, user: User, folder: RunFolder, text: str, files: Sequence[Path], report: bool) -> Job:
        """Add a question to a conversation, or begin one with it, and start answering it."""
        settings = user.run_settings()
        Question(text, tuple(files)).check(settings)
        with self.one_at_a_time(user):
            self._jobs.check_idle(user, "ask")
            self._jobs.admit(user)
            chats.add_question(folder, text, files, settings, report)
            return self.answer_last_question(user, folder)

    def answer_last_question(self, user: User, folder: RunFolder) -> Job:
        """Start answering, or go on from where it was stopped."""
        job = ChatJob(user, folder)
        self._jobs.start("ask", job)
        return job

    def steer(self, user: User, folder: RunFolder, text: str, drafts: Sequence[Path]) -> bool:
        """Send a message to the agent that works on this conversation. Return False if none does."""
        job = self._jobs.latest(user, "ask", folder)
        if not (isinstance(job, ChatJob) and job.running):
            return False
        Question(text, tuple(drafts)).check(user.settings)
        if not job.stop.is_set() and job.chat.send(text, drafts):
            return True
        wait(lambda: not job.running, seconds=_ENDING_SECONDS)  # so that it can be asked as a follow-up
        return False
