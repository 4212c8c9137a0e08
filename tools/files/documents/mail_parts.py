"""Read the body and the attachments of an e-mail, whichever format it is stored in."""

import io
import itertools
from collections.abc import Iterator
from dataclasses import replace

from tools.files import archive
from tools.files.blocks import Block
from tools.files.html import html_file
from tools.files.input_file import InputFile
from tools.files.names import file_kind

ATTACHED_MESSAGE = "[Attached message]"


def read_body(source: InputFile, text: str, is_html: bool) -> list[Block]:
    """Return the blocks of a message's own text. HTML is saved beside the e-mail, and read as a web page."""
    if not is_html or not text.strip():
        return [text.strip()]
    # The byte-order mark overrules any encoding that the page names.
    path = source.save("message.html", [text.encode("utf-8-sig", "replace")])
    page = replace(source, path=path, url=None, content_type=None)
    return list(html_file.read(page))


class Attachments:
    """Collects the files of a message and of the messages inside it, to be read after all of their text."""

    def __init__(self, source: InputFile) -> None:
        self._source = source
        self._members: list[archive.Member] = []
        self._picture_numbers = itertools.count(1)

    def add(self, name: str, content: bytes | None) -> str:
        """Keep a file for later, and return the text that stands in its place, if any.

        A picture, which is often a logo, is only saved and named.
        """
        self._source.budget.spend(len(content or b""), members=1)
        if not content:
            self._members.append(archive.Member(name, problem="it holds no file"))
            return ""
        if file_kind(name) == "image":
            return self._source.save_picture(f"{next(self._picture_numbers)}-{name}", content)
        self._members.append(archive.Member(name, open=lambda: io.BytesIO(content)))
        return ""

    def blocks(self) -> Iterator[Block]:
        """Save the files that were kept, and yield a list of them and what each holds."""
        if self._members:
            yield from archive.unpack_and_read(self._source, self._members, "Attachments")
