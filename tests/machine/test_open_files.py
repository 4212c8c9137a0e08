"""macOS starts a process with a limit of 256 open files."""

import gc
import os
import subprocess
import sys

import psutil
import pytest

from tests.command import ROOT
from tests.fakes.model import code

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit")
WAYS_IN = {
    "a command": "import cli; cli.main(['report', 'no-such-run'])",
    "the agent": "from agent import Result",
    "a run": "from harness import Task",
}


def limit_after(program, limits):
    script = f"{program}; import resource; print(resource.getrlimit(resource.RLIMIT_NOFILE)[0])"
    command = ["sh", "-c", f'{limits} && exec "$@"', "sh", sys.executable, "-c", script]
    return int(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(ROOT)}))


@pytest.mark.parametrize("way", WAYS_IN)
def test_the_limit_is_raised(way):
    assert limit_after(WAYS_IN[way], "ulimit -Sn 256 && ulimit -Hn 1000") == 1000


def test_a_question_leaves_no_file_open(model, serve, solve):
    site = serve(lambda request: "<p>58 crates</p>")
    fetches = f"import requests\nfor n in range(5): requests.get('{site.url}/' + str(n))"
    fake = model(code(f"{fetches}\nprint(read('{site.url}'))\nfinal_answer(58)"))
    settings = fake.settings(allowed_private_hosts=site.host, browser_enabled=False)
    counts = []
    gc.disable()  # or it would close in time what the question forgot
    try:
        for _ in range(4):
            assert solve(settings).answer == "58"
            counts.append(psutil.Process().num_fds())
    finally:
        gc.enable()
    assert min(counts[1:]) <= counts[0]
