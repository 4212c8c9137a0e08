import io
import os
import re
import shutil
import threading
import wave
from types import SimpleNamespace

import numpy as np
import pytest

from settings import Settings
from tests.fakes.server import Reply
from tools import ToolError
from tools.builtin import look
from tools.media import streams, whisper
from tools.media.call import MediaCall
from tools.media.media_file import media_text
from tools.media.speech import PIECE_SECONDS


def tone(seconds):
    return 9000 * np.sin(np.arange(round(seconds * 48_000)) * 2 * np.pi * 440 / 48_000)


def heard(context):
    sounds = [wave.open(io.BytesIO(data)) for data, _ in context.models.heard]  # noqa: SIM115
    assert {(sound.getnchannels(), sound.getframerate()) for sound in sounds} == {(1, 16_000)}
    return [np.frombuffer(sound.readframes(sound.getnframes()), np.int16) for sound in sounds]


@pytest.fixture
def speech(context, record, monkeypatch):
    """A recording that counts as speech, for which the local model is needed."""
    monkeypatch.setattr("faster_whisper.vad.get_speech_timestamps", lambda audio, options: [{}])
    return record(context.workspace / "talk.wav", samples=tone(9), audio="pcm_s16le")


def use_model(monkeypatch, passages):
    found = (SimpleNamespace(start=start, end=end, text=text) for start, end, text in passages)
    model = SimpleNamespace(transcribe=lambda audio, **options: (found, None))
    monkeypatch.setattr(whisper, "_model", lambda call: model)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "mp3"), ("a.m4a", "aac"), ("a.flac", "flac"), ("a.ogg", "libopus")]
)
def test_a_long_recording_goes_to_the_provider_in_pieces_cut_at_pauses(
    context, record, monkeypatch, name, codec
):
    monkeypatch.setattr("tools.media.speech.PIECE_SECONDS", 5)
    samples = np.concatenate([tone(3.5), np.zeros(24_000)] * 2 + [tone(3)])
    context.models.transcript = "Words."
    text = media_text(context, record(context.workspace / name, samples=samples, audio=codec), "audio")
    assert text.startswith("Audio, 11.")
    assert text.endswith("\n[0:00] Words.\n[0:03] Words.\n[0:07] Words.")
    pieces = heard(context)
    assert sum(map(len, pieces)) / 16_000 == pytest.approx(11, abs=0.06)
    assert all(np.abs(piece[-200:]).max() < 500 for piece in pieces[:-1])


def test_a_piece_stays_under_the_providers_limit_even_as_base64():
    assert (PIECE_SECONDS + 1) * streams.SAMPLE_RATE * 2 * 4 / 3 < 20e6


def test_a_failing_provider_hands_over_to_the_local_model(context, speech, monkeypatch):
    def fail(audio, file_name):
        raise ToolError("the quota is used up")

    context.models.transcribe = fail
    use_model(monkeypatch, [(0, 4, " Cast off."), (4, 9, " Full ahead.")])
    text = media_text(context, speech, "audio")
    assert "the quota is used up" in text
    assert text.endswith("[0:00] Cast off.\n[0:04] Full ahead.")


def test_when_time_runs_out_the_rest_can_be_asked_for(context, speech, monkeypatch):
    def passages():
        monkeypatch.setattr(MediaCall, "seconds_left", 0)
        yield 0, 4, "Cast off."
        yield 4, 9, "Full ahead."

    use_model(monkeypatch, passages())
    text = media_text(context, speech, "audio")
    assert "Cast off." in text
    assert "Full ahead." not in text
    assert text.endswith("For the rest: look('talk.wav', listen_from=4.0)]")

    monkeypatch.setattr(MediaCall, "seconds_left", 60)
    context.models.transcript = "Full ahead."
    assert look(context, "talk.wav", listen_from=4.0) == "[0:04] Full ahead."
    assert len(heard(context)[-1]) / 16_000 == pytest.approx(5, abs=0.01)


