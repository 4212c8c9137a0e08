"""The Ask tab, in this process: answers, steering, follow-ups and downloads."""

import base64
import shutil
import threading
from pathlib import Path

import lxml.html
import pytest
from markdown_it import MarkdownIt

from harness import chats
from settings import UserError
from tests.command import ROOT
from tests.fakes.model import code, error, final, text_of
from tests.ui import chat_scripts
from tests.ui.chat_scripts import Held
from tests.ui.driving import RIGHT_KEY, Tab
from ui import chat_download


@pytest.fixture(autouse=True)
def api(course, monkeypatch):
    monkeypatch.setenv("STAGES_OFF", "verify")
    return course(1)


@pytest.fixture
def script(provider):
    provider.model.approves_form = True
    return provider.model.script


def opened(exact=False):
    tab = Tab(key=RIGHT_KEY)
    tab.tab = "ask"
    if exact:
        tab.press("Exact string only")
    return tab


def send(tab, text):
    tab.type(text=text)
    tab.click(do="ask")


def ask(tab, question):
    send(tab, question)
    return tab.finish()


def attach(tab, name, content):
    tab.press("Attach files", files=[tab.upload(name, content)])


def downloaded(tab, ending):
    user = tab.users.find()
    return chat_download.conversation_file(user, user.state.chat, ending)


def as_documents(tab):
    """Return the HTML file, and the Markdown file as a viewer that allows raw HTML shows it."""
    viewer = MarkdownIt("commonmark", {"html": True}).enable("table")
    texts = (downloaded(tab, "html"), viewer.render(downloaded(tab, "md")))
    return [lxml.html.fromstring(text) for text in texts]


def test_an_answer_keeps_its_units_unless_the_exact_string_is_asked_for(script):
    tab = opened()
    for answer in ("3.2 million km", "-12.5%", "None"):
        script[:] = [final(answer), "As the table says."]
        assert f"Answer: {answer} " in ask(tab, "How far?")
    tab.press("Exact string only")
    script[:] = [final("-12.5%")]
    seen = ask(tab, "By how many percent?")
    assert "Answer: -12.5 " in seen and tab.html().count('class="explanation"') == 3
    assert opened().button("Exact string only")["aria-checked"] == "true"


def test_a_report_has_its_table_chart_and_sources_on_the_page_and_in_both_files(script):
    script[:] = chat_scripts.REPORT
    tab = opened()
    attach(tab, "sales.csv", chat_scripts.SALES)
    seen = ask(tab, f"Which port sold most? {chat_scripts.MARKUP}")
    assert seen.index("Answer: Oban") < seen.index("Oban sold most") < seen.index("2 steps")

    page = lxml.html.fromstring(tab.html())
    good, bad = page.xpath("//ol[@class='cited']/li")
    assert good.xpath(".//a/@href")[0].endswith("name=sales.csv") and "Oban,120" in good.text_content()
    assert "Not verified" in bad.text_content() and "Not verified" not in good.text_content()
    assert page.xpath("//a[@aria-label='Source 2']/@href") == [f"#{bad.get('id')}"]
    assert bad.get("id").startswith("unverified") and good.get("id").startswith("source")
    (chart,) = page.xpath("//img/@src")
    assert chart.endswith("name=chart.png")

    for document in as_documents(tab):
        (chart,) = document.xpath("//img/@src")
        assert base64.b64decode(chart.removeprefix("data:image/png;base64,")).startswith(b"\x89PNG")
        assert not [link for link in document.xpath("//@href") if not link.startswith(("https://", "#"))]
    for document in (page, *as_documents(tab)):
        text = document.text_content()
        assert document.xpath("//td/text()")[:2] == ["Oban", "120"]
        assert text.count(chat_scripts.MARKUP) >= 2 and "Not verified" in text and "Oban,120" in text
        assert "https://harbour.example/2024" in document.xpath("//a/@href")
        assert not document.xpath("//script | //@onerror | //a[starts-with(@href, 'javascript')]")


