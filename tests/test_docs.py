import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from docs.generate import PAGES
from settings import Settings
from tests.fakes.model import KEY, code, final

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXTENDING = "docs/reference/extending.md"

CODE = re.compile(r"(?ms)^```.*?^```|`[^`\n]+`")
"""A fenced block, or a span such as `![title](chart.png)`. What looks like a link in one is no link."""

LINK = re.compile(r"\]\((?!http)([^)#]*)#?([^)]*)\)")
"""The path and the anchor of a link within the repository, as in [text](models.md#providers)."""

NAMED_PAGE = re.compile(r"(?<![\w/])(docs/[\w/-]+\.md)(?:#([\w-]+))?")
"""A page that a message or a docstring names, as in "See docs/reference/models.md#providers"."""


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", text(name))


@pytest.mark.parametrize("name", PAGES)
def test_generated_pages_are_current(name):
    assert text(name) == PAGES[name]() + "\n", "Run python -m docs.generate"


def test_the_example_settings_are_the_defaults(monkeypatch):
    monkeypatch.delenv("SEARCH_BACKENDS"), monkeypatch.delenv("DETECT_LOCAL_SERVERS")
    monkeypatch.delenv("HF_ENDPOINT", raising=False)
    Path(".env").write_text(re.sub(r"(?m)^# ([A-Z0-9_]+=)", r"\1", text(".env.example")))
    assert Settings.load().public() == Settings().public()


def anchors(page):
    outside_blocks = re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))
    headings = re.findall(r"(?m)^#+ (.*)", outside_blocks.lower())
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def leads_somewhere(target, anchor):
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    broken = []
    for path, anchor in LINK.findall(CODE.sub("", page.read_text(encoding="utf-8"))):
        target = page.parent / path if path else page
        if not leads_somewhere(target, anchor):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_pages_that_the_source_names_exist():
    files = [*ROOT.glob("*.*"), *ROOT.glob("[a-z]*/**/*.*")]
    named = set()
    for file in files:
        is_source = file.suffix in (".py", ".yaml", ".html", ".js", ".toml", ".example")
        if is_source and not file.is_relative_to(ROOT / "tests"):
            named.update(NAMED_PAGE.findall(file.read_text(encoding="utf-8")))
    assert len(named) > 10
    assert [(path, anchor) for path, anchor in named if not leads_somewhere(ROOT / path, anchor)] == []


def test_the_files_that_the_architecture_names_exist():
    names = re.findall(r"[\w/]+\.(?:py|yaml)\b", text("docs/reference/architecture.md"))
    files = [path.as_posix() for path in (*ROOT.glob("*.py"), *ROOT.glob("[a-z]*/**/*.*"))]
    assert len(names) > 50
    assert [name for name in names if not any(file.endswith(f"/{name.lstrip('/')}") for file in files)] == []


def test_the_readme_makes_a_valid_space():
    front = yaml.safe_load(text("README.md").split("---")[1])
    pin = f"=={front['sdk_version']}"
    assert f"gradio{pin}\n" in text("requirements.txt") and pin in text(".ci/space-builder.txt")
    assert f"gradio[oauth]{pin}" in tomllib.loads(text("pyproject.toml"))["project"]["dependencies"]
    assert front["hf_oauth"] and set(front["hf_oauth_scopes"]) == {"inference-api", "gated-repos"}
    assert (ROOT / front["app_file"]).exists() and len(front["short_description"]) <= 60
    assert not re.search(r"(?m)^-|://", text("requirements.txt"))


def test_the_python_examples_run(model, monkeypatch, capsys):
    for name, value in model(code("final_answer(17 * 23)")).environment().items():
        monkeypatch.setenv(name, value)
    examples = [block for block in blocks(EXTENDING, "python") if "17 times 23" in block]
    assert len(examples) >= 2
    for example in (*blocks("README.md", "python"), *examples):
        exec(example, {})
        assert capsys.readouterr().out == "391\n"


def test_a_copy_with_a_new_tool_prompt_and_provider(model):
    for package in ("agent", "machine", "tools"):
        shutil.copytree(ROOT / package, package)
    for module in ROOT.glob("*.py"):
        shutil.copy(module, ".")
    Path("settings.py").write_text(text("settings.py").replace('"embedded"', '"embedded", "acme"'), "utf-8")
    [roman] = [block for block in blocks(EXTENDING, "python") if "def from_roman" in block]
    Path("tools/roman.py").write_text(roman, "utf-8")
    with Path("agent/models/providers.yaml").open("a", encoding="utf-8") as rows:
        rows.write(blocks(EXTENDING, "yaml")[0])
    prompts = text("agent/prompts.yaml").replace("Method:", "My method:")
    Path("agent/prompts.yaml").write_text(prompts, "utf-8")
    fake = model(code("print(from_roman('MCMXIV'))"), final("done"), models=["other", "acme-large"])
    script = "from agent import GaiaAgent; GaiaAgent()('When?')"
    variables = {"ACME_API_KEY": KEY, "ACME_BASE_URL": fake.url}
    subprocess.run([sys.executable, "-c", script], env=os.environ | variables, check=True)
    assert fake.last_message() == "Observation:\n1914" and fake.bodies[0]["model"] == "acme-large"
    assert "My method:" in fake.bodies[0]["messages"][0]["content"]
