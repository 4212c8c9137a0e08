"""The one type that every reader gives its sheets and tables in, and the three views of it.

A reader fills a `Grid` (model.py) with what the file says, and interprets nothing. The views are:

- as_text.py, for `read`
- as_tables.py, for `tables`
- as_cells.py, for `cells`

They share content.py, which has the rule for merged cells, and layout.py and header.py, which find the
tables. Only `tables` reads texts as values: columns.py does it, with the evidence from totals.py.
"""

from tools.files.grid.addresses import Area
from tools.files.grid.model import Cell, DeclaredTable, Grid
from tools.files.grid.style import Style, font_text

__all__ = ["Area", "Cell", "DeclaredTable", "Grid", "Style", "font_text"]
