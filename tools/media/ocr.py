"""Read the text in a picture with RapidOCR, whose models ship in its wheel and need no network."""

import functools
import math
import os
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from tools.files.ocr_layout import Word, phrases_text
from tools.media import ASK_THE_DOCTOR
from tools.media.rgb import to_rgb
from tools.media.tilt import Corners, page_tilt, straightened
from tools.support.context import ToolError

_MAX_PIXELS = 5_000_000  # a page at about 230 dpi; more costs time and memory and reads no better
_MAX_SIDE = 12_000
_MAX_THREADS = 4
_MARGIN = 100
_CONTRAST = 25  # shades of grey between ink and its background

# These three are confidences, from 0 to 1.
_LEGIBLE = 0.5
_UPRIGHT = 0.93  # upright print scores about 0.98, and upside-down print up to 0.85
_GAIN_WORTH_A_TURN = 0.1

# A phrase of at least this many characters runs vertically if its box is this narrow for its height.
_MIN_VERTICAL_CHARS = 3
_VERTICAL_WIDTH_SHARE = 0.7


class _Recognition(NamedTuple):
    phrase: Word
    confidence: float


def image_text(image: Image.Image) -> str:
    """Return a picture's text in reading order, or an empty string if it has none."""
    image = to_rgb(image)
    image = _crop_margins(image)
    image = _scale_down(image)
    recognitions = _recognise_upright(image)
    legible = [phrase for phrase, confidence in recognitions if confidence >= _LEGIBLE]
    return phrases_text(legible)


def _crop_margins(image: Image.Image) -> Image.Image:
    """Crop wide empty margins, which slow OCR down and make it miss words."""
    grey = image.convert("L")
    background = int(np.argmax(grey.histogram()))
    ink = grey.point(lambda shade: abs(shade - background) > _CONTRAST)
    around_ink = ink.getbbox()
    if not around_ink:
        return image
    left, top, right, bottom = around_ink
    with_margin = (
        max(left - _MARGIN, 0),
        max(top - _MARGIN, 0),
        min(right + _MARGIN, image.width),
        min(bottom + _MARGIN, image.height),
    )
    return image.crop(with_margin)


def _scale_down(image: Image.Image) -> Image.Image:
    scale = math.sqrt(_MAX_PIXELS / (image.width * image.height))
    if scale >= 1:
        return image
    width = math.ceil(image.width * scale)
    height = math.ceil(image.height * scale)
    return image.resize((width, height))


def _recognise_upright(image: Image.Image) -> list[_Recognition]:
    """Return the phrases in a picture. If it reads badly, it is turned, and the best reading is used."""
    best = _recognise(image)
    angles = [90, 270, 180]
    if _quality(best) > _LEGIBLE:  # so its lines are level, but it may be upside down
        angles = [180]
    for angle in angles:
        if not best or _quality(best) >= _UPRIGHT:
            break
        turned = _recognise(image.rotate(angle, expand=True))
        if _quality(turned) > max(_quality(best), _LEGIBLE) + _GAIN_WORTH_A_TURN:
            best = turned
    return best


def _recognise(image: Image.Image) -> list[_Recognition]:
    """Return each phrase in the picture with its confidence, positioned as if the page were straight."""
    engine = _engine()
    try:
        result = engine(image)
    except Exception as error:  # onnxruntime has no error of its own for a failed allocation
        cause = type(error).__name__
        raise ToolError(f"OCR broke off ({cause}), and may need more than SANDBOX_MEMORY_MB.") from None
    if not getattr(result, "txts", None):
        return []

    boxes = [_corners(box) for box in result.boxes]
    tilt = page_tilt(boxes)
    recognitions = []
    for box, text, confidence in zip(boxes, result.txts, result.scores, strict=True):
        if text.strip():
            phrase = _phrase(text.strip(), straightened(box, tilt))
            recognitions.append(_Recognition(phrase, float(confidence)))
    return recognitions


@functools.cache
def _engine() -> Any:
    try:
        import onnxruntime  # noqa: F401
        from rapidocr import RapidOCR
    except (ImportError, OSError) as error:
        raise ToolError(f"OCR is unavailable ({error}). {ASK_THE_DOCTOR}") from None
    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.max_side_len": _MAX_SIDE,
            "Global.text_score": 0.0,
            "Global.use_cls": False,  # it flips single lines by mistake, and 6 becomes 9
            # With no number given, onnxruntime pins its threads, which the confined worker may not do.
            "EngineConfig.onnxruntime.intra_op_num_threads": min(os.cpu_count() or 1, _MAX_THREADS),
        }
    )


def _corners(box: Any) -> Corners:
    points = [complex(x, y) for x, y in box.tolist()]
    return Corners(*points)


def _phrase(text: str, corners: list[complex]) -> Word:
    xs = [corner.real for corner in corners]
    ys = [corner.imag for corner in corners]
    return Word(text, left=min(xs), top=min(ys), right=max(xs), bottom=max(ys))


def _quality(recognitions: list[_Recognition]) -> float:
    """Return the mean confidence per character. Vertical phrases count as 0."""
    char_count = 0
    total_confidence = 0.0
    for phrase, confidence in recognitions:
        char_count += len(phrase.text)
        if not _is_vertical(phrase):
            total_confidence += len(phrase.text) * confidence
    return total_confidence / max(char_count, 1)


def _is_vertical(phrase: Word) -> bool:
    return len(phrase.text) >= _MIN_VERTICAL_CHARS and phrase.width <= _VERTICAL_WIDTH_SHARE * phrase.height
