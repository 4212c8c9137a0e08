"""Packages for the model's code. The index is a folder of wheels that the test builds."""

import os
import shutil
import subprocess
import sys
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agent import GaiaAgent
from agent.runtime.replay import Recording
from agent.sandbox.packages import listed, wheels
from agent.task import Question
from tests.agent.sandbox.test_interpreter import gone
from tests.command import python_of
from tests.fakes.model import code, final


def build_wheel(index, name, version="1.0", needs=()):
    info = f"{name}-{version}.dist-info"
    needed = "".join(f"Requires-Dist: {other}\n" for other in needs)
    with zipfile.ZipFile(index / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", f"VERSION = {version!r}")
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needed}"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture
def index(tmp_path, monkeypatch):
    """`elm` is listed, and needs `bark` and numpy. `oak` is not listed."""
    (folder := tmp_path / "index").mkdir()
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    variables = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder)}
    for name, value in (variables | {"XDG_CACHE_HOME": str(tmp_path / "cache")}).items():
        monkeypatch.setenv(name, value)
    build_wheel(folder, "elm", needs=["bark", "numpy"])
    for name, version in [("elm", "2.0"), ("bark", "1.0"), ("bark", "2.0"), ("oak", "1.0")]:
        build_wheel(folder, name, version)
    (tmp_path / "listed.yaml").write_text("packages: {elm==1.0: [elm]}\ndependencies: [bark==1.0]")
    monkeypatch.setattr(listed, "FILE", tmp_path / "listed.yaml")
    listed.listed.cache_clear()
    yield folder
    listed.listed.cache_clear()


def installs(events):
    return [event for event in events if event["type"] == "tool" and event["name"] == "pip.install"]


def test_a_listed_package_is_installed_on_import_once_for_everyone(index, steps, monkeypatch):
    install, started = wheels.install, []
    monkeypatch.setattr(wheels, "install", lambda *args: (started.append(args[0]), install(*args)))
    source = "import elm, bark; print(elm.VERSION, bark.VERSION)"
    with ThreadPoolExecutor() as pool:
        seen = list(pool.map(lambda _: steps(source, sandbox_packages="listed"), range(2)))
    assert all("1.0 1.0" in said for [said] in seen) and started == [["elm"]]
    assert [event["result"] for event in installs(steps.events)] == ["Successfully installed elm-1.0"] * 2
    assert not list(listed.package_cache().glob("*/numpy*"))

    shutil.rmtree(index)
    script, write = steps(
        "import os; open('a.py', 'w').write('import elm; print(elm.VERSION * 2)'); os.system('python a.py')",
        "import elm; open(elm.__file__, 'a')",
    )
    assert "1.01.0" in script and "PermissionError" in write


def test_pip_install_works_however_it_is_written_and_for_that_question_only(index, steps):
    *said, shown, used = steps(
        "import subprocess, sys, os\nsubprocess.check_call([sys.executable, '-m', 'pip', 'install', '-q', 'oak'])",
        "if True:\n    !pip install -U oak",
        "%pip install oak",
        "os.system('cd . && pip3 --quiet install oak numpy')",
        "import pip; pip.main(['install', 'oak'])",
        "!pip list",
        "import oak; print('at', oak.__file__)",
        sandbox_trusted=True,
    )
    assert all("Successfully installed oak-1.0" in text for text in said), said
    assert "\noak " in shown
    assert not Path(used.split("at ")[1].strip()).exists() and not list(listed.package_cache().iterdir())
    [later] = steps("import oak", sandbox_trusted=True)
    assert "No module named 'oak'" in later and "!pip install" in later


def test_where_files_are_not_confined_only_listed_packages_are_installed(index, steps, without_landlock):
    unlisted, missing, *listed_one, used = steps(
        "!pip install oak",
        "import oak",
        "!pip install -q elm",
        "import subprocess, sys\nsubprocess.check_output([sys.executable, '-m', 'pip', 'install', 'elm'])",
        "import elm; elm.VERSION * 2",
    )
    assert "only these can be installed here: elm" in unlisted and "Only some packages" in missing
    assert all("Successfully installed elm-1.0" in said for said in listed_one) and "1.01.0" in used


