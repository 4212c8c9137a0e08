"""What is public is a promise. It grows only on purpose, and the manual lists all of it."""

import inspect
import pkgutil
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import harness
from agent import GaiaAgent
from cli import main
from gaia_client import CourseClient
from settings import Settings, UserError
from tests.fakes.model import code, error, final

ROOT = Path(__file__).parents[1]
SIGNATURES = {
    GaiaAgent: "settings model tools instructions managed_agents step_callbacks max_steps final_answer_checks planning_interval agent_class",
    GaiaAgent.run: "self question file_path task_id stream",
    GaiaAgent.__call__: "self question file_path task_id",
    harness.run: "source out settings executor filters",
    harness.load_tasks: "source settings filters",
    CourseClient.questions: "self cache",
    CourseClient.download: "self task_id file_name destination",
    CourseClient.submit: "self username agent_code answers",
}


def test_every_name_that_the_manual_lists_exists():
    page = (ROOT / "docs/reference/extending.md").read_text(encoding="utf-8")
    table = page.partition("| Name | Is |")[2].partition("\n\n")[0].strip()
    listed = re.findall(r"`([\w.]+)`", "".join(line.split("|")[1] for line in table.split("\n")[1:]))
    assert len(listed) > 25 and all(map(pkgutil.resolve_name, listed))


@pytest.mark.parametrize("function", SIGNATURES, ids=lambda function: function.__qualname__)
def test_arguments_keep_their_names_and_order(function):
    kept = SIGNATURES[function].split()
    assert list(inspect.signature(function).parameters)[: len(kept)] == kept


def test_a_run_from_python_pauses_and_resumes_on_any_executor(model):
    fake = model(error("groq", 429, "tokens per day (TPD). Please try again in 2h3m."), final(1))
    settings = fake.settings(concurrency=1)
    with ThreadPoolExecutor() as pool:
        with pytest.raises(UserError, match="Resume after"):
            harness.run("arithmetic", "out", settings, executor=pool, limit=2)
        rows = harness.run("arithmetic", "out", settings, executor=pool, limit=2)
    assert [row.prediction for row in rows] == ["1", "1"]
    with pytest.raises(TypeError, match="level is not a filter"):
        harness.load_tasks("arithmetic", level=1)


@pytest.mark.parametrize("filters", [{"ids": []}, {"ids": "arithmetic-01"}, {"limit": -1}, {"levels": 1}])
def test_a_filter_of_the_wrong_shape_is_named(filters):
    with pytest.raises(UserError, match=f"{next(iter(filters))} must be"):
        harness.load_tasks("arithmetic", **filters)


def test_filters_take_any_collection():
    tasks = harness.load_tasks("arithmetic", levels={"1"}, indexes=range(2), limit=None)
    assert [task.level for task in tasks] == [1, 1]


def test_the_agent_follows_the_solver_setting_and_takes_several_files(model):
    assert GaiaAgent(Settings(solver="arithmetic"))("What is 2 + 2?") == "4"
    for name in "ab":
        Path(name).write_text(name)
    fake = model(code("final_answer(open('a').read() + open('b').read())"))
    assert GaiaAgent(fake.settings())("Join them.", ["a", Path("b")]) == "ab"


def test_a_providers_setting_goes_by_its_variables_name(monkeypatch):
    monkeypatch.setenv("GROQ_MODEL", "small")
    settings = Settings.load({"google_model": "wide"}, groq_api_key="gsk_12345678").but(groq_max_retries=1)
    groq = settings.provider("groq")
    assert (groq.model, groq.api_key.get_secret_value(), groq.max_retries) == (("small",), "gsk_12345678", 1)
    assert settings.provider("google").model == ("wide",)
    with pytest.raises(UserError, match="GROQ_BASE_URL is not valid"):
        settings.but(groq_base_url="nowhere")


def test_flags_cannot_be_abbreviated(capsys):
    with pytest.raises(SystemExit):
        main(["report", "folder", "--js"])
    assert "unrecognized" in capsys.readouterr().err


def test_the_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert re.match(r"gaia-agent \d+\.\d+", capsys.readouterr().out)
