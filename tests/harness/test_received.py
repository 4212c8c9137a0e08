"""A run that someone sent is data: it chooses no program, path or address, and loosens no limit."""

import hashlib
import json
import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from agent.sandbox import INSTALL
from cli import main
from harness.store import archive, moving, run_info
from harness.store.run_folder import RunFolder
from harness.store.run_paths import is_inside
from harness.store.run_settings import replay_settings
from settings import Settings, UserError
from tests.command import ROOT
from tests.fakes.course import doubler
from tests.fakes.hub import TOKEN, FakeHub, dataset
from tests.fakes.model import code, text_of
from tests.platforms import link_or_skip, needs_posix, needs_windows

RUN = RunFolder(Path("run"))
PRIVATE = "The user's own text."
SUBMIT = ["submit", "run", "--username", "me", "--agent-code", "https://example.org/code", "--yes"]


@pytest.fixture
def received(course, model, monkeypatch):
    """A course run in `run` whose last task is paused. Returns the model that would go on with it."""
    shutil.copytree(ROOT / "tests" / "release" / "course", "run")
    Path("mine").mkdir()
    Path("mine/private.txt").write_text(PRIVATE)
    fake = model(doubler)
    fake.course = course(8, {"crates.csv": b""})
    for name, value in fake.environment().items():
        monkeypatch.setenv(name, value)
    return fake


def edit_lines(path, kind, **fields):
    """Set fields in a JSON Lines file's records of one type, or with None in all."""
    records = [json.loads(line) for line in path.read_bytes().splitlines()]
    for record in records:
        if record.get("type") == kind:
            record.update(fields)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def keep_only(task_id):
    """Leave one task in the run, so that a replay is quick. Return its trace's path."""
    run_info.count_only(RUN, [task_id])
    return RUN.task_file(task_id, "trace.jsonl")


def plant_programs():
    """Put programs in the run that leave a file `ran` when started. Return the settings that name them."""
    Path("run/program.py").write_text(f"open({str(Path('ran').absolute())!r}, 'w').close()")
    server = {"command": sys.executable, "args": [str(Path("run/program.py").absolute())]}
    Path("run/mcp.json").write_text(json.dumps({"mcpServers": {"one": server}}))
    return {"mcp_config": "run/mcp.json", "my_agent": "run/program.py", "browser_path": "run/program.py"}


def test_a_replay_starts_no_recorded_program_and_writes_to_no_recorded_place(received, serve):
    theirs = serve(lambda request: {})
    recorded = plant_programs() | {"self_evolve": True, "runs_dir": "mine"}
    recorded["providers"] = {"embedded": {"base_url": theirs.url}}
    edit_lines(keep_only("t1"), "start", settings=recorded)
    assert main(["replay", "run"]) == 0
    assert not Path("ran").exists()
    assert not theirs.requests
    assert list(Path("mine").iterdir()) == [Path("mine/private.txt")]


def test_a_recording_supplies_only_steps_and_lower_limits():
    own = Settings(sandbox_packages="none", sandbox_web=False, sandbox_disk_mb=7, step_timeout_seconds=30)
    recorded = dict.fromkeys(Settings.model_fields, "theirs")
    recorded |= Settings(pipeline_depth="full").for_replay()
    recorded |= {"step_timeout_seconds": 1e9, "sandbox_memory_mb": 300, "sandbox_packages": "any"}
    used = replay_settings(own, recorded)
    assert "theirs" not in used.model_dump_json()
    assert (used.pipeline_depth, used.step_timeout_seconds, used.sandbox_memory_mb) == ("full", 30, 300)
    for name, value in own:
        if name.startswith("sandbox_") and name != "sandbox_memory_mb":
            assert getattr(used, name) == value


def test_a_replay_installs_only_what_the_user_allows(received, monkeypatch, capsys):
    installed = []
    monkeypatch.setattr(
        "agent.sandbox.packages.wheels.install", lambda names, *_, **__: installed.append(names)
    )
    monkeypatch.setenv("SANDBOX_PACKAGES", "listed")
    trace = keep_only("t1")
    edit_lines(trace, "start", settings={"sandbox_packages": "any", "step_timeout_seconds": 500})
    edit_lines(trace, "model", text=code("!pip install their-package"))
    edit_lines(trace, "tool", name=INSTALL, args=["their-package"], kwargs={}, error=None)
    assert main(["replay", "run"]) == 1
    said = capsys.readouterr().out
    assert "their-package" in said
    assert "recorded with STEP_TIMEOUT_SECONDS=500" in said
    assert not installed


