"""A conversation keeps its folder as it was left."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import chats
from harness.listener import Listener
from harness.store import chat_folder, run_info
from harness.store.records import Row, Task
from harness.store.run_folder import RunFolder
from tests.fakes.model import KEY, code, error, final, text_of
from tests.fakes.server import Reply

CHAT = RunFolder(Path(".runs/asked/chat"))
LOOK = """
import json, pathlib
paths = [path for path in pathlib.Path().rglob('*') if path.parts[0] != '.tmp']
print('FOLDER' + json.dumps({p.as_posix(): p.read_text()[:50] if p.is_file() else None for p in paths}))
"""


class Chat:
    def __init__(self, fake):
        self.fake = fake
        self.settings = fake.settings()
        self.stop = threading.Event()

    def ask(self, *script, files=None):
        for name, text in (files or {}).items():
            Path(name).write_text(text)
        chats.add_question(CHAT, "Which port?", [*map(Path, files or ())], self.settings)
        self.try_again(*script)

    def try_again(self, *script):
        self.fake.script[:] = script
        self.stop.clear()
        chats.answer(CHAT, self.settings, Listener(), self.stop)

    def stopping(self, _body):
        self.stop.set()
        return code("print('still going')")

    def folder(self, files=None):
        """Ask a follow-up, and return what its code finds."""
        self.ask(code(LOOK), final("Oban"), files=files)
        return json.JSONDecoder().raw_decode(self.fake.last_message().partition("FOLDER")[2])[0]


@pytest.fixture
def chat(model):
    return Chat(model(final("Oban")))


@pytest.mark.parametrize("ending", ["answer", "stop", "failure"])
def test_a_follow_up_finds_the_folder_as_it_was_left(chat, serve, ending):
    site = serve(lambda _: Reply(b"high,low", 200, {"Content-Type": "text/csv"}))
    chat.settings = chat.settings.but(allowed_private_hosts=(site.host,))
    program = f"""
import os
download('{site.url}/tides.csv')
os.mkdir('cleaned'), os.mkdir('empty')
open('cleaned/sales.csv', 'w').write('clean')
open('notes.txt', 'a').write(' and more')
open('R&D [1].txt', 'w').write('odd')
open('.state', 'w').write('hidden')
os.remove('old.txt')
"""
    last = {"answer": final("Oban"), "stop": chat.stopping, "failure": error("openai", 400, "Refused.")}
    chat.ask(code(program), last[ending], files={"sales.csv": "raw", "notes.txt": "some", "old.txt": "x"})
    expected = {
        "sales.csv": "raw",
        "cleaned": None,
        "cleaned/sales.csv": "clean",
        "empty": None,
        "notes.txt": "some and more",
        "R&D [1].txt": "odd",
        ".state": "hidden",
        "tides.csv": "high,low",
    }
    assert chat.folder() == expected
    assert '"cleaned/sales.csv"' in text_of(chat.fake.bodies[-1])
    assert CHAT.attachment("question-1", "notes.txt").read_text() == "some"
    assert {path.name for path in CHAT.task_dir("question-2").iterdir()}.isdisjoint({"files", "made"})
    if ending == "answer":
        assert chat.folder({"sales.csv": "corrected"}) == expected | {"sales.csv": "corrected"}


def test_trying_again_starts_from_the_turns_own_folder_and_loses_nothing(chat):
    append = code("open('log.txt', 'a').write('!')")
    chat.ask(append, chat.stopping, files={"log.txt": "go"})
    chat.try_again(error("openai", 400, "Refused."))  # this runs the recorded step again
    chat.try_again(error("openai", 400, "Refused."))
    assert chat.folder() == {"log.txt": "go!"}


def test_keys_are_taken_out_of_new_files_and_not_out_of_an_attachment(chat):
    program = """
import gzip
key = open('mine.txt').read()
open(key + '.txt', 'w').write('key: ' + key)
open('packed.gz', 'wb').write(gzip.compress(key.encode() * 9))
"""
    chat.ask(code(program), chat.stopping, files={"mine.txt": KEY})
    left = chat_folder.left_by(CHAT, CHAT.tasks()[0], None)
    assert (sorted(left.files), left.not_kept) == (["[secret].txt", "mine.txt"], ["packed.gz"])
    holders = [path for path in CHAT.path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
    assert holders == [CHAT.file(left.files["mine.txt"])]


def test_a_new_file_over_the_limit_is_named_and_a_changed_attachment_is_kept(chat):
    chat.settings = chat.settings.but(keep_files_mb=1)
    program = "open('big.txt', 'w').write('b' * 2**21)\nopen('data.txt', 'r+').write('new')"
    chat.ask(code(program), final("Oban"), files={"data.txt": "a" * 2**21})
    assert chat_folder.left_by(CHAT, CHAT.tasks()[0], None).not_kept == ["big.txt"]
    assert chat.folder() == {"data.txt": "new" + "a" * 47}


def test_a_conversation_of_the_last_release_goes_on(chat):
    """It has no folder.json, and each turn has a copy of every earlier file."""
    CHAT.path.mkdir(parents=True)
    run_info.begin(
        CHAT, "ask", chat.settings, [Task(task_id="question-1", question="?", file_names=("sales.csv",))]
    )
    made = "tasks/question-1/outputs/1/cleaned/sales.csv"
    for name, text in {"tasks/question-1/files/sales.csv": "raw", made: "clean"}.items():
        CHAT.file(name).parent.mkdir(parents=True)
        CHAT.file(name).write_text(text)
    CHAT.add_row(Row(task_id="question-1", prediction="Oban", stop_reason="final", files=(made,)))
    assert chat.folder() == {"sales.csv": "raw", "cleaned": None, "cleaned/sales.csv": "clean"}


def test_a_listing_cannot_put_a_file_outside_the_folder(chat):
    chat.ask(final("Oban"), files={"a.txt": "a"})
    kept = "tasks/question-1/files/a.txt"
    listing = {"files": {"a.txt": kept, "../outside.txt": kept, str(Path("there.txt").absolute()): kept}}
    CHAT.task_file("question-1", "folder.json").write_text(json.dumps(listing))
    assert chat.folder() == {"a.txt": "a"} and not Path("there.txt").exists()


def test_a_conversation_can_be_moved_and_workers_get_its_files_as_attachments(chat, monkeypatch):
    program = "import os\nos.mkdir('cleaned')\nopen('cleaned/sales.csv', 'w').write('clean')"
    chat.ask(code(program), final("Oban"), files={"sales.csv": "raw"})
    Path("elsewhere").mkdir()
    shutil.move(".runs", "elsewhere")
    monkeypatch.chdir("elsewhere")
    open_agent = chats.open_agent
    with ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr(chats, "open_agent", lambda settings: open_agent(settings, pool))
        assert chat.folder() == {"sales.csv": "raw", "cleaned-sales.csv": "clean"}
