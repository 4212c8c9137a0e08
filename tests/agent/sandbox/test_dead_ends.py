"""What the sandbox refuses comes with a way forward, and the tools behave as ordinary functions."""

import inspect
import shutil

import pytest
from smolagents import tool

from agent.sandbox import pip_lines, refusals, signatures
from settings import Settings
from tests.agent.sandbox.test_confinement import kernel


def hint(name, **settings):
    return refusals.advice(name, Settings(**settings))


@kernel
def test_each_refusal_says_what_to_do_instead(steps, serve, tmp_path):
    server = serve(lambda request: "reached")
    (tmp_path / "outside.txt").write_text("elm")
    refused = {
        "import socket; socket.socket()": "network",
        "try: socket.socket(type=socket.SOCK_DGRAM)\nexcept OSError as error: print(error)": "network",
        "socket.getaddrinfo('localhost', 80)": "network",
        f"import subprocess; subprocess.run(['curl', '-s', {server.url!r}])": "program_network",
        f"open({str(tmp_path / 'outside.txt')!r})": "outside",
        f"import os; os.system('cat {tmp_path}/outside.txt')": "outside",
        "open('a.sh', 'w').write('echo'); os.chmod('a.sh', 0o755); subprocess.run(['./a.sh'])": "own_program",
        "os.system('./a.sh')": "own_program",
        "bytearray(2**40)": "memory",
        "input()": "input",
        "!ls": "notebook",
        "import multiprocessing; multiprocessing.Manager()": "manager",
    }
    for (source, name), said in zip(refused.items(), steps(*refused), strict=True):
        assert [other for other in set(refused.values()) if hint(other) in said] == [name], source
    assert not server.requests


def test_no_hint_is_given_where_nothing_was_refused(steps):
    sources = "print('curl: Permission denied, out of memory')", "open('missing.txt')", "import json.nothing"
    said = "".join(steps(*sources))
    assert not any(hint(name) in said for name in ("outside", "memory", "module", "program_network"))


def test_a_hint_offers_only_what_is_switched_on():
    assert "requests" in hint("network") and "requests" not in hint("network", sandbox_web=False)
    assert "pip" in hint("module") and "pip" not in hint("module", sandbox_packages="none")


@kernel
@pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
def test_the_way_offered_for_c_works(sandbox):
    result = sandbox()(
        "import ctypes, os; open('file.c', 'w').write('int f(void) { return 7; }')\n"
        "os.system('gcc -shared -fPIC -o lib.so file.c'); ctypes.CDLL('./lib.so').f()"
    )
    assert result.output == "7\n"


def test_tools_follow_the_current_folder(steps, serve):
    server = serve(lambda request: "pine")
    *_, inner, outer, downloaded = steps(
        "import os; os.mkdir('sub'); open('a.txt', 'w').write('oak'); open('sub/a.txt', 'w').write('elm')",
        "os.chdir('sub'); read('a.txt')",
        "read(source='../a.txt')",
        f"name = download('{server.url}/b.txt'); print(open(name).read() * 2, read(name))",
        allowed_private_hosts="127.0.0.1",
    )
    assert "elm" in inner and "oak" in outer and "pinepine" in downloaded and "Error" not in downloaded


def test_a_tool_shows_its_real_signature(steps):
    shown, helped, wrong, answer = steps(
        "import inspect; print(inspect.signature(calculate), inspect.signature(read).parameters['page'])",
        "help(download)",
        "calculate(text='1')",
        "final_answer(1, 2)",
    )
    assert "(expression: str) -> str page: int | None = None" in shown and "download(url: str" in helped
    assert "calculate(expression: str)" in wrong and "TypeError: final_answer() takes 1 " in answer


def test_a_smolagents_tool_keeps_its_signature():
    @tool
    def repeat(text: str, times: int = 2) -> str:
        """Repeat a text.

        Args:
            text: What to repeat.
            times: How often.
        """
        return text * times

    sent = signatures.from_json(signatures.to_json(signatures.of_tool(repeat)))
    assert isinstance(sent, inspect.Signature) and str(sent) == "(text: str, times: int = 2) -> str"


def test_a_pip_line_inside_a_string_is_left_alone():
    source = 'text = """\n!pip install oak\n"""'
    assert pip_lines.as_python(source) == source
