"""In the worker: turns the chosen part of a file into images for a model, or into text by OCR."""

import io
import time
from typing import Any

from PIL import Image, ImageDraw, ImageOps

from tools.media import ocr
from tools.media.views import View, open_views

_LONGEST_SIDE = 2000
_LARGEST_PNG_BYTES = 2**20
_PER_SHEET = 4
_LABEL_HEIGHT = 30


def for_models(name: str, **part: Any) -> dict[str, Any]:
    """A line about the file, and PNG or JPEG images. Many frames go four to an image."""
    about, views = open_views(name, **part)
    images = [_labelled(view) for view in views]
    if len(images) > _PER_SHEET:
        images = [_sheet(images[start : start + _PER_SHEET]) for start in range(0, len(images), _PER_SHEET)]
    return {"about": about, "images": [_encode(image) for image in images]}


def by_ocr(name: str, time_limit: float, **part: Any) -> str:
    """The text in each view, read at its full size."""
    deadline = time.monotonic() + time_limit
    sections, last = [], ""
    for number, view in enumerate(open_views(name, **part)[1]):
        if number and time.monotonic() > deadline:
            sections.append(f"[Time ran out before {view.label}. Ask look() for the rest.]")
            break
        text = ocr.image_text(view.image)
        if text and text == last:
            sections.append(f"[{view.label}: the same text]")
        elif text:
            sections.append(f"[{view.label}]\n{text}" if view.label else text)
        last = text
    return "\n".join(sections)


def _labelled(view: View) -> Image.Image:
    """The label goes above the picture, where it hides nothing."""
    image = view.image
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), Image.Resampling.LANCZOS)
    if view.label:
        height = max(_LABEL_HEIGHT, image.width // 25)
        image = ImageOps.expand(image, (0, height, 0, 0), "black")
        ImageDraw.Draw(image).text((4, 2), view.label, fill="white", font_size=height * 0.75)
    return image


def _sheet(images: list[Image.Image]) -> Image.Image:
    for image in images:
        image.thumbnail((_LONGEST_SIDE // 2 - 4,) * 2, Image.Resampling.LANCZOS)
    width, height = max(image.width for image in images) + 4, max(image.height for image in images) + 4
    sheet = Image.new("RGB", (2 * width, (len(images) + 1) // 2 * height), "black")
    for index, image in enumerate(images):
        sheet.paste(image, (index % 2 * width, index // 2 * height))
    return sheet


def _encode(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=3)
    if file.tell() > _LARGEST_PNG_BYTES:
        file = io.BytesIO()
        image.save(file, "JPEG", quality=88)
    return file.getvalue()
