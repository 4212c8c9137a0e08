import shutil
from pathlib import Path

import pytest

from common import code_version
from tests.command import ROOT
from tests.fakes.course import HF_TOKEN
from tests.fakes.model import KEY
from tests.guides.follower import Follower
from tests.guides.scenes import Play

PASTED = {"paste-your-key-here": KEY, "paste-your-token-here": HF_TOKEN}
FILES_OF_THE_CLONE = ("app.py", "README.md", "requirements.txt", ".gitignore", "examples/ladder.yaml")


@pytest.fixture
def follow(model, monkeypatch, request):
    """`follow(name, scenes)` follows a guide, fails unless its output is true, and returns the FakeModel."""

    def follow_guide(name, scenes, providers=("GOOGLE",)):
        play = Play(scenes)
        fake = model(play, models=["scripted"], approves_form=True)
        for provider in providers:
            monkeypatch.setenv(f"{provider}_BASE_URL", fake.url)
        monkeypatch.setenv("GOOGLE_VISION", "true")  # as for Google's real models
        monkeypatch.setenv("CONCURRENCY", "1")  # so that the answers are printed in order
        version = code_version()  # or a commit that is made meanwhile shows in `compare`
        monkeypatch.setattr("harness.store.run_info.code_version", lambda: version)
        Path("examples").mkdir()
        for file in FILES_OF_THE_CLONE:
            shutil.copy(ROOT / file, file)

        guide = ROOT / "docs" / "guides" / name
        shown = guide.read_text(encoding="utf-8")
        real = Follower(PASTED).follow(shown)
        if request.config.getoption("rewrite_guides"):
            guide.write_text(real, encoding="utf-8", newline="\n")
        else:
            assert real == shown, "If the new output is right, run: pytest tests/guides --rewrite-guides"
        assert play.unanswered == []
        return fake

    return follow_guide
