"""How a cell looks."""

import re
from typing import NamedTuple

from tools.files.colours import colour_name, colour_text

_BLACK = "000000"
_SWITCHES = ("bold", "italic", "underlined", "struck out")
_FONT_COLOUR = re.compile("[0-9A-F]{6}")  # as in bold FF0000 red


class Style(NamedTuple):
    """How a cell looks. None stands for the default."""

    format: str | None = None
    """The number format, such as `0.00%`."""
    fill: str | None = None
    """The background colour, as RRGGBB."""
    fill_origin: str = ""
    """Such as `theme 2, tint -0.10`."""
    font: str | None = None
    """Such as `bold italic FF0000 red`."""
    borders: str | None = None
    fill_name: str | None = None
    """The name of the background colour, from a reader that gives no RRGGBB."""

    def colour(self) -> str | None:
        """Return the name of the background colour."""
        if self.fill:
            return colour_name(self.fill)
        return self.fill_name

    def shows_fill(self) -> bool:
        """Return whether the background differs from the page's white."""
        return self.colour() not in (None, "white")

    def has_font(self, word: str) -> bool:
        """Return whether the whole cell is `bold`, `struck out` or the like."""
        whole_cell, _, _ = (self.font or "").partition('"')  # a part's look comes with its text in quotes
        return word in whole_cell

    def fill_text(self) -> str | None:
        """Return the fill as the model is shown it, such as `4472C4 blue (theme 4)`."""
        if not self.fill:
            return self.fill_name
        if self.fill_origin:
            return f"{colour_text(self.fill)} ({self.fill_origin})"
        return colour_text(self.fill)

    def under(self, overlay: "Style") -> "Style":
        """Return this style with whatever `overlay` sets in place of its own."""
        filled = overlay if overlay.colour() else self
        return filled._replace(
            format=overlay.format or self.format,
            font=_joined_fonts(self.font, overlay.font),
            borders=overlay.borders or self.borders,
        )


def _joined_fonts(own: str | None, overlay: str | None) -> str | None:
    """Return an overlay's font, with what it leaves of the cell's own: `bold` and `red` give `bold red`."""
    if not own or not overlay:
        return overlay or own
    if not _FONT_COLOUR.search(overlay):
        return own if overlay in own else f"{overlay} {own}"
    kept = [switch for switch in _SWITCHES if Style(font=own).has_font(switch) and switch not in overlay]
    return " ".join([*kept, overlay])


def font_text(*, bold: bool, italic: bool, underlined: bool, struck: bool, colour: str | None) -> str | None:
    """Return a `Style.font`, such as `bold FF0000 red`, or None for plain black. `colour` is RRGGBB."""
    switches = zip(_SWITCHES, [bold, italic, underlined, struck], strict=True)
    words = [word for word, is_on in switches if is_on]
    if colour and colour != _BLACK:
        words.append(colour_text(colour))
    return " ".join(words) or None
