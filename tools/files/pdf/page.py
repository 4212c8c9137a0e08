"""Collect a PDF page's words, ruled lines and pictures from PDFium, turned so that the text is upright."""

import math
from typing import Any

from tools.files.pdf.characters import PageText, box_of
from tools.files.pdf.graphics import PageGraphics
from tools.files.pdf.strikethrough import mark_struck_words
from tools.files.pdf.words import Box, Word


class PageContent:
    """What one page draws."""

    def __init__(self, page: Any) -> None:
        self._text_page = page.get_textpage()
        text = PageText(self._text_page)
        self._turns = text.turns
        graphics = PageGraphics(page, self._turns)

        self.words: list[Word] = list(text.words())
        """In the order drawn."""
        self.rules = graphics.rules
        self.has_drawings = graphics.has_drawings
        self.picture_share: float = graphics.picture_area / max(math.prod(page.get_size()), 1)
        """How much of the page is covered by pictures, where 1 is all of it."""

        thin_rules = [rule for rule in self.rules if rule not in graphics.thick_rules]
        mark_struck_words(self.words, thin_rules, self._text_in_box)

    def upright_box(self, rectangle: Any) -> Box:
        """Return one of PDFium's rectangles as a box among the words."""
        return box_of(rectangle).turned_back(self._turns)

    def text_in_rectangle(self, rectangle: Any) -> str:
        """Return the characters in one of PDFium's rectangles."""
        return str(
            self._text_page.get_text_bounded(rectangle.left, rectangle.bottom, rectangle.right, rectangle.top)
        )

    def _text_in_box(self, box: Box) -> str:
        as_drawn = box.turned_back(-self._turns % 4)
        return str(
            self._text_page.get_text_bounded(as_drawn.left, -as_drawn.bottom, as_drawn.right, -as_drawn.top)
        )
