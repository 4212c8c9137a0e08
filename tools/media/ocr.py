"""Read the text in a picture with RapidOCR, whose models ship in its wheel and need no network."""

import functools
import math
import os
import statistics
from typing import Any

import numpy as np
from PIL import Image

from tools.files.ocr_layout import Word, phrases_text
from tools.media import ASK_THE_DOCTOR
from tools.support.context import ToolError

_MAX_PIXELS = 5_000_000  # a page at about 230 dpi; more costs time and memory and reads no better
_MAX_SIDE = 12_000
_MARGIN = 100
_CONTRAST = 25  # shades of grey between ink and its background
_LEGIBLE = 0.5
_UPRIGHT = 0.93  # upright print scores about 0.98, and upside-down print up to 0.85


def image_text(image: Image.Image) -> str:
    """Return a picture's text in reading order, or an empty string if it has none."""
    image = _crop_margins(to_rgb(image))
    scale = math.sqrt(_MAX_PIXELS / (image.width * image.height))
    if scale < 1:
        image = image.resize((math.ceil(image.width * scale), math.ceil(image.height * scale)))
    best = _recognise(image)
    for angle in (180,) if _quality(best) > _LEGIBLE else (90, 270, 180):
        if not best or _quality(best) >= _UPRIGHT:
            break
        turned = _recognise(image.rotate(angle, expand=True))
        if _quality(turned) > max(_quality(best), _LEGIBLE) + 0.1:
            best = turned
    return phrases_text([word for word, score in best if score >= _LEGIBLE])


def to_rgb(image: Image.Image) -> Image.Image:
    """Return the picture as 8-bit RGB. Transparent parts turn white, or black behind a light drawing."""
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
        values = np.nan_to_num(np.asarray(image, dtype=np.float32))
        image = Image.fromarray(((values - values.min()) * (255 / (np.ptp(values) or 1))).astype(np.uint8))
    if not image.has_transparency_data:
        return image.convert("RGB")
    image = image.convert("RGBA")
    shades = image.convert("L").histogram(mask=image.getchannel("A"))
    background = Image.new("RGB", image.size, "white" if any(shades[:200]) else "black")
    background.paste(image, mask=image)
    return background


def _crop_margins(image: Image.Image) -> Image.Image:
    """Crop wide empty margins, which slow OCR down and make it miss words."""
    grey = image.convert("L")
    background = int(np.argmax(grey.histogram()))
    if not (ink := grey.point(lambda shade: abs(shade - background) > _CONTRAST).getbbox()):
        return image
    corner = (min(ink[2] + _MARGIN, image.width), min(ink[3] + _MARGIN, image.height))
    return image.crop((max(ink[0] - _MARGIN, 0), max(ink[1] - _MARGIN, 0), *corner))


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
            "EngineConfig.onnxruntime.intra_op_num_threads": min(os.cpu_count() or 1, 4),
        }
    )


def _recognise(image: Image.Image) -> list[tuple[Word, float]]:
    """Return each phrase in the picture with its confidence, positioned as if the page were straight."""
    engine = _engine()
    try:
        result = engine(image)
    except Exception as error:  # onnxruntime has no error of its own for a failed allocation
        cause = type(error).__name__
        raise ToolError(f"OCR broke off ({cause}), and may need more than SANDBOX_MEMORY_MB.") from None
    if not getattr(result, "txts", None):
        return []
    boxes = [[complex(x, y) for x, y in box.tolist()] for box in result.boxes]
    skew = _skew(boxes)
    found = []
    for box, text, score in zip(boxes, result.txts, result.scores, strict=True):
        corners = [corner * complex(math.cos(skew), -math.sin(skew)) for corner in box]
        xs, ys = [corner.real for corner in corners], [corner.imag for corner in corners]
        if text.strip():
            found.append((Word(text.strip(), min(xs), min(ys), max(xs), max(ys)), float(score)))
    return found


def _skew(boxes: list[list[complex]]) -> float:
    """Return the page's tilt in radians.

    Long lines show it directly. Boxes around short cells come back level whatever the tilt, so for those
    it is the angle that lines up most of their centres.
    """
    baselines = sorted((box[1] - box[0] for box in boxes), key=abs)[len(boxes) // 2 :]
    tilt = statistics.median(math.atan2(line.imag, line.real) for line in baselines)
    height = statistics.median(abs(box[3] - box[0]) for box in boxes)
    if abs(baselines[len(baselines) // 2]) > height * 8:
        return tilt
    centres = np.mean(boxes, axis=1)

    def level_pairs(angle: float) -> int:
        ys = np.sort((centres * np.exp(-1j * angle)).imag)
        return int((np.searchsorted(ys, ys + height / 6, side="right") - np.arange(len(ys)) - 1).sum())

    angles = (tilt + math.radians(tenths / 10) for tenths in sorted(range(-30, 31), key=abs))
    best = max(angles, key=level_pairs)
    clearly_better = level_pairs(best) > level_pairs(tilt) * 1.2 + 2  # scattered labels align by chance
    return best if clearly_better else tilt


def _quality(found: list[tuple[Word, float]]) -> float:
    """Return the mean confidence per character. Vertical words count as 0."""
    total = sum(len(word.text) for word, _ in found)
    level = [(w, score) for w, score in found if len(w.text) < 3 or w.right - w.left > w.height * 0.7]
    return sum(len(word.text) * score for word, score in level) / max(total, 1)
