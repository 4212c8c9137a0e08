"""Read a workbook that is encrypted with Excel's default password, which Excel opens without asking."""

import io
from collections.abc import Iterator
from dataclasses import replace

from tools.files import kinds
from tools.files.blocks import Block
from tools.files.input_file import InputFile, password_error

_DEFAULT_PASSWORD = "VelvetSweatshop"  # Excel uses it for a workbook that is only protected from changes


def read_locked(source: InputFile) -> Iterator[Block]:
    """Save a decrypted copy of the workbook, and yield its content."""
    import msoffcrypto

    decrypted = io.BytesIO()
    with source.path.open("rb") as file:
        try:
            book = msoffcrypto.OfficeFile(file)
            book.load_key(password=_DEFAULT_PASSWORD)
            book.decrypt(decrypted)
        except Exception:  # the library's errors have no common class
            raise password_error() from None
    copy = source.save(source.path.name, [decrypted.getvalue()])
    yield f"[The file is protected from changes. Code can open this copy: {copy.as_posix()}]"
    yield from kinds.read_blocks(replace(source, path=copy))
