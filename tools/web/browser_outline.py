"""Shortens Playwright's accessibility tree of a page to the text that the browser tool shows.

The tree has a line for each element, such as `  - button "Count" [ref=e7] [cursor=pointer]`.
"""

import re

REF = r"(?:f\d+)?e\d+"
"""The pattern of Playwright's name for an element: e7, or f1e7 inside a frame."""
_REF_MARK = re.compile(rf" \[ref=(?P<ref>{REF})\]")
_STATE_MARK = re.compile(r" \[(?:cursor=pointer|active)\]")
# A line about something that can be clicked or filled in.
_CONTROL = re.compile(
    r"\[cursor=pointer\]|^\s*- '?(?:link|button|textbox|searchbox|combobox|listbox|checkbox|radio|switch"
    r"|slider|spinbutton|tab|menuitem\w*|treeitem|group)\b"
)
_CELL = re.compile(r'(?:cell|columnheader|rowheader)(?: "(.*)")?')  # cell "58"
# A table's row, followed by its cells, none of which has an element inside.
_PLAIN_ROW = re.compile(
    r"^(?P<indent> *)- '?row\b.*:\n"
    rf"(?P<cells>(?:(?P=indent)  - '?{_CELL.pattern}'?\n)+)"
    r"(?!(?P=indent)  )",
    re.MULTILINE,
)
_BARE_WRAPPER = re.compile(r"^ *- (?:generic|rowgroup|list|listitem):?\n", re.MULTILINE)
_URL_LINE = re.compile(r":\n *- /url: ")  # under a link
_BULLET = re.compile(r"^ *- (?:(?:generic|paragraph|text): )?", re.MULTILINE)  # with a role that says nothing


def outline(tree: str) -> str:
    """Return the tree with refs only on controls, no bare wrappers, and each table row on one line."""
    lines = [_without_needless_marks(line) for line in tree.splitlines()]
    text = "\n".join(lines) + "\n"
    text = _PLAIN_ROW.sub(_row_on_one_line, text)
    text = _BARE_WRAPPER.sub("", text)
    text = _URL_LINE.sub(" -> ", text)
    text = _BULLET.sub("", text)
    return text.rstrip()


def _without_needless_marks(line: str) -> str:
    short_ref = ""
    if _CONTROL.search(line):
        short_ref = r" [\g<ref>]"
    line = _REF_MARK.sub(short_ref, line)
    return _STATE_MARK.sub("", line)


def _row_on_one_line(row: re.Match[str]) -> str:
    cells = _CELL.findall(row["cells"])
    return f"| {' | '.join(cells)} |\n"
