"""Read Outlook's .msg files with python-oxmsg.

Such a file is a small file system, in which a folder is called a storage, and a file a stream. The message,
each recipient and each attachment has a storage, which holds its numbered properties.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from olefile import OleFileIO
from oxmsg import Message
from oxmsg.storage import Storage

from tools.files.blocks import Block
from tools.files.documents.mail_parts import ATTACHED_MESSAGE, Attachments, read_body
from tools.files.input_file import InputFile
from tools.files.text import decode

# The numbers of Outlook's properties
_RECIPIENT_KIND = 0x0C15
_RTF_BODY = 0x1009
_HTML_BODY = 0x1013
_SHORT_FILE_NAME = 0x3704
_CODE_PAGE = 0x3FFD

_RECIPIENT_HEADERS = {1: "To", 2: "Cc", 3: "Bcc"}
_EIGHT_BIT_TEXT = "001E"  # how the name of such a stream ends
_MISSING_HEADER_BYTES = 8  # the list of an attached message's properties has a shorter header, by this much


def read(source: InputFile) -> Iterator[Block]:
    """Yield a message's headers and text, and then its attachments."""
    attachments = Attachments(source)
    with OleFileIO(str(source.path)) as container:
        yield from _message_blocks(source, Storage.from_ole(container), attachments)
    yield from attachments.blocks()


def _message_blocks(source: InputFile, storage: Any, attachments: Attachments) -> Iterator[Block]:
    """Yield the text of a message and of the messages inside it, and add their files to `attachments`."""
    message = Message(storage)
    # oxmsg builds these anew each time that it is asked, and new ones would not know of the conversion.
    recipients = message.recipients
    files = message.attachments
    warning = _convert_to_utf_8(storage, message)
    for owner in (message, *recipients, *files):
        _expect_utf_8(owner)

    yield warning
    yield from _headers(message, recipients)
    yield from _body(source, message)
    for file_storage, file in zip(storage.iter_attachment_storages(), files, strict=True):
        if inner_message := _attached_message(file_storage):
            yield ATTACHED_MESSAGE
            yield from _message_blocks(source, inner_message, attachments)
        else:
            name = file.file_name or file.properties.str_prop_value(_SHORT_FILE_NAME) or "part"
            yield attachments.add(name.rstrip("\0"), file.file_bytes)


def _headers(message: Any, recipients: Iterable[Any]) -> Iterator[str]:
    headers = [("From", message.sender)]
    for recipient in recipients:
        kind = recipient.properties.int_prop_value(_RECIPIENT_KIND)
        name = _RECIPIENT_HEADERS.get(kind, "To")
        headers.append((name, f"{recipient.name} <{recipient.email_address}>"))
    headers.append(("Date", message.sent_date))
    headers.append(("Subject", message.subject))
    for name, content in headers:
        if content:
            yield f"{name}: {content}".replace("\0", "")


def _body(source: InputFile, message: Any) -> Iterator[Block]:
    """Yield a message's HTML, or else its plain text."""
    if encoded_html := message.properties.binary_prop_value(_HTML_BODY):
        html, _ = decode(encoded_html)  # the encoding that the message states for it is often wrong
    else:
        html = message.html_body
    text = html or message.body or ""
    if not text and message.properties.binary_prop_value(_RTF_BODY):
        yield "[The message's text is only in Outlook's compressed RTF, which has no reader.]"
    text = text.replace("\r\n", "\n").replace("\0", "")
    yield from read_body(source, text, is_html=bool(html))


def _attached_message(attachment_storage: Any) -> Any:
    """Return the storage of the message that an attachment is, fit for oxmsg to open, or None for a file."""
    for storage in attachment_storage.storages:
        property_lists = [stream for stream in storage.streams if "__prop" in stream.name]
        for stream in property_lists:
            stream.bytes_ = bytes(_MISSING_HEADER_BYTES) + stream.bytes_
        if property_lists:
            return storage
    return None


def _convert_to_utf_8(storage: Any, message: Any) -> str:
    """Convert a message's 8-bit texts to UTF-8, and return a warning if their encoding is a guess.

    oxmsg lacks many code pages, takes Latin 9 where none is named, and has no option to change that.
    """
    content_type = None
    if code_page := message.properties._cherry_pick_int_prop(_CODE_PAGE):
        content_type = f"charset=cp{code_page.value}"

    # They are decoded together, since a guess is better the more text it has. A form feed keeps them apart.
    streams = _eight_bit_texts(storage)
    encoded = [stream.bytes_.translate(None, delete=b"\0\f") for stream in streams]
    decoded, warning = decode(b"\f".join(encoded), content_type)
    for stream, text in zip(streams, decoded.split("\f"), strict=False):
        stream.bytes_ = text.encode()
    return warning


def _expect_utf_8(owner: Any) -> None:
    """Have oxmsg read the 8-bit texts of a message, a recipient or an attachment as UTF-8."""
    # It works out each encoding once, and keeps it among the object's fields.
    vars(owner.properties).update(_str_prop_encoding="utf-8", body_encoding="utf-8")


def _eight_bit_texts(message_storage: Any) -> list[Any]:
    """Return the streams of 8-bit text that a message, its recipients and its attachments have."""
    storages = [message_storage]
    storages += [storage for storage in message_storage.storages if "_version1.0_" in storage.name]
    streams = []
    for storage in storages:
        streams += [stream for stream in storage.streams if stream.name.endswith(_EIGHT_BIT_TEXT)]
    return streams