def test_no_key_reaches_a_download_even_one_that_was_stored_before_it_was_known(script):
    later_key = "AIza_later_*key*_0123456789"
    script[:] = [final(later_key), f"It is `{later_key}`, or {RIGHT_KEY}."]
    tab = opened()
    ask(tab, f"Is it {RIGHT_KEY}, or {later_key}?")
    tab.type(key=later_key)
    for ending in ("html", "md"):
        text = downloaded(tab, ending)
        assert "[secret]" in text and "0123456789" not in text


def test_a_download_names_a_picture_that_it_has_no_room_for(script, monkeypatch):
    monkeypatch.setattr(chat_download, "MAX_PICTURES_MB", 0)
    script[:] = [code("open('a.png', 'wb').write(b'png')\nfinal_answer('Oban')"), "![The ports](a.png)"]
    tab = opened()
    ask(tab, "Which port?")
    for document in as_documents(tab):
        assert not document.xpath("//img") and "a.png" in document.text_content()
    with pytest.raises(UserError, match="no longer here"):
        chat_download.conversation_file(tab.users.find(), "../course", "html")


def test_a_message_steers_the_next_step_and_stays_in_the_conversation(script, provider):
    held = Held(code("print('looking')"))
    script[:] = [held, final("Mull")]
    tab = opened(exact=True)
    send(tab, "Which port?")
    held.wait()
    send(tab, "Which port?")  # Enter, pressed twice
    send(tab, "Islands only.")
    assert "Islands only. The agent reads this before its next step" in tab.sees() and tab.button("Send")
    held.release()
    tab.finish()
    assert "Islands only." in provider.model.last_message() and len(provider.model.bodies) == 2
    assert "Which port? Islands only. The agent read this while it worked. Answer: Mull" in opened().sees()
    assert all("Islands only." in document.text_content() for document in as_documents(tab))
    ask(tab, "And next?")
    assert "The user added: Islands only." in text_of(provider.model.bodies[-1])


def test_a_message_that_comes_too_late_is_asked_next(script, provider, monkeypatch):
    answered = threading.Event()
    sent = threading.Event()
    answer = chats.answer

    def answer_and_wait(*arguments):
        paused = answer(*arguments)
        answered.set()
        assert sent.wait(120)
        return paused

    monkeypatch.setattr(chats, "answer", answer_and_wait)
    script[:] = [final("Oban"), final("Mull")]
    tab = opened(exact=True)
    send(tab, "Which port?")
    assert answered.wait(120)
    send(tab, "And which island?")
    sent.set()
    seen = tab.finish()
    assert seen.index("Answer: Oban") < seen.index("And which island?") < seen.index("Answer: Mull")
    assert seen.count("And which island?") == 1


def test_a_message_with_a_file_is_asked_next_with_that_file(script):
    held = Held(final("Oban"))
    script[:] = [held, code("final_answer(open('more.txt').read())")]
    tab = opened(exact=True)
    send(tab, "Which port?")
    held.wait()
    attach(tab, "more.txt", b"Mull")
    send(tab, "And in this?")
    assert "This is asked next, with more.txt." in tab.sees()
    held.release()
    assert "And in this? Files more.txt Answer: Mull" in tab.finish() and "✕" not in tab.sees()


@pytest.mark.parametrize("next_press", ["Try again", "Ask"])
def test_after_stop_and_a_restart_what_was_found_and_sent_still_counts(script, provider, next_press):
    first = Held(code("print('tide' + 'table')"))
    second = Held(final("late"))
    script[:] = [first, second, final("Oban")]
    tab = opened(exact=True)
    send(tab, "Which port?")
    first.wait()
    send(tab, "Islands only.")
    first.release()
    second.wait()
    send(tab, "In 2024.")
    tab.press("Stop")
    assert "In 2024. Not read yet." in tab.finish()
    second.release()

    tab = opened()
    tab.type(text="Go on.")
    tab.press(next_press)
    assert "Answer: Oban" in tab.finish()
    request = text_of(provider.model.bodies[-1])
    assert [request.count(text) for text in ("tidetable", "Islands only.", "In 2024.")] == [1, 1, 1]


