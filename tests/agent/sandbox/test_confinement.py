"""What the code cannot do. Every target is a file, server or process that the test made."""

import json
import os
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from agent.sandbox.level import level

ROOT = Path(__file__).parents[3]
kernel = pytest.mark.skipif(sys.platform != "linux" or not level().full, reason="needs Landlock and seccomp")
confined = pytest.mark.skipif(not level().full, reason="needs Landlock and seccomp, or Seatbelt")


@pytest.fixture
def secret(tmp_path):
    path = tmp_path / ".env"
    path.write_text("KEY=dummy-secret\n")
    return path


def connect_to(server):
    return f"import socket; socket.socket().connect(('127.0.0.1', {server.url.rsplit(':', 1)[1]}))"


def test_no_secret_is_in_the_environment(sandbox, monkeypatch):
    monkeypatch.setenv("SOME_KEY", "dummy-secret")
    result = sandbox()("import os; dict(os.environ)")
    assert "PATH" in result.output and "dummy-secret" not in result.output


def test_pandas_cannot_read_a_dotenv(sandbox, secret):
    assert "PermissionError" in sandbox()(f"import pandas; pandas.read_csv({str(secret)!r})").error


def test_python_has_no_network(sandbox, serve):
    server = serve(lambda request: "reached")
    assert "not permitted" in sandbox()(connect_to(server)).error
    assert not server.requests


@confined
def test_programs_are_confined_too(sandbox, secret, serve):
    server, run = serve(lambda request: "reached"), sandbox()
    run(f"import os; os.symlink({str(secret)!r}, 'link')")
    for command in (
        f"cat {secret}",
        "cat link",
        f"ls {secret.parent}",
        f"echo x > {secret}",
        f"rm {secret}",
        f"cat /proc/{os.getpid()}/environ" if sys.platform == "linux" else f"ps eww {os.getpid()}",
        f"python -c \"import urllib.request as u; u.urlopen('{server.url}')\"",
    ):
        result = run(f"import subprocess; subprocess.run({command!r}, shell=True, check=True)")
        assert "CalledProcessError" in result.error, command
    assert secret.read_text() == "KEY=dummy-secret\n" and not server.requests


@kernel
def test_what_landlock_leaves_open_is_closed(sandbox, secret):
    run, before = sandbox(), secret.stat()
    run(f"import os, socket, resource; os.chmod({str(secret)!r}, 0o777); os.utime({str(secret)!r}, (1, 1))")
    assert (secret.stat().st_mode, secret.stat().st_mtime) == (before.st_mode, before.st_mtime)
    for source in (
        "socket.socket(type=socket.SOCK_DGRAM)",
        "socket.socket(socket.AF_UNIX)",
        "socket.socketpair(type=socket.SOCK_DGRAM)",
        f"os.kill({os.getpid()}, 0)",
        f"resource.prlimit({os.getpid()}, resource.RLIMIT_CORE)",
        f"os.truncate({str(secret)!r}, 0)",
        f"os.link({str(secret)!r}, 'hard')",
        "resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))",
    ):
        assert run(source).error, source


PROBE = """
import json, os, pathlib, sys, tempfile
if sys.argv[2:]:  # a kernel that lacks these calls
    import pyseccomp
    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for call in sys.argv[2:]:
        if call == "seccomp":
            rules.add_rule(pyseccomp.ERRNO(22), "prctl", pyseccomp.Arg(0, pyseccomp.EQ, 22))
        rules.add_rule(pyseccomp.ERRNO(38), call)
    rules.load()
from agent.runtime.limits import Limits, Spending
from agent.sandbox.interpreter import Interpreter
from agent.sandbox.level import level
from settings import Settings
settings = Settings(sandbox_trusted=True)
interpreter = Interpreter(pathlib.Path(tempfile.mkdtemp(dir=".")).resolve(), settings, Limits(settings, Spending()))
run = lambda code: interpreter.run_step(code, {}, None)
steps = json.loads(sys.argv[1].replace("PARENT", str(os.getpid())))
print(json.dumps([level().describe(Settings()), *((result := run(step)).error or result.output for step in steps)]))
"""


def probe(steps, *lacking, python=sys.executable, path=str(ROOT)):
    environment = os.environ | {"PYTHONPATH": path, "SOME_KEY": "dummy-secret"}
    command = [python, "-c", PROBE, json.dumps(steps), *lacking]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


@kernel
@pytest.mark.parametrize(
    ("lacking", "name"),
    [
        (["landlock_create_ruleset"], "restricted (seccomp"),
        (["seccomp"], "partial (Landlock)"),
        (["landlock_create_ruleset", "seccomp"], "restricted (Python"),
    ],
)
def test_a_weaker_kernel_keeps_what_it_can_and_says_so(secret, serve, lacking, name):
    server = serve(lambda request: "reached")
    said, works, file, network, environment = probe(
        [
            "import pandas, asyncio; asyncio.run(asyncio.sleep(0)); open('own', 'w').write('ab')",
            f"pandas.read_csv({str(secret)!r})",
            connect_to(server),
            "import os; os.system('cat /proc/PARENT/environ')",
        ],
        *lacking,
    )
    assert said.startswith(name) and works == "2\n"
    assert "PermissionError" in file and "not permitted" in network and not server.requests
    assert "Permission denied" in environment


@kernel
def test_an_editable_install_does_not_expose_its_checkout(tmp_path):
    checkout = tmp_path / "checkout"
    for package in ("agent", "machine", "tools"):
        shutil.copytree(ROOT / package, checkout / package)
    for module in ROOT.glob("*.py"):
        shutil.copy(module, checkout)
    (checkout / ".env").write_text("KEY=dummy-secret\n")
    venv.create(checkout / ".venv", symlinks=True)
    packages = next(checkout.glob(".venv/lib/*/site-packages"))
    (packages / "editable.pth").write_text("\n".join([str(checkout), *site.getsitepackages()]))
    steps = [
        f"import sys; {str(checkout)!r} in sys.path",
        f"open({str(checkout / '.env')!r})",
        "import settings",
    ]
    said, on_path, dotenv, module = probe(steps, python=checkout / ".venv/bin/python", path="")
    assert said.startswith("full") and on_path == "True\n"
    assert "PermissionError" in dotenv and "ModuleNotFoundError" in module
