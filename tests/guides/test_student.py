"""docs/guides/student.md prints what it says that it prints, and names buttons that the page has."""

import json
import re
from pathlib import Path

from harness.store.run_folder import RunFolder
from tests.command import ROOT
from tests.fakes.course import HF_TOKEN
from tests.fakes.hub import FakeHub
from tests.fakes.model import code
from tests.fakes.space import FakeSpace
from tests.guides.scenes import Scene

CRITIC = "You are the critic"
NOTICES = {
    "ferry.txt": "The ferry leaves from pier 14.\nCorrection: from May, it leaves from pier 17.\n",
    "choir.txt": "The choir used to meet in the Annex. It meets in the Chapel.\n",
}
NOT_GAIA = [
    ("made-up-1", "What is 48 times 25?", "1200", ""),
    ("made-up-2", "By the attached notice, from which pier does the ferry leave in June?", "17", "ferry.txt"),
    ("made-up-3", "By the attached notice, where does the choir meet?", "Chapel", "choir.txt"),
    ("made-up-4", "How many posts does a 90 m fence need, with one every 15 m?", "7", ""),
    ("t1", "What is double 1?", "2", ""),  # the course asks this one too
]
"""Made-up rows for the stand-in of GAIA's dataset: id, question, answer and attachment."""


def misreading(asked, file, first_answer, objection, right_answer):
    """Return the scenes of a question whose notice is misread, until a critic objects."""
    reading = code(f'print(read("{file}"))', "I read the notice.")
    return [
        Scene(
            [CRITIC, asked], reading, code(f'final_answer("UNSUPPORTED: {objection}")', "They misread it.")
        ),
        Scene(
            asked,
            reading,
            code(f"final_answer({first_answer!r})", "The notice gives it."),
            code(f"final_answer({right_answer!r})", "The reviewer is right."),
        ),
    ]


def diagnosis(asked, why, step, fault):
    return Scene(["FAULT:", asked], f"WHY: {why}\nSTEP: Step {step}\nFAULT: {fault}")


SCENES = [
    diagnosis("pier", "It took the first line, and overlooked the correction below it.", 2, "misread text"),
    diagnosis("choir", "It gave the place where the choir used to meet.", 2, "misread text"),
    diagnosis("fence", "It counted the gaps, and not the posts.", 1, "wrong calculation"),
    Scene("explain the result", "It is 6.2 miles, since a mile is 1.609 km."),
    *misreading("pier", "ferry.txt", 14, "a correction says pier 17", 17),
    *misreading("choir", "choir.txt", "Annex", "it meets in the Chapel", "Chapel"),
    Scene(CRITIC, code('final_answer("SUPPORTED")', "The steps meet every condition.")),
    Scene("48 times 25", code("final_answer(48 * 25)")),
    Scene("fence", code("final_answer(90 // 15)", "There is a post for every 15 m.")),
    Scene("39 crates", code("final_answer(39 * 24 - 32)")),
    Scene(
        "beekeepers",
        code('final_answer("seventeen eager beekeepers entered the greenhouse before eleven".count("e"))'),
    ),
    Scene("alphabetical", code('final_answer(sorted(["mast", "compass", "keel", "anchor", "beacon"]))')),
    Scene("double 1?", code("final_answer(2 * 1)")),
    Scene("double 2?", code("final_answer(2 * 2)")),
    Scene("double 3?", code("final_answer(3 * 3)")),
    Scene("in miles", code('final_answer(f"{10 / 1.609:.1f} miles")', "A mile is 1.609 km.")),
]


def start_services(course, serve, monkeypatch):
    """Start stand-ins for the course, the Hub and a search engine. Return the course and the Space."""
    names = ("task_id", "Question", "Final answer", "file_name")
    rows = [json.dumps(dict(zip(names, row, strict=True), Level="1")) for row in NOT_GAIA]
    files = {"metadata.jsonl": "\n".join(rows), **NOTICES}
    stored = {f"2023/validation/{name}": text.encode() for name, text in files.items()}
    dataset = FakeHub(serve, stored, gated=False)
    space = FakeSpace("YOUR-NAME/gaia-agent")
    fake_course = course(3)

    def hub(request):
        if "/resolve/main/" in request.path:
            return fake_course._hub(request)
        if "/datasets/" in request.path:
            return dataset._handle(request)
        return space(request)

    hit = {"url": "https://example.org/", "title": "Encyclopedia", "content": "An encyclopedia."}
    monkeypatch.setenv("HF_ENDPOINT", serve(hub).url)
    monkeypatch.setenv("SEARXNG_URL", serve(lambda request: {"results": [hit]}).url)
    monkeypatch.delenv("SEARCH_BACKENDS")  # or deploy names it. SearXNG is asked first in any case.
    return fake_course, space


def test_the_guide_is_true(follow, course, serve, monkeypatch):
    fake_course, space = start_services(course, serve, monkeypatch)
    follow("student.md", SCENES, providers=("GOOGLE", "HF"))

    assert fake_course.submissions[0]["agent_code"].endswith("/spaces/YOUR-NAME/gaia-agent/tree/main")
    assert b"- Settings: `STAGES_ON=critic`\n" in space.files["README.md"]
    assert not any(HF_TOKEN.encode() in content for content in space.files.values())
    assert "t1" not in RunFolder(Path(".runs/before")).rows()


def test_each_label_in_bold_is_on_the_page():
    guide = (ROOT / "docs/guides/student.md").read_text(encoding="utf-8")
    prose = re.sub(r"(?ms)^```.*?^```", "", guide)
    labels = [" ".join(label.split()) for label in re.findall(r"(?s)\*\*(.+?)\*\*", prose)]
    files = [file for file in (ROOT / "ui").rglob("*") if file.suffix in (".py", ".html")]
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    assert len(labels) > 10
    assert [label for label in labels if label not in source] == []
