"""The functions that a `Document` calls in the sandbox: a file as text, as tables or as cells.

Each takes the file's name in the workspace, the seconds after which slow work is left for another call, and
a download's address and Content-Type.
"""

import time
from pathlib import Path
from typing import Any

from tools.files.blocks import Block, Media, blocks_text
from tools.files.grid import Grid
from tools.files.grid.as_text import view
from tools.files.input_file import InputFile
from tools.files.kinds import read_blocks
from tools.support.context import ToolError


def text(name: str, seconds: float, url: str | None, content_type: str | None) -> list[str | dict[str, str]]:
    """Return a file's text in parts. An image, audio or video is a dict, for the parent process to read."""
    source = InputFile(Path(name), time.monotonic() + seconds, url, content_type)
    parts: list[str | dict[str, str]] = []
    pending: list[Block] = []
    for block in read_blocks(source):
        if not isinstance(block, Media):
            pending.append(block)
            continue
        if pending:
            parts.append(blocks_text(pending))
            pending = []
        parts.append({"name": block.name, "kind": block.kind})
    if pending:
        parts.append(blocks_text(pending))
    return parts or ["[The file holds no text.]"]


def tables(name: str, seconds: float, url: str | None, content_type: str | None) -> list[dict[str, Any]]:
    """Return every table in a file. A table that runs over several pages is joined into one."""
    source = InputFile(Path(name), time.monotonic() + seconds, url, content_type, for_tables=True)
    whole_tables: list[Any] = []
    views = {}
    for block in read_blocks(source):
        if isinstance(block, Grid) and block.continues:
            views[id(block.first_part())].extend(view(block))
        elif isinstance(block, Grid) and view(block).rows:
            views[id(block)] = view(block)
            whole_tables.append(views[id(block)])
    if not whole_tables:
        raise ToolError(f"No table was found in {name}. read() gives its text, and cells() its colours.")
    data = [table.data() for table in whole_tables]
    if time.monotonic() > source.deadline:
        warning = "Time ran short, so later tables may be missing: read() says where to go on."
        data[-1]["notes"].append(warning)
    return data


def cells(
    name: str, seconds: float, url: str | None, content_type: str | None, sheet: str | int | None
) -> dict[str, dict[str, Any]]:
    """Return the cells of one sheet, chosen by name or index, or else of the first that is not blank."""
    source = InputFile(Path(name), time.monotonic() + seconds, url, content_type, for_tables=True)
    sheets = []
    for block in read_blocks(source):
        if isinstance(block, Grid):
            sheets.append(view(block, as_sheet=True))
    if not sheets:
        raise ToolError(f"{name} is not a spreadsheet. Use tables() or read().")

    if sheet is None:
        for candidate in sheets:
            if candidate.rows or candidate.has_fills():
                return candidate.cells()
        return {}
    wanted_name = str(sheet).strip().lower()
    for index, candidate in enumerate(sheets):
        if index == sheet or candidate.name.strip().lower() == wanted_name:
            return candidate.cells()
    names = ", ".join(candidate.name for candidate in sheets)
    raise ToolError(f"There is no sheet {sheet!r}. {name} has: {names}.")
