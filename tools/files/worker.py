"""The functions that `reading.parse` calls in the sandbox: a file as text, as tables or as cells."""

import itertools
import time
from pathlib import Path
from typing import Any

from tools.files.data.records import Records
from tools.files.kinds import read_blocks
from tools.files.sheets.sheet import Sheet
from tools.files.source import Media, Source
from tools.files.table import Table, blocks_text
from tools.support.context import ToolError


def text(name: str, seconds: float, url: str | None, content_type: str | None) -> list[str | dict[str, str]]:
    """Return a file's text in parts. An image, audio or video is a dict, for the parent process to read."""
    found = read_blocks(Source(Path(name), time.monotonic() + seconds, url, content_type))
    parts: list[str | dict[str, str]] = []
    for is_media, group in itertools.groupby(found, key=lambda block: isinstance(block, Media)):
        run = list(group)
        parts += (
            [block._asdict() for block in run if isinstance(block, Media)] if is_media else [blocks_text(run)]
        )
    return parts or ["[The file holds no text.]"]


def tables(name: str, seconds: float, url: str | None, content_type: str | None) -> list[dict[str, Any]]:
    """Return every table in a file. A table that runs over several pages is joined into one."""
    source = Source(Path(name), time.monotonic() + seconds, url, content_type, for_tables=True)
    found: list[Sheet | Table | Records] = []
    for block in read_blocks(source):
        if isinstance(block, Table) and block.continues:
            whole = block.first()
            pairs = zip(whole.rows, block.rows, strict=False)
            repeated = sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
            whole.rows += block.rows[repeated:]
        elif isinstance(block, Sheet | Table | Records) and block.rows:
            found.append(block)
    if not found:
        raise ToolError(f"No table was found in {name}. read() gives its text, and cells() its colours.")
    data = [table.data() for table in found]
    if time.monotonic() > source.deadline:
        warning = "Time ran short, so later tables may be missing: read() says where to go on."
        data[-1]["notes"].append(warning)
    return data


def cells(
    name: str, seconds: float, url: str | None, content_type: str | None, sheet: str | int | None
) -> Any:
    """Return the cells of one sheet, chosen by name or index, or else of the first that is not blank."""
    found = read_blocks(Source(Path(name), time.monotonic() + seconds, url, content_type, for_tables=True))
    sheets = [b if isinstance(b, Sheet) else b.sheet() for b in found if isinstance(b, Sheet | Records)]
    if not sheets:
        raise ToolError(f"{name} is not a spreadsheet. Use tables() or read().")
    for index, candidate in enumerate(sheets):
        if sheet is None and (candidate.rows or any(style.fill for style in candidate.styles)):
            return candidate.cells()
        if sheet == index or str(sheet).strip().lower() == candidate.name.strip().lower():
            return candidate.cells()
    if sheet is None:
        return {}
    raise ToolError(f"There is no sheet {sheet!r}. {name} has: {', '.join(s.name for s in sheets)}.")
