"""Decode audio and video with PyAV. Runs in the worker."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from tools.media import ASK_THE_DOCTOR
from tools.support.context import ToolError

if TYPE_CHECKING:
    from PIL.Image import Image

    from tools.media.changes import Pixels
    from tools.media.zoom import PictureRegion

MAX_HOURS = 6
MAX_FRAME_PIXELS = 8192 * 4320
SAMPLE_RATE = 16_000
SAMPLE_BYTES = 2
_MICROSECONDS = 1e6  # in a second; a container counts in them
_TAG_NAMES = ("title", "artist", "album", "date")
_TAG_CHARS = 200
_TIME_TOLERANCE_SECONDS = 0.001
_SECOND_SEEK_LEAD_SECONDS = 15
_THUMBNAIL_SIZE = (64, 36)
_LARGEST_BEFORE_CROPPING = 1920
_FRAMES_WORTH_SKIPPING = 5  # between two thumbnails
_DECODER_THREADS = 2
_WARM_UP_SECONDS = 1  # decoding starts this much early, as a codec needs the sound before a moment too
_SHORTEST_LAST_PIECE_SECONDS = 1  # providers refuse a very short one
_PAUSE_SEARCH_SECONDS = 10
_WINDOWS_PER_SECOND = 5  # in which loudness is measured
_FIRST_AV_WITH_LENIENT_TAGS = 19  # earlier versions refuse a file whose tags are not UTF-8


class _TimedFrame(NamedTuple):
    seconds: float
    frame: Any
    """PyAV's decoded picture, or its short stretch of sound."""


def probe(name: str) -> dict[str, Any]:
    """Return whether the file has `video` and `sound`, its length in `seconds`, and a line `about` it."""
    with _open(name) as container:
        video = _picture_stream(container)
        audio = container.streams.best("audio")
        main_stream = video or audio
        if not main_stream or not main_stream.codec_context:
            raise ToolError(f"{name} holds no sound or pictures that can be decoded.")
        codec = main_stream.codec_context
        if video and codec.width * codec.height > MAX_FRAME_PIXELS:
            raise ToolError(f"{name} has frames larger than 8K, the limit.")
        seconds = _length(container)
        if seconds > MAX_HOURS * 3600:
            raise ToolError(f"{name} is longer than {MAX_HOURS} hours, the limit. Cut out the part you need.")

        details = [
            f"{seconds:.1f} s",
            _format_of(codec, is_video=bool(video)),
            *_tags(main_stream.metadata | container.metadata),
        ]
        about = ", ".join(details).encode(errors="replace").decode()  # a tag can hold undecodable bytes
        return {"video": bool(video), "sound": bool(audio), "seconds": seconds, "about": about}


def _format_of(codec: Any, is_video: bool) -> str:
    if is_video:
        return f"{codec.width}×{codec.height} pixels"
    if codec.channels > 1:
        return f"{codec.sample_rate} Hz, {codec.channels} channels"
    return f"{codec.sample_rate} Hz, {codec.channels} channel"


def _tags(metadata: dict[str, str]) -> list[str]:
    """Return lines such as "artist: The Terns", for the tags that the file has."""
    values = {name.lower(): value for name, value in metadata.items()}
    return [f"{name}: {values[name][:_TAG_CHARS]}" for name in _TAG_NAMES if name in values]


def _length(container: Any) -> float:
    """Return a file's length in seconds. What a browser has recorded does not state it, and is measured."""
    if container.duration:
        return float(container.duration / _MICROSECONDS)
    ends = []
    for packet in container.demux():
        if packet.pts is not None:
            end_in_ticks = packet.pts + (packet.duration or 0)
            ends.append(end_in_ticks * packet.time_base)
    return float(max(ends, default=0))


def picture_at(name: str, moment: float) -> Image:
    """Return the upright picture that is on screen at that second of a video."""
    with _open(name) as container:
        on_screen = None
        for seconds, frame in _decode_from(container, _picture_stream(container), moment):
            if on_screen and seconds > moment + _TIME_TOLERANCE_SECONDS:
                break
            on_screen = frame
        if not on_screen:
            raise ToolError(f"{name} has no picture at {moment:g} s, and may be damaged.")
        image: Image = on_screen.to_image()
        return image.rotate(on_screen.rotation, expand=True)


def thumbnails(
    name: str, start: float, end: float, interval: float, region: PictureRegion
) -> Iterator[Pixels]:
    """Yield a very small, upright picture of a region of the screen, every `interval` seconds."""
    from av.video.reformatter import VideoReformatter

    reformatter = VideoReformatter()  # a frame's own would be set up anew each time
    count = max(math.ceil((end - start) / interval), 1)
    with _open(name) as container:
        stream = _picture_stream(container)
        stream.thread_type = "AUTO"
        stream.codec_context.thread_count = _DECODER_THREADS
        if (stream.average_rate or 0) * interval >= _FRAMES_WORTH_SKIPPING:
            stream.codec_context.skip_frame = "NONREF"  # the frames that no other one is built on

        frames = _decode_from(container, stream, start)
        upcoming = next(frames, None)
        if upcoming is None:
            raise ToolError(f"{name} has no picture at {start:g} s, and may be damaged.")
        on_screen = upcoming.frame
        thumbnail = None
        for number in range(count):
            while upcoming and upcoming.seconds <= start + number * interval + _TIME_TOLERANCE_SECONDS:
                on_screen = upcoming.frame
                thumbnail = None
                upcoming = next(frames, None)
            if thumbnail is None:
                thumbnail = _thumbnail(on_screen, region, reformatter)
            yield thumbnail


