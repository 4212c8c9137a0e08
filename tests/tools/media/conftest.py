import io
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from tests.fakes.server import Reply
from tests.platforms import WINE
from tools.media import whisper


@pytest.fixture
def hub(serve, monkeypatch, tmp_path):
    """A Hub that has no model, and an empty cache."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    # The environment may set a time that is too long for a Windows socket.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 300)
    if WINE:  # it says that it made a link, and makes none
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_SYMLINKS", True)
    monkeypatch.setattr(whisper, "_models", {})
    return serve(lambda request: Reply({"error": "Not found"}, 404, {"X-Error-Code": "RepoNotFound"}))


@pytest.fixture
def context(make_context, hub):
    return make_context(question="How many boats?", hf_endpoint=hub.url)


@pytest.fixture
def shown(context):
    """The main model can see; `shown()` gives the pictures that it was shown."""
    context.models.sees = True
    return lambda: [Image.open(io.BytesIO(data)) for data in context.models.shown]


@pytest.fixture
def record():
    """`record(path, pictures, samples)` writes one picture a second, and sound at 48 kHz."""

    def write(path, pictures=(), samples=None, video="mpeg4", audio="aac", options=None, rotation=0):
        with av.open(str(path), "w", options=options) as file:
            if pictures:
                picture = file.add_stream(video, rate=25)
                picture.codec_context.thread_count = 1
                picture.codec_context.width, picture.codec_context.height = pictures[0].size
                if rotation:
                    picture.set_display_rotation(rotation)
            if samples is not None:
                sound = file.add_stream(audio, rate=48_000)
                frame = av.AudioFrame.from_ndarray(np.int16([samples]), layout="mono")
                frame.rate, frame.pts, frame.time_base = 48_000, 0, Fraction(1, 48_000)
                file.mux(sound.encode(frame) + sound.encode())
            if pictures:
                for image in pictures:
                    for _ in range(25):
                        file.mux(picture.encode(av.VideoFrame.from_image(image)))
                file.mux(picture.encode())
        return path

    return write
