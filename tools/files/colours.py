"""Give hex colours the everyday names that a question would use."""

import colorsys
import functools
import re

_HUES = {
    14: "red",
    42: "orange",
    70: "yellow",
    165: "green",
    190: "cyan",
    255: "blue",
    295: "purple",
    315: "magenta",
    345: "pink",
    361: "red",
}


@functools.cache
def colour_name(colour: str) -> str:
    """Return the nearest everyday name for RRGGBB, such as `light blue`."""
    hue, light, saturation = _hls(colour)
    if light > 0.97 or light < 0.08:
        return "white" if light > 0.5 else "black"
    grey = saturation < 0.14
    name = "grey" if grey else next(name for limit, name in _HUES.items() if hue * 360 < limit)
    if name == "yellow" and hue * 360 < 46 and light <= 0.5:  # Office's standard orange
        name = "orange"
    if name == "orange" and light < 0.38:
        return "brown"
    if name in ("magenta", "cyan") and light < 0.35:
        return "purple" if name == "magenta" else "teal"
    if name in ("red", "pink") and light > 0.72:
        return "pink"
    return f"light {name}" if light > 0.72 else f"dark {name}" if light < 0.3 else name


def colour_text(colour: str) -> str:
    """Return a colour with its name, such as `FF0000 red`."""
    return f"{colour} {colour_name(colour)}"


def unusual_colour(colour: str | None, *usual: str) -> str:
    """Return the name for RRGGBB or #RRGGBB, or an empty string if it is `usual` or not a colour."""
    name = colour_name(colour[-6:]) if colour and re.fullmatch("#?[0-9A-Fa-f]{6}", colour) else ""
    return "" if name in usual else name


def text_colour(colour: str | None) -> str:
    """Return the name of a text's colour, or an empty string for ordinary black or dark grey."""
    return unusual_colour(colour, "black", "dark grey")


def tinted(colour: str, tint: float) -> str:
    """Return the colour made darker (tint below 0) or lighter, as Office does it."""
    hue, light, saturation = _hls(colour)
    light = light * (1 + tint) if tint < 0 else light * (1 - tint) + tint
    return "".join(f"{round(part * 255):02X}" for part in colorsys.hls_to_rgb(hue, light, saturation))


def _hls(colour: str) -> tuple[float, float, float]:
    return colorsys.rgb_to_hls(*(part / 255 for part in bytes.fromhex(colour)))
