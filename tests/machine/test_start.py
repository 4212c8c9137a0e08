"""The real start.py, pip and uv, with a tiny project and a loopback index."""

import base64
import json
import os
import shutil
import signal
import subprocess
import threading
from pathlib import Path

import psutil
import pytest

from tests.fakes.server import Reply
from tests.machine.toy import PYTHON, Index, Project, libraries, tools, wheel

pytestmark = pytest.mark.heavy
WORKS = "1 my project"  # the pinned version of crate, and the folder whose code ran
NO_PLATFORM = "cp27-cp27m-win32"


@pytest.fixture
def index():
    return Index(*tools(), *libraries(), wheel("mine", "1"))


@pytest.fixture
def mirror(serve, index):
    return serve(index)


@pytest.fixture
def project(tmp_path, mirror):
    project = Project(tmp_path / "my project")
    project.variables["PIP_INDEX_URL"] = f"{mirror.url}/simple"
    return project


@pytest.fixture
def another_python():
    if not os.environ.get("GAIA_TEST_PYTHON"):
        pytest.skip("GAIA_TEST_PYTHON does not name a Python of another version")
    return os.environ["GAIA_TEST_PYTHON"]


def installer_of(project, name):
    return (project.installed()[name] / "INSTALLER").read_text().strip()


def test_the_first_start_installs_and_the_next_does_not(project, mirror):
    assert project.start() == WORKS, project.said
    assert installer_of(project, "crate") == "uv" and "pip" in project.installed()
    assert list(project.venv.glob("**/pyarrow/__pycache__/__init__.*.pyc"))
    assert not (project.venv / "set-up" / "downloads").exists()
    mirror.requests.clear()
    assert (project.start(), project.said, mirror.requests) == (WORKS, "", [])

    project.pip_install("mine")
    (project.folder / "requirements.txt").write_text("crate==2\n")
    assert project.start() == "2 my project" and "mine" in project.installed()

    project.start("test")  # the index lacks the tests' tools
    assert "The installation failed" in project.said
    assert (project.start(), project.said) == ("2 my project", "")


def test_pip_conf_gives_the_mirror_its_login_and_certificate_and_other_sources(project, serve, campus):
    index = Index(*tools(), wheel("crate", "1"), wheel("pyarrow", "0.1"))
    login = "Basic " + base64.b64encode(b"me:dummy-password").decode()
    mirror = serve(lambda r: index(r) if r.headers["Authorization"] == login else Reply(status=401))
    address = campus.secure(mirror).replace("//", "//me:dummy-password@")
    extra = serve(Index(wheel("pyarrow", "1"), wheel("crate", "2")))
    Path("wheels").mkdir()
    name, content = wheel("av", "1")
    Path("wheels", name).write_bytes(content)
    Path("pip.conf").write_text(
        f"[global]\nquiet = 1\nindex-url = {extra.url}/overridden\ncert = {campus.pem}\n"
        f"[install]\nindex-url = {address}/simple\nextra-index-url =\n  {extra.url}/a\n  {extra.url}/b\n"
    )
    del project.variables["PIP_INDEX_URL"]
    project.variables["PIP_CONFIG_FILE"] = str(Path("pip.conf").resolve())
    project.variables["PIP_FIND_LINKS"] = str(Path("wheels").resolve())
    project.variables["PIP_EXTRA_INDEX_URL"] = f"{extra.url}/a {extra.url}/b"  # hides the machine's own
    assert project.start() == WORKS, project.said
    assert [installer_of(project, name) for name in ("crate", "pyarrow", "av")] == ["uv"] * 3
    assert project.installed()["pyarrow"].name == "pyarrow-1.dist-info"
    assert "dummy-password" not in project.said + (project.venv / "set-up" / "plan.txt").read_text()


def test_pips_proxy_is_used(project, mirror):
    project.variables |= {"PIP_PROXY": mirror.url, "PIP_TRUSTED_HOST": "site.test"}
    project.variables["PIP_INDEX_URL"] = "http://site.test/simple"
    assert project.start() == WORKS, project.said
    assert installer_of(project, "crate") == "uv"


def test_a_socks_proxy_is_used_once_uv_is_there(project, serve, socks):
    only_tools = serve(Index(*tools()))
    index_by_name = project.variables["PIP_INDEX_URL"].replace("127.0.0.1", "site.test")
    project.variables |= {"PIP_INDEX_URL": only_tools.url, "UV_EXTRA_INDEX_URL": index_by_name}
    project.variables["ALL_PROXY"] = f"socks5://{socks.host}"
    assert project.start() == WORKS, project.said
    assert "without SOCKS" in project.said and socks.visits


