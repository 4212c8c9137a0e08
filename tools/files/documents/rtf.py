"""Read RTF files, with tracked changes accepted. striprtf does the work, once the markup is prepared."""

import re
from collections.abc import Iterator

from striprtf.striprtf import rtf_to_text

from tools.files.blocks import Block
from tools.files.documents.docx_file import CHANGES_NOTE
from tools.files.documents.rtf_symbols import replace_symbols
from tools.files.input_file import InputFile

# A command starts with a backslash, unless that is the second of two.
_DELETED = re.compile(r"(?<!\\)\\deleted\b")
_SCRIPT = re.compile(r"(?<!\\)\\(super|sub)\b ?")
_SCRIPT_SIGNS = {"super": "^", "sub": "_"}
_STRUCK_OR_HIDDEN = re.compile(r"\\(?:strike|v)\b")


def read(source: InputFile) -> Iterator[Block]:
    """Yield notes on what the text does not show, and then the text."""
    markup = source.path.read_bytes().decode("cp1252", "replace")
    # striprtf shows tracked deletions, but skips the rest of a group after \*.
    markup, deletions = _DELETED.subn(r"\\*\\deleted", markup)
    if deletions:
        yield CHANGES_NOTE
    if _STRUCK_OR_HIDDEN.search(markup):
        yield "[Struck-out and hidden text is not marked.]"
    markup = replace_symbols(markup)
    markup = _SCRIPT.sub(lambda command: _SCRIPT_SIGNS[command[1]], markup)
    yield rtf_to_text(markup, errors="replace").strip()
