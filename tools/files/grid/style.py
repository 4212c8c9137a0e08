"""How a cell looks."""

from typing import NamedTuple

from tools.files.colours import colour_name, colour_text

_BLACK = "000000"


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
            font=overlay.font or self.font,
            borders=overlay.borders or self.borders,
        )


def font_text(*, bold: bool, italic: bool, underlined: bool, struck: bool, colour: str | None) -> str | None:
    """Return a `Style.font`, such as `bold FF0000 red`, or None for plain black. `colour` is RRGGBB."""
    switches = {"bold": bold, "italic": italic, "underlined": underlined, "struck out": struck}
    words = [word for word, is_on in switches.items() if is_on]
    if colour and colour != _BLACK:
        words.append(colour_text(colour))
    return " ".join(words) or None
