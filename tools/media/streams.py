"""Decode audio and video with PyAV. Runs in the worker."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tools.media import ASK_THE_DOCTOR
from tools.support.context import ToolError

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_HOURS = 6
MAX_FRAME_PIXELS = 8192 * 4320
SAMPLE_RATE = 16_000
_PAUSE_SEARCH_SECONDS = 10


def probe(name: str) -> dict[str, Any]:
    """Return whether the file has `video` and `sound`, its length in `seconds`, and a line `about` it."""
    with _open(name) as container:
        video, sound = _picture_stream(container), container.streams.best("audio")
        stream = video or sound
        if not (stream and (codec := stream.codec_context)):
            raise ToolError(f"{name} holds no sound or pictures that can be decoded.")
        if video and codec.width * codec.height > MAX_FRAME_PIXELS:
            raise ToolError(f"{name} has frames larger than 8K, the limit.")
        seconds = _length(container)
        if seconds > MAX_HOURS * 3600:
            raise ToolError(f"{name} is longer than {MAX_HOURS} hours, the limit. Cut out the part you need.")
        about = [f"{seconds:.1f} s"]
        if video:
            about.append(f"{codec.width}×{codec.height} pixels")
        else:
            channels = "channels" if codec.channels > 1 else "channel"
            about.append(f"{codec.sample_rate} Hz, {codec.channels} {channels}")
        tags = {key.lower(): value for key, value in (stream.metadata | container.metadata).items()}
        about += [f"{key}: {tags[key][:200]}" for key in ("title", "artist", "album", "date") if key in tags]
        words = ", ".join(about).encode(errors="replace").decode()  # a tag can hold undecodable bytes
        return {"video": bool(video), "sound": bool(sound), "seconds": seconds, "about": words}


def frames(name: str, moments: list[float]) -> Iterator[tuple[float, Image]]:
    """Yield each moment with the upright picture that is on screen then."""
    for moment in moments:
        frame = None
        with _open(name) as container:
            for when, candidate in _decode_from(container, _picture_stream(container), moment):
                if frame and when > moment + 0.001:
                    break
                frame = candidate
            if not frame:
                raise ToolError(f"{name} has no picture at {moment:g} s, and may be damaged.")
            yield moment, frame.to_image().rotate(frame.rotation, expand=True)


def sound(name: str, start: float, seconds: float) -> dict[str, Any]:
    """Return up to `seconds` of 16-bit mono `samples`, cut at a pause, and when the `next` ones start."""
    import numpy as np

    wanted = round(seconds * SAMPLE_RATE)
    data = bytearray()
    with _open(name) as container:
        if not container.streams.audio:
            raise ToolError(f"{name} has no sound.")
        for piece in _samples(container, start):
            data += piece
            if len(data) > 2 * (wanted + SAMPLE_RATE):  # providers refuse a very short last piece
                break
        else:
            return {"samples": bytes(data), "next": None}
    step = SAMPLE_RATE // 5
    steps = np.frombuffer(data, np.int16, wanted // step * step).reshape(-1, step)
    first = max(len(steps) - _PAUSE_SEARCH_SECONDS * 5, len(steps) // 2)
    cut = (first + int(np.abs(steps[first:].astype(np.int32)).sum(axis=1).argmin())) * step + step // 2
    return {"samples": bytes(data[: 2 * cut]), "next": start + cut / SAMPLE_RATE}


def _samples(container: Any, start: float) -> Iterator[bytes]:
    import av

    resampler, layout, early = None, None, None
    for when, frame in _decode_from(container, container.streams.best("audio"), max(start - 1, 0)):
        if early is None:
            early = 2 * max(round((start - when) * SAMPLE_RATE), 0)
        if not resampler or layout != (frame.rate, frame.layout.name):  # joined recordings change midway
            resampler, layout = av.AudioResampler("s16", "mono", SAMPLE_RATE), (frame.rate, frame.layout.name)
        for resampled in resampler.resample(frame):
            piece = resampled.to_ndarray().tobytes()
            yield piece[early:]
            early = max(early - len(piece), 0)


def _decode_from(container: Any, stream: Any, moment: float) -> Iterator[tuple[float, Any]]:
    """Yield frames with their times, from `moment` or before. Seek earlier if a seek lands too late."""
    origin = (container.start_time or 0) / 1e6
    for lead in (0, 15, moment):
        if moment > 0:
            container.seek(round((origin + max(moment - lead, 0)) * 1e6))
        decoded = (((frame.time or 0) - origin, frame) for frame in _decode(container, stream))
        first = next(decoded, None)
        if first and (first[0] <= moment or lead >= moment):
            yield first
            yield from decoded
            return


def _decode(container: Any, stream: Any) -> Iterator[Any]:
    import av

    for packet in container.demux(stream):
        with contextlib.suppress(av.InvalidDataError):  # as a player does, skip a damaged packet
            yield from packet.decode()


def _picture_stream(container: Any) -> Any:
    """Return the video stream, or None. An album's cover does not count as one."""
    return next((s for s in container.streams.video if not s.disposition & s.disposition.attached_pic), None)


def _length(container: Any) -> float:
    if container.duration:
        return float(container.duration / 1e6)
    packets = (packet for packet in container.demux() if packet.pts is not None)  # as a browser records
    return float(max(((p.pts + (p.duration or 0)) * p.time_base for p in packets), default=0))


@contextlib.contextmanager
def _open(name: str) -> Iterator[Any]:
    """Open a file with PyAV. No protocol is allowed, so a playlist cannot reach another file or URL."""
    try:
        import av
    except (ImportError, OSError) as error:
        raise ToolError(f"Sound and video cannot be decoded ({error}). {ASK_THE_DOCTOR}") from None
    if not Path(name).stat().st_size:
        raise ToolError(f"{name} is empty.")
    options: dict[str, Any] = {"container_options": {"protocol_whitelist": "none"}}
    if int(av.__version__.split(".")[0]) < 19:  # these refuse a file whose tags are not UTF-8
        options["metadata_errors"] = "replace"
    try:
        with Path(name).open("rb") as file, av.open(file, "r", **options) as opened:
            yield opened
    except av.FFmpegError as error:
        raise ToolError(
            f"{name} is damaged, or is not a picture, sound or video ({error.strerror})."
        ) from None
