"""A library with no wheel for a platform costs only its own feature."""

import subprocess
import sys

import pytest

from machine import features, installers, requirements
from machine.venv_folder import VenvFolder
from tests.command import ROOT

NO_ONNX = {"Local speech recognition", "Local OCR"}
ON_WINDOWS_ARM = {"Local OCR", "Parquet"}
# Besides what the markers in pyproject.toml leave out.
LEFT_OUT = {
    ("x86_64-apple-darwin", "3.14"): NO_ONNX,
    ("aarch64-apple-darwin", "3.14"): NO_ONNX,  # on macOS 13, which uv assumes
    ("aarch64-pc-windows-msvc", "3.12"): ON_WINDOWS_ARM,
    ("aarch64-pc-windows-msvc", "3.13"): ON_WINDOWS_ARM,
    ("aarch64-pc-windows-msvc", "3.14"): ON_WINDOWS_ARM,
}
MODULES = "av faster_whisper onnxruntime rapidocr cv2 mistralrs playwright ddgs deno pyarrow formualizer python_calamine anydoc"


def test_every_feature_is_made_of_the_projects_own_requirements():
    wanted = requirements.everything(for_tests=True)
    names = set(map(requirements.package_name, wanted))
    assert "distributed" in names and "gaia-agent" not in names
    for feature in (*features.FEATURES, *features.TEST_FEATURES):
        assert set(feature.packages) <= names


def test_a_package_that_two_features_share_stays_with_either():
    wanted = ["httpx", "faster-whisper>=1", "ONNXRuntime; python_version < '4'", "rapidocr"]
    speech, _ = requirements.features_in(wanted)
    assert requirements.only(wanted, [speech]) == wanted[:3]
    assert requirements.only(wanted, []) == ["httpx"]


def test_a_missing_package_is_found_and_explained(monkeypatch):
    monkeypatch.setattr(features, "_is_installed", lambda package: package != "onnxruntime")
    assert {feature.name for feature in features.missing()} == NO_ONNX
    assert "need a model that can see" in features.describe(features.missing()[1])


def test_the_program_loads_with_no_feature_installed():
    script = f"""
import sys
sys.modules.update(dict.fromkeys({MODULES.split()}))
import agent.gaia_agent, agentbeats.server, harness.api, harness.doctor, harness.practice.service, ui.page
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


@pytest.mark.heavy
@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13", "3.14"])
@pytest.mark.parametrize("system", ["pc-windows-msvc", "apple-darwin", "manylinux_2_31"])
@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
def test_what_each_platform_goes_without(processor, system, version, tmp_path, tmp_path_factory):
    platform = f"{processor}-{system}"
    folder = VenvFolder(tmp_path)
    folder.python = sys.executable
    folder.downloads = tmp_path_factory.getbasetemp() / "downloads"
    folder.downloads.mkdir(exist_ok=True)
    folder.own_files.mkdir()
    uv = installers.Uv(folder, installers.Pip(folder, afresh=False), afresh=False)
    uv._options += ["--python-platform", platform, "--python-version", version]
    wanted = requirements.everything(for_tests=False)
    if (platform, version) == ("aarch64-pc-windows-msvc", "3.11"):
        with pytest.raises(installers.InstallFailed):  # PyYAML has no wheel, so pip takes over and builds it
            uv.choose(wanted)
    else:
        assert {feature.name for feature in uv.choose(wanted)} == LEFT_OUT.get((platform, version), set())
