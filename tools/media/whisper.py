"""Run the local Whisper model. It runs in the app's process, on samples that the worker decoded."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from common import in_thread, wait
from tools.media import ASK_THE_DOCTOR
from tools.media.call import MediaCall
from tools.support.context import ToolError

if TYPE_CHECKING:
    from settings import Settings

_MODEL_FILES = ["config.json", "preprocessor_config.json", "model.bin", "tokenizer.json", "vocabulary.*"]
_SPEECH_THRESHOLD = 0.3  # below the usual 0.5, to keep quiet speech and speech over music
_LOUDEST_SAMPLE = 2**15
_REASON_CHARS = 200

_models: dict[str, Future[Any]] = {}
_models_lock = threading.Lock()
_slots = threading.Semaphore(2)  # each piece takes memory outside the sandboxes' limits, and all the cores


class SpokenPassage(NamedTuple):
    """A sentence or so. Its times are in seconds from the first sample."""

    start: float
    end: float
    text: str


def transcribe(call: MediaCall, samples: bytes) -> Iterator[SpokenPassage]:
    """Yield what is said in 16 kHz, 16-bit mono samples."""
    try:
        import numpy as np
        from faster_whisper.vad import VadOptions, get_speech_timestamps
    except (ImportError, OSError) as error:
        raise ToolError(f"Local transcription is unavailable ({error}). {ASK_THE_DOCTOR}") from None

    with _slot(call):
        audio = np.frombuffer(samples, np.int16).astype(np.float32) / _LOUDEST_SAMPLE
        options = VadOptions(threshold=_SPEECH_THRESHOLD)
        try:
            if not get_speech_timestamps(audio, options):  # then no model is fetched, and none invents words
                return
            segments, _ = _model(call).transcribe(
                audio, vad_filter=True, vad_parameters=options, condition_on_previous_text=False
            )
            for segment in segments:
                yield SpokenPassage(segment.start, segment.end, segment.text.strip())
        except RuntimeError as error:
            raise ToolError(f"The local speech model failed ({error}).") from None


@contextlib.contextmanager
def _slot(call: MediaCall) -> Iterator[None]:
    """Wait until few enough other recordings are being transcribed."""
    wait(
        lambda: _slots.acquire(blocking=False),
        check=lambda: call.check_time("The local speech model is busy with other recordings."),
    )
    try:
        yield
    finally:
        _slots.release()


def _model(call: MediaCall) -> Any:
    """Return the model. It loads once, in a thread, so that a long download outlives the call."""
    settings = call.context.settings
    with _models_lock:
        loading = _models.get(settings.whisper_model)
        if loading is None or _has_failed(loading):
            loading = in_thread(lambda: _load(settings))
            _models[settings.whisper_model] = loading
    wait(loading, check=lambda: call.check_time("The local speech model is still downloading or loading."))
    return loading.result()


def _has_failed(loading: Future[Any]) -> bool:
    return loading.done() and loading.exception() is not None


def _load(settings: Settings) -> Any:
    try:
        from faster_whisper import WhisperModel

        folder = _folder(settings)
        if not (folder / "tokenizer.json").is_file():  # else it is fetched with the environment's token
            raise FileNotFoundError("it has no tokenizer.json")
        return WhisperModel(str(folder), device="cpu", compute_type="int8")
    except Exception as error:
        one_line = " ".join(str(error).split())
        reason = settings.redact(one_line)[:_REASON_CHARS]
        raise ToolError(
            f"The local speech model {settings.whisper_model!r} could not be loaded ({reason}). "
            "Check WHISPER_MODEL, or set up a provider that transcribes."
        ) from None


def _folder(settings: Settings) -> Path:
    """Return the model's folder, downloading it here because faster-whisper cannot take HF_ENDPOINT."""
    from faster_whisper.utils import _MODELS as REPOSITORIES_BY_SHORT_NAME
    from huggingface_hub import snapshot_download

    name = settings.whisper_model
    if name not in REPOSITORIES_BY_SHORT_NAME and Path(name).expanduser().is_dir():
        return Path(name).expanduser()

    repository = REPOSITORIES_BY_SHORT_NAME.get(name, name)
    token: str | bool = False  # None would send the environment's token
    if settings.hf_token:
        token = settings.hf_token.get_secret_value()
    folder = snapshot_download(
        repository, allow_patterns=_MODEL_FILES, token=token, endpoint=settings.hf_endpoint
    )
    return Path(folder)