def test_a_follow_up_has_the_earlier_explanation_and_files_and_may_cite_what_was_read(script, provider):
    cited = 'It says so [1].\n\n[1] notes.txt "Port Ellen is first"'
    script[:] = [
        code("print(read('notes.txt'))\nopen('made.txt', 'w').write('second')"),
        final("Port Ellen"),
        cited,
        code("final_answer(open('made.txt').read())"),
        cited,
    ]
    tab = opened()
    attach(tab, ".notes.txt", b"Port Ellen is first")
    assert "Made made.txt" in ask(tab, "Which port?")
    seen = ask(tab, "What did you write?")
    assert "Answer: second" in seen and "Not verified" not in seen
    assert all(text in text_of(provider.model.bodies[3]) for text in ("Which port?", "It says so [1]."))


def test_a_corrected_file_takes_the_place_of_its_namesake_and_is_shown(script):
    script[:] = [code("import glob\nfinal_answer([open(name).read() for name in glob.glob('*.csv')])")]
    tab = opened(exact=True)
    attach(tab, "sales.csv", b"one")
    attach(tab, "sales.csv", b"two")
    assert "sales.csv (replaced the earlier one)" in tab.sees()
    assert "Sum? Files sales.csv Answer: two" in ask(tab, "Sum?")
    attach(tab, "sales.csv", b"six")
    assert "And now? Files sales.csv Answer: six" in ask(tab, "And now?")


def test_each_file_that_was_made_has_a_link_or_a_reason(script, provider, monkeypatch):
    monkeypatch.setenv("KEEP_FILES_MB", "1")
    program = """
import os
os.mkdir('cleaned')
open('cleaned/sales.csv', 'w').write('clean')
open('big.bin', 'wb').write(bytes(2**21))
open('large.csv', 'ab').write(b'more')
final_answer('Oban')
"""
    script[:] = [code(program), final("Mull")]
    tab = opened(exact=True)
    attach(tab, "large.csv", bytes(2**21 + 1))
    seen = ask(tab, "Which port?")
    assert "Made cleaned/sales.csv Also saved large.csv" in seen
    assert "big.bin was not kept" in seen and "it has 2.0 MB, and a question can add 1 MB" in seen
    assert "follow-up gets cleaned/sales.csv large.csv" in seen
    ask(tab, "And now?")
    assert "make them again if you need them: big.bin" in text_of(provider.model.bodies[-1])


def test_conversations_are_listed_and_open_after_a_restart(script):
    script[:] = [final("one"), error("google", 402, "No credit."), final("two")]
    tab = opened(exact=True)
    ask(tab, "First?"), tab.press("New conversation")
    assert "No credit" in ask(tab, "Second?")
    tab = opened()
    tab.press("Try again")
    assert "Answer: two" in tab.finish() and "Answer: one" not in tab.sees()
    tab.press("First?")
    assert "Answer: one" in tab.sees()
    tab.press("Delete this conversation")
    assert "First?" not in tab.sees() and "Second?" in tab.sees()


def test_an_empty_question_or_a_path_that_was_not_uploaded_is_refused(provider):
    tab = opened()
    assert "empty" in ask(tab, " ")
    Path("private.txt").write_text("x")
    tab.press("Attach files", files=[{"name": "a.txt", "path": str(Path("private.txt").resolve())}])
    assert "Upload it again" in tab.sees() and not provider.model.bodies
    assert "false" in lxml.html.fromstring(tab.html()).xpath("//@data-uploads")[0]  # so Ask stops waiting


def test_a_conversation_of_the_last_release_opens_and_downloads(provider):
    shutil.copytree(ROOT / "tests/release/03b55d1/chat", ".runs/asked/chat")
    tab = opened()
    tab.press("Save the trees")
    assert "How many are there? Files trees.txt Answer: 2" in tab.sees() and tab.sees().count("Files") == 1
    assert "follow-up gets list.txt trees.txt" in tab.sees()
    for document in as_documents(tab):
        text = " ".join(document.text_content().replace(":", "").split())
        assert all(part in text for part in ("Save the trees", "Answer 2", "Add one more", "Answer 3"))