def test_pip_ends_and_leaves_nothing_when_the_app_is_killed(index, serve, tmp_path, monkeypatch):
    asked, finished = threading.Event(), threading.Event()
    server = serve(lambda request: (asked.set(), finished.wait(), "")[2])
    monkeypatch.delenv("PIP_NO_INDEX")
    monkeypatch.setenv("PIP_INDEX_URL", server.url)
    script = (
        "import pathlib; from agent.sandbox.packages import wheels\n"
        f"wheels.install(['fir'], {{}}, pathlib.Path({str(tmp_path / 'target')!r}), 100, lambda: None)"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=Path(__file__).parents[3]) as app:
        assert asked.wait(300)
        pip = python_of(app).children(recursive=True)[-1]
        scratch = Path(pip.cwd())
        python_of(app).kill()
    assert gone(pip.pid)
    finished.set()
    assert not list(scratch.glob("*.txt"))


def test_only_plain_names_are_taken(index, steps):
    wheel = "oak-1.0-py3-none-any.whl"
    refused = [
        wheel,
        f"{index}/{wheel}",
        f"oak@file://{index}/{wheel}",
        "-r a.txt",
        "-e .",
        "oak --no-binary oak",
        "",
    ]
    [said] = steps("\n".join(f"!pip install {words}" for words in refused), sandbox_trusted=True)
    assert said.count("only package names") == len(refused)


def test_nothing_is_built_from_source(index, steps, tmp_path):
    (source := tmp_path / "ash-1.0").mkdir()
    (source / "pyproject.toml").write_text(
        '[build-system]\nrequires=[]\nbuild-backend="b"\nbackend-path=["."]'
    )
    (source / "b.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with tarfile.open(archive := index / "ash-1.0.tar.gz", "w:gz") as tar:
        tar.add(source, source.name)
    build_wheel(index, "fir", needs=[f"ash @ {archive.as_uri()}"])
    direct, needed = steps("!pip install ash", "!pip install fir", sandbox_trusted=True)
    assert "has no wheel" in direct and "has no wheel" in needed and not (tmp_path / "ran").exists()


def test_the_apps_own_versions_are_kept(index, steps):
    build_wheel(index, "numpy", "0.1")
    build_wheel(index, "fir", needs=["numpy<1"])
    assert (
        "fits the versions that are already installed" in steps("!pip install fir", sandbox_trusted=True)[0]
    )


@pytest.mark.parametrize(
    ("allowed", "source", "said"),
    [
        ("listed", "!pip install oak", "only these can be installed here: elm"),
        ("none", "import elm", "switched off"),
    ],
)
def test_the_setting_limits_installs(index, steps, allowed, source, said):
    assert said in steps(source, sandbox_packages=allowed)[0] and not list(listed.package_cache().iterdir())


def test_offline_the_error_says_what_is_missing(index, steps, serve, monkeypatch):
    (server := serve(lambda request: "")).close()
    for name in ("PIP_NO_INDEX", "PIP_FIND_LINKS"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_INDEX_URL", server.url)
    [said] = steps("import elm")
    assert "elm could not be installed: the package index cannot be reached" in said
    assert installs(steps.events)[0]["error"] and not list(listed.package_cache().iterdir())


def test_a_replay_gets_only_what_the_run_got(index, model, solve):
    script = code("try: import elm\nexcept ImportError: elm = None\nfinal_answer(2 if elm else 1)"), final(0)
    agent = GaiaAgent(model(*script).settings())
    assert solve(agent).answer == "2"
    shutil.rmtree(index)
    without = [event for event in solve.events if event not in installs(solve.events)]
    for events, answer in ((solve.events, "2"), (without, "1")):
        assert (
            agent.solve(Question("What is it?"), recording=Recording(events, offline=True)).answer == answer
        )


@pytest.mark.skipif(not Path("/usr/games/stockfish").exists(), reason="needs Debian's Stockfish")
def test_stockfish_can_be_started(sandbox):
    source = "import subprocess; subprocess.run('stockfish', input='uci\\nquit\\n', text=True)"
    assert "uciok" in sandbox()(source).output


@pytest.mark.heavy
@pytest.mark.parametrize("module", listed.listed().modules)
def test_each_listed_package_installs_and_imports(steps, module, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    [said] = steps(f"import {module}; print(6 * 7)")
    assert said.strip().endswith("42")
