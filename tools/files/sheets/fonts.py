"""Write a cell's text as its fonts show it: with symbols, marks, and the colours of its parts."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from tools.files.colours import text_colour
from tools.files.grid import font_text
from tools.files.marks import TextRun, marks_for, styled_text
from tools.files.symbol_fonts import as_seen

_QUOTED_CHARS = 60  # of a coloured part


class Font(NamedTuple):
    """How a cell's text, or a part of it, is set."""

    name: str | None = None
    bold: bool = False
    italic: bool = False
    underlined: bool = False
    struck: bool = False
    raised: bool = False
    lowered: bool = False
    colour: str | None = None
    """As RRGGBB."""

    def description(self) -> str | None:
        """Return the font as a `Style` gives it, such as `bold FF0000 red`."""
        return font_text(
            bold=self.bold,
            italic=self.italic,
            underlined=self.underlined,
            struck=self.struck,
            colour=self.colour,
        )


class Run(NamedTuple):
    """A part of a cell's text. Without a font of its own, it has the cell's."""

    text: str
    font: Font | None = None


@dataclass(frozen=True)
class RichText:
    """A cell's text in several fonts."""

    runs: list[Run]

    def __str__(self) -> str:
        """Return the text as a formula gets it."""
        return "".join(run.text for run in self.runs)

    def shown(self, cell_font: Font) -> str:
        """Return the text as a person sees it. Only the marks that change its meaning are written."""
        pieces = []
        for run in self.runs:
            font = run.font or cell_font
            marks = marks_for(raised=font.raised, lowered=font.lowered, struck=font.struck)
            pieces.append(TextRun(as_seen(run.text, font.name), marks))
        return styled_text(pieces)

    def font_description(self, cell_font: Font) -> str | None:
        """Return what all the parts share, then each part's colour, as in `bold; FF0000 red in "late"`."""
        fonts = []
        texts_by_colour = defaultdict(list)
        for run in self.runs:
            if run.text.strip():
                font = run.font or cell_font
                fonts.append(font)
                texts_by_colour[font.colour].append(as_seen(run.text, font.name))
        if not fonts:
            return None
        shared = Font(
            bold=all(font.bold for font in fonts),
            italic=all(font.italic for font in fonts),
            underlined=all(font.underlined for font in fonts),
            struck=all(font.struck for font in fonts),
        )
        if len(texts_by_colour) == 1:
            return shared._replace(colour=fonts[0].colour).description()

        descriptions = [shared.description()]
        for colour, texts in texts_by_colour.items():
            if text_colour(colour):
                descriptions.append(f"{Font(colour=colour).description()} in {_quoted(texts)}")
        return "; ".join(filter(None, descriptions)) or None


def _quoted(texts: list[str]) -> str:
    """Return the parts in one pair of quotes, on one line, and shortened if they are long."""
    text = " … ".join(" ".join(part.split()) for part in texts)
    if len(text) > _QUOTED_CHARS:
        text = text[:_QUOTED_CHARS] + "…"
    return f'"{text}"'