def test_a_folder_of_wheels_needs_no_index(project, index, mirror):
    for name, content in index.files.items():
        Path(name).write_bytes(content)
    project.variables |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(Path.cwd())}
    assert project.start() == WORKS, project.said
    assert installer_of(project, "crate") == "uv" and mirror.requests == []


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_a_library_with_no_wheel_costs_only_its_feature(project, index, installer):
    older = [wheel("av", "0.9"), wheel("av", "1", NO_PLATFORM), wheel("crate", "1")]
    index.files = dict([*older, wheel("pyarrow", "1", NO_PLATFORM), *(tools() if installer == "uv" else [])])
    assert project.start() == WORKS, project.said
    assert "Parquet (pyarrow) is not installed" in project.said and "Sound" not in project.said
    assert installer_of(project, "av") == installer
    assert (project.start(), project.said) == (WORKS, "")

    index.files.update([wheel("pyarrow", "1")])
    assert project.start("install").startswith("It is installed.")
    assert "pyarrow" in project.installed()


def test_a_failing_index_costs_no_feature_and_the_next_try_repairs_what_is_half_there(project, index):
    index.refused["pyarrow"] = 503
    assert project.start() == "" and "Run this again" in project.said
    site = project.installed()["pip"].parent
    (site / "pip" / "_internal" / "cli" / "main.py").unlink()
    index.refused.clear()
    assert project.start() == WORKS, project.said
    assert "pyarrow" in project.installed()


@pytest.mark.parametrize("ending", [psutil.Process.kill, lambda process: process.send_signal(signal.SIGINT)])
def test_a_killed_install_leaves_nothing_running(project, index, serve, ending):
    if os.name == "nt" and ending is not psutil.Process.kill:
        pytest.skip("Windows sends Ctrl-C only to a whole console")
    asked, released = threading.Event(), threading.Event()

    def slow(request):
        if "crate-1" in request.path:
            asked.set()
            released.wait()
        return index(request)

    project.variables["PIP_INDEX_URL"] = serve(slow).url
    with project.launch() as process:
        assert asked.wait(300)
        family = psutil.Process(process.pid).children(recursive=True)
        ending(psutil.Process(process.pid))
        _, said = process.communicate(timeout=300)  # ends when no process holds the pipes
    released.set()
    assert len(family) >= 2 and "Traceback" not in said
    assert project.start() == WORKS, project.said


def test_two_starts_at_once_install_once(project):
    with project.launch() as first, project.launch() as second:
        outputs = [first.communicate(), second.communicate()]
    assert [printed.strip() for printed, _ in outputs] == [WORKS, WORKS]
    assert sum(said.count("Installing into") for _, said in outputs) == 1


def test_a_moved_folder_and_a_missing_interpreter_are_repaired_with_the_users_packages(project):
    project.start()
    project.pip_install("mine")
    project.folder = project.folder.rename(project.folder.with_name("moved"))
    assert project.start() == "1 moved", project.said
    subprocess.run([shutil.which("pip", path=project.python.parent), "--version"], check=True)
    for lost in (project.python, project.venv / "pyvenv.cfg"):
        lost.unlink()
        assert project.start() == "1 moved", project.said
    assert "mine" in project.installed()


def test_a_folder_for_another_python_is_rebuilt_and_says_what_it_dropped(project):
    project.start()
    project.pip_install("mine")
    own_files = [project.venv / "notes.txt", project.python.with_name("chromedriver")]
    own_files.append(project.installed()["pip"].with_name("my_helpers.py"))
    for path in own_files:
        path.write_text("pass")
    record = project.venv / "set-up" / "record.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"python_kind": "an older one"}))
    assert project.start() == WORKS, project.said
    assert "without what you added: mine." in project.said and "mine" not in project.installed()
    assert (project.venv / "your-packages.txt").read_text() == "mine\n"
    assert all(path.exists() for path in own_files)


def test_another_python_takes_over_only_where_the_first_fell_short(project, another_python):
    def version_of(python):
        return subprocess.check_output([python, "--version"])

    subprocess.run([another_python, "-m", "venv", project.venv], check=True)  # as a failed install left it
    assert project.start() == WORKS, project.said
    assert version_of(project.python) == version_of(PYTHON)
    assert (project.start(python=another_python), project.said) == (WORKS, "")
    project.start("install", python=another_python)
    assert version_of(project.python) == version_of(another_python) and project.start() == WORKS


def test_a_folder_that_is_not_ours_is_left_alone(project):
    (project.venv / "lib").mkdir(parents=True)
    (project.venv / "lib" / "thesis.txt").write_text("mine")
    assert project.start() == "" and "Rename it" in project.said
    assert [path.name for path in project.venv.rglob("*")] == ["lib", "thesis.txt"]
