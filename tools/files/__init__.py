"""Read a file of any kind as text, tables or cells.

    document = read(context, path)
    document.text(), document.tables(), document.cells()

Each of those calls worker.py in the sandbox, where kinds.py chooses one reader for the file. The readers have
a folder for each family: sheets/, documents/, pdf/, html/ and data/. They give sheets and tables as the one
type in grid/.

Other packages import only this module and these four:

- text.py decodes bytes.
- rows.py splits CSV, and writes a cell's value as text.
- skim.py gives a file's rough text quickly.
- ocr_layout.py puts OCR's phrases in reading order.
"""

from tools.files.blocks import SCRIPTS_NOTE
from tools.files.names import file_kind
from tools.files.reading import Document, TableOptions, read
from tools.files.size_limits import check_file_size

__all__ = ["SCRIPTS_NOTE", "Document", "TableOptions", "check_file_size", "file_kind", "read"]
