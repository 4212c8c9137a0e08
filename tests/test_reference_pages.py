"""The examples in docs/reference are valid, and those that are quick to run print what the pages say."""

import functools
import re
import shlex
import zipfile
from importlib.util import find_spec
from pathlib import Path

import openpyxl
import pytest
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Font, PatternFill

from cli.parser import build_parser
from harness.experiment import Experiment
from settings import Settings
from tests.command import ROOT
from tests.fakes.mediawiki import mediawiki
from tests.fakes.model import code, text_of
from tests.guides.follower import Follower
from tools import builtin

PAGES = {page.stem: page.read_text(encoding="utf-8") for page in (ROOT / "docs/reference").glob("*.md")}

CODE_AND_OUTPUT = re.compile(r"```python\n([^`]*)```\n\n```text\n([^`]*)```")
"""A block of Python, and the block of text that stands right below it."""

READ_AND_OUTPUT = re.compile(r"\$ gaia-agent read (\S+)\n([^`]*)```")
"""The file and the output of an example such as `$ gaia-agent read sales.xlsx`."""

COMMAND = re.compile(r"(?m)^(?:\$ )?(?:\w+=\S+ )?gaia-agent ([a-z].*)")
"""The arguments in a line such as `$ STAGES_ON=critic gaia-agent ask "Why?"`."""

BRIDGE = """<h1>Orlen Bridge</h1>
<p>It was built in 1931 by <a href="/holm">Ida Holm</a>, and is <s>210</s> 212 m long.</p>
<table><tr><th>Span<th>Metres<tr><td>North<td>90<tr><td>South<td>122</table>"""
DIAGNOSIS = "It gave minutes, but the question asks for hours."


def blocks(page, *languages):
    return re.findall(rf"(?s)```(?:{'|'.join(languages)})\n(.*?)```", PAGES[page])


def block_with(page, language, words):
    [block] = [block for block in blocks(page, language) if words in block]
    return block


def tools_of(context):
    """The built-in tools, as the model's code sees them."""
    tools = {name: functools.partial(getattr(builtin, name), context) for name in builtin.__all__}
    return tools | {"calculate": builtin.calculate}


def sheet_of(title, *rows):
    sheet = openpyxl.Workbook().active
    sheet.title = title
    for row in rows:
        sheet.append(row)
    return sheet


def write_the_files(folder):
    tons = (["Port", "Tons"], ["Oban", 120], ["Mull", 45], ["Skye", 80], ["Total", "=SUM(B4:B6)"])
    sales = sheet_of("Sales", ["Sales in 2024"], [], *tons)
    sales["A3"].font = sales["B3"].font = Font(bold=True)
    sales["B5"].fill = PatternFill("solid", fgColor="FFFF00")
    sales.parent.save(folder / "sales.xlsx")

    delays = sheet_of("Delays", ["Ferry", "Minutes late"], ["Heron", 9], ["Tern", 2], ["Puffin", 7])
    red = PatternFill("solid", bgColor="FF0000")
    delays.conditional_formatting.add("B2:B4", CellIsRule("greaterThan", ["5"], fill=red))
    delays.parent.save(folder / "delays.xlsx")

    with zipfile.ZipFile(folder / "data.zip", "w") as archive:
        archive.writestr("note.txt", "The shed code is 4711.")
    (folder / "prices.csv").write_text(block_with("files", "text", "Item;Price"), "utf-8")
    (folder / "orders.json").write_text(block_with("files", "json", "Heron"), "utf-8")


def test_every_command_has_only_flags_that_exist():
    scripts = [block for page in PAGES for block in blocks(page, "sh", "console")]
    commands = COMMAND.findall("\n".join(scripts))
    assert len(commands) > 40
    parser = build_parser()
    for command in commands:
        if not command.endswith("--help"):
            parser.parse_args(shlex.split(command, comments=True))


def test_every_line_for_dotenv_is_a_valid_setting():
    examples = [block for page in PAGES for block in blocks(page, "ini")]
    assert len(examples) > 20
    for example in examples:
        variables = dict(line.split("=", 1) for line in example.splitlines())
        assert set(variables) <= set(Settings.variables())
        Settings.load(variables)


def test_the_experiments_file_is_valid():
    Path("careful.yaml").write_text(block_with("benchmarking", "yaml", ".runs/careful"), "utf-8")
    assert "standard" in str(Experiment.read(Path("careful.yaml")))


@pytest.mark.skipif(not find_spec("formualizer"), reason="this platform cannot calculate formulas")
def test_what_the_file_tools_print(context, capsys):
    write_the_files(context.workspace)
    readings = READ_AND_OUTPUT.findall(PAGES["files"])
    examples = [pair for pair in CODE_AND_OUTPUT.findall(PAGES["files"]) if "look(" not in pair[0]]
    assert readings and examples
    for name, output in readings:
        assert builtin.read(context, name).strip() == output.strip()
    for program, output in examples:
        exec(program, tools_of(context))
        assert capsys.readouterr().out == output


def test_what_the_web_tools_print(serve, make_context, monkeypatch, capsys):
    hits = [
        ("Orlen Bridge", "https://example.org/bridge", "It was built in 1931 by Ida Holm."),
        ("Ida Holm", "https://example.org/holm", "Ida Holm was an engineer who built three bridges."),
    ]
    results = [{"title": title, "url": url, "content": snippet} for title, url, snippet in hits]
    search = serve(lambda request: {"results": results})
    site = serve(lambda request: BRIDGE)
    wiki = serve(mediawiki)
    monkeypatch.setattr("tools.web.wikipedia.WIKIPEDIA", wiki.url)
    context = make_context(
        allowed_private_hosts=(site.host, wiki.host),
        searxng_url=search.url,
        search_backends=("searxng",),
        browser_enabled=False,
    )
    examples = CODE_AND_OUTPUT.findall(PAGES["web"])
    assert len(examples) == 3
    for program, output in examples:
        exec(program.replace("https://example.org", site.url), tools_of(context))
        printed = capsys.readouterr().out.replace(site.url, "https://example.org")
        assert printed.replace(wiki.url, "https://en.wikipedia.org") == output


def test_what_the_clean_up_prints(capsys):
    [(program, output)] = CODE_AND_OUTPUT.findall(PAGES["depth"])
    exec(program, {})
    assert capsys.readouterr().out == output


def test_what_a_run_and_its_reports_print(model, monkeypatch):
    replies = {
        "kind of fault": f"WHY: {DIAGNOSIS}\nSTEP: 1\nFAULT: missed a condition",
        "A ferry": code("final_answer(14 * 45)", "I multiply the crossings by their length."),
        "39 crates": code("final_answer(39 * 24)"),
        "A rope": code("final_answer(90 // 6)"),
    }

    def play(body):
        return next(reply for words, reply in replies.items() if words in text_of(body))

    fake = model(play, models=["scripted"], approves_form=True)
    for name, value in (fake.environment() | {"CONCURRENCY": "1"}).items():
        monkeypatch.setenv(name, value)
    about_one_run, _ = PAGES["benchmarking"].split("### Comparing two runs")
    assert Follower(pasted={}).follow(about_one_run) == about_one_run
