"""Transcribe speech a piece at a time, with the provider's model or else the local Whisper model."""

import io
import wave
from collections.abc import Iterator

from tools.media import whisper
from tools.media.call import MediaCall
from tools.media.streams import SAMPLE_RATE
from tools.support.context import ToolError

PIECE_SECONDS = 300  # 9.6 MB as WAV, and few enough words for one reply
_NO_SPEECH = "No speech was heard. Tones and music can be measured in code, with av and numpy."


def transcribe(call: MediaCall, start: float = 0) -> str:
    """Return a timed transcript from `start` seconds on. If it is cut short, it says how to go on."""
    if not 0 <= start < float("inf"):
        raise ToolError("listen_from must be a number of seconds, 0 or more.")
    lines: list[str] = []
    reached = start
    try:
        for line, end in _transcript_lines(call, start):
            lines.append(line)
            reached = end
    except ToolError as error:
        rest = f"look({call.file_name!r}, listen_from={reached:.1f})"
        if reached == start:
            raise ToolError(" ".join([*lines, str(error), f"To try again: {rest}"])) from None
        lines.append(f"[Stopped at {_timestamp(reached)}. {error} For the rest: {rest}]")
    return "\n".join(filter(None, lines)) or _NO_SPEECH


def _transcript_lines(call: MediaCall, start: float) -> Iterator[tuple[str, float]]:
    """Yield each line of the transcript, with the time in the recording that it reaches."""
    use_provider = True
    while True:
        _check_time(call)
        piece = call.in_worker("streams:sound", start=start, seconds=PIECE_SECONDS)
        samples = piece["samples"]
        if not samples:
            raise ToolError(f"{call.file_name} has no sound from {start:g} s on.")
        end = start + len(samples) / 2 / SAMPLE_RATE
        text = None
        if use_provider:
            try:
                text = call.context.models.transcribe(_wav(samples), "audio.wav")
            except ToolError as error:
                yield f"[The provider's transcription failed ({error}), so the local model took over.]", start
            use_provider = text is not None
        if text is None:
            for began, ended, words in whisper.transcribe(call, samples):
                yield f"[{_timestamp(start + began)}] {words}", min(start + ended, end)
                if piece["next"] is not None or start + ended < end - 1:
                    _check_time(call)
        yield f"[{_timestamp(start)}] {text.strip()}" if text and text.strip() else "", end
        if piece["next"] is None:
            return
        start = piece["next"]


def _check_time(call: MediaCall) -> None:
    if not call.seconds_left:
        raise ToolError("The time for this call ran out.")


def _wav(samples: bytes) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        sound.writeframes(samples)
    return file.getvalue()


def _timestamp(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"
