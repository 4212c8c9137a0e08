"""A conversation while it is being answered, when the user may still send it messages."""

import threading
from collections.abc import Sequence
from pathlib import Path

from agent.runtime.steering import Steering, messages_in
from harness import chats
from harness.listener import Listener
from harness.store import sent_messages
from harness.store.run_folder import RunFolder
from harness.store.sent_messages import SentMessage
from harness.store.task_record import TaskRecord, list_records
from settings import Settings


class LiveChat:
    """Answers a conversation's last question. A message steers it, or if it is too late, is asked next."""

    def __init__(self, folder: RunFolder, settings: Settings) -> None:
        self._folder = folder
        self._settings = settings
        self._lock = threading.Lock()  # so that no message falls between two turns, or after the last
        self._has_ended = False
        self._begin_turn()

    def run(self, listener: Listener, stop: threading.Event) -> str | None:
        """Answer until no message is left. Return why it paused, if it did."""
        try:
            while True:
                paused = chats.answer(self._folder, self._settings, listener, stop, self._steering)
                with self._lock:
                    if paused or stop.is_set() or not self._ask_late_messages():
                        self._has_ended = True
                        return paused
        finally:
            self._has_ended = True

    def send(self, text: str, files: Sequence[Path]) -> bool:
        """Take a message, with any drafts that go with it. Return False if `run` has already ended."""
        message = SentMessage(
            text=self._settings.redact(text.strip()),
            files=tuple(path.name for path in files),
        )
        with self._lock:
            if self._has_ended:
                return False
            earlier = sent_messages.read(self._folder, self._task_id)
            last_sent = earlier[-1] if earlier else SentMessage(text=self._question)
            if message == last_sent:  # Enter was pressed twice
                return True
            sent_messages.write(self._folder, self._task_id, [*earlier, message])
            if not message.files:
                self._steering.send(message.text)
        return True

    def _begin_turn(self) -> None:
        """Turn to the last question. If it was begun before, the messages that it got then still count."""
        record = list_records(self._folder)[-1]
        self._task_id = record.task.task_id
        self._question = record.task.question.strip()
        self._steering = Steering()
        _, unread = self._read_and_unread(_replayed_messages(record))
        for message in unread:
            if not message.files:
                self._steering.send(message.text)

    def _ask_late_messages(self) -> bool:
        """Make one question of the messages that the last answer missed. Return whether there were any."""
        record = list_records(self._folder)[-1]
        if not record.answer:  # they wait for another try, or go with the next question
            return False
        in_time, late = self._read_and_unread(messages_in(record.events()))
        if not late:
            return False

        question = "\n\n".join(message.text for message in late)
        files = [path for path in chats.drafts(self._settings) if _any_has(late, path.name)]
        chats.add_question(self._folder, question, files, self._settings, record.task.wants_report)
        sent_messages.write(self._folder, self._task_id, in_time)
        chats.remove_drafts(files)
        self._begin_turn()
        return True

    def _read_and_unread(self, read_texts: list[str]) -> tuple[list[SentMessage], list[SentMessage]]:
        """Divide the turn's messages in two, given the texts that the agent got."""
        messages = sent_messages.read(self._folder, self._task_id)
        pairs = list(zip(messages, sent_messages.were_read(messages, read_texts), strict=True))
        read = [message for message, was_read in pairs if was_read]
        unread = [message for message, was_read in pairs if not was_read]
        return read, unread


def _replayed_messages(record: TaskRecord) -> list[str]:
    """Return the messages that an interrupted attempt got. Carrying it on repeats them from its trace."""
    if record.row and record.row.finished:
        return []
    return messages_in(record.events())


def _any_has(messages: list[SentMessage], file_name: str) -> bool:
    return any(file_name in message.files for message in messages)
