"""Collect a PDF page's words, ruled lines and pictures from PDFium, turned so that the text is upright."""

import math
from bisect import bisect
from collections import defaultdict
from typing import Any

import pypdfium2.raw as raw

from tools.files.pdf.characters import PageText
from tools.files.pdf.graphics import PageGraphics
from tools.files.pdf.runs import Characters
from tools.files.pdf.strikethrough import mark_struck_words
from tools.files.pdf.watermarks import sort_runs
from tools.files.pdf.words import Box, Word


class PageContent:
    """What one page draws."""

    def __init__(self, page: Any) -> None:
        self._text_page = page.get_textpage()
        characters = Characters(self._text_page)
        self._turns = characters.turns
        graphics = PageGraphics(page, self._turns)
        runs = sort_runs(characters, graphics.text_groups)
        self._runs = characters.runs
        text = PageText(characters)

        self.words: list[Word] = list(text.words(runs.ordinary))
        """In the order drawn."""
        if runs.labels:
            labels = [text.slanted_label(label) for label in runs.labels]
            self.words += [label for label in labels if label.text]
            self.words.sort(key=lambda word: word.index)
        self.watermarks = list(dict.fromkeys(text.text_of(watermark) for watermark in runs.watermarks))
        self.rules = graphics.rules
        self.has_drawings = graphics.has_drawings
        self.picture_share: float = graphics.picture_area / max(math.prod(page.get_size()), 1)
        """How much of the page is covered by pictures, where 1 is all of it."""

        mark_struck_words(self.words, graphics, characters)

    def words_by_content_id(self) -> dict[int, list[Word]]:
        """Return the words by the id with which the page's tags point to them."""
        starts = [run.start for run in self._runs]
        content_ids = [raw.FPDFPageObj_GetMarkedContentID(run.drawn) for run in self._runs]
        words = defaultdict(list)
        for word in self.words:
            words[content_ids[bisect(starts, word.index) - 1]].append(word)
        return words

    def upright_box(self, rectangle: Any) -> Box:
        """Return one of PDFium's rectangles, in which y runs up the page, as a box among the words."""
        return Box(rectangle.left, -rectangle.top, rectangle.right, -rectangle.bottom).turned_back(
            self._turns
        )

    def text_in_rectangle(self, rectangle: Any) -> str:
        """Return the characters in one of PDFium's rectangles."""
        return str(
            self._text_page.get_text_bounded(rectangle.left, rectangle.bottom, rectangle.right, rectangle.top)
        )
