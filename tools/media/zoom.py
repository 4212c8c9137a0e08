"""Zoom in on the part of a picture that the look tool's `box` names."""

from typing import NamedTuple

from PIL import Image, ImageOps

from tools.support.context import ToolError

MAX_ZOOM = 8
_ZOOMED_SIDE = 1000
_SMALLEST_PIXEL_VALUE = 2  # a box with a value this large is in pixels, and not in fractions


class PictureRegion(NamedTuple):
    """A rectangle whose edges are fractions of a picture's width and height, from 0 to 1."""

    left: float
    top: float
    right: float
    bottom: float


def region_of(box: list[float] | None, width: int, height: int) -> PictureRegion:
    """Return the region that a box in fractions or in pixels names. No box means the whole picture."""
    if box is None:
        return PictureRegion(0, 0, 1, 1)
    if len(box) != len(PictureRegion._fields):
        raise _box_error(width, height)
    left, top, right, bottom = box
    if max(box) >= _SMALLEST_PIXEL_VALUE:
        box = [left / width, top / height, right / width, bottom / height]
    region = PictureRegion(*[_between_0_and_1(edge) for edge in box])
    if region.left < region.right and region.top < region.bottom:
        return region
    raise _box_error(width, height)


def zoom_in(image: Image.Image, box: list[float] | None) -> Image.Image:
    """Return the part of a picture within a box, enlarged if it is small. It has at least one pixel."""
    if box is None:
        return image
    width, height = image.size
    region = region_of(box, width, height)
    left = min(round(region.left * width), width - 1)
    top = min(round(region.top * height), height - 1)
    right = max(round(region.right * width), left + 1)
    bottom = max(round(region.bottom * height), top + 1)
    part = image.crop((left, top, right, bottom))

    zoom = min(_ZOOMED_SIDE / max(part.size), MAX_ZOOM)
    if zoom <= 1:
        return part
    return ImageOps.scale(part, zoom, Image.Resampling.LANCZOS)


def _between_0_and_1(value: float) -> float:
    return min(max(value, 0), 1)


def _box_error(width: int, height: int) -> ToolError:
    return ToolError(
        "box must be [left, top, right, bottom] with left < right and top < bottom, each from 0 to 1 "
        f"or in pixels within {width}×{height}."
    )
