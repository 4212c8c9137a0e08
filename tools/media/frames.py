"""Open an image, a PDF page or a video as upright, cropped frames. Runs in the worker."""

import contextlib
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from PIL import ExifTags, Image, ImageChops, ImageOps, UnidentifiedImageError

from tools.media.ocr import to_rgb
from tools.support.context import ToolError

MAX_PIXELS = 150_000_000
MAX_FRAMES = 32
_SAMPLED_FRAMES = 16
_PAGE_SIDE = 2000
_ZOOMED_SIDE = 1000
_MAX_ZOOM = 8
_EXIF = "Make Model DateTimeOriginal DateTime Artist Copyright ImageDescription Software"

Box = list[float] | None


class Frame(NamedTuple):
    label: str
    image: Image.Image


Frames = tuple[str, Iterable[Frame]]


def open_frames(
    name: str, page: int | None = None, box: Box = None, seconds: list[float] | None = None
) -> Frames:
    """Return a line about the file, and the frames that `page`, `box` and `seconds` choose."""
    with Path(name).open("rb") as file:
        start = file.read(1024)
    if not start:
        raise ToolError(f"{name} is empty.")
    try:
        return _image(name, page, box)
    except UnidentifiedImageError:
        pass
    except Image.DecompressionBombError:
        raise _too_large(name) from None
    if b"%PDF-" in start:
        return _pdf_page(name, 1 if page is None else page, box)
    if start[4:12] in (b"ftypheic", b"ftypheix", b"ftypmif1") or b"<svg" in start:
        raise ToolError(f"{name} is HEIC or SVG, which cannot be shown. Use a PNG or JPEG of it.")
    return _video(name, seconds, box)


def _image(name: str, page: int | None, box: Box) -> Frames:
    image = Image.open(name)
    if image.format == "MPEG":  # a video, which Pillow recognises but cannot decode
        raise UnidentifiedImageError
    count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)  # a photo and its previews
    numbers = [_checked_page(page, count)] if page is not None else _sampled_numbers(count)

    def load(number: int) -> Image.Image:
        if count > 1:
            image.seek(number - 1)
        if image.width * image.height > MAX_PIXELS:
            raise _too_large(name)
        return to_rgb(ImageOps.exif_transpose(image))

    details = _exif(image) if image.width * image.height <= MAX_PIXELS else ""
    first = load(numbers[0])
    about = f"{image.format} image, {first.width}×{first.height} pixels{details}."
    if count > 1:
        about += f" It has {count} frames; look({name!r}, page=N) gives any one."

    def frame(number: int) -> Frame:
        picture = first if number == numbers[0] else load(number)
        return Frame(f"frame {number}" if count > 1 else "", _crop(picture, box))

    return about, map(frame, numbers)


def _sampled_numbers(count: int) -> list[int]:
    """Return up to 16 frame numbers, spread evenly from 1 to `count`."""
    return sorted({1 + round(step * (count - 1) / (_SAMPLED_FRAMES - 1)) for step in range(_SAMPLED_FRAMES)})


def _exif(image: Image.Image) -> str:
    details = []
    with contextlib.suppress(Exception):  # damaged metadata must not cost the picture
        exif = image.getexif()
        tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
        for name in _EXIF.split():
            if value := str(tags.get(ExifTags.Base[name], "")).strip("\0 "):
                details.append(f"{name}: {value[:200]}")
        gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
        place = [
            f"{sum(float(part) / 60**power for power, part in enumerate(gps[tag])):.5f} {gps[tag - 1]}"
            for tag in (ExifTags.GPS.GPSLatitude, ExifTags.GPS.GPSLongitude)
        ]
        details.append(f"GPS: {', '.join(place)}")
    return "".join(f"; {detail}" for detail in details)


