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
_FRAME_RATE = 5


def card(rows: Rows, size: tuple[int, int], letter_height: int = 32) -> Image:
    """Draw black text on white. A row's cells are spread evenly, so a row of one cell is a line of text."""
    from PIL import Image, ImageDraw

    image = Image.new("RGB", size, "white")
    pen = ImageDraw.Draw(image)
    margin = 2 * letter_height
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
            place = (margin + column * (size[0] - 2 * margin) // len(row), margin * (number + 1))
            pen.text(place, str(value), fill="black", font_size=letter_height)
    return image


def tiles(colours: Sequence[Sequence[str]], side: int = 60) -> Image:
    """Draw a grid of coloured squares with white gaps."""
    from PIL import Image

    image = Image.new("RGB", (side * len(colours[0]), side * len(colours)), "white")
    for y, row in enumerate(colours):
        for x, colour in enumerate(row):
            image.paste(colour, (x * side + 4, y * side + 4, (x + 1) * side - 4, (y + 1) * side - 4))
    return image


def png(image: Image) -> bytes:
    return saved_bytes(lambda file: image.save(file, "PNG"))


def scan(rows: Rows) -> bytes:
    """Return a PDF that holds only a slightly crooked picture of an A4 page."""
    from PIL.Image import Resampling

    page = card(rows, (1240, 1754), 28).convert("L").rotate(0.7, Resampling.BICUBIC, fillcolor=255)
    return saved_bytes(lambda file: page.save(file, "PDF", resolution=150, creationDate=None, modDate=None))


def wav(tones: Iterable[tuple[int, float]]) -> bytes:
    """Return a WAV file. Each tone is a pitch in hertz, or 0 for silence, and a length in seconds."""
    samples = [
        round(12_000 * math.sin(math.tau * pitch * tick / _SAMPLE_RATE))
        for pitch, seconds in tones
        for tick in range(round(seconds * _SAMPLE_RATE))
    ]
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, _SAMPLE_RATE, 0, "NONE", ""))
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
