"""Run the local Whisper model. It runs in the app's process, on samples that the worker decoded."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future, wait
from pathlib import Path
from typing import TYPE_CHECKING, Any

from common import in_thread
from tools.media import ASK_THE_DOCTOR
from tools.media.call import MediaCall
from tools.support.context import ToolError

if TYPE_CHECKING:
    from settings import Settings

_MODEL_FILES = ["config.json", "preprocessor_config.json", "model.bin", "tokenizer.json", "vocabulary.*"]
_SPEECH_THRESHOLD = 0.3  # below the usual 0.5, to keep quiet speech and speech over music

_models: dict[str, Future[Any]] = {}
_models_lock = threading.Lock()
_slots = threading.Semaphore(2)  # each piece takes memory outside the sandboxes' limits, and all the cores


def transcribe(call: MediaCall, samples: bytes) -> Iterator[tuple[float, float, str]]:
    """Yield the start, end and text of each passage in 16 kHz, 16-bit mono samples."""
    try:
        import numpy as np
        from faster_whisper.vad import VadOptions, get_speech_timestamps
    except (ImportError, OSError) as error:
        raise ToolError(f"Local transcription is unavailable ({error}). {ASK_THE_DOCTOR}") from None
    while not _slots.acquire(timeout=0.1):
        if not call.seconds_left:
            raise ToolError("The local speech model is busy with other recordings.")
    try:
        audio = np.frombuffer(samples, np.int16).astype(np.float32) / 2**15
        options = VadOptions(threshold=_SPEECH_THRESHOLD)
        if not get_speech_timestamps(audio, options):  # then no model is fetched, and none invents words
            return
        passages, _ = _model(call).transcribe(
            audio, vad_filter=True, vad_parameters=options, condition_on_previous_text=False
        )
        for passage in passages:
            yield passage.start, passage.end, passage.text.strip()
    except RuntimeError as error:
        raise ToolError(f"The local speech model failed ({error}).") from None
    finally:
        _slots.release()


def _model(call: MediaCall) -> Any:
    """Return the model. It loads once, in a thread, so that a long download outlives the call."""
    settings = call.context.settings
    with _models_lock:
        loading = _models.get(settings.whisper_model)
        if not loading or (loading.done() and loading.exception()):
            loading = _models[settings.whisper_model] = in_thread(lambda: _load(settings))
    while not wait([loading], timeout=0.1).done:
        if not call.seconds_left:
            raise ToolError("The local speech model is still downloading or loading.")
    return loading.result()


def _load(settings: "Settings") -> Any:
    try:
        from faster_whisper import WhisperModel

        folder = _folder(settings)
        if not (folder / "tokenizer.json").is_file():  # else it is fetched with the environment's token
            raise FileNotFoundError("it has no tokenizer.json")
        return WhisperModel(str(folder), device="cpu", compute_type="int8")
    except Exception as error:
        reason = settings.redact(" ".join(str(error).split()))[:200]
        raise ToolError(
            f"The local speech model {settings.whisper_model!r} could not be loaded ({reason}). "
            "Check WHISPER_MODEL, or set up a provider that transcribes."
        ) from None


def _folder(settings: "Settings") -> Path:
    """Return the model's folder, downloading it here because faster-whisper cannot take HF_ENDPOINT."""
    from faster_whisper.utils import _MODELS
    from huggingface_hub import snapshot_download

    name = settings.whisper_model
    if name not in _MODELS and Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    token = settings.hf_token.get_secret_value() if settings.hf_token else False
    repo = _MODELS.get(name, name)
    folder = snapshot_download(repo, allow_patterns=_MODEL_FILES, token=token, endpoint=settings.hf_endpoint)
    return Path(folder)
