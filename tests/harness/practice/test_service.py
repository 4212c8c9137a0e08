import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
import requests

from harness.practice import PracticeService
from harness.practice.questions import QUESTIONS
from scoring import normalize_answer

KINDS = "txt csv xlsx ods pdf docx pptx odt html xml json jsonl sqlite jsonld ipynb py pdb zip png wav mp4"


def submit(service, answers):
    answers = [{"task_id": task_id, "submitted_answer": answer} for task_id, answer in answers]
    body = {"username": "tester", "agent_code": "local practice", "answers": answers}
    return requests.post(f"{service.url}/submit", json=body).json()


def in_new_process(code):
    root = Path(__file__).parents[3]
    return subprocess.run([sys.executable, "-c", code], cwd=root, capture_output=True, text=True, check=True)


def test_questions_have_the_course_fields_and_come_in_order_of_level(service):
    questions = requests.get(f"{service.url}/questions").json()
    levels = [question["Level"] for question in questions]
    assert all(set(question) == {"task_id", "question", "Level", "file_name"} for question in questions)
    assert levels == sorted(levels)
    assert set(levels) == {"1", "2", "3"}
    assert [question["task_id"] for question in questions] == list(service.answers)
    assert {Path(question["file_name"]).suffix[1:] for question in questions} == {"", *KINDS.split()}
    assert not any("127.0.0.1" in question["question"] for question in questions)
    assert requests.get(f"{service.url}/random-question").json() in questions


def test_a_file_comes_with_its_name(service):
    reply = requests.get(f"{service.url}/files/practice-shed-note")
    assert reply.headers["Content-Disposition"] == 'attachment; filename="practice-shed-note.txt"'
    assert "The shed code is" in reply.text


@pytest.mark.parametrize("task_id", ["practice-jam-jars", "unknown"])
def test_a_task_without_a_file_gives_the_courses_404(service, task_id):
    reply = requests.get(f"{service.url}/files/{task_id}")
    assert reply.status_code == 404
    assert reply.json() == {"detail": f"No file path associated with task_id {task_id}."}


def test_a_missing_library_costs_only_its_own_attachment(service, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    reply = requests.get(f"{service.url}/files/practice-departure-board")
    assert reply.status_code == 500
    assert "could not be generated" in reply.json()["detail"]
    assert requests.get(f"{service.url}/files/practice-egg-total").ok


def test_the_references_score_full_marks_even_after_normalizing(service):
    answers = [(key, normalize_answer(a, QUESTIONS[key].problem.text)) for key, a in service.answers.items()]
    assert dict(answers) == service.answers
    result = submit(service, answers)
    assert (result["score"], result["correct_count"]) == (100, len(QUESTIONS))
    assert result["username"] == "tester"
    assert "Practice score" in result["message"]
    assert datetime.fromisoformat(result["timestamp"]).tzinfo


def test_scoring_is_exact_and_skips_unknown_and_repeated_ids(service):
    truth = service.answers
    result = submit(
        service,
        [
            ("practice-busiest-day", f"  {truth['practice-busiest-day'].upper()} "),
            ("practice-jam-jars", truth["practice-jam-jars"] + ".0"),
            ("practice-jam-jars", truth["practice-jam-jars"]),
            ("practice-sorted-words", truth["practice-sorted-words"].replace(" ", "")),
            ("unknown", "1"),
        ],
    )
    assert (result["correct_count"], result["total_attempted"]) == (1, 3)
    assert result["score"] == round(100 / len(truth), 2)


@pytest.mark.parametrize("body", [b"", b"\xff", b"[]", b'{"username": "tester"}'])
def test_a_bad_submission_gives_422(service, body):
    reply = requests.post(f"{service.url}/submit", data=body)
    assert reply.status_code == 422
    assert reply.json()["detail"][0]["msg"]


def test_closing_frees_the_port_and_can_be_repeated():
    with PracticeService() as service:
        assert service.url == f"http://{service.host}"
        assert requests.get(service.url).ok
    service.close()
    assert service._server.socket.fileno() == -1


def test_starting_loads_no_file_library():
    code = "import sys, harness.practice as p; p.PracticeService().close(); print(*sys.modules)"
    assert not {"av", "PIL", "docx", "pptx", "pypdf", "xlsxwriter"} & set(in_new_process(code).stdout.split())


def test_another_process_makes_the_same_questions_and_bytes(capsys):
    code = (
        "import zlib; from harness.practice.questions import QUESTIONS\n"
        "for p in (q.problem for q in QUESTIONS.values()):\n"
        "    print(ascii(p.text), p.answer, p.attach and zlib.crc32(p.attach()))"
    )
    exec(code, {})
    assert in_new_process(code).stdout == capsys.readouterr().out
