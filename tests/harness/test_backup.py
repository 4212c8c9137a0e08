"""RUNS_DATASET keeps runs across a restart that wipes the disk, and between machines."""

import io
import shutil
import zipfile
from pathlib import Path

import pytest

import harness
from harness.integrations import backup, backup_dataset
from harness.integrations.backup import Backup
from harness.store import archive
from harness.store.moving import set_aside
from harness.store.run_folder import RunFolder
from settings import Settings, UserError
from tests.command import ROOT
from tests.fakes.course import HF_TOKEN
from tests.fakes.dataset import FakeDataset
from tests.fakes.model import error
from tests.fakes.strict import StrictProvider


class Machine:
    """A disk, and the backup of the page that is running on it."""

    def __init__(self, name, url):
        self.settings = Settings(runs_dir=name, runs_dataset="me/runs", hf_token=HF_TOKEN, hf_endpoint=url)
        self.home = self.settings.runs_dir / "users/me"
        self.course = RunFolder(self.home / "course")
        self.backup = Backup(self.settings, [self.home])

    def sync(self):
        self.backup.sync()
        assert not self.backup.problem

    def restart(self, wipe=False):
        if wipe:
            shutil.rmtree(self.settings.runs_dir)
        self.backup = Backup(self.settings, [self.home])
        self.sync()

    def run(self, limit, name="course"):
        harness.run("arithmetic", self.home / name, Settings(solver="arithmetic"), limit=limit)

    def start_over(self):
        set_aside(self.course)
        self.run(1)
        self.course.update_info(started="2030-01-01T00:00:00+00:00")  # a test is quicker than a second

    def answers(self):
        return {name: len(run.rows()) for name, run in archive.runs_in(self.home).items()}


@pytest.fixture
def dataset(serve, monkeypatch):
    # The environment can ask for a longer wait than Windows' sockets accept.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 300)
    fake = FakeDataset()
    fake.url = serve(fake).url
    yield fake
    fake.answering.set()


@pytest.fixture
def a(dataset):
    """A machine that has backed up two answers."""
    machine = Machine("a", dataset.url)
    machine.run(2)
    machine.sync()
    return machine


@pytest.fixture
def b(dataset, a):
    """A machine that has restored them."""
    machine = Machine("b", dataset.url)
    machine.sync()
    return machine


def settle(dataset, *machines):
    """Let the machines take turns, and check that they come to rest with the dataset's runs."""
    for machine in machines * 2:
        machine.sync()
    before = dataset.commits, dataset.downloads
    for machine in machines:
        machine.sync()
        assert machine.answers() == dataset.answers()
    assert (dataset.commits, dataset.downloads) == before


def test_runs_come_back_after_the_disk_is_wiped(dataset, a):
    rows = a.course.rows()
    a.run(1, "asked/chat")
    a.run(1, "../visitor/course")
    a.sync()
    assert sorted(dataset.files) == ["users/me/asked/chat.zip", "users/me/course.zip"]
    a.restart(wipe=True)
    assert a.course.rows() == rows and dataset.commits == 2
    shutil.rmtree(a.home / "asked/chat")
    a.sync()
    assert list(dataset.files) == ["users/me/course.zip"]


@pytest.mark.parametrize("restarts", [True, False])
def test_a_machine_that_is_behind_catches_up(dataset, a, b, restarts):
    b.run(10)
    b.sync()
    a.restart() if restarts else a.sync()
    assert dataset.answers() == a.answers() == {"course": 10}
    a.run(11)
    settle(dataset, a, b)
    assert dataset.answers() == {"course": 11}


@pytest.mark.parametrize("restarts", [True, False])
def test_copies_that_have_gone_different_ways_are_both_kept(dataset, a, b, restarts):
    b.run(10)
    b.sync()
    a.run(3)
    a.restart() if restarts else a.sync()
    assert a.answers()["course"] == 3 and "both are listed" in a.backup.notice
    settle(dataset, b, a)
    assert sorted(dataset.answers().values()) == [3, 10]


def test_two_machines_that_keep_running_make_no_pile_of_copies(dataset, a, b):
    for limit in range(3, 8):
        a.run(limit)
        a.sync()
        b.run(limit + 5)
        b.sync()
    settle(dataset, a, b)
    assert {7, 12} <= set(dataset.answers().values()) and len(dataset.files) <= 3


def test_a_save_that_is_overtaken_replaces_nothing(dataset, a, b):
    def overtake():
        dataset.before_commit = lambda: None
        b.backup.sync()

    b.run(10)
    a.run(3)
    dataset.before_commit = overtake
    a.sync()
    assert sorted(dataset.answers().values()) == [3, 10]


def test_a_run_that_is_going_is_not_written_to_and_does_not_replace_a_longer_one(dataset, a, b):
    b.run(10)
    b.sync()
    with a.course.writing():
        a.restart()
    assert (dataset.answers(), a.answers()) == ({"course": 10}, {"course": 2})
    a.sync()
    assert a.answers() == {"course": 10}


@pytest.mark.parametrize("restarts", [True, False])
@pytest.mark.parametrize("runs_again", [True, False])
def test_start_over_reaches_the_other_machine(dataset, a, b, restarts, runs_again):
    b.run(10)
    b.start_over() if runs_again else set_aside(b.course)
    b.sync()
    expected = dataset.answers()
    a.restart() if restarts else a.sync()
    assert dataset.answers() == a.answers() == expected
    assert sorted(expected.values()) == ([1, 10] if runs_again else [10])


