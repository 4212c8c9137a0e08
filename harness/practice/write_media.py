"""Builds the practice pictures, sound and video. Libraries load on first use."""

from __future__ import annotations

import io
import math
import struct
import wave
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from harness.practice.write_documents import Rows, saved_bytes

if TYPE_CHECKING:
    from PIL.Image import Image

_SAMPLE_RATE = 16_000
_AMPLITUDE = 12_000  # of 32,767
_FRAME_RATE = 5
_TILE_MARGIN = 4
_SCAN_DPI = 150
_A4_PIXELS = (1240, 1754)  # at that resolution
_SCAN_TILT_DEGREES = 0.7


def card(rows: Rows, size: tuple[int, int], letter_height: int = 32) -> Image:
    """Draw black text on white. A row's cells are spread evenly, so a row of one cell is a line of text."""
    from PIL import Image, ImageDraw

    image = Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(image)
    margin = 2 * letter_height
    text_width = image.width - 2 * margin
    for number, row in enumerate(rows, 1):
        y = margin * number
        for column, value in enumerate(row):
            x = margin + column * text_width // len(row)
            pen.text((x, y), str(value), fill="black", font_size=letter_height)
    return image


def tiles(colours: Sequence[Sequence[str]], side: int = 60) -> Image:
    """Draw a grid of coloured squares with white gaps."""
    from PIL import Image

    image = Image.new("RGB", (side * len(colours[0]), side * len(colours)), "white")
    painted_side = side - 2 * _TILE_MARGIN
    for row_number, row in enumerate(colours):
        top = row_number * side + _TILE_MARGIN
        for column, colour in enumerate(row):
            left = column * side + _TILE_MARGIN
            image.paste(colour, (left, top, left + painted_side, top + painted_side))
    return image


def png(image: Image) -> bytes:
    return saved_bytes(lambda file: image.save(file, "PNG"))


def scan(rows: Rows) -> bytes:
    """Return a PDF that holds only a slightly crooked picture of an A4 page."""
    from PIL.Image import Resampling

    page = card(rows, _A4_PIXELS, letter_height=28).convert("L")
    page = page.rotate(_SCAN_TILT_DEGREES, Resampling.BICUBIC, fillcolor=255)
    file = io.BytesIO()
    page.save(file, "PDF", resolution=_SCAN_DPI, creationDate=None, modDate=None)
    return file.getvalue()


def wav(tones: Iterable[tuple[int, float]]) -> bytes:
    """Return a WAV file. Each tone is a pitch in hertz, or 0 for silence, and a length in seconds."""
    samples = []
    for pitch, seconds in tones:
        for tick in range(round(seconds * _SAMPLE_RATE)):
            angle = math.tau * pitch * tick / _SAMPLE_RATE
            samples.append(round(_AMPLITUDE * math.sin(angle)))
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setnchannels(1)
        sound.setsampwidth(2)
        sound.setframerate(_SAMPLE_RATE)
        sound.writeframes(struct.pack(f"={len(samples)}h", *samples))
    return file.getvalue()


def mp4(scenes: Sequence[Image], seconds_each: int) -> bytes:
    """Return a silent video that shows each picture in turn."""
    import av

    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as video:
        stream = video.add_stream("mpeg4", rate=_FRAME_RATE, options={"qmax": "2"})
        stream.codec_context.width, stream.codec_context.height = scenes[0].size
        stream.codec_context.thread_count = 1  # the number of threads would change the bytes
        for scene in scenes:
            for _ in range(seconds_each * _FRAME_RATE):
                video.mux(stream.encode(av.VideoFrame.from_image(scene)))
        video.mux(stream.encode())
    return file.getvalue()
