"""Read a SQLite database, without changing it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from tools.files.data.records import Records
from tools.files.source import Block, Source, check_table_size

_ROWS_SHOWN = 1000
_SCHEMA = "SELECT type, name, sql FROM sqlite_master WHERE type IN ('table', 'view')"


def read(source: Source) -> Iterator[Block]:
    """Yield each table with its definition. A view gives only its definition, as its query may never end."""
    # `immutable` creates no file beside the database, but would miss changes that are still in its log.
    mode = "mode=ro" if Path(f"{source.path}-wal").exists() else "immutable=1"
    # The address is relative, as SQLite refuses one on a Windows network drive.
    with closing(sqlite3.connect(f"file:{quote(source.name)}?{mode}", uri=True)) as database:
        database.text_factory = lambda data: data.decode(errors="replace")
        yield f"[SQLite database. To query it, use sqlite3.connect({source.name!r}).]"
        for kind, name, definition in database.execute(_SCHEMA).fetchall():
            if kind == "view":
                yield f"## {name} (view)\n{definition}"
            elif not name.startswith("sqlite_"):
                yield _table(database, name, definition, whole=source.for_tables)


def _table(database: sqlite3.Connection, name: str, definition: str, whole: bool) -> Block:
    quoted = '"' + name.replace('"', '""') + '"'
    try:
        (count,) = database.execute(f"SELECT count(*) FROM {quoted}").fetchone()
        cursor = database.execute(f"SELECT * FROM {quoted}")
    except sqlite3.OperationalError as error:  # such as a virtual table that needs an extension
        return f"## {name}\n{definition}\nNot read: {error}"
    columns = [column[0] for column in cursor.description]
    wanted = count if whole else min(count, _ROWS_SHOWN)
    check_table_size(wanted * len(columns), 0)
    size = f"Rows: {count}" + (f". The first {wanted} follow; tables() gives all." if wanted < count else "")
    return Records(name, columns, [*map(list, cursor.fetchmany(wanted))], [definition, size])