def _thumbnail(frame: Any, region: PictureRegion, reformatter: Any) -> Pixels:
    import numpy as np

    wanted_width, wanted_height = _THUMBNAIL_SIZE
    width = min(round(wanted_width / (region.right - region.left)), _LARGEST_BEFORE_CROPPING)
    height = min(round(wanted_height / (region.bottom - region.top)), _LARGEST_BEFORE_CROPPING)
    quarter_turns = round(frame.rotation / 90)
    size = (width, height)
    if quarter_turns % 2:
        size = (height, width)
    small = reformatter.reformat(frame, *size, format="rgb24", interpolation="AREA")
    upright: Pixels = np.rot90(small.to_ndarray(), quarter_turns)

    rows = slice(int(region.top * height), math.ceil(region.bottom * height))
    columns = slice(int(region.left * width), math.ceil(region.right * width))
    return upright[rows, columns].copy()


def sound(name: str, start: float, seconds: float) -> dict[str, Any]:
    """Return up to `seconds` of 16-bit mono `samples`, cut at a pause, and when the `next` ones start."""
    wanted_count = round(seconds * SAMPLE_RATE)
    max_bytes = SAMPLE_BYTES * (wanted_count + _SHORTEST_LAST_PIECE_SECONDS * SAMPLE_RATE)
    samples = bytearray()
    with _open(name) as container:
        if not container.streams.audio:
            raise ToolError(f"{name} has no sound.")
        for chunk in _samples_from(container, start):
            samples += chunk
            if len(samples) > max_bytes:
                break
    if len(samples) <= max_bytes:
        return {"samples": bytes(samples), "next": None}

    count = _last_pause(samples, wanted_count)
    return {"samples": bytes(samples[: SAMPLE_BYTES * count]), "next": start + count / SAMPLE_RATE}


def _last_pause(samples: bytearray, before: int) -> int:
    """Return the index of the quietest moment in the last few seconds before the sample at `before`."""
    import numpy as np

    window_size = SAMPLE_RATE // _WINDOWS_PER_SECOND
    window_count = before // window_size
    windows = np.frombuffer(samples, np.int16, count=window_count * window_size).reshape(-1, window_size)

    first_searched = max(window_count - _PAUSE_SEARCH_SECONDS * _WINDOWS_PER_SECOND, window_count // 2)
    searched = windows[first_searched:].astype(np.int32)  # in 16 bits, -32768 has no absolute value
    loudness = np.abs(searched).sum(axis=1)
    quietest = first_searched + int(loudness.argmin())
    return quietest * window_size + window_size // 2


def _samples_from(container: Any, start: float) -> Iterator[bytes]:
    """Yield the sound from `start` seconds on, as chunks of 16-bit mono samples at SAMPLE_RATE."""
    import av

    audio = container.streams.best("audio")
    resampler = None
    source_format = None
    bytes_to_skip = None
    for seconds, frame in _decode_from(container, audio, max(start - _WARM_UP_SECONDS, 0)):
        if bytes_to_skip is None:
            early_samples = max(round((start - seconds) * SAMPLE_RATE), 0)
            bytes_to_skip = SAMPLE_BYTES * early_samples

        frame_format = (frame.rate, frame.layout.name)
        if resampler is None or frame_format != source_format:  # joined recordings change midway
            resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
            source_format = frame_format

        for resampled in resampler.resample(frame):
            chunk = resampled.to_ndarray().tobytes()
            yield chunk[bytes_to_skip:]
            bytes_to_skip = max(bytes_to_skip - len(chunk), 0)


def _decode_from(container: Any, stream: Any, moment: float) -> Iterator[_TimedFrame]:
    """Yield a stream's frames from `moment` or before. Seek earlier if a seek lands too late."""
    origin = (container.start_time or 0) / _MICROSECONDS
    for lead_seconds in (0, _SECOND_SEEK_LEAD_SECONDS, moment):
        target = max(moment - lead_seconds, 0)
        if moment > 0:
            container.seek(round((origin + target) * _MICROSECONDS))
        frames = _decode(container, stream, origin)
        first = next(frames, None)
        if first and (first.seconds <= moment or target == 0):
            yield first
            yield from frames
            return


def _decode(container: Any, stream: Any, origin: float) -> Iterator[_TimedFrame]:
    """Yield a stream's frames from the container's position on, with times that count from `origin`."""
    import av

    for packet in container.demux(stream):
        with contextlib.suppress(av.InvalidDataError):  # as a player does, skip a damaged packet
            for frame in packet.decode():
                yield _TimedFrame((frame.time or 0) - origin, frame)


def _picture_stream(container: Any) -> Any:
    """Return the video stream, or None. An album's cover does not count as one."""
    for stream in container.streams.video:
        is_cover = stream.disposition & stream.disposition.attached_pic
        if not is_cover:
            return stream
    return None


@contextlib.contextmanager
def _open(name: str) -> Iterator[Any]:
    """Open a file with PyAV. No protocol is allowed, so a playlist cannot reach another file or URL."""
    try:
        import av
    except (ImportError, OSError) as error:
        raise ToolError(f"Sound and video cannot be decoded ({error}). {ASK_THE_DOCTOR}") from None
    path = Path(name)
    if path.stat().st_size == 0:
        raise ToolError(f"{name} is empty.")

    options: dict[str, Any] = {"container_options": {"protocol_whitelist": "none"}}
    major_version, _, _ = av.__version__.partition(".")
    if int(major_version) < _FIRST_AV_WITH_LENIENT_TAGS:
        options["metadata_errors"] = "replace"
    try:
        with path.open("rb") as file, av.open(file, "r", **options) as container:
            yield container
    except av.FFmpegError as error:
        message = f"{name} is damaged, or is not a picture, sound or video ({error.strerror})."
        raise ToolError(message) from None
