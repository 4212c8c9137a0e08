"""The model's code does what CPython does, and a runaway step costs only that step."""

import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

from tests.platforms import needs_linux

posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows restarts the process instead")

LANGUAGE = {
    "for n in range(2, 12):\n  for d in range(2, n):\n    if n % d == 0: break\n  else: print(n, end=' ')": "2 3 5 7 11 ",
    "for i in range(5):\n  try:\n    if i == 2: break\n  except Exception: pass\nprint(i)": "2\n",
    "def f():\n  try: return 1\n  except Exception: return 2\nprint(f())": "1\n",
    "import csv\nopen('a.csv', 'w').write('a,b')\nprint(next(csv.reader(open('a.csv'))))": "['a', 'b']\n",
    "def g():\n  yield 1\nlist(g())": "[1]\n",
    "import asyncio\nasync def f(): return 7\nasyncio.run(f())": "7\n",
    "import pickle, dataclasses\n@dataclasses.dataclass\nclass P: x: int\npickle.loads(pickle.dumps(P(1)))": "P(x=1)\n",
    "len(str(7**9000))": "7606\n",
    "print('Ωé中')\nexit()": "Ωé中\n",
}


def gone(pid):
    for _ in range(100):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False


def test_it_is_real_python(sandbox):
    run = sandbox()
    assert {source: run(source).output for source in LANGUAGE} == LANGUAGE


def test_the_promised_libraries_work(sandbox):
    result = sandbox()(
        "import pandas, scipy.stats, sympy, networkx, docx, pypdf, PIL.Image, matplotlib.pyplot as plt\n"
        "for engine in ('openpyxl', 'xlsxwriter'): pandas.DataFrame({'a': [4]}).to_excel('a.xlsx', engine=engine)\n"
        "plt.plot([1]); plt.savefig('a.png')\n"
        "final_answer(pandas.read_excel('a.xlsx')['a'].sum() + sympy.prime(3))"
    )
    assert (result.error, result.answer) == (None, 9)
    assert "Warning" not in result.output


@needs_linux("/proc")
def test_the_code_can_list_its_own_libraries_as_scikit_learn_does(sandbox):
    assert "python" in sandbox()("open('/proc/self/maps').read()").output


def test_an_error_names_its_line_and_keeps_the_variables(sandbox):
    run = sandbox()
    result = run("x = 5\nprint('before')\nx / 0")
    assert result.output == "before\n"
    assert result.error == "<step 1> line 3: x / 0\nZeroDivisionError: division by zero"
    assert run("x").output == "5\n"


def test_shell_commands_and_attached_scripts_run(sandbox):
    run = sandbox()
    run("open('agent.py', 'w').write('import numpy; print(numpy.add(40, 2))')")
    assert run("import os, agent\n_ = os.system('python agent.py')").output == "42\n42\n"


def test_final_answer_cannot_be_swallowed_or_empty(sandbox):
    run = sandbox()
    assert run("try: final_answer({3, 10, 2})\nexcept: pass").answer == [2, 3, 10]
    assert "given None" in run("final_answer(None)").error


def test_a_variable_named_like_a_tool_loses_neither(sandbox):
    run = sandbox()
    run("final_answer = echo = echo([7])")
    assert run("echo[0]").output == "7\n"
    assert run("final_answer(echo(0))").answer == 0


def test_tool_calls_can_overlap(sandbox):
    together = threading.Barrier(3, timeout=20)
    run = sandbox(lambda name, args, kwargs: (together.wait(), args[0])[1])
    source = "from concurrent.futures import ThreadPoolExecutor as Pool\nlist(Pool(3).map(echo, 'abc'))"
    assert run(source).output == "['a', 'b', 'c']\n"


def test_time_in_a_tool_is_not_the_steps(sandbox):
    run = sandbox(lambda *_: time.sleep(1.5), step_timeout_seconds=1)
    assert run("echo()").error is None


@pytest.mark.parametrize(
    "source",
    ["import time\nwhile True: time.sleep(1)", pytest.param("9**9**9", marks=posix), "while True: pass"],
)
def test_a_runaway_step_is_stopped_and_variables_stay(sandbox, source):
    run = sandbox(step_timeout_seconds=0.5)
    result = run(f"x = 1\nprint('so far')\n{source}")
    assert "more than 0.5 s" in result.error and result.output == "so far\n"
    assert run("x").output == "1\n"


