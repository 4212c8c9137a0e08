"""Turn a file's frames into images for a model, or into text by OCR. Runs in the worker.

Both functions take the `page`, `box` and `seconds` of `open_frames`, as `choice`.
"""

import io
import math
import time
from typing import Any

from PIL import Image, ImageDraw, ImageOps

from tools.media import ocr
from tools.media.frames import Frame, open_frames

_LONGEST_SIDE = 2000
_LARGEST_PNG_BYTES = 2**20
_PNG_COMPRESSION = 3  # of 9; more is slow and saves little
_JPEG_QUALITY = 88

_GRID_COLUMNS = 2
_IMAGES_PER_GRID = 4
_GRID_GAP = 4

_MIN_LABEL_HEIGHT = 30
_WIDTH_PER_LABEL_HEIGHT = 25
_LABEL_TEXT_SHARE = 0.75  # of the label's height
_LABEL_TEXT_POSITION = (4, 2)


def for_models(name: str, **choice: Any) -> dict[str, Any]:
    """Return a line `about` the file and its `images` as PNG or JPEG, four frames to one if many."""
    about, frames = open_frames(name, **choice)
    images = [_labelled(frame) for frame in frames]
    if len(images) > _IMAGES_PER_GRID:
        starts = range(0, len(images), _IMAGES_PER_GRID)
        images = [_grid(images[start : start + _IMAGES_PER_GRID]) for start in starts]
    return {"about": about, "images": [_encode(image) for image in images]}


def by_ocr(name: str, time_limit: float, **choice: Any) -> str:
    """Return the text that OCR finds in each frame, read at full size. The first is read in any case."""
    deadline = time.monotonic() + time_limit
    sections = []
    previous_text = ""
    for index, frame in enumerate(open_frames(name, **choice).frames):
        if index > 0 and time.monotonic() > deadline:
            sections.append(f"[Time ran out before {frame.label}. Ask look() for the rest.]")
            break
        text = ocr.image_text(frame.image)
        if text:
            sections.append(_section(frame.label, text, previous_text))
        previous_text = text
    return "\n".join(sections)


def _section(label: str, text: str, previous_text: str) -> str:
    if text == previous_text:
        return f"[{label}: the same text]"
    if label:
        return f"[{label}]\n{text}"
    return text


def _labelled(frame: Frame) -> Image.Image:
    """Return the frame scaled down for a model, with its label in a strip above it."""
    image = frame.image
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), Image.Resampling.LANCZOS)
    if not frame.label:
        return image
    strip_height = max(_MIN_LABEL_HEIGHT, image.width // _WIDTH_PER_LABEL_HEIGHT)
    image = ImageOps.expand(image, border=(0, strip_height, 0, 0), fill="black")
    font_size = strip_height * _LABEL_TEXT_SHARE
    ImageDraw.Draw(image).text(_LABEL_TEXT_POSITION, frame.label, fill="white", font_size=font_size)
    return image


def _grid(images: list[Image.Image]) -> Image.Image:
    """Return one picture that holds the images in rows, no larger than a single one may be."""
    longest_side = _LONGEST_SIDE // _GRID_COLUMNS - _GRID_GAP
    for image in images:
        image.thumbnail((longest_side, longest_side), Image.Resampling.LANCZOS)
    cell_width = max(image.width for image in images) + _GRID_GAP
    cell_height = max(image.height for image in images) + _GRID_GAP
    row_count = math.ceil(len(images) / _GRID_COLUMNS)

    grid = Image.new("RGB", (_GRID_COLUMNS * cell_width, row_count * cell_height), "black")
    for index, image in enumerate(images):
        row, column = divmod(index, _GRID_COLUMNS)
        grid.paste(image, (column * cell_width, row * cell_height))
    return grid


def _encode(image: Image.Image) -> bytes:
    """Return the image as a PNG, which keeps text sharp, or as a JPEG if that would be too large."""
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=_PNG_COMPRESSION)
    if png.tell() <= _LARGEST_PNG_BYTES:
        return png.getvalue()
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=_JPEG_QUALITY)
    return jpeg.getvalue()
