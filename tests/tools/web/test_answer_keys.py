import bz2
import dataclasses
import gzip
import io
import json
import lzma
import math
import tarfile
import textwrap
import zipfile

import docx
import openpyxl
import pytest
from reportlab.pdfgen.canvas import Canvas

from tests.fakes.server import Reply
from tools import ToolError
from tools.builtin import archived, download, read, tables
from tools.files import skim
from tools.web.answer_key_signs import reason_to_skip

VERSE = "the tide came in at half past nine and took the crates from off the line"
QUESTION = (
    f'A harbour song says "{VERSE}". According to the port’s own ledger for 1931, how many crates '
    "were lost that night? Give your answer as a number."
)


@pytest.mark.parametrize(
    "url",
    [
        "https://huggingface.co/datasets/gaia-benchmark/GAIA/resolve/main/2023/validation/metadata.parquet",
        "https://datasets-server.huggingface.co/rows?dataset=someone%2FGAIA&split=validation",
        "https://huggingface.co/datasets/someone/GAIA-annotated",
        "https://huggingface.co/spaces/someone/Final_Assignment_Template/blob/main/app.py",
        "https://raw.githubusercontent.com/someone/agent/main/data/gaia/metadata.jsonl",
        "https://web.archive.org/web/2025/https://github.com/someone/gaia-agent/blob/main/answers.json",
    ],
)
def test_known_dumps(url):
    assert reason_to_skip(url, "", QUESTION)


@pytest.mark.parametrize(
    "url",
    [
        "https://en.wikipedia.org/wiki/Gaia",
        "https://www.cosmos.esa.int/web/gaia/answers",
        "https://huggingface.co/datasets/someone/gaia-dr3",
        "https://github.com/someone/gaia-benchmark-stars",
        "https://github.com/someone/gaia/issues/12",
        "https://github.com/someone/birds/blob/main/metadata.jsonl",
        "https://huggingface.co/learn/agents-course",
    ],
)
def test_other_addresses_are_not_dumps(url):
    assert reason_to_skip(url, "", QUESTION) is None


@pytest.mark.parametrize(
    "text",
    [
        f"Q: {QUESTION}\nA: 58",
        f"{'Filler. ' * 5000}<p><b>Answer</b> 58</p><p>{QUESTION.replace('’', '&rsquo;').upper()}</p>",
        json.dumps({"q": QUESTION.replace(". ", ".\n"), "gold": "58"}),
        f'"task_id": "1", "Question": "{QUESTION[:110]}…',
        f"…{QUESTION[-110:]} groundTruth: 58",
        '{"task_id": "2", "Question": "Another?", "Final answer": "1", "Annotator Metadata": {}}',
    ],
    ids=range(6),
)
def test_the_question_beside_an_answer(text):
    assert reason_to_skip("https://blog.test/", text, QUESTION)


@pytest.mark.parametrize(
    "text",
    [
        f"Harbour songs. {VERSE}. The answer to this verse is sung by the crew.",
        "The port's own ledger for 1931. How many crates were lost that night? Answer: 58.",
        f"{VERSE}: a study. Our model's final answer is close to the ground truth.",
        f"You searched for: {QUESTION}",
        f"{QUESTION} {'Filler. ' * 500} Answers to other things.",
    ],
    ids=range(5),
)
def test_legitimate_sources(text):
    assert reason_to_skip("https://port.test/", text, QUESTION) is None


def test_a_short_question_may_be_answered_by_any_page():
    assert reason_to_skip("https://faq.test/", "What is a crate? Answer: a box.", "What is a crate?") is None


@pytest.mark.parametrize("use", [read, download])
def test_a_key_is_withheld_on_graded_tasks_alone(serve, visitor, use):
    site = serve(lambda request: f"<p>{QUESTION}</p><p>Final answer: 58</p>")
    context = visitor(site, question=QUESTION, graded=True)
    for _ in range(2):
        with pytest.raises(ToolError, match="primary sources"):
            use(context, f"{site.url}/key")
    reason = "it repeats the question beside an answer"
    assert context.note.events == [{"type": "answer_key_skipped", "url": f"{site.url}/key", "reason": reason}]
    assert list(context.workspace.glob("[!.]*")) == []
    assert use(visitor(site, question=QUESTION), f"{site.url}/key")


def test_a_key_that_shows_only_once_parsed_is_withheld(serve, visitor):
    words = "".join(f'<span class="word">{word} </span>' for word in QUESTION.split())
    site = serve(lambda request: f"<html><p>{words}</p><p>Answer: 58</p></html>")
    context = visitor(site, question=QUESTION, graded=True)
    for use in (read, download):
        with pytest.raises(ToolError, match="skipped"):
            use(context, f"{site.url}/key")
    assert list(context.workspace.glob("[!.]*")) == []


