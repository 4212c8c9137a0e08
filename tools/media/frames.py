"""Open an image, a PDF page or a video as upright, cropped frames. Runs in the worker."""

import contextlib
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image, ImageChops, ImageOps, UnidentifiedImageError

from tools.media import streams
from tools.media.exif import exif_details
from tools.media.rgb import to_rgb
from tools.media.zoom import MAX_ZOOM, region_of, zoom_in
from tools.support.context import ToolError

MAX_PIXELS = 150_000_000
MAX_FRAMES = 32
_SIGNATURE_BYTES = 1024
_HEIC_SIGNATURES = (b"ftypheic", b"ftypheix", b"ftypmif1")
_HEIC_SIGNATURE_OFFSET = 4
_PDF_PAGE_SIDE = 2000  # in pixels

_SAMPLED_FRAMES = 16  # of an animation or a video, when none are asked for
_MAX_SAMPLES_PER_SECOND = 2
_END_TOLERANCE_SECONDS = 0.05  # the model is told a length that is rounded to tenths
_COMPARISON_SIZE = (160, 120)
_CODEC_NOISE = 16  # two frames are the same if no colour differs by more


class Frame(NamedTuple):
    label: str
    """Such as "frame 3" or "2.5 s". It is empty for a still picture."""
    image: Image.Image


class ChosenFrames(NamedTuple):
    about: str
    """A line about the file, for the model."""
    frames: Iterable[Frame]
    """Each is decoded only when it is reached."""


def open_frames(
    name: str,
    page: int | None = None,
    box: list[float] | None = None,
    seconds: list[float] | None = None,
) -> ChosenFrames:
    """Return the frames of a file that the look tool's `page`, `box` and `seconds` choose."""
    with Path(name).open("rb") as file:
        start = file.read(_SIGNATURE_BYTES)
    if not start:
        raise ToolError(f"{name} is empty.")
    try:
        return _image_frames(name, page, box)
    except UnidentifiedImageError:
        pass
    except Image.DecompressionBombError:
        raise _too_large_error(name) from None

    if b"%PDF-" in start:
        return _pdf_page(name, page, box)
    if start.startswith(_HEIC_SIGNATURES, _HEIC_SIGNATURE_OFFSET) or b"<svg" in start:
        raise ToolError(f"{name} is HEIC or SVG, which cannot be shown. Use a PNG or JPEG of it.")
    return _video_frames(name, seconds, box)


def _image_frames(name: str, page: int | None, box: list[float] | None) -> ChosenFrames:
    """Open a still picture, an animation or a TIFF of several pages."""
    image = Image.open(name)
    if image.format == "MPEG":  # a video, which Pillow recognises but cannot decode
        raise UnidentifiedImageError
    frame_count = _frame_count(image)
    numbers = _frame_numbers(page, frame_count)

    def load(number: int) -> Image.Image:
        if frame_count > 1:
            image.seek(number - 1)
        if _is_too_large(image):
            raise _too_large_error(name)
        return to_rgb(ImageOps.exif_transpose(image))

    details = []
    if not _is_too_large(image):  # reading a PNG's tags decodes all of it
        details = exif_details(image)
    first = load(numbers[0])
    about = "; ".join([f"{image.format} image, {first.width}×{first.height} pixels", *details]) + "."
    if frame_count > 1:
        about += f" It has {frame_count} frames; look({name!r}, page=N) gives any one."

    def frames() -> Iterator[Frame]:
        if frame_count == 1:
            yield Frame("", zoom_in(first, box))
            return
        yield Frame(f"frame {numbers[0]}", zoom_in(first, box))
        for number in numbers[1:]:
            yield Frame(f"frame {number}", zoom_in(load(number), box))

    return ChosenFrames(about, frames())


def _frame_count(image: Image.Image) -> int:
    if image.format == "MPO":  # a photo, whose other frames are its previews
        return 1
    return getattr(image, "n_frames", 1)


def _frame_numbers(page: int | None, frame_count: int) -> list[int]:
    """Return the number that was asked for, or else some that are spread evenly from first to last."""
    if page is not None:
        _check_page(page, frame_count)
        return [page]
    gaps = _SAMPLED_FRAMES - 1
    numbers = {1 + round(sample * (frame_count - 1) / gaps) for sample in range(_SAMPLED_FRAMES)}
    return sorted(numbers)