def test_a_cancelled_question_does_not_wait_for_the_model(context, speech, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(whisper, "_load", lambda *_: (context.cancelled.set(), release.wait()))
    with pytest.raises(ToolError, match="still downloading"):
        media_text(context, speech, "audio")
    release.set()


def test_tones_need_no_model(context, record, hub):
    path = record(context.workspace / "tone.wav", samples=tone(2), audio="pcm_s16le")
    assert "No speech was heard" in media_text(context, path, "audio")
    assert not hub.requests


@pytest.mark.parametrize("token", [None, "hf_from_the_settings"])
def test_the_download_uses_only_the_settings_token(make_context, hub, speech, monkeypatch, token):
    monkeypatch.setenv("HF_TOKEN", "hf_from_the_environment")
    with pytest.raises(ToolError, match="Check WHISPER_MODEL"):
        media_text(make_context(hf_endpoint=hub.url, hf_token=token), speech, "audio")
    asked = [request for request in hub.requests if "Systran/faster-whisper-small" in request.path]
    assert {request.headers["Authorization"] for request in asked} == {token and f"Bearer {token}"}


def test_a_model_is_downloaded_from_the_hub_that_the_settings_name(hub, serve):
    commit, names = "a" * 40, ["model.bin", "tokenizer.json", "README.md"]

    def answer(request):
        if "/tree/" in request.path:
            return [{"type": "file", "path": name, "size": 2, "oid": "b" * 40} for name in names]
        if "/api/" in request.path:
            return {"id": "owner/speech", "sha": commit, "siblings": [{"rfilename": n} for n in names]}
        return Reply(b"{}", headers={"X-Repo-Commit": commit, "ETag": "b" * 40})

    folder = whisper._folder(Settings(whisper_model="owner/speech", hf_endpoint=serve(answer).url))
    assert sorted(file.name for file in folder.iterdir()) == names[:2]


def test_the_local_model_takes_two_recordings_at_a_time(make_context, speech, monkeypatch):
    use_model(monkeypatch, [(0, 1, "One."), (1, 2, "Two."), (2, 3, "Three.")])
    call = MediaCall(make_context(), "talk.wav", deadline=0)
    first, second, third, fourth = (whisper.transcribe(call, bytes(2)) for _ in range(4))
    assert [next(first)[2], next(second)[2]] == ["One.", "Two."]
    with pytest.raises(ToolError, match="busy"):
        next(third)
    first.close()
    assert [words for *_, words in fourth] == ["Three."]
    second.close()


def test_the_model_is_loaded_once_and_a_failure_is_not_remembered(make_context, hub, tmp_path, monkeypatch):
    monkeypatch.setattr("faster_whisper.WhisperModel", lambda folder, **options: object())
    call = MediaCall.start(make_context(whisper_model=str(tmp_path), hf_endpoint=hub.url), "talk.wav")
    with pytest.raises(ToolError, match="no tokenizer"):
        whisper._model(call)
    (tmp_path / "tokenizer.json").touch()
    assert whisper._model(call) is whisper._model(call)


@pytest.mark.parametrize(("content", "message"), [(b"", "is empty"), (b"ID3 and no more", "damaged")])
def test_a_broken_recording_says_so(context, content, message):
    (context.workspace / "a.mp3").write_bytes(content)
    with pytest.raises(ToolError, match=message):
        media_text(context, context.path("a.mp3"), "audio")


def test_a_tag_that_is_not_utf8_does_not_cost_the_recording(record, tmp_path):
    path = record(tmp_path / "old.wav", samples=tone(1), audio="pcm_s16le")
    path.write_bytes(path.read_bytes().replace(b"ISFT", b"INAM").replace(b"Lavf", b"Caf\xe9"))
    assert b"title: Caf" in streams.probe("old.wav")["about"].encode()


def test_a_recording_past_the_limit_is_refused(context):
    with wave.open(str(context.workspace / "long.wav"), "wb") as sound:
        sound.setparams((1, 1, 1, 0, "NONE", ""))
        sound.writeframes(bytes(7 * 3600))
    with pytest.raises(ToolError, match="longer than 6 hours"):
        media_text(context, context.path("long.wav"), "audio")


def test_a_playlist_opens_no_other_file_even_without_confinement(record, tmp_path):
    record(tmp_path / "other.wav", samples=tone(1), audio="pcm_s16le")
    (tmp_path / "list.mp3").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(ToolError, match="not a picture, sound or video"):
        streams.probe("list.mp3")


@pytest.mark.heavy
def test_a_real_whisper_model_reads_real_speech(make_context, hub, sample_files):
    if not os.environ.get("GAIA_TEST_WHISPER"):
        pytest.skip("GAIA_TEST_WHISPER does not name a faster-whisper model's folder")
    context = make_context(whisper_model=os.environ["GAIA_TEST_WHISPER"], hf_endpoint=hub.url)
    shutil.copy(sample_files / "whisper_jfk.flac", context.workspace / "speech.flac")
    text = media_text(context, context.path("speech.flac"), "audio").lower()
    assert re.search("my fellow americans.*your country.*do for you", text, re.DOTALL)
    assert "americans" not in look(context, "speech.flac", listen_from=5).lower()