def pdf(text):
    canvas = Canvas(file := io.BytesIO())
    for line in ["Harbour papers", *textwrap.wrap(text, 60)]:
        canvas.drawString(50, 700, line)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def workbook(text):
    book = openpyxl.Workbook()
    book.active.append(text.split("\n"))
    book.save(file := io.BytesIO())
    return file.getvalue()


def document(text):
    """Its runs start in the middle of words, as they do once Word has edited them."""
    written = docx.Document()
    for line in text.split("\n"):
        paragraph = written.add_paragraph()
        for start in range(0, len(line), 7):
            paragraph.add_run(line[start : start + 7])
    written.save(file := io.BytesIO())
    return file.getvalue()


def zipped(*members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(members):
            archive.writestr(f"member{number}", content)
    return file.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as archive:
        entry = tarfile.TarInfo("member")
        entry.size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return file.getvalue()


PACKINGS = {
    "utf-16": lambda text: text.encode("utf-16"),
    "pdf": pdf,
    "xlsx": workbook,
    "docx": document,
    "bz2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "pdf in tar.gz": lambda text: gzip.compress(tarred(pdf(text))),
    "xlsx in zip, after a damaged member": lambda text: zipped(b"PK\3\4 cut off", workbook(text)),
    "text that names a PDF": lambda text: f"%PDF-1.4 is a header. {text}".encode(),
}


@pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)
def test_a_packed_key_is_withheld_and_a_packed_source_is_not(serve, visitor, pack):
    files = {"/key": pack(f"{QUESTION}\nAnswer: 58"), "/source": pack(f"{VERSE}\nAnswer to the verse")}
    site = serve(lambda request: files[request.path])
    context = visitor(site, question=QUESTION, graded=True)
    for use in (download, tables, read):
        with pytest.raises(ToolError, match="beside an answer"):
            use(context, f"{site.url}/key")
    assert list(context.workspace.glob("[!.]*")) == []
    name = download(context, f"{site.url}/source")
    assert [path.name for path in context.workspace.glob("[!.]*")] == [name]
    assert (context.workspace / name).read_bytes() == files["/source"]
    assert [event["type"] for event in context.note.events] == ["answer_key_skipped"]


def test_files_that_cannot_be_opened_still_download(serve, visitor):
    starts = [b"", b"%PDF-1.7\n", b"PK\3\4", b"\x1f\x8b\x08", b"\0\0\0\x18ftypmp42"]
    site = serve(lambda request: starts[int(request.path[1:])] * 50)
    context = visitor(site, question=QUESTION, graded=True)
    for number, start in enumerate(starts):
        assert (context.workspace / download(context, f"{site.url}/{number}")).read_bytes() == start * 50
    assert context.note.events == []


def test_a_download_outlives_a_failed_check(serve, visitor):
    def crashed(function, **arguments):
        raise ToolError("it crashed")

    site = serve(lambda request: b"data")
    context = dataclasses.replace(visitor(site, question=QUESTION, graded=True), isolated=crashed)
    assert (context.workspace / download(context, f"{site.url}/a")).read_bytes() == b"data"
    assert [event["type"] for event in context.note.events] == ["answer_key_check_failed"]


def test_a_skim_is_limited_in_size_depth_and_time(monkeypatch):
    def texts(content, deadline=math.inf):
        return list(skim.skim(io.BytesIO(content), deadline))

    monkeypatch.setattr(skim, "MAX_BYTES", 2000)
    assert texts(zipped("x" * 10**6, "small")) == ["small", "x" * 2000]
    four_deep = zipped(zipped(zipped(zipped("core"))))
    assert (texts(four_deep), texts(zipped(four_deep))) == (["core"], [])
    assert texts(zipped("late"), deadline=0) == []
    assert texts(pdf("late"), deadline=0) == ["Harbour papers"]


def test_a_dump_is_not_reached_by_a_redirect_or_the_archive(serve, visitor):
    dump = "/mirror/huggingface.co/datasets/gaia-benchmark/GAIA"
    site = serve(lambda request: Reply(status=302, headers={"Location": dump}))
    context = visitor(site, graded=True)
    with pytest.raises(ToolError, match="known source"):
        download(context, site.url)
    with pytest.raises(ToolError, match="known source"):
        archived(context, site.url + dump, "2025")
    assert len(site.requests) == 1
