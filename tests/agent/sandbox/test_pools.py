"""Process pools work in the sandbox, with no shared folder opened to it."""

import os
import sys

import pytest

from tests.agent.sandbox.test_confinement import kernel, probe
from tools import ToolError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs fork")

SQUARE = "import multiprocessing as mp, concurrent.futures as cf\ndef square(n): return n * n\n"
POOL = "with mp.Pool(2) as pool: print(pool.map(square, [2, 3]))"


def test_pools_run_the_steps_functions(sandbox):
    run = sandbox()
    run(SQUARE)
    for source in (
        POOL,
        "with cf.ProcessPoolExecutor() as pool: print(list(pool.map(square, [2, 3])))",
        "with mp.get_context('spawn').Pool(2) as pool: print(pool.map(square, [2, 3]))",
        "value, queue = mp.Value('i', 2), mp.Queue()\n"
        "def work(): value.value *= 2; queue.put(9)\n"
        "child = mp.Process(target=work); child.start(); child.join(); print([value.value, queue.get()])",
        f"import os; open('a.py', 'w').write({SQUARE + POOL!r}); _ = os.system('python a.py')",
    ):
        result = run(source)
        assert result.error is None and result.output.endswith("[4, 9]\n"), source


def test_a_pools_processes_can_call_tools(sandbox):
    def echo(name, args, kwargs):
        if not args[0]:
            raise ToolError("It is empty.")
        return args[0]

    run = sandbox(echo)
    assert (
        run("from multiprocessing import Pool\npool = Pool(2); pool.map(echo, 'ab')").output == "['a', 'b']\n"
    )
    assert run("pool.map(echo, [''])").error.endswith("ToolError: It is empty.")


@kernel
def test_shared_memory_stays_closed(sandbox):
    assert "PermissionError" in sandbox()("import os; os.listdir('/dev/shm')").error


@kernel
def test_on_an_older_kernel_the_code_can_end_its_own_processes_only():
    _level, pool, child, outside = probe(
        [
            SQUARE + POOL,
            "import subprocess; child = subprocess.Popen(['sleep', '60']); child.kill(); child.wait()",
            f"import os; os.kill({os.getpid()}, 0)",
        ],
        "landlock_create_ruleset",
    )
    assert pool.endswith("[4, 9]\n") and child == "-9\n" and "PermissionError" in outside


@kernel
def test_memory_that_a_pool_shares_counts_once(sandbox):
    source = (
        "import multiprocessing as mp, time\nheld = b'x' * 150 * 2**20\nmp.Pool(4).map(time.sleep, [0.6] * 4)"
    )
    assert sandbox(sandbox_memory_mb=400)(source).error is None
