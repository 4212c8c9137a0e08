"""Where the kernel does not confine files, the code can do less, and still does its work.

Every target is a file, server or process that the test made.
"""

import os
import shutil

import pytest

from agent.sandbox import refusals
from settings import Settings
from tests.fakes.model import code, final
from tests.platforms import WINDOWS, needs_posix

pytestmark = pytest.mark.usefixtures("without_landlock")


@pytest.fixture
def dotenv(tmp_path):
    path = tmp_path / "private" / ".env"
    path.parent.mkdir()
    path.write_text("NOTE=private-words\n")
    return path


@pytest.fixture
def show(dotenv):
    """The command that prints the file."""
    return ["cmd", "/c", "type", str(dotenv)] if WINDOWS else ["cat", str(dotenv)]


def assert_refused(run, sources, said):
    for source in sources:
        result = run(source)
        assert said in str(result.error) and "private-words" not in result.output, (source, result)


def test_no_program_starts(sandbox, show):
    run = sandbox()
    run(f"import asyncio, os, subprocess, sys; show = {show!r}; line = ' '.join(show)")
    sources = [
        "subprocess.run(show)",
        "subprocess.run(line, shell=True)",
        "subprocess.getoutput(line)",
        "subprocess.Popen([sys.executable, '-I', '-c', 'print(1)'])",
        "os.system(line)",
        "os.system('python -V && ' + line)",
        "os.popen(line).read()",
        "os.execvp(show[0], show)",
        "asyncio.run(asyncio.create_subprocess_exec(*show))",
    ]
    if WINDOWS:
        sources += [
            "os.startfile(show[-1])",
            "os.spawnv(os.P_WAIT, os.environ['COMSPEC'], show)",
            "import _winapi; _winapi.CreateProcess(None, line, None, None, False, 0, None, None, None)",
            "import multiprocessing; multiprocessing.Process().start()",
        ]
    else:
        sources += ["os.posix_spawnp(show[0], show, {})", "subprocess.run(['stockfish'], executable='cat')"]
    assert_refused(run, sources, "Programs cannot be started here")


def test_no_native_code_is_called(sandbox):
    run = sandbox()
    library = "'msvcrt'" if WINDOWS else "None"
    run("import ctypes, os, shutil, sqlite3, markupsafe._speedups as compiled")
    sources = [
        f"ctypes.CDLL({library})",
        "ctypes.pythonapi.PyRun_SimpleString",
        "ctypes.string_at(id(1))",
        "import cffi",
        "import psutil",
        f"open('helper.py', 'w').write('import ctypes; ctypes.CDLL(%r)' % {library}); import helper",
        "shutil.copy(compiled.__file__, '.'); import _speedups",
    ]
    if WINDOWS:
        sources += ["import winreg; winreg.OpenKey(winreg.HKEY_CURRENT_USER, 'Environment')"]
    else:
        sources += ["import numpy; numpy.ctypeslib.load_library('_speedups', '.')"]
    assert_refused(run, sources, "Native code cannot be used here")


def test_python_reaches_no_outside_file(sandbox, dotenv):
    run = sandbox()
    run(f"import os, pathlib, shutil, sqlite3; file = {str(dotenv)!r}")
    sources = [
        "print(open(file).read())",
        "shutil.copy2(file, 'copy')",
        "shutil.copytree(os.path.dirname(file), 'copies')",
        "os.listdir(os.path.dirname(file))",
        "sqlite3.connect(file)",
        "sqlite3.connect(pathlib.Path(file).as_uri() + '?mode=ro', uri=True)",
        "os.remove(file)",
        "os.chmod(file, 0o444)",
        "os.link(file, 'link')",
    ]
    assert_refused(run, sources, "Permission denied")
    assert run("print(sqlite3.connect(':memory:').execute('select 7').fetchone())").output == "(7,)\n"


def test_python_reaches_no_socket_or_other_process(sandbox, serve):
    server = serve(lambda request: "reached")
    run = sandbox()
    run(f"import asyncio, os, socket; address = '127.0.0.1', {server.host.split(':')[1]}")
    sources = [
        "asyncio.run(asyncio.open_connection(*address))",
        "def socketpair(): socket.socket().connect(address)\nsocketpair()",
        "socket.gethostbyname('localhost')",
    ]
    assert_refused(run, sources, "Operation not permitted")
    assert_refused(run, [f"os.kill({os.getpid()}, 0)"], "cannot be signalled")
    assert not server.requests


