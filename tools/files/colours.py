"""Give hex colours the everyday names that a question would use."""

import colorsys
import functools
import re

# Each name holds up to this angle on the colour wheel. Past the last one, it is red again.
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
}
_OFFICE_ORANGE_BELOW = 46  # degrees; Office's standard orange would be a yellow otherwise
_GREY_BELOW = 0.14  # saturation

# Lightness runs from 0 for black, through 0.5 for a pure colour, to 1 for white.
_BLACK_BELOW = 0.08
_DARK_BELOW = 0.3
_PURPLE_OR_TEAL_BELOW = 0.35
_BROWN_BELOW = 0.38
_PURE = 0.5
_LIGHT_ABOVE = 0.72
_WHITE_ABOVE = 0.97

_HEX_COLOUR = re.compile("#?([0-9A-Fa-f]{6})")


@functools.cache
def colour_name(colour: str) -> str:
    """Return the nearest everyday name for RRGGBB, such as `light blue`."""
    hue, lightness, saturation = _to_hls(colour)
    if lightness > _WHITE_ABOVE:
        return "white"
    if lightness < _BLACK_BELOW:
        return "black"
    if saturation < _GREY_BELOW:
        return _shade_name("grey", lightness)
    degrees = hue * 360
    name = _hue_name(degrees)
    if name == "yellow" and degrees < _OFFICE_ORANGE_BELOW and lightness <= _PURE:
        name = "orange"
    return _shade_name(name, lightness)


def colour_text(colour: str) -> str:
    """Return a colour with its name, such as `FF0000 red`."""
    return f"{colour} {colour_name(colour)}"


def unusual_colour(colour: str | None, *usual: str) -> str:
    """Return the name for RRGGBB or #RRGGBB, or an empty string if it is `usual` or not a colour."""
    match = _HEX_COLOUR.fullmatch(colour or "")
    if not match:
        return ""
    name = colour_name(match[1])
    if name in usual:
        return ""
    return name


def text_colour(colour: str | None) -> str:
    """Return the name of a text's colour, or an empty string for ordinary black or dark grey."""
    return unusual_colour(colour, "black", "dark grey")


@functools.lru_cache(4096)
def tinted(colour: str, tint: float) -> str:
    """Return the colour made darker (tint below 0) or lighter, as Office does it."""
    hue, lightness, saturation = _to_hls(colour)
    if tint < 0:
        lightness *= 1 + tint
    else:
        lightness = lightness * (1 - tint) + tint
    channels = colorsys.hls_to_rgb(hue, lightness, saturation)
    return "".join(f"{round(channel * 255):02X}" for channel in channels)


def _hue_name(degrees: float) -> str:
    for upper_limit, name in _HUES.items():
        if degrees < upper_limit:
            return name
    return "red"


def _shade_name(name: str, lightness: float) -> str:
    """Return what a colour is called at this lightness: a dark orange is brown, and a light red is pink."""
    if name == "orange" and lightness < _BROWN_BELOW:
        return "brown"
    if name == "magenta" and lightness < _PURPLE_OR_TEAL_BELOW:
        return "purple"
    if name == "cyan" and lightness < _PURPLE_OR_TEAL_BELOW:
        return "teal"
    if lightness > _LIGHT_ABOVE:
        if name in ("red", "pink"):
            return "pink"
        return f"light {name}"
    if lightness < _DARK_BELOW:
        return f"dark {name}"
    return name


def _to_hls(colour: str) -> tuple[float, float, float]:
    """Return the hue, lightness and saturation of RRGGBB, each from 0 to 1."""
    channels = [channel / 255 for channel in bytes.fromhex(colour)]
    return colorsys.rgb_to_hls(*channels)
