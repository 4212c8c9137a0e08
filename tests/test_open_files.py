"""Windows refuses to replace, rename or delete an open file. Elsewhere, these tests imitate that."""

import contextlib
import os
import pickle
import shutil
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

import common
from cli import main
from common import FileInUse, move, move_all, read_whole, remove, when_free, write_whole
from harness.store import jsonl
from harness.store.run_folder import RunFolder
from tests.platforms import WINDOWS, link_or_skip


class OtherProgram:
    """Holds a file open. Unless it `stays`, it closes the file once our code has had to wait."""

    def __init__(self):
        self.file = None
        self.stays = False
        self.waits = 0

    def open(self, path, stays=False):
        self.file = path.open("rb")
        self.stays = stays

    def wait(self, seconds):
        self.waits += 1
        if not self.stays:
            self.file.close()

    def holds(self, path):
        return self.file and not self.file.closed and Path(self.file.name).is_relative_to(path)


@pytest.fixture
def other(monkeypatch):
    program = OtherProgram()
    monkeypatch.setattr(common, "time", SimpleNamespace(sleep=program.wait, monotonic=time.monotonic))
    monkeypatch.setattr(common, "_LOCK_TRIES", 5)

    def refusing(operation):
        def call(*paths, **options):
            if any(program.holds(path) for path in paths if isinstance(path, Path)):
                raise PermissionError("in use")
            return operation(*paths, **options)

        return call

    if not WINDOWS:
        monkeypatch.setattr(common, "_OPEN_FILES_ARE_LOCKED", True)
        for owner, name in ((Path, "replace"), (Path, "unlink"), (shutil, "rmtree")):
            monkeypatch.setattr(owner, name, refusing(getattr(owner, name)))
    yield program
    if program.file:
        program.file.close()


@pytest.fixture
def run(tmp_path):
    """A folder with a file, and another in a folder below."""
    folder = tmp_path / "run"
    (folder / "tasks").mkdir(parents=True)
    (folder / "run.json").write_bytes(b"old")
    (folder / "tasks" / "table.csv").write_bytes(b"1,2")
    return folder


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


BOTH = {"run.json", "tasks/table.csv"}


def test_a_write_waits_for_a_reader(run, other):
    other.open(run / "run.json")
    write_whole(run / "run.json", iter([b"n", b"ew"]))
    assert other.waits == 1
    assert read_whole(run / "run.json") == b"new"
    assert files_in(run) == BOTH


def test_a_file_that_stays_open_is_named_and_keeps_its_content(run, other):
    other.open(run / "run.json", stays=True)
    with pytest.raises(FileInUse, match=r"run\.json is open in another program.*Close it") as raised:
        write_whole(run / "run.json", b"new")
    assert read_whole(run / "run.json") == b"old"
    assert files_in(run) == BOTH
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)  # as from a Dask worker


def test_a_write_whose_source_fails_leaves_the_old_file(run):
    def chunks():
        yield b"n"
        raise ConnectionError

    with pytest.raises(ConnectionError):
        write_whole(run / "run.json", chunks())
    assert read_whole(run / "run.json") == b"old"
    assert files_in(run) == BOTH


def test_a_path_that_is_too_long_for_windows_is_explained(run, monkeypatch):
    def not_found(*paths):
        raise FileNotFoundError

    monkeypatch.setattr(Path, "replace", not_found)
    monkeypatch.setattr(common, "_LONGEST_PATH", len(str(run)) + 30)
    with pytest.raises(OSError, match="shorter name"):
        write_whole(run / f"{'a' * 30}.pdf", b"new")
    with pytest.raises(FileNotFoundError):
        write_whole(run / "a.pdf", b"new")
    assert files_in(run) == BOTH


def test_a_folder_is_moved_once_its_files_are_closed(run, other, tmp_path):
    other.open(run / "tasks" / "table.csv")
    move(run, tmp_path / "moved")
    assert files_in(tmp_path / "moved") == BOTH
    assert not run.exists()


