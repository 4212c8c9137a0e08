"""The sandbox through its public names."""

import contextlib
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from agent.runtime.limits import Limits, Spending
from agent.sandbox import INSTALL, Installer, Sandbox
from settings import Settings
from tools import ToolError
from tools.builtin import calculate
from tools.support.function_tool import FunctionTool


@pytest.fixture
def new_sandbox(tmp_path):
    with contextlib.ExitStack() as cleanup:

        def make(settings=None, **options):
            sandbox = Sandbox(tmp_path.resolve(), settings or Settings(), **options)
            return cleanup.enter_context(contextlib.closing(sandbox))

        yield make


def echo(name, args, kwargs):
    return [name, *args]


def test_a_step_has_its_tools_its_hints_and_no_key(new_sandbox):
    key = "gsk_" + "oak7" * 10
    sandbox = new_sandbox(Settings(groq_api_key=key))
    tools = {"calculate": FunctionTool(calculate), "gone": None}
    step = sandbox.run("import inspect; print(inspect.signature(calculate), gone(1))", tools, echo)
    assert (step.output, step.error, step.hints) == ("(expression: str) -> str ['gone', 1]\n", None, ())
    step = sandbox.run(f"print({key!r}); input()", tools, echo)
    assert key not in step.output and "EOFError" in step.error and len(step.hints) == 1


def test_two_sandboxes_share_files_and_not_variables(new_sandbox):
    new_sandbox().run("tree = 'oak'; open('a.txt', 'w').write(tree)", {}, echo)
    step = new_sandbox().run("print(open('a.txt').read()); tree", {}, echo)
    assert step.output == "oak\n" and "NameError" in step.error


def test_only_the_processes_that_are_needed_start(new_sandbox):
    before = set(psutil.Process().children())
    sandbox = new_sandbox()
    assert set(psutil.Process().children()) <= before
    assert sandbox.call("copy:copy", x=7) == 7
    assert len(set(psutil.Process().children()) - before) == 1
    sandbox.close()
    with pytest.raises(ToolError, match="has ended"):
        sandbox.call("copy:copy", x=7)
    assert set(psutil.Process().children()) <= before


def test_installing_is_left_to_the_caller(new_sandbox):
    settings = Settings(sandbox_packages="none")
    calls = []
    with contextlib.closing(Installer(settings, Limits(settings, Spending()))) as installer:
        sandbox = new_sandbox(settings, installer=installer)
        step = sandbox.run("!pip install oak\nimport elm", {}, lambda *call: calls.append(call))
        assert calls == [(INSTALL, [["oak"]], {}), (INSTALL, [[], "elm"], {})] and "!" not in step.code
        assert installer.words_for_import("sklearn") == ["scikit-learn"]
        assert installer.words_for_import("elm") == []
        assert installer.install(["-q", "psutil"]) == f"Successfully installed psutil-{psutil.__version__}"
        with pytest.raises(ToolError, match="oak could not be installed: installing is switched off"):
            installer.install(["oak"])
    assert not installer.folder.exists()


def test_a_worker_does_not_load_the_apps_libraries():
    program = "import sys, agent.sandbox.worker; print({'psutil', 'pydantic', 'yaml'} & set(sys.modules))"
    root = Path(__file__).parents[3]
    assert subprocess.check_output([sys.executable, "-c", program], cwd=root, text=True) == "set()\n"
