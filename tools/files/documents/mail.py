"""Read e-mails: .eml files with Python's `email`, and Outlook's .msg files with python-oxmsg."""

import email
import email.policy
import io
import itertools
import mimetypes
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tools.files import archive
from tools.files.data import text_files
from tools.files.html import html_file
from tools.files.names import file_kind
from tools.files.source import Block, Source
from tools.files.text import decode

_HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Date", "Subject")
# Python's own table. guess_extension() would read the system's, which differs and may be closed to us.
_SUFFIXES = {kind: suffix for suffix, kind in reversed(mimetypes.types_map.items())}
# The numbers of Outlook's properties
_RECIPIENT_KIND, _SHORT_FILE_NAME, _CODE_PAGE, _RTF_BODY, _HTML_BODY = 0x0C15, 0x3704, 0x3FFD, 0x1009, 0x1013


def read_eml(source: Source) -> Iterator[Block]:
    message = email.message_from_bytes(source.path.read_bytes(), policy=email.policy.default)
    is_mail, mail = any(name in message for name in (*_HEADERS, "Content-Type")), _Mail(source)
    yield from mail.mime(message) if is_mail else text_files.read_plain(source)
    yield from archive.unpack_and_read(source, mail.attachments, "Attachments") if mail.attachments else ()


def read_msg(source: Source) -> Iterator[Block]:
    from olefile import OleFileIO
    from oxmsg.storage import Storage

    mail = _Mail(source)
    with OleFileIO(str(source.path)) as container:
        yield from mail.outlook(Storage.from_ole(container))
    yield from archive.unpack_and_read(source, mail.attachments, "Attachments") if mail.attachments else ()


class _Mail:
    """Yields the text of a message and of the messages inside it, and collects their attachments."""

    def __init__(self, source: Source) -> None:
        self._source, self._pictures = source, itertools.count(1)
        self.attachments: list[archive.Member] = []

    def mime(self, part: Any) -> Iterator[Block]:
        yield from (f"{name}: {text}" for name in _HEADERS for text in part.get_all(name, ()))
        kind, name = part.get_content_type(), part.get_filename()
        if part.is_multipart():
            parts = part.get_payload()
            if kind == "multipart/alternative":  # the same text in several forms, the richest last
                forms = [p for p in parts if p.is_multipart() or p.get_content_subtype() in ("plain", "html")]
                parts = [p for p in parts if p not in forms[:-1]]
            yield "[Attached message]" if kind == "message/rfc822" else ""
            yield from (block for inner in parts for block in self.mime(inner))
        elif kind.startswith(("text/plain", "text/html", "multipart")) and not (name or part.is_attachment()):
            text, warning = decode(part.get_payload(decode=True), f"charset={part.get_content_charset()}")
            yield from (warning, *self._body(text, kind == "text/html"))
        else:
            yield self._attach(name or f"part{_SUFFIXES.get(kind, '')}", part.get_payload(decode=True))

    def outlook(self, storage: Any) -> Iterator[Block]:
        from oxmsg import Message

        message = Message(storage)
        people, files = message.recipients, message.attachments
        yield _to_utf_8(storage, message, *people, *files)
        headers = [("From", message.sender)]
        for person in people:
            name = {2: "Cc", 3: "Bcc"}.get(person.properties.int_prop_value(_RECIPIENT_KIND) or 1, "To")
            headers.append((name, f"{person.name} <{person.email_address}>"))
        headers += [("Date", str(message.sent_date or "")), ("Subject", message.subject)]
        yield from (f"{name}: {text}".replace("\0", "") for name, text in headers if text)
        page = message.properties.binary_prop_value(_HTML_BODY)  # its stated encoding is often wrong
        html = decode(page)[0] if page else message.html_body
        text = html or message.body or ""
        yield from self._body(text.replace("\r\n", "\n").replace("\0", ""), bool(html))
        if not text and message.properties.binary_prop_value(_RTF_BODY):
            yield "[The message's text is only in Outlook's compressed RTF, which has no reader.]"
        for folder, file in zip(storage.iter_attachment_storages(), files, strict=True):
            inner = [item for item in folder.storages if any("__prop" in s.name for s in item.streams)]
            for stream in (stream for item in inner for stream in item.streams if "__prop" in stream.name):
                stream.bytes_ = bytes(8) + stream.bytes_  # an inner message's header is 8 bytes shorter
            if inner:
                yield from ("[Attached message]", *self.outlook(inner[0]))
            else:
                name = file.file_name or file.properties.str_prop_value(_SHORT_FILE_NAME) or "part"
                yield self._attach(name.rstrip("\0"), file.file_bytes)

    def _body(self, text: str, is_html: bool) -> list[Block]:
        if not is_html or not text.strip():
            return [text.strip()]
        path = self._source.save("message.html", [text.encode("utf-8-sig", "replace")])
        return list(html_file.read(replace(self._source, path=path, url=None, content_type=None)))

    def _attach(self, name: str, content: bytes | None) -> str:
        """Keep a file for later. A picture, which is often a logo, is only saved and named."""
        self._source.budget.spend(len(content or b""), 1)
        if content and file_kind(name) == "image":
            return self._source.save_picture(f"{next(self._pictures)}-{name}", content)
        self.attachments.append((name, (lambda: io.BytesIO(content)) if content else "it holds no file"))
        return ""


def _to_utf_8(storage: Any, message: Any, *parts: Any) -> str:
    """Convert an Outlook message's 8-bit texts to UTF-8, and return a warning if their encoding is a guess.

    oxmsg lacks many code pages, takes Latin 9 where none is named, and has no option to change that.
    """
    folders = [storage, *(folder for folder in storage.storages if "_version1.0_" in folder.name)]
    streams = [stream for folder in folders for stream in folder.streams if stream.name.endswith("001E")]
    page = message.properties._cherry_pick_int_prop(_CODE_PAGE)
    data = b"\f".join(stream.bytes_.translate(None, b"\0\f") for stream in streams)
    text, warning = decode(data, page and f"charset=cp{page.value}")
    for stream, own in zip(streams, text.split("\f"), strict=False):
        stream.bytes_ = own.encode()
    for part in (message, *parts):
        vars(part.properties).update(_str_prop_encoding="utf-8", body_encoding="utf-8")
    return warning
