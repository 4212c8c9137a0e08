"""A conversation as one file to pass on, in HTML or in Markdown. Neither loads anything or runs a script."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from agent.runtime.clean_files import without_keys
from agent.task import Citation
from common import MEGABYTE
from harness import chats, safe_markdown
from harness.safe_markdown import OwnFiles, escaped
from harness.store.sent_messages import SentMessage
from harness.store.task_record import list_records
from harness.turns import Turn, WriteUp, turns_of
from redaction import Redactor
from settings import UserError, clean_key
from ui.file_links import is_picture
from ui.shown_turn import Addresses, shown_turn
from ui.templating import read_asset, render
from ui.users import User
from ui.wording import explain

MEDIA_TYPES = {"html": "text/html", "md": "text/markdown"}
"""By the file's ending."""
MAX_PICTURES_MB = 20
_MESSAGES = TypeAdapter(list[SentMessage])


@dataclass(frozen=True)
class _Secrets:
    """Those of the user's settings, and those that they have pasted into the page."""

    redactors: tuple[Redactor, ...]

    @classmethod
    def of(cls, user: User) -> "_Secrets":
        choices = user.state.choices
        pasted = Redactor([clean_key(choices.key), clean_key(choices.token)])
        return cls((user.settings.redactor(), pasted))

    def out_of(self, value: Any) -> Any:
        """Return text, or lists and dicts of it, without them."""
        for redactor in self.redactors:
            value = redactor.json(value)
        return value


def conversation_file(user: User, name: str, ending: str) -> str:
    """Return the user's conversation of that name, as the text of an `html` or `md` file."""
    folder = chats.saved(user.settings).get(name)
    if not folder:
        raise UserError("That conversation is no longer here.")
    if ending not in MEDIA_TYPES:
        raise UserError("A conversation downloads as html or as md.")

    # Secrets go before the text is escaped, which would change their spelling, and again from the whole.
    secrets = _Secrets.of(user)
    turns = [_without_secrets(turn, secrets) for turn in turns_of(list_records(folder))]
    addresses = Addresses(picture=_PictureEmbedder(secrets).address, download=lambda path, name: "")
    if ending == "html":
        shown = [shown_turn(user, turn, None, addresses) for turn in turns]
        text = render("chat_file", turns=shown, style=read_asset("chat_file.css") + read_asset("ask.css"))
    else:
        text = "\n\n---\n\n".join("\n\n".join(_as_markdown(user, turn, addresses)) for turn in turns) + "\n"
    return str(secrets.out_of(text))


def _without_secrets(turn: Turn, secrets: _Secrets) -> Turn:
    record = turn.record
    task = record.task.model_copy(update={"question": secrets.out_of(turn.question)})
    row = record.row
    if row:
        row = row.model_copy(update=secrets.out_of(row.model_dump(include={"prediction", "doubts", "error"})))
    return replace(
        turn,
        record=replace(record, task=task, row=row),
        write_up=WriteUp.model_validate(secrets.out_of(turn.write_up.model_dump())),
        messages=_MESSAGES.validate_python(secrets.out_of(_MESSAGES.dump_python(turn.messages))),
    )


class _PictureEmbedder:
    """Turns pictures into `data:` addresses, up to MAX_PICTURES_MB in all."""

    def __init__(self, secrets: _Secrets) -> None:
        self._secrets = secrets
        self._bytes_left = MAX_PICTURES_MB * MEGABYTE

    def address(self, path: Path, name: str) -> str:
        if not path.is_file() or path.stat().st_size > self._bytes_left:
            return ""
        content = path.read_bytes()
        self._bytes_left -= len(content)
        if any(without_keys(content, redactor) != content for redactor in self._secrets.redactors):
            return ""
        kind = Path(name).suffix.lower().removeprefix(".").replace("jpg", "jpeg")
        return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _as_markdown(user: User, turn: Turn, addresses: Addresses) -> Iterator[str]:
    """Yield a turn's paragraphs."""
    own_files = addresses.of_turn(turn)
    shown_pictures: set[str] = set()

    def picture_once(name: str) -> str:
        if name in shown_pictures:
            return ""
        shown_pictures.add(name)
        return own_files.picture(name)

    files = OwnFiles(picture=picture_once)
    yield f"## Question {turn.record.position + 1}"
    yield escaped(turn.question)
    yield from _file_paragraphs("Files", list(turn.attached), files)
    for message in turn.messages:
        yield escaped(f"Added meanwhile: {message.text}")

    row = turn.record.row
    yield "## Answer"
    if turn.answer:
        yield escaped(turn.answer)
    else:
        reason = explain(user, row.error) if row and row.error else ""
        yield escaped(f"There is none. {reason}")
    if turn.write_up.explanation:
        yield safe_markdown.as_markdown(turn.write_up.explanation, files)
    if turn.write_up.sources:
        yield "### Sources"
    for citation in turn.write_up.sources:
        yield from _source_paragraphs(citation)
    if row and row.doubts:
        yield escaped(f"Doubts: {'; '.join(row.doubts)}.")
    yield from _file_paragraphs("Made", list(turn.made), files)


def _file_paragraphs(label: str, names: list[str], files: OwnFiles) -> Iterator[str]:
    """Yield the files' names, and those of the pictures among them that have not been shown."""
    if names:
        yield escaped(f"{label}: {', '.join(names)}")
    for name in filter(is_picture, names):
        address = files.picture(name)
        if address:
            yield f"![{label}]({address})"


def _source_paragraphs(citation: Citation) -> Iterator[str]:
    place = f", {citation.place}" if citation.place else ""
    if citation.is_link:
        yield f"[{citation.number}] {safe_markdown.web_link(citation.source)}{escaped(place)}"
    else:
        yield escaped(f"[{citation.number}] {citation.source}{place}")
    if citation.problem:
        yield f"**Not verified:** {escaped(citation.problem)}."
    if citation.quote:
        on_one_line = " ".join(citation.quote.split())
        yield f"> {escaped(on_one_line)}"
