"""Other benchmarks, in the shapes in which they are published. Every row is made up."""

import datetime
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pandas
import pytest

from cli import main
from harness import load_tasks
from harness.store.run_folder import RunFolder
from settings import Settings, UserError
from tests.fakes.hub import FakeHub
from tests.fakes.model import code

SIMPLE_QA = {
    "simple_qa_test_set.csv": b"""metadata,problem,answer
"{'topic': 'Art', 'urls': ['https://a.example']}","Who painted ""Elm""?",Ida Brim
"{'topic': 'Art', 'urls': []}","Who painted ""Elm""?",Ole Ask
"""
}
FRAMES = {
    "test.tsv": b"\tPrompt\tAnswer\twikipedia_link_1\twikipedia_link_11+\treasoning_types\twiki_links\n"
    b"0\tIf it's 5, then, what?\tSix\thttps://a.example\t\tNumerical reasoning | Tabular\t['https://a.example']\n"
}
ASSISTANT_BENCH = {
    "assistant_bench_v1.0_dev.jsonl": b'{"id": "ab1", "set": "validation", "task": "Which gyms?", '
    b'"answer": "Elm Gym\\nAsk Gym", "gold_url": "", "explanation": "x", "metadata": "{}", "difficulty": "Hard"}',
    "assistant_bench_v1.0_test.jsonl": b'{"id": "ab2", "set": "test", "task": "Which pools?", "answer": null}',
}
CARD = b"""---
configs:
- config_name: easy
  data_files:
  - {split: holdout, path: easy/part-*}
- config_name: hard
  data_files: hard.jsonl
---
# A dataset: with a card
"""


@pytest.fixture
def hub(serve, monkeypatch):
    def start(files, gated=False):
        fake = FakeHub(serve, files, gated)
        monkeypatch.setenv("HF_ENDPOINT", fake.server.url)
        return fake

    return start


def brief(tasks):
    return [(task.task_id, task.split, task.question, task.reference_answer) for task in tasks]


def parquet(**columns):
    return pandas.DataFrame(columns).to_parquet()


def read(text, columns=()):
    Path("q").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_tasks("q", Settings(dataset_columns=columns))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            SIMPLE_QA,
            [(str(n), "test", 'Who painted "Elm"?', who) for n, who in enumerate(("Ida Brim", "Ole Ask"))],
        ),
        (FRAMES, [("0", "test", "If it's 5, then, what?", "Six")]),
        (ASSISTANT_BENCH, [("ab1", "validation", "Which gyms?", "Elm Gym\nAsk Gym")]),
    ],
)
def test_published_shapes_load_by_id(hub, files, expected):
    hub(files | {"README.md": b"# No YAML here"})
    assert brief(load_tasks("hf:some/set")) == expected


def test_a_split_is_chosen_or_the_splits_are_named(hub):
    hub(ASSISTANT_BENCH)
    assert brief(load_tasks("hf://datasets/some/set", split="test")) == [
        ("ab2", "test", "Which pools?", None)
    ]
    with pytest.raises(UserError, match="It has: validation, test"):
        load_tasks("hf:some/set", split="train")


def test_the_card_gives_subsets_splits_and_shards(hub):
    shards = {f"easy/part-{n}.parquet": parquet(input=[f"Q{n}?"], target=[n]) for n in (0, 1)}
    hub({"README.md": CARD, "hard.jsonl": b'{"query": "H?"}', **shards})
    with pytest.raises(UserError, match="several subsets: easy, hard"):
        load_tasks("hf:some/set")
    assert brief(load_tasks("hf:some/set/easy")) == [
        ("0", "holdout", "Q0?", "0"),
        ("1", "holdout", "Q1?", "1"),
    ]
    assert load_tasks("hf:some/set/hard") == load_tasks("hf:some/set/hard.jsonl")
    with pytest.raises(UserError, match="no table of questions in other"):
        load_tasks("hf:some/set/other")


