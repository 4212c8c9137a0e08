"""Turn a file's frames into images for a model, or into text by OCR. Runs in the worker."""

import io
import time
from typing import Any

from PIL import Image, ImageDraw, ImageOps

from tools.media import ocr
from tools.media.frames import Frame, open_frames

_LONGEST_SIDE = 2000
_LARGEST_PNG_BYTES = 2**20
_PER_GRID = 4
_LABEL_HEIGHT = 30


def for_models(name: str, **part: Any) -> dict[str, Any]:
    """Return a line `about` the file and its `images` as PNG or JPEG, four frames to one if many."""
    about, frames = open_frames(name, **part)
    images = [_labelled(frame) for frame in frames]
    if len(images) > _PER_GRID:
        images = [_grid(images[start : start + _PER_GRID]) for start in range(0, len(images), _PER_GRID)]
    return {"about": about, "images": [_encode(image) for image in images]}


def by_ocr(name: str, time_limit: float, **part: Any) -> str:
    """Return the text that OCR finds in each frame, read at full size."""
    deadline = time.monotonic() + time_limit
    sections, last = [], ""
    for number, frame in enumerate(open_frames(name, **part)[1]):
        if number and time.monotonic() > deadline:
            sections.append(f"[Time ran out before {frame.label}. Ask look() for the rest.]")
            break
        text = ocr.image_text(frame.image)
        if text and text == last:
            sections.append(f"[{frame.label}: the same text]")
        elif text:
            sections.append(f"[{frame.label}]\n{text}" if frame.label else text)
        last = text
    return "\n".join(sections)


def _labelled(frame: Frame) -> Image.Image:
    """Return the frame scaled down for a model, with its label in a strip above it."""
    image = frame.image
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), Image.Resampling.LANCZOS)
    if frame.label:
        height = max(_LABEL_HEIGHT, image.width // 25)
        image = ImageOps.expand(image, (0, height, 0, 0), "black")
        ImageDraw.Draw(image).text((4, 2), frame.label, fill="white", font_size=height * 0.75)
    return image


def _grid(images: list[Image.Image]) -> Image.Image:
    for image in images:
        image.thumbnail((_LONGEST_SIDE // 2 - 4,) * 2, Image.Resampling.LANCZOS)
    width, height = max(image.width for image in images) + 4, max(image.height for image in images) + 4
    grid = Image.new("RGB", (2 * width, (len(images) + 1) // 2 * height), "black")
    for index, image in enumerate(images):
        grid.paste(image, (index % 2 * width, index // 2 * height))
    return grid


def _encode(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=3)
    if file.tell() > _LARGEST_PNG_BYTES:
        file = io.BytesIO()
        image.save(file, "JPEG", quality=88)
    return file.getvalue()