@pytest.mark.parametrize("action", ["delete", "start over"])
def test_giving_up_a_stale_copy_spares_what_was_added_elsewhere(dataset, a, b, action):
    b.run(10)
    b.sync()
    shutil.rmtree(a.course.path) if action == "delete" else a.start_over()
    settle(dataset, a, b)
    assert 10 in dataset.answers().values()


def test_a_machine_that_is_running_does_not_undo_a_deletion(dataset, a, b):
    shutil.rmtree(a.course.path)
    a.sync()
    b.sync()
    assert not dataset.files and b.answers() == {"course": 2}
    b.run(3)
    b.sync()
    assert dataset.answers() == {"course": 3}


@pytest.mark.parametrize("accident", ["older copy", "damage", "wiped disk"])
def test_an_accident_on_this_disk_does_not_reach_the_backup(dataset, a, accident):
    older = (a.course.path / "results.jsonl").read_bytes()
    a.run(5)
    a.sync()
    if accident == "older copy":
        (a.course.path / "results.jsonl").write_bytes(older)
    elif accident == "damage":
        (a.course.path / "run.json").write_text("{")
    else:
        shutil.rmtree("a")
    a.sync()
    readable = [run for run in archive.runs_in(a.home).values() if (run.path / "run.json").stat().st_size > 1]
    assert [len(run.rows()) for run in readable] == [5]
    assert dataset.answers()[readable[0].path.name] == 5


@pytest.mark.parametrize("fault", ["down", "hangs"])
def test_a_run_begun_before_the_restore_does_not_replace_the_saved_one(dataset, a, fault, monkeypatch):
    shutil.rmtree("a")
    if fault == "down":
        dataset.is_down = True
    else:
        dataset.answering.clear()
    a.backup = Backup(a.settings, [a.home])
    with monkeypatch.context() as patch:
        patch.setattr(backup_dataset, "TIMEOUT_SECONDS", 0.05)
        a.backup.sync()
    assert "have not been restored" in a.backup.problem and HF_TOKEN not in a.backup.problem
    a.start_over()
    dataset.is_down = False
    dataset.answering.set()
    a.sync()
    assert sorted(a.answers().values()) == sorted(dataset.answers().values()) == [1, 2]


def test_the_start_does_not_wait_for_a_hub_that_hangs(dataset, a, monkeypatch):
    monkeypatch.setattr(backup, "START_SECONDS", 0)
    shutil.rmtree("a")
    dataset.answering.clear()
    a.backup = Backup(a.settings, [a.home])
    a.backup.start()
    assert "have not arrived" in a.backup.problem and not a.answers()
    dataset.answering.set()
    a.backup.stop()
    assert not a.backup.problem and a.answers() == {"course": 2}


def test_a_stop_during_a_save_is_followed_by_another(dataset, a, monkeypatch):
    def go_on_and_stop():
        dataset.before_commit = lambda: None
        a.run(4)
        a.backup._stopping.set()

    monkeypatch.setattr(backup, "START_SECONDS", 300)
    a.run(3)
    dataset.before_commit = go_on_and_stop
    a.backup.start()
    a.backup.stop()
    assert dataset.answers() == {"course": 4}


def test_a_zip_that_cannot_be_restored_is_named_and_never_lost(dataset, a):
    dataset.put("users/me/practice.zip", b"not a ZIP")
    a.restart(wipe=True)
    assert a.answers() == {"course": 2} and "practice.zip could not be restored" in a.backup.notice
    a.run(1, "practice")
    a.sync()
    a.sync()
    assert len(dataset.files) == 3 and b"not a ZIP" in dataset.files.values()
    assert dataset.files["users/me/practice.zip"] != b"not a ZIP"


def test_a_backup_of_an_earlier_release_is_restored_whole_and_left_alone(dataset):
    stored = ROOT / "tests/release/course"
    files = {path.relative_to(stored): path.read_bytes() for path in stored.rglob("*") if path.is_file()}
    with zipfile.ZipFile(content := io.BytesIO(), "w") as packed:
        for name, data in files.items():
            packed.writestr(f"course/{name.as_posix()}", data)
    dataset.put("users/me/course.zip", content.getvalue())
    dataset.put("users/me/...zip", content.getvalue())
    machine = Machine("new", dataset.url)
    machine.sync()
    assert {name: (machine.course.path / name).read_bytes() for name in files} == files
    assert dataset.commits == 2 and not Path("new/users/run.json").exists()


def test_nothing_is_sent_to_a_public_dataset(dataset):
    machine = Machine("a", dataset.url)
    machine.run(1)
    dataset.private = False
    machine.backup.sync()
    assert "it is public" in machine.backup.problem and not dataset.files


def test_a_restored_run_resumes_with_its_signatures(dataset, serve):
    fake = StrictProvider(serve, ["n = 42"], error("openai", 402, "No credit"), ["final_answer(n)"])
    Path("q.csv").write_text("id,question\nt0,Which is it?\n")
    first = Machine("a", dataset.url)
    with pytest.raises(UserError, match="No model is left"):
        harness.run("q.csv", first.course.path, fake.settings("gemini"))
    first.sync()
    second = Machine("b", dataset.url)
    second.sync()
    harness.run("q.csv", second.course.path, fake.settings("gemini"))
    assert second.course.rows()["t0"].prediction == "42" and not fake.refusals
    assert fake.bodies[2] == fake.bodies[1] and "signature1" in str(fake.bodies[2])