def test_a_hub_run_has_attachments_and_resumes_on_its_revision(hub, model, monkeypatch):
    rows = b'{"q": "Which?", "gold": ["fig", "plum"], "file": "a.txt"}\n' * 2
    fake = hub({"data/test.jsonl": rows, "data/a.txt": b"plum"})
    for name, value in model(code("final_answer(open('a.txt').read())")).environment().items():
        monkeypatch.setenv(name, value)
    command = ["run", "--source", "hf:some/set"]
    assert main([*command, "--columns", "question=q,answers=gold", "--limit", "1"]) == 0
    fake.commits["2" * 40] = {}
    assert main(command) == 0
    assert [row.correct for row in RunFolder(Path(".runs/hf-some-set")).rows().values()] == [True, True]


def test_a_closed_dataset_and_a_bad_id_say_what_to_do(hub):
    hub(FRAMES, gated=True)
    with pytest.raises(UserError, match=r"(?s)some/set is gated.*HF_TOKEN.*its file as --source"):
        load_tasks("hf:some/set")
    for name in ("hf:set", "some/set"):
        with pytest.raises(UserError, match="hf:OWNER/NAME"):
            load_tasks(name)


@pytest.mark.parametrize(
    ("text", "columns", "accepted"),
    [
        ('{"input": "Q?", "target": ["a", "b"]}', "", ("a", "b")),
        ('{"input": "Q?", "target": "[1, 2]"}', "", ("[1, 2]",)),
        ('{"question": "Q?", "answer": ["a", "b"]}', "", ("a, b",)),
        ('{"question": "Q?", "answer": ["a", "b"]}', "answers=answer", ("a", "b")),
        ('{"question": "Q?", "answer": "a", "aliases": ["a", "b"]}', "", ("a", "b")),
        ('{"question": "Q?", "answer": "a", "answers": ["a", "b"]}', "", ("a",)),
        ('{"question": "Q?", "answer": {"value": "a", "more": ["b"]}}', "answer=answer.value,answers=answer.more", ("a", "b")),
        ('{"canary": "x", "tags": ["t"], "examples": [{"input": "Q?", "target": "a"}]}', "", ("a",)),
        ('{"task": "Trees", "items": [{"question": "Q?", "answer": "a"}]}', "", ("a",)),
        ('{"problem": "Q?", "answer": "a", "cases": [{"input": "1"}]}', "", ("a",)),
        ("question,answers\nQ?,\"['a', \"\"b's\"\"]\"", "", ("a", "b's")),
        ("Task,Trees\nquestion,answers\nQ?,a | b", "", ("a", "b")),
        ("Frage;Lösung;question\nQ?;a;no", "Question=frage, answer=Lösung", ("a",)),
    ],
)  # fmt: skip
def test_accepted_answers(text, columns, accepted):
    [task] = read(text, columns)
    assert (task.question, task.reference_answer, *task.other_answers) == ("Q?", *accepted)


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("text,gold\nQ?,a", "", "--columns question=NAME.*text,gold"),
        ('{"text": "Q?"}', "", "--columns question=NAME.*text"),
        ("prompt,input\nTranslate,chat", "", "prompt or input"),
        ("question,input\n,context", "", "line 2 has no question"),
        ("question,gold\nQ?,a", "answer=glod", "no column named glod.*question, gold"),
        ("question\nQ?", "reply=gold", "The fields are"),
        ('{"question": "Q?", "answer": {"text": "a"}}', "", "answer=answer.text"),
    ],
)
def test_unclear_columns_are_not_guessed(text, columns, message):
    with pytest.raises(UserError, match=message):
        read(text, columns)


def test_answers_under_an_unknown_name_get_a_warning(caplog):
    assert read("question,gold\nQ?,a")[0].reference_answer is None
    assert "'gold'" in caplog.text and "--columns answer=NAME" in caplog.text


def test_a_workbook_as_people_save_it():
    book = openpyxl.Workbook()
    book.active.append(["About these questions"])
    sheet = book.create_sheet("Quiz")
    answers = [7.0, 0.07, datetime.datetime(2020, 3, 4), "007"]
    for row in (["My quiz"], [], [None, "Prompt", "Answer"], *([None, f"{a}?", a] for a in answers), []):
        sheet.append(row)
    sheet["C5"].number_format = "0%"
    book.save(data := io.BytesIO())
    assert [task.reference_answer for task in read(data.getvalue())] == ["7", "7%", "2020-03-04", "007"]


def test_another_zip_is_refused():
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("q.json", json.dumps({"question": "Q?"}))
    with pytest.raises(UserError, match="Unpack it"):
        read(data.getvalue())