@pytest.mark.parametrize(
    "source",
    [
        "sum(range(10**15))",
        "import time\nwhile True:\n  try: time.sleep(9)\n  except BaseException: pass",
        "import os; os._exit(3)",
        "import os\nos.closerange(3, 99)\nwhile True: pass",
    ],
)
def test_a_step_that_cannot_be_interrupted_gets_a_new_process(sandbox, source):
    run = sandbox(step_timeout_seconds=0.5)
    assert "Variables are lost" in run(f"open('kept', 'w').close()\n{source}").error
    assert run("import os; os.path.exists('kept')").output == "True\n"


def test_a_runaway_steps_children_die_with_it(sandbox):
    result = sandbox(step_timeout_seconds=3 if sys.platform == "win32" else 1, sandbox_trusted=True)(
        "import subprocess, sys\n"
        "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)'], start_new_session=True)\n"
        "print(child.pid)\nchild.wait()"
    )
    assert gone(int(result.output.split()[0]))


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS cannot end a busy process for us")
def test_nothing_outlives_a_killed_parent(tmp_path):
    script = (
        "import pathlib, time, settings\nfrom agent.sandbox.process import ConfinedProcess\n"
        "from agent.sandbox.level import level\nchosen = settings.Settings()\n"
        f"child = ConfinedProcess(pathlib.Path({str(tmp_path)!r}), chosen, level().confinement(chosen))\n"
        "child.request(op='run', code='sum(range(10**15))', tools={})\n"
        "time.sleep(0.3); print(child._popen.pid, flush=True); time.sleep(60)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script], cwd=Path(__file__).parents[3], stdout=subprocess.PIPE
    ) as parent:
        pid = int(parent.stdout.readline())
        parent.kill()
    assert gone(pid)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("x = b'x' * 2**30\nimport time; time.sleep(5)", "memory"),
        (
            "import time\nwith open('big', 'wb') as f: f.write(bytes(6 * 2**20))\ntime.sleep(5)",
            "too large|5 mb",
        ),
        ("import time\nfor n in range(8): open(f'f{n}', 'wb').write(bytes(2**20))\ntime.sleep(5)", "5 mb"),
        ("while True: echo(1)", "at most 200 tool calls"),
    ],
)
def test_limits(sandbox, source, said):
    run = sandbox(sandbox_memory_mb=300, sandbox_disk_mb=5)
    error = run(source).error.lower()
    assert any(words in error for words in said.split("|"))
    assert run("1 + 1").output == "2\n"


@posix
def test_too_many_processes(sandbox):
    result = sandbox(sandbox_trusted=True)(
        "import subprocess\nfor p in [subprocess.Popen(['sleep', '9']) for _ in range(70)]: p.wait()"
    )
    assert "more than 64 processes" in result.error


def test_output_is_capped(sandbox):
    output = sandbox()("for _ in range(20): print('x' * 2**20)").output
    assert len(output) < 17 * 2**20 and output.endswith("was dropped.]")


def test_chance_is_seeded(sandbox):
    source = "import random, numpy as np\nrandom.random(), np.random.rand(), np.random.default_rng().random(), {'a', 'b'}"
    first = sandbox()(source)
    assert first.error is None and first == sandbox()(source)


def test_when_memory_runs_short_the_largest_sandbox_goes(sandbox, monkeypatch):
    monkeypatch.setattr("agent.sandbox.resources.shared_memory", lambda: 400 * 2**20)
    small, large = sandbox(), sandbox()
    small("kept = b'x' * 150 * 2**20")
    assert "ran short of memory" in large("import time; held = b'x' * 300 * 2**20; time.sleep(30)").error
    assert small("print(len(kept) >> 20)").output == "150\n"


def test_a_printed_table_keeps_its_columns_and_long_cells(sandbox):
    made = "import bs4, pandas as pd; df = pd.DataFrame({f'c{n}': [f'{n}' * 70] for n in range(30)})"
    output = sandbox()(f"{made}; print(df); df.to_markdown()").output
    assert output.count("29" * 70) == 2 and "..." not in output


def test_a_failed_step_does_not_silence_the_next(sandbox):
    run = sandbox()
    assert run("import io, sys; sys.stdout = io.StringIO(); echo = [1]; 1 / 0").error
    assert run("print(echo)  # from echo(1)").output == "[1]\n"


def test_narrow_floats_gain_no_digits(sandbox):
    run = sandbox()
    assert run("import numpy as np; final_answer(np.float32([0.1, 0.2]))").answer == [0.1, 0.2]
    assert run("final_answer(np.float32(0.1))").answer == 0.1
