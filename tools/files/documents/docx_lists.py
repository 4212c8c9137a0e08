"""Work out the numbers of a Word document's list items. The file stores only the rules for them.

An item names a list (`num`). The list names a template (`abstractNum`), which has a format for each level of
depth (`lvl`). A list may replace some of those formats, or start its numbers afresh.
"""

import re
from collections import Counter, defaultdict

from tools.files.marks import numeral
from tools.files.package import Element, value
from tools.files.symbol_fonts import bullet_label

_LEVEL_COUNT = 9
_PLACEHOLDER = re.compile(r"%(\d)")  # in a pattern such as "%1.%2)", the number of the first or second level


class ListNumbering:
    """Counts the items of a document's lists, which must be asked about in their order."""

    def __init__(self, definitions: list[Element]) -> None:
        self._templates = {}
        self._lists = {}
        for definition in definitions:
            if definition.tag == "abstractNum":
                self._templates[definition.get("abstractNumId")] = definition
            elif definition.tag == "num":
                self._lists[definition.get("numId")] = definition
        self._counts: dict[Element, Counter[int]] = defaultdict(Counter)
        """How many items each level has had so far, by the template or the list that they are counted in."""

    def next_label(self, list_id: str | None, level: int) -> str:
        """Return what stands before a list's next item, such as `  1.2) `, or nothing for an unknown list."""
        word_list = self._lists.get(list_id)
        template = self._templates.get(value(word_list, "abstractNumId"))
        if word_list is None or template is None:
            return ""
        indent = "  " * level
        formats = _by_level(template, "lvl") | _by_level(word_list, "lvl")
        if value(formats.get(level), "numFmt") in ("bullet", None):
            bullet = value(formats.get(level), "lvlText")
            font = value(formats.get(level), "rPr/rFonts", "ascii")
            return f"{indent}{bullet_label(bullet, font)} "

        # Lists with one template go on from each other's numbers, unless one overrides a level.
        overrides = _by_level(word_list, "lvlOverride")
        counts = self._counts[word_list if overrides else template]
        counts[level] += 1
        for deeper_level in range(level + 1, _LEVEL_COUNT):
            counts[deeper_level] = 0

        def number_for(placeholder: re.Match[str]) -> str:
            shown_level = int(placeholder[1]) - 1
            level_format = formats.get(shown_level)
            start = value(overrides.get(shown_level), "startOverride") or value(level_format, "start") or 1
            earlier_items = max(counts[shown_level] - 1, 0)
            return numeral(int(start) + earlier_items, style=value(level_format, "numFmt") or "")

        pattern = value(formats[level], "lvlText") or ""
        return f"{indent}{_PLACEHOLDER.sub(number_for, pattern)} "


def _by_level(definition: Element, tag: str) -> dict[int, Element]:
    """Return the elements with that tag in a list or a template, by the level that each is for."""
    return {int(element.get("ilvl", 0)): element for element in definition.iter(tag)}
