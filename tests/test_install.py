import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fakes.model import code

ROOT = Path(__file__).parents[1]
PAGE = """
from ui import page, templating
page.build(page.Users(page.Settings()), page.JobManager())
print(templating.render("note", text="up"))
"""
pytestmark = pytest.mark.heavy


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, arguments)], check=True)


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_installed_copy_runs_outside_the_checkout(kind, model, tmp_path):
    source = f"git+{ROOT.as_uri()}"
    if kind == "wheel":
        uv("build", "--wheel", "--out-dir", tmp_path, ROOT)
        (source,) = tmp_path.glob("*.whl")
    uv("venv", "--python", sys.executable, "env")
    uv("pip", "install", "--python", "env", "--constraint", ROOT / "requirements.txt", source)
    programs = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    Path("a.csv").write_text("n\n20\n22\n")
    load = "skill('table'); from table_check import check"
    fake = model(code(f"{load}; final_answer(check(tables('a.csv')[0])['n'].sum())"))
    command = [programs / "gaia-agent", "ask", "Sum?", "--file", "a.csv"]
    assert subprocess.check_output(command, env=os.environ | fake.environment(), text=True) == "42\n"
    assert "up" in subprocess.check_output([programs / "python", "-c", PAGE], text=True)