def test_files_are_moved_all_or_none(run, other, tmp_path):
    target = tmp_path / "moved"
    target.mkdir()
    sources = [run / "run.json", run / "tasks" / "table.csv"]
    other.open(sources[1], stays=True)
    with pytest.raises(FileInUse, match=r"table\.csv"):
        move_all(sources, target)
    assert files_in(run) == BOTH
    assert not files_in(target)

    other.stays = False
    move_all(sources, target)
    assert files_in(target) == {"run.json", "table.csv"}
    assert not files_in(run)


def test_moving_files_replaces_none(run, tmp_path):
    (tmp_path / "run.json").write_bytes(b"another run")
    with pytest.raises(FileExistsError):
        move_all([run / "tasks", run / "run.json"], tmp_path)
    assert (tmp_path / "run.json").read_bytes() == b"another run"
    assert files_in(run) == BOTH


@pytest.mark.parametrize("name", ["tasks", "tasks/table.csv"])
def test_removing_waits_for_a_reader(run, other, name):
    other.open(run / "tasks" / "table.csv")
    remove(run / name)
    assert other.waits == 1
    assert files_in(run) == {"run.json"}
    remove(run / name)  # what is not there is no error


def test_removing_a_folder_takes_its_read_only_files_too(run):
    (run / "tasks" / "table.csv").chmod(0o444)
    remove(run)
    assert not run.exists()


def test_removing_follows_no_link(run, tmp_path):
    link_or_skip(tmp_path / "link", run)
    remove(tmp_path / "link")
    assert not os.path.lexists(tmp_path / "link")
    assert files_in(run) == BOTH


def test_other_errors_are_not_waited_for(run, other):
    with pytest.raises(FileNotFoundError):
        read_whole(run / "missing")
    assert other.waits == 0


def test_where_open_files_are_not_locked_a_refusal_is_final(run, other, monkeypatch):
    def refuse():
        raise PermissionError("not yours")

    monkeypatch.setattr(common, "_OPEN_FILES_ARE_LOCKED", False)
    with pytest.raises(PermissionError, match="not yours"):
        when_free(run, refuse)
    assert other.waits == 0


def test_a_reader_and_a_writer_in_two_threads_see_only_whole_files(tmp_path, monkeypatch):
    monkeypatch.setattr(common, "_LOCK_TRIES", 10**6)  # however busy the machine is
    path = tmp_path / "tasks.jsonl"
    write_whole(path, b'{"version": 0}\n' * 50)
    done = threading.Event()

    def read():
        counts = {len(list(jsonl.read(path)))}
        while not done.wait(0.001):
            counts.add(len(list(jsonl.read(path))))
        return counts

    with contextlib.ExitStack() as stack:
        stack.callback(done.set)
        reader = common.in_thread(read)
        for version in range(50):
            write_whole(path, b'{"version": %d}\n' % version * 50)
    assert reader.result() == {50}


RUN = ["run", "--source", "arithmetic", "--solver", "arithmetic", "--out", "runs/sums", "--limit"]


@pytest.mark.parametrize("name", ["run.json", "tasks.jsonl", "summary.json"])
def test_a_run_goes_on_while_the_page_reads_its_files(other, name):
    assert main([*RUN, "1"]) == 0
    other.open(Path("runs/sums", name))
    assert main([*RUN, "2"]) == 0
    assert other.waits == 1
    assert len(RunFolder(Path("runs/sums")).rows()) == 2


def test_starting_over_leaves_a_run_whole_if_one_of_its_files_stays_open(other, capsys):
    assert main([*RUN, "1"]) == 0
    before = files_in(Path("runs"))
    other.open(Path("runs/sums/summary.json"), stays=True)
    assert main([*RUN, "1", "--fresh"]) == 1
    assert "summary.json is open in another program" in capsys.readouterr().err
    assert files_in(Path("runs")) == before