def _pdf_page(name: str, number: int, box: Box) -> Frames:
    """Render one page. A box is rendered at a larger scale, so that small print is sharp."""
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(name)
    except pypdfium2.PdfiumError as error:
        problem = "is protected by a password" if "password" in str(error) else "is damaged"
        raise ToolError(f"{name} {problem}, so its pages cannot be shown.") from None
    with contextlib.closing(document):
        document.init_forms()
        page = document[_checked_page(number, len(document)) - 1]
        width, height = page.get_size()
        whole = [round(side * _PAGE_SIDE / max(width, height)) for side in (width, height)]
        left, top, right, bottom = _fractions(box, *whole)
        longest = max((right - left) * width, (bottom - top) * height, max(width, height) / _MAX_ZOOM)
        margins = (left * width, (1 - bottom) * height, (1 - right) * width, top * height)
        image = page.render(scale=_PAGE_SIDE / longest, crop=margins).to_pil().convert("RGB")
        return f"PDF page {number} of {len(document)}, {whole[0]}×{whole[1]} pixels.", [Frame("", image)]


def _video(name: str, seconds: list[float] | None, box: Box) -> Frames:
    from tools.media import streams

    found = streams.probe(name)
    length = found["seconds"]
    if not found["video"]:
        raise ToolError(f"{name} has sound but no picture. Use read({name!r}).")
    if seconds and len(seconds) > MAX_FRAMES:
        raise ToolError(f"At most {MAX_FRAMES} frames can be looked at in one call.")
    if not all(0 <= moment <= length + 0.05 for moment in seconds or ()):
        raise ToolError(f"seconds must lie between 0 and {length:.1f}, the video's length.")
    count = min(_SAMPLED_FRAMES, math.ceil(length * 2) or 1)
    moments = seconds or [round((step + 0.5) * length / count, 2) for step in range(count)]
    frames = (Frame(f"{moment:g} s", _crop(image, box)) for moment, image in streams.frames(name, moments))
    about = f"Video, {found['about']}."
    if seconds:
        return f"{about} Frames at {', '.join(f'{moment:g}' for moment in moments)} s.", frames
    about += f" One frame every {length / count:.1f} s, repeats left out."
    return f"{about} look({name!r}, seconds=[…]) gives others.", _without_repeats(frames)


def _without_repeats(frames: Iterable[Frame]) -> Iterator[Frame]:
    last = None
    for frame in frames:
        small = frame.image.resize((160, 120), Image.Resampling.BOX)
        if last is None or max(ImageChops.difference(small, last).tobytes()) > 16:  # above codec noise
            last = small
            yield frame


def _crop(image: Image.Image, box: Box) -> Image.Image:
    if box is None:
        return image
    left, top, right, bottom = _fractions(box, *image.size)
    x, y = min(round(left * image.width), image.width - 1), min(round(top * image.height), image.height - 1)
    end_x, end_y = max(round(right * image.width), x + 1), max(round(bottom * image.height), y + 1)
    image = image.crop((x, y, end_x, end_y))
    zoom = min(_ZOOMED_SIDE / max(image.size), _MAX_ZOOM)
    return ImageOps.scale(image, zoom, Image.Resampling.LANCZOS) if zoom > 1 else image


def _fractions(box: Box, width: int, height: int) -> list[float]:
    """Return the box as fractions of the picture. A box with a value of 2 or more is in pixels."""
    if box is None:
        return [0, 0, 1, 1]
    if len(box) == 4:
        whole = (width, height) * 2 if max(box) >= 2 else (1,) * 4
        shares = (edge / size for edge, size in zip(box, whole, strict=True))
        left, top, right, bottom = (min(max(share, 0), 1) for share in shares)
        if left < right and top < bottom:
            return [left, top, right, bottom]
    raise ToolError(
        "box must be [left, top, right, bottom] with left < right and top < bottom, each from 0 to 1 "
        f"or in pixels within {width}×{height}."
    )


def _checked_page(number: int, count: int) -> int:
    if not 1 <= number <= count:
        raise ToolError(f"There is no page {number}: this file has pages 1 to {count}.")
    return number


def _too_large(name: str) -> ToolError:
    return ToolError(
        f"{name} has more than {MAX_PIXELS // 10**6} million pixels, the limit. Use a smaller copy."
    )