def _pdf_page(name: str, number: int | None, box: list[float] | None) -> ChosenFrames:
    """Render one page of a PDF. Without a number, that is the first."""
    import pypdfium2

    if number is None:
        number = 1
    try:
        document = pypdfium2.PdfDocument(name)
    except pypdfium2.PdfiumError as error:
        problem = "is damaged"
        if "password" in str(error):
            problem = "is protected by a password"
        raise ToolError(f"{name} {problem}, so its pages cannot be shown.") from None

    with contextlib.closing(document):
        document.init_forms()
        _check_page(number, len(document))
        page = document[number - 1]
        width, height = _pixel_size(page)
        about = f"PDF page {number} of {len(document)}, {width}×{height} pixels."
        return ChosenFrames(about, [Frame("", _render(page, box))])


def _pixel_size(page: Any) -> tuple[int, int]:
    """Return the width and height that a whole PDF page has once it is rendered."""
    width, height = page.get_size()
    longest_side = max(width, height)
    return round(width * _PDF_PAGE_SIDE / longest_side), round(height * _PDF_PAGE_SIDE / longest_side)


def _render(page: Any, box: list[float] | None) -> Image.Image:
    """Render the part of a PDF page within a box, at a larger scale so that small print is sharp."""
    region = region_of(box, *_pixel_size(page))
    width, height = page.get_size()
    region_width = (region.right - region.left) * width
    region_height = (region.bottom - region.top) * height
    shortest_allowed = max(width, height) / MAX_ZOOM
    scale = _PDF_PAGE_SIDE / max(region_width, region_height, shortest_allowed)
    margins = (  # in the order that pdfium takes them
        region.left * width,
        (1 - region.bottom) * height,
        (1 - region.right) * width,
        region.top * height,
    )
    image: Image.Image = page.render(scale=scale, crop=margins).to_pil()
    return image.convert("RGB")


def _video_frames(name: str, seconds: list[float] | None, box: list[float] | None) -> ChosenFrames:
    """Open a video at the given seconds, or else at even intervals."""
    facts = streams.probe(name)
    if not facts["video"]:
        raise ToolError(f"{name} has sound but no picture. Use read({name!r}).")
    length = facts["seconds"]
    about = f"Video, {facts['about']}."

    if seconds:
        _check_moments(seconds, length)
        times = ", ".join(f"{moment:g}" for moment in seconds)
        return ChosenFrames(f"{about} Frames at {times} s.", _frames_at(name, seconds, box))

    moments = _sampled_moments(length)
    about += f" One frame every {length / len(moments):.1f} s, repeats left out."
    about += f" look({name!r}, seconds=[…]) gives others."
    return ChosenFrames(about, _without_repeats(_frames_at(name, moments, box)))


def _check_moments(moments: list[float], length: float) -> None:
    if len(moments) > MAX_FRAMES:
        raise ToolError(f"At most {MAX_FRAMES} frames can be looked at in one call.")
    if not all(0 <= moment <= length + _END_TOLERANCE_SECONDS for moment in moments):
        raise ToolError(f"seconds must lie between 0 and {length:.1f}, the video's length.")


def _sampled_moments(length: float) -> list[float]:
    """Cut a video's length into equal stretches, and return the middle of each."""
    count = math.ceil(length * _MAX_SAMPLES_PER_SECOND) or 1
    count = min(count, _SAMPLED_FRAMES)
    return [round((stretch + 0.5) * length / count, 2) for stretch in range(count)]


def _frames_at(name: str, moments: list[float], box: list[float] | None) -> Iterator[Frame]:
    for moment in moments:
        image = streams.picture_at(name, moment)
        yield Frame(f"{moment:g} s", zoom_in(image, box))


def _without_repeats(frames: Iterable[Frame]) -> Iterator[Frame]:
    last_kept = None
    for frame in frames:
        thumbnail = frame.image.resize(_COMPARISON_SIZE, Image.Resampling.BOX)
        if last_kept is None or _largest_difference(thumbnail, last_kept) > _CODEC_NOISE:
            last_kept = thumbnail
            yield frame


def _largest_difference(image: Image.Image, other: Image.Image) -> int:
    return max(ImageChops.difference(image, other).tobytes())


def _check_page(number: int, page_count: int) -> None:
    if not 1 <= number <= page_count:
        raise ToolError(f"There is no page {number}: this file has pages 1 to {page_count}.")


def _is_too_large(image: Image.Image) -> bool:
    return image.width * image.height > MAX_PIXELS


def _too_large_error(name: str) -> ToolError:
    millions = MAX_PIXELS // 1_000_000
    return ToolError(f"{name} has more than {millions} million pixels, the limit. Use a smaller copy.")
