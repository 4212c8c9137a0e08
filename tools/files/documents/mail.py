"""Read .eml files with Python's `email`. A message is a tree of parts, each with headers and a type."""

import email
import email.policy
import mimetypes
from collections.abc import Iterator
from typing import Any

from tools.files.blocks import Block
from tools.files.data import text_files
from tools.files.documents.mail_parts import ATTACHED_MESSAGE, Attachments, read_body
from tools.files.input_file import InputFile
from tools.files.text import decode

_SHOWN_HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Date", "Subject")
_BODY_TYPES = ("text/plain", "text/html", "multipart")  # the last if its parts could not be told apart
# Python's own table. guess_extension() would read the system's, which differs and may be closed to us.
_SUFFIXES = {content_type: suffix for suffix, content_type in reversed(mimetypes.types_map.items())}


def read(source: InputFile) -> Iterator[Block]:
    """Yield a message's headers and text, and then its attachments. A file with no headers is plain text."""
    message = email.message_from_bytes(source.path.read_bytes(), policy=email.policy.default)
    if not any(name in message for name in (*_SHOWN_HEADERS, "Content-Type")):
        yield from text_files.read_plain(source)
        return
    attachments = Attachments(source)
    yield from _part_blocks(source, message, attachments)
    yield from attachments.blocks()


def _part_blocks(source: InputFile, part: Any, attachments: Attachments) -> Iterator[Block]:
    """Yield the text of a part and of the parts inside it, and add their files to `attachments`."""
    for name in _SHOWN_HEADERS:
        for text in part.get_all(name, ()):
            yield f"{name}: {text}"

    content_type = part.get_content_type()
    file_name = part.get_filename()
    if part.is_multipart():
        if content_type == "message/rfc822":
            yield ATTACHED_MESSAGE
        for inner in _parts_to_read(part):
            yield from _part_blocks(source, inner, attachments)
    elif content_type.startswith(_BODY_TYPES) and not file_name and not part.is_attachment():
        text, warning = decode(part.get_payload(decode=True), f"charset={part.get_content_charset()}")
        yield warning
        yield from read_body(source, text, is_html=content_type == "text/html")
    else:
        file_name = file_name or f"part{_SUFFIXES.get(content_type, '')}"
        yield attachments.add(file_name, part.get_payload(decode=True))


def _parts_to_read(multipart: Any) -> list[Any]:
    """Return the parts inside a part. Of one text in several forms, only the richest is kept: the last."""
    parts: list[Any] = multipart.get_payload()
    if multipart.get_content_type() != "multipart/alternative":
        return parts
    forms = [part for part in parts if part.is_multipart() or part.get_content_subtype() in ("plain", "html")]
    poorer_forms = forms[:-1]
    return [part for part in parts if part not in poorer_forms]