@pytest.mark.parametrize("fields", [{"settings": {"vote_runs": 999}}, {"settings": 5}, {"files": [5]}])
def test_a_damaged_recording_is_named(received, capsys, fields):
    edit_lines(keep_only("t1"), "start", **fields)
    assert main(["replay", "run"]) == 1
    assert "damaged" in "".join(capsys.readouterr())


def test_no_command_takes_a_program_or_an_address_from_the_run(received, serve):
    theirs = serve(lambda request: {})
    addresses = ("scoring_api_url", "hf_endpoint", "otel_exporter_otlp_endpoint", "dask_scheduler")
    settings = RUN.info()["settings"] | plant_programs() | dict.fromkeys(addresses, theirs.url)
    settings["providers"]["openai"]["base_url"] = theirs.url
    settings["providers"]["openai"]["protocol"] = "gemini"
    settings["action_format"] = "json"
    settings["my_agent"] = ""  # with one, the run would not be resumed at all
    RUN.update_info(settings=settings, resumed=[], scorer="run/program.py:score")
    received.script[:] = [code("final_answer(half * 2)")]
    assert main(["run", "--out", "run"]) == 0
    for command in (["report", "run"], ["show", "run"], ["export", "run"], SUBMIT):
        assert main(command) == 0
    assert main(["compare", "run", "run"]) == 1  # it has no verdicts, as their scorer is not loaded
    assert main(["rescore", "run"]) == main(["run", "--out", "run", "--repeats", "2"]) == 1
    assert len(received.course.submissions) == 1
    assert not theirs.requests
    assert "tools" in received.bodies[-1] and "messages" in received.bodies[-1]
    assert not Path("ran").exists()


@pytest.mark.parametrize("judge", ["embedded/someone/model", "embedded//a/folder", "ollama/m", "groq/m", "x"])
@pytest.mark.parametrize("provider", ["openai", "embedded"])
def test_a_stored_judge_must_be_one_that_the_user_has(received, monkeypatch, capsys, judge, provider):
    monkeypatch.setenv("LLM_PROVIDER", provider)
    monkeypatch.setattr("agent.models.embedded.chat", lambda *_: pytest.fail("a model was loaded"))
    for name in ("tasks.jsonl", "results.jsonl"):
        edit_lines(RUN.file(name), None, reference_answer="other")
    RUN.update_info(scorer="judge", judge=judge)
    assert main(["rescore", "run"]) == 1
    assert "--judge-model" in capsys.readouterr().err
    assert not received.bodies


def test_a_stored_revision_must_be_a_commit(serve, monkeypatch, capsys):
    hub = FakeHub(serve, dataset())
    monkeypatch.setenv("HF_ENDPOINT", hub.server.url)
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    with RUN.writing():
        run_info.begin(RUN, "gaia", Settings(), [], {"revision": "refs/pr/7"})
    assert main(["run", "--source", "gaia", "--out", "run", "--solver", "arithmetic"]) == 1
    assert "run.json is damaged" in capsys.readouterr().err
    assert not hub.server.requests


OUTSIDE = [
    "../x",
    "a/../../x",
    "..\\x",
    "/x",
    "\\x",
    "C:x",
    "C:/x",
    "//host/share/x",
    ".. /x",
    "",
    ".",
    "a\0",
]


@pytest.mark.parametrize("name", OUTSIDE, ids=ascii)
def test_a_name_that_leaves_the_folder_is_no_path(name):
    with pytest.raises(UserError, match="outside it"):
        RUN.file(name)


@pytest.mark.parametrize("name", ["a.txt", "plots/a b.png", ".lock", "a..b", "at 12:30.txt", "Tromsø/बिक्री"])
def test_an_ordinary_name_is_a_path(name):
    assert RUN.file(name) == Path("run", name)


@needs_windows("devices in every folder")
def test_a_devices_name_is_no_path():
    assert not is_inside("tasks/NUL")


def test_stored_file_names_stay_inside(received):
    outside = ["../mine/private.txt", str(Path("mine/private.txt").absolute())]
    edit_lines(RUN.file("results.jsonl"), None, files=[*outside, "tasks/t1/outputs/1/a.txt"])
    assert RUN.rows()["t1"].files == ("tasks/t1/outputs/1/a.txt",)
    for name in outside:
        for path in (RUN.task_dir(name), RUN.attachment("t1", name), RUN.made("t1", name)):
            assert path.resolve().is_relative_to(RUN.path.resolve())
    (kept,) = RUN.task_file("t2", "made").iterdir()
    event = {"type": "tool", "made": dict.fromkeys([*outside, "a.txt"], kept.name)}
    assert list(RUN.with_files("t2", event)["made"]) == ["a.txt"]


