"""Transcribe speech a piece at a time, with the provider's model or else the local Whisper model."""

import io
import math
import wave
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tools.media import whisper
from tools.media.call import MediaCall
from tools.media.streams import SAMPLE_BYTES, SAMPLE_RATE
from tools.support.context import ToolError

PIECE_SECONDS = 300  # 9.6 MB as WAV, and few enough words for one reply
_NEARLY_DONE_SECONDS = 1  # this close to the end, a transcript is not cut short for time
_NO_SPEECH = "No speech was heard. Tones and music can be measured in code, with av and numpy."


@dataclass(frozen=True)
class _SoundPiece:
    """A stretch of a recording that is short enough to transcribe at once."""

    start: float
    samples: bytes
    is_last: bool

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / SAMPLE_BYTES / SAMPLE_RATE


class _TranscriptLine(NamedTuple):
    text: str
    """It is empty for a stretch without speech."""
    reached: float
    """The second of the recording from which a later call would have to go on."""


def transcribe(call: MediaCall, start: float = 0) -> str:
    """Return a timed transcript from `start` seconds on. If it is cut short, it says how to go on."""
    if not 0 <= start < math.inf:
        raise ToolError("listen_from must be a number of seconds, 0 or more.")
    texts = []
    reached = start
    try:
        for line in _transcript_lines(call, start):
            reached = line.reached
            if line.text:
                texts.append(line.text)
    except ToolError as error:
        next_call = f"look({call.file_name!r}, listen_from={reached:.1f})"
        if reached == start:
            raise ToolError(" ".join([*texts, str(error), f"To try again: {next_call}"])) from None
        texts.append(f"[Stopped at {_timestamp(reached)}. {error} For the rest: {next_call}]")
    return "\n".join(texts) or _NO_SPEECH


def _transcript_lines(call: MediaCall, start: float) -> Iterator[_TranscriptLine]:
    """Yield the provider's line for each piece. Once it fails, or if there is none, yield Whisper's."""
    use_provider = True
    for piece in _pieces(call, start):
        text = None
        if use_provider:
            try:
                text = call.context.models.transcribe(_wav(piece.samples), "audio.wav")
            except ToolError as error:
                note = f"[The provider's transcription failed ({error}), so the local model took over.]"
                yield _TranscriptLine(note, piece.start)

        if text is None:
            use_provider = False
            yield from _whisper_lines(call, piece)
        elif text.strip():
            yield _TranscriptLine(f"[{_timestamp(piece.start)}] {text.strip()}", piece.end)
        yield _TranscriptLine("", piece.end)  # the piece may end in silence


def _pieces(call: MediaCall, start: float) -> Iterator[_SoundPiece]:
    """Yield the recording from `start` seconds on. Raise ToolError if the time is up before a piece."""
    while True:
        call.check_time()
        sound = call.in_worker("streams:sound", start=start, seconds=PIECE_SECONDS)
        if not sound["samples"]:
            raise ToolError(f"{call.file_name} has no sound from {start:g} s on.")
        is_last = sound["next"] is None
        yield _SoundPiece(start, sound["samples"], is_last)
        if is_last:
            return
        start = sound["next"]


def _whisper_lines(call: MediaCall, piece: _SoundPiece) -> Iterator[_TranscriptLine]:
    for passage in whisper.transcribe(call, piece.samples):
        start = piece.start + passage.start
        end = piece.start + passage.end
        yield _TranscriptLine(f"[{_timestamp(start)}] {passage.text}", min(end, piece.end))
        is_nearly_done = piece.is_last and end >= piece.end - _NEARLY_DONE_SECONDS
        if not is_nearly_done:
            call.check_time()


def _wav(samples: bytes) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setnchannels(1)
        sound.setsampwidth(SAMPLE_BYTES)
        sound.setframerate(SAMPLE_RATE)
        sound.writeframes(samples)
    return file.getvalue()


def _timestamp(total_seconds: float) -> str:
    minutes, seconds = divmod(int(total_seconds), 60)
    return f"{minutes}:{seconds:02}"
