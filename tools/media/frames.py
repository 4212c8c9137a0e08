"""Open an image, a PDF page or a video as upright, cropped frames. Runs in the worker."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image, ImageOps, UnidentifiedImageError

from tools.media import streams
from tools.media.choice import FrameChoice
from tools.media.exif import exif_details
from tools.media.rgb import to_rgb
from tools.media.sampling import Shot, sample
from tools.media.zoom import MAX_ZOOM, region_of, zoom_in
from tools.support.context import ToolError

MAX_PIXELS = 150_000_000
MAX_FRAMES = 32
_SIGNATURE_BYTES = 1024
_HEIC_SIGNATURES = (b"ftypheic", b"ftypheix", b"ftypmif1")
_HEIC_SIGNATURE_OFFSET = 4
_PDF_PAGE_SIDE = 2000  # in pixels

_SAMPLED_FRAMES = 16  # of an animation, when none is asked for
_END_TOLERANCE_SECONDS = 0.05  # the model is told a length that is rounded to tenths


class Frame(NamedTuple):
    label: str
    """Such as "frame 3" or "2.5 s". It is empty for a still picture."""
    image: Image.Image
    is_alone: bool = False
    """It is not to share a picture with other frames."""


class ChosenFrames(NamedTuple):
    about: str
    """A line about the file, for the model."""
    frames: Iterable[Frame]
    """Each is decoded only when it is reached."""
    shots: Sequence[Shot] = ()
    """What a scan of a video chose."""


def open_frames(name: str, choice: FrameChoice) -> ChosenFrames:
    """Return the chosen frames of a file."""
    with Path(name).open("rb") as file:
        start = file.read(_SIGNATURE_BYTES)
    if not start:
        raise ToolError(f"{name} is empty.")
    try:
        return _image_frames(name, choice.page, choice.box)
    except UnidentifiedImageError:
        pass
    except Image.DecompressionBombError:
        raise _too_large_error(name) from None

    if b"%PDF-" in start:
        return _pdf_page(name, choice.page, choice.box)
    if start.startswith(_HEIC_SIGNATURES, _HEIC_SIGNATURE_OFFSET) or b"<svg" in start:
        raise ToolError(f"{name} is HEIC or SVG, which cannot be shown. Use a PNG or JPEG of it.")
    return _video_frames(name, choice)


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


def _video_frames(name: str, choice: FrameChoice) -> ChosenFrames:
    """Open a video at the given seconds, or else where it changes."""
    facts = streams.probe(name)
    if not facts["video"]:
        raise ToolError(f"{name} has sound but no picture. Use read({name!r}).")
    length = facts["seconds"]
    about = f"Video, {facts['about']}."
    if choice.grid is not None and len(choice.moments) != 1:
        raise ToolError("grid cuts one frame of a video. Choose it with seconds=N.")

    if choice.moments:
        _check_moments(choice.moments, length)
        times = ", ".join(f"{moment:g}" for moment in choice.moments)
        shots = [Shot(moment) for moment in choice.moments]
        return ChosenFrames(f"{about} Frames at {times} s.", _frames_of(name, shots, choice.box))

    if choice.shots:
        shots = [Shot(*shot) for shot in choice.shots]
        return ChosenFrames(about, _frames_of(name, shots, choice.box))

    start, end = choice.stretch or (0, length)
    _check_moments([start], length)
    region = region_of(choice.box, *streams.picture_at(name, start).size)
    found = sample(name, start, min(end, length), region, choice.most_pictures, choice.scan_seconds)
    about += (
        f" {found.about} For more, look({name!r}, seconds='START-END'), or seconds=N for one large frame."
    )
    return ChosenFrames(about, _frames_of(name, found.shots, choice.box), found.shots)


def _check_moments(moments: Sequence[float], length: float) -> None:
    if len(moments) > MAX_FRAMES:
        raise ToolError(f"At most {MAX_FRAMES} frames can be looked at in one call.")
    if not all(0 <= moment <= length + _END_TOLERANCE_SECONDS for moment in moments):
        raise ToolError(f"seconds must lie between 0 and {length:.1f}, the video's length.")


def _frames_of(name: str, shots: list[Shot], box: list[float] | None) -> Iterator[Frame]:
    for shot in shots:
        image = streams.picture_at(name, shot.seconds)
        label = f"{shot.seconds:g} s"
        if shot.close_up:
            label += ", close-up"
        yield Frame(label, zoom_in(image, shot.close_up or box), shot.is_alone)


def _check_page(number: int, page_count: int) -> None:
    if not 1 <= number <= page_count:
        raise ToolError(f"There is no page {number}: this file has pages 1 to {page_count}.")


def _is_too_large(image: Image.Image) -> bool:
    return image.width * image.height > MAX_PIXELS


def _too_large_error(name: str) -> ToolError:
    millions = MAX_PIXELS // 1_000_000
    return ToolError(f"{name} has more than {millions} million pixels, the limit. Use a smaller copy.")
