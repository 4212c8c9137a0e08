"""Turn a file's frames into images for a model, or into text by OCR. Runs in the worker.

Both `for_models` and `by_ocr` take the fields of a FrameChoice.
"""

import io
import itertools
import math
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from tools.media import grid, ocr
from tools.media.choice import FrameChoice
from tools.media.frames import Frame, open_frames

_LONGEST_SIDE = 2000
_LARGEST_PNG_BYTES = 2**20
_PNG_COMPRESSION = 3  # of 9; more is slow and saves little
_JPEG_QUALITY = 88

_SHEET_COLUMNS = 2
_IMAGES_PER_SHEET = 4
_MOST_IMAGES_PER_SHEET = 6
_SHEET_GAP = 4

_CELL_BORDER_SHARE = 0.08  # OCR would read a grid's line as a letter
_FAINTEST_INK = 40  # of 255

_MIN_LABEL_HEIGHT = 30
_WIDTH_PER_LABEL_HEIGHT = 25
_LABEL_TEXT_SHARE = 0.75  # of the label's height
_LABEL_TEXT_POSITION = (4, 2)


def for_models(name: str, **fields: Any) -> dict[str, Any]:
    """Return a line `about` the file, its `images` as PNG or JPEG, and the `shots` that a scan chose."""
    choice = FrameChoice(**fields)
    if choice.grid is not None:
        about, cells = _open_grid(name, choice)
        images = [_encode(sheet) for sheet in grid.sheets(cells, choice.most_pictures)]
        return {"about": about, "images": images, "shots": []}

    chosen = open_frames(name, choice)
    alone = []
    others = []
    for frame in chosen.frames:
        if frame.is_alone:
            alone.append(_labelled(frame))
        else:
            others.append(_labelled(frame))
    pictures = alone + _packed(others, choice.most_pictures - len(alone))
    return {"about": chosen.about, "images": [_encode(image) for image in pictures], "shots": chosen.shots}


def _open_grid(name: str, choice: FrameChoice) -> tuple[str, grid.Grid]:
    """Return a line about the file and how its first chosen frame was cut, and that frame's cells."""
    chosen = open_frames(name, replace(choice, box=None))  # the grid's lines may lie just outside the box
    first = next(iter(chosen.frames))
    cells = grid.cut(first.image, choice.grid, choice.box)
    return f"{chosen.about} {cells.about}", cells


def _packed(images: list[Image.Image], most_pictures: int) -> list[Image.Image]:
    """Return a few images as they are. Of more, put four in a picture, or six if the model takes few."""
    if len(images) <= min(_IMAGES_PER_SHEET, most_pictures):
        return images
    per_sheet = _IMAGES_PER_SHEET
    if len(images) > most_pictures * per_sheet:
        per_sheet = _MOST_IMAGES_PER_SHEET
    return [_sheet(images[start : start + per_sheet]) for start in range(0, len(images), per_sheet)]


def _frames_with_text(name: str, choice: FrameChoice) -> Iterator[Frame]:
    """Yield the chosen frames, or with a grid, each cell that is not blank."""
    if choice.grid is None:
        yield from open_frames(name, choice).frames
        return
    _, cells = _open_grid(name, choice)
    for cell in itertools.chain.from_iterable(cells.rows):
        inside = ImageOps.crop(cell.image, int(min(cell.image.size) * _CELL_BORDER_SHARE))
        if np.ptp(np.asarray(inside.convert("L"))) > _FAINTEST_INK:
            yield Frame(cell.label, inside)


def by_ocr(name: str, time_limit: float, **fields: Any) -> str:
    """Return the text that OCR finds in each frame, read at full size. The first is read in any case."""
    deadline = time.monotonic() + time_limit
    sections = []
    previous_text = ""
    for index, frame in enumerate(_frames_with_text(name, FrameChoice(**fields))):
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


def _sheet(images: list[Image.Image]) -> Image.Image:
    """Return one picture that holds the images in rows, no larger than a single one may be."""
    column_count = min(len(images), _SHEET_COLUMNS)
    if len(images) > _IMAGES_PER_SHEET and images[0].height > images[0].width:
        column_count += 1
    row_count = math.ceil(len(images) / column_count)
    largest = (_LONGEST_SIDE // column_count - _SHEET_GAP, _LONGEST_SIDE // row_count - _SHEET_GAP)
    for image in images:
        image.thumbnail(largest, Image.Resampling.LANCZOS)
    cell_width = max(image.width for image in images) + _SHEET_GAP
    cell_height = max(image.height for image in images) + _SHEET_GAP

    sheet = Image.new("RGB", (column_count * cell_width, row_count * cell_height), "black")
    for index, image in enumerate(images):
        row, column = divmod(index, column_count)
        sheet.paste(image, (column * cell_width, row * cell_height))
    return sheet


def _encode(image: Image.Image) -> bytes:
    """Return the image as a PNG, which keeps text sharp, or as a JPEG if that would be too large."""
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=_PNG_COMPRESSION)
    if png.tell() <= _LARGEST_PNG_BYTES:
        return png.getvalue()
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=_JPEG_QUALITY)
    return jpeg.getvalue()
