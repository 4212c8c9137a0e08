"""The functions that a `Document` calls in the sandbox: a file as text, as tables or as cells.

Each takes the file's name in the workspace, the seconds after which slow work is left for another call, and
a download's address and Content-Type.
"""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from tools.files.blocks import Block, Media, blocks_text
from tools.files.grid import Grid
from tools.files.grid.as_cells import grid_cells
from tools.files.grid.as_tables import grid_tables
from tools.files.grid.continued import joined
from tools.files.input_file import InputFile
from tools.files.kinds import read_blocks
from tools.support.context import ToolError

_NAMES_LISTED = 20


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


def tables(
    name: str,
    seconds: float,
    url: str | None,
    content_type: str | None,
    header: int | None = None,
    encoding: str | None = None,
) -> list[dict[str, Any]]:
    """Return every table in a file. `header` and `encoding` overrule what the file says or was guessed."""
    source = InputFile(Path(name), time.monotonic() + seconds, url, content_type, encoding, for_tables=True)
    found = []
    prose_sheets = []
    grids = _grids(source)
    for grid in grids:
        own_tables = grid_tables(grid, header)
        found += own_tables
        if grid.rows and not own_tables:
            prose_sheets.append(grid.name)
    if not found and header:  # the model says that the sentences are a table's column
        prose_sheets = []
        for grid in grids:
            found += grid_tables(replace(grid, header_rows=header), header)
    if not found and prose_sheets:
        advice = "read() gives the text. If it is one column under a header, pass header=1."
        raise ToolError(f"No table was found in {name}, whose cells hold sentences. {advice}")
    if not found:
        raise ToolError(f"No table was found in {name}. read() gives its text, and cells() its colours.")
    if prose_sheets:
        names = ", ".join(prose_sheets[:_NAMES_LISTED])
        found[0]["notes"].append(f"Sheets that hold text and no table, which read() gives: {names}")
    if time.monotonic() > source.deadline:
        warning = "Time ran short, so later tables may be missing: read() says where to go on."
        found[-1]["notes"].append(warning)
    return found


def cells(
    name: str, seconds: float, url: str | None, content_type: str | None, sheet: str | int | None
) -> dict[str, dict[str, Any]]:
    """Return the cells of one sheet or table, by name or index, or else of the first that is not blank."""
    source = InputFile(Path(name), time.monotonic() + seconds, url, content_type, for_tables=True)
    grids = _grids(source)
    if not grids:
        raise ToolError(f"{name} is not a spreadsheet, and has no table. Use read().")

    if sheet is None:
        for grid in grids:
            if grid.rows or grid.shows_fills():
                return grid_cells(grid)
        return {}
    wanted_name = str(sheet).strip().lower()
    for index, grid in enumerate(grids):
        if index == sheet or wanted_name in (grid.name.strip().lower(), grid.full_name().lower()):
            return grid_cells(grid)
    for grid in grids:  # `tables` names one of a sheet's several tables as `Sheet1 / A3:C9`
        if wanted_name.startswith(f"{grid.full_name().lower()} / "):
            return grid_cells(grid)
    names = ", ".join(grid.full_name() or str(index) for index, grid in enumerate(grids))
    raise ToolError(f"There is no sheet {sheet!r}. {name} has: {names}.")


def _grids(source: InputFile) -> list[Grid]:
    """Return a file's sheets and tables. A document's empty tables are left out, as `tables` gives none."""
    grids = [block for block in read_blocks(source) if isinstance(block, Grid)]
    return [grid for grid in joined(grids) if grid.rows or grid.kind != "table"]
