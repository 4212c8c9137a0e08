"""Convert a picture of any mode to plain RGB, without losing what it shows."""

import numpy as np
from PIL import Image

_WHITE = 255
_LIGHT_SHADE = 200  # a drawing with nothing darker than this would vanish on white


def to_rgb(image: Image.Image) -> Image.Image:
    """Return the picture as 8-bit RGB. Transparent parts turn white, or black behind a light drawing."""
    if image.mode.startswith(("I", "F")):  # integers or floats, which Pillow would clip at 255
        image = _scaled_to_8_bits(image)
    if not image.has_transparency_data:
        return image.convert("RGB")
    image = image.convert("RGBA")
    flattened = Image.new("RGB", image.size, _background_colour(image))
    flattened.paste(image, mask=image)
    return flattened


def _scaled_to_8_bits(image: Image.Image) -> Image.Image:
    """Return a grey picture in which the lowest value is black and the highest is white."""
    values = np.nan_to_num(np.asarray(image, dtype=np.float32))
    value_range = np.ptp(values) or 1
    shades = (values - values.min()) * (_WHITE / value_range)
    return Image.fromarray(shades.astype(np.uint8))


def _background_colour(image: Image.Image) -> str:
    visible_pixels_by_shade = image.convert("L").histogram(mask=image.getchannel("A"))
    if any(visible_pixels_by_shade[:_LIGHT_SHADE]):
        return "white"
    return "black"