def test_the_libraries_and_the_readers_still_work(sandbox, context):
    result = sandbox()(
        "import pandas, scipy.integrate, pypdf, pypdfium2, mimetypes, platform, matplotlib.pyplot as plt\n"
        "plt.title('Oban'); plt.savefig('a.pdf'); platform.platform(), mimetypes.guess_type('a.csv')\n"
        "final_answer([pypdfium2.PdfDocument('a.pdf')[0].get_textpage().get_text_range().split()[-1],"
        " round(scipy.integrate.quad(lambda x: x, 0, 2)[0])])"
    )
    assert (result.error, result.answer) == (None, ["Oban", 2])
    assert context.isolated("copy:deepcopy", x=[1]) == [1]


SCRIPT = """
import os, sys
print(__name__, sys.argv, input(), os.path.basename(os.getcwd()), os.environ.get("PORT_NAME"))
print("careful", file=sys.stderr)
sys.exit(3)
"""


def test_a_script_runs_as_python_would_run_it(sandbox):
    run = sandbox()
    run(f"import os, subprocess, sys; os.mkdir('sub'); open('sub/a.py', 'w').write({SCRIPT!r})")
    result = run(
        "done = subprocess.run([sys.executable, '-u', 'a.py', 'é b'], input='oak', capture_output=True,"
        " text=True, cwd='sub', env={'PORT_NAME': 'Oban'}, timeout=50)\n"
        "final_answer([done.stdout, done.stderr, done.returncode])"
    )
    assert result.answer == ["__main__ ['a.py', 'é b'] oak sub Oban\n", "careful\n", 3]
    assert run("subprocess.check_output('python3 -c \"print(6 * 7)\"', shell=True)").output == "b'42\\n'\n"
    run("open('b.py', 'w').write('print(1)\\n1 / 0')")
    printed = run("os.system('python b.py')").output
    assert printed.startswith('1\nTraceback (most recent call last):\n  File "b.py", line 2')
    assert printed.endswith("ZeroDivisionError: division by zero\n1\n")


def test_a_script_is_restricted_too_and_can_time_out(sandbox, dotenv, show):
    run = sandbox()
    run("import subprocess; python = lambda source, **more: subprocess.run(['python', '-c', source], **more)")
    assert "Permission denied" in run(f"python({f'print(open({str(dotenv)!r}).read())'!r})").output
    assert "cannot be started" in run(f"python({f'import subprocess; subprocess.run({show!r})'!r})").output
    assert "cannot start another" in run("""python("import os; os.system('python -V')")""").output
    assert "TimeoutExpired" in run("python('while True: pass', timeout=0.2)").error


@needs_posix("fork")
def test_pools_still_work(sandbox):
    source = "import multiprocessing\nwith multiprocessing.Pool(2) as pool: print(pool.map(abs, [-2, 3]))"
    assert sandbox()(source).output == "[2, 3]\n"


@needs_posix("program that a job would allow")
def test_a_listed_program_starts(sandbox, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    shutil.copy(shutil.which("echo"), tmp_path / "bin" / "stockfish")
    monkeypatch.setattr("agent.sandbox.environment._PROGRAMS", str(tmp_path / "bin"))
    run = sandbox()
    assert run("import subprocess; _ = subprocess.run(['stockfish', 'uciok'])").output == "uciok\n"
    assert_refused(run, ["subprocess.run('stockfish', env={'LD_PRELOAD': 'own.so'})"], "cannot be started")


def test_the_prompt_and_the_refusals_say_so(model, solve, show):
    fake = model(code(f"import subprocess; subprocess.run({show!r})"), code("import cffi"), final(1))
    solve(fake.settings())
    assert "no shell, ctypes or other programs" in str(fake.bodies[0])
    assert refusals.advice("no_programs", Settings()) in fake.last_message(1)
    assert refusals.advice("no_native_code", Settings()) in fake.last_message(2)
    assert "private-words" not in str(fake.bodies)


def test_one_setting_lifts_it(model, solve):
    program = "import ctypes, os, sys; os.system('echo started'); ctypes.pythonapi.Py_IsInitialized()"
    fake = model(code(program), final(1))
    solve(fake.settings(sandbox_trusted=True))
    assert fake.last_message(1).split() == ["Observation:", "started", "1"]
    assert "no shell" not in str(fake.bodies[0])


def test_a_reply_is_not_among_the_files_that_the_code_wrote(model, solve, serve, tmp_path):
    site = serve(lambda request: "oak")
    program = f"import requests; kept = requests.get({site.url!r}, stream=True); open('own.txt', 'w').close()"
    fake = model(code(program), final(1))
    result = solve(fake.settings(allowed_private_hosts=site.host), output_folder=tmp_path / "out")
    assert [file.name for file in result.files] == ["own.txt"]
