"""Keeps the messages that the user sent while a question was being answered, so that none is lost."""

import contextlib
from collections.abc import Sequence

from pydantic import BaseModel, ValidationError

from common import write_whole
from harness.store import jsonl
from harness.store.run_folder import RunFolder

_FILE = "sent.jsonl"


class SentMessage(BaseModel):
    """A line of a turn's sent.jsonl."""

    text: str
    files: tuple[str, ...] = ()
    """The attachments that go with it. A working agent cannot take files, so it waits for the next turn."""


def read(run: RunFolder, task_id: str) -> list[SentMessage]:
    messages = []
    for line in jsonl.read(run.task_file(task_id, _FILE)):
        with contextlib.suppress(ValidationError):
            messages.append(SentMessage.model_validate(line))
    return messages


def write(run: RunFolder, task_id: str, messages: Sequence[SentMessage]) -> None:
    """Replace all of a turn's messages."""
    run.task_dir(task_id).mkdir(parents=True, exist_ok=True)
    lines = (jsonl.encode(message.model_dump()) + b"\n" for message in messages)
    write_whole(run.task_file(task_id, _FILE), lines)


def were_read(messages: Sequence[SentMessage], read_texts: Sequence[str]) -> list[bool]:
    """Return for each message whether the agent got it. A text that it got once counts for one message."""
    unmatched_texts = list(read_texts)
    flags = []
    for message in messages:
        was_read = message.text in unmatched_texts and not message.files
        if was_read:
            unmatched_texts.remove(message.text)
        flags.append(was_read)
    return flags