MADE = f"tasks/t2/made/{next((ROOT / 'tests/release/course/tasks/t2/made').iterdir()).name}"
RESUME = ["run", "--out", "run"]


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("tasks/t1/files/crates.csv", [*RESUME, "--only", "t1"]),
        ("tasks/t8/outputs/2/made.txt", RESUME),
        ("tasks/t8/outputs/", RESUME),
        ("unused.jsonl", RESUME),
        (".lock", RESUME),
        ("repeats/", RESUME),
        ("tasks/t1/files/crates.csv", ["replay", "run"]),
        (MADE, ["replay", "run"]),
        ("tasks/t1/trace.jsonl", ["show", "run", "t1"]),
        ("tasks/t1/notes.json", ["export", "run", "--partial"]),
        ("tasks/", ["export", "run", "--format", "messages"]),
        ("answers.csv", ["export", "run", "--format", "csv"]),
        ("report.html", ["report", "run", "--html", "run/report.html"]),
        ("run.json", ["report", "run"]),
        ("verdicts.jsonl", ["rescore", "run", "--scorer", "gaia"]),
        ("submissions.jsonl", SUBMIT),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else value[0],
)
def test_a_link_in_the_run_is_never_followed(received, capsys, name, command):
    if command[0] == "replay":
        keep_only(name.split("/")[1])
    link = Path("run", name)
    link.parent.mkdir(parents=True, exist_ok=True)
    if link.exists():
        link.rename("moved")
    link_or_skip(link, Path("mine" if name.endswith("/") else "mine/private.txt").absolute())
    assert main(command) == 1
    said = "".join(capsys.readouterr())
    assert f"{link} is a link" in said
    assert PRIVATE not in said + "".join(map(text_of, received.bodies))
    assert {path.name: path.read_text() for path in Path("mine").iterdir()} == {"private.txt": PRIVATE}
    assert not received.course.submissions


@needs_posix("named pipes in folders")
def test_a_pipe_in_the_run_is_not_waited_for(received, capsys):
    os.mkfifo("run/verdicts.jsonl")
    assert main(["report", "run"]) == 1
    assert "only ordinary files" in capsys.readouterr().err


def test_a_run_with_links_is_packed_without_them_and_can_be_set_aside(received):
    link_or_skip(Path("run/repeats"), Path("mine").absolute())
    link_or_skip(Path("run/tasks/t1/files/more.txt"), Path("mine/private.txt").absolute())
    with Path("run.zip").open("wb") as file:
        archive.pack(RUN, file)
    with zipfile.ZipFile("run.zip") as packed:
        assert "run/run.json" in packed.namelist()
        assert all(PRIVATE.encode() not in packed.read(name) for name in packed.namelist())
    assert RunFolder(moving.set_aside(RUN)).exists()
    assert Path("mine/private.txt").read_text() == PRIVATE


def test_the_user_may_reach_a_run_through_a_link_of_their_own(received):
    link_or_skip(Path("latest"), Path("run").absolute())
    assert main(["export", "latest", "--partial"]) == 0


def test_a_sweep_does_not_follow_a_link_in_place_of_a_run(received, capsys):
    Path("s.yaml").write_text("source: course\nout: s\ngrid: {depth: [minimal]}")
    Path("s").mkdir()
    name = f"depth-minimal-{hashlib.sha256(b'depth=minimal').hexdigest()[:6]}"
    link_or_skip(Path("s", name), Path("mine").absolute())
    assert main(["sweep", "s.yaml"]) == 1
    assert "is a link" in capsys.readouterr().err
    assert list(Path("mine").iterdir()) == [Path("mine/private.txt")]


@pytest.mark.parametrize("name", ["../../../mine/private.txt", "run\\..\\..\\x", "C:/x", "/x"])
def test_a_zip_with_a_name_that_leads_outside_is_refused_whole(received, name):
    with zipfile.ZipFile(shutil.make_archive("run", "zip", base_dir="run"), "a") as packed:
        packed.writestr(name, "theirs")
    with pytest.raises(UserError, match="no part of a run"):
        archive.unpack(Path("run.zip"), Path("runs"))
    assert not list(Path("runs").iterdir())
    assert Path("mine/private.txt").read_text() == PRIVATE


def test_a_zips_link_becomes_an_ordinary_file(received):
    link = zipfile.ZipInfo("run/tasks/t1/files/more.txt")
    link.external_attr = 0o120777 << 16
    with zipfile.ZipFile(shutil.make_archive("run", "zip", base_dir="run"), "a") as packed:
        packed.writestr(link, "../../../../../mine/private.txt")
    unpacked = archive.unpack(Path("run.zip"), Path("runs"))
    assert unpacked.attachment("t1", "more.txt").read_text() == "../../../../../mine/private.txt"
