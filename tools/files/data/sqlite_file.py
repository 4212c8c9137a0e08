"""Read a SQLite database, without changing it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from tools.files.blocks import Block
from tools.files.grid import Grid
from tools.files.input_file import InputFile
from tools.files.size_limits import check_table_size

_ROWS_SHOWN = 1000
_SCHEMA = "SELECT type, name, sql FROM sqlite_master WHERE type IN ('table', 'view')"


def read(source: InputFile) -> Iterator[Block]:
    """Yield each table with its definition. A view gives only its definition, as its query may never end."""
    with closing(_open_read_only(source)) as database:
        yield f"[SQLite database. To query it, use sqlite3.connect({source.name!r}).]"
        for kind, name, definition in database.execute(_SCHEMA).fetchall():
            if kind == "view":
                yield f"## {name} (view)\n{definition}"
            elif not name.startswith("sqlite_"):
                yield _read_table(database, name, definition, whole=source.for_tables)


def _open_read_only(source: InputFile) -> sqlite3.Connection:
    # `immutable` creates no file beside the database, but would miss changes that are still in its log.
    has_log = Path(f"{source.path}-wal").exists()
    mode = "mode=ro" if has_log else "immutable=1"
    # The address is relative, as SQLite refuses one on a Windows network drive.
    database = sqlite3.connect(f"file:{quote(source.name)}?{mode}", uri=True)
    database.text_factory = lambda data: data.decode(errors="replace")
    return database


def _read_table(database: sqlite3.Connection, name: str, definition: str, whole: bool) -> Block:
    """Return all of a table's rows if `whole`, and else the first of them."""
    quoted_name = '"' + name.replace('"', '""') + '"'
    try:
        (row_count,) = database.execute(f"SELECT count(*) FROM {quoted_name}").fetchone()
        cursor = database.execute(f"SELECT * FROM {quoted_name}")
    except sqlite3.OperationalError as error:  # such as a virtual table that needs an extension
        return f"## {name}\n{definition}\nNot read: {error}"
    columns = [column_name for column_name, *_ in cursor.description]
    size_note = f"Rows: {row_count}"
    if not whole and row_count > _ROWS_SHOWN:
        row_count = _ROWS_SHOWN
        size_note += f". The first {_ROWS_SHOWN} follow; tables() gives all."
    check_table_size(row_count * len(columns))
    rows = [list(row) for row in cursor.fetchmany(row_count)]
    return Grid.from_records(name, columns, rows, facts=[definition, size_note])
