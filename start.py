"""Sets gaia-agent up in .venv, if need be, and runs it. It needs nothing but Python 3.11 or later.

python start.py              open the page
python start.py test         run the tests; further arguments go to pytest
python start.py ask "..."    any other gaia-agent command
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / "python")
_ON_ALL_CORES = ("-n", "auto", "--dist", "worksteal")


def install(target: str) -> None:
    """Skipped while the dependencies are those that were last installed."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    stamp = VENV / f"installed-{hashlib.sha256(wanted + target.encode()).hexdigest()[:12]}"
    if stamp.exists():
        return None
    print(f"Installing into {VENV}. This happens once, and takes a few minutes.", file=sys.stderr)
    if not any(PROGRAMS.glob("pip*")):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--editable", target]
    # Some platforms have no wheel of a locked version. They get the newest that has one.
    for options in (["--constraint", "requirements.txt", "--only-binary", ":all:"], ["--prefer-binary"]):
        if subprocess.run([*pip, *options], cwd=ROOT, stdout=sys.stderr).returncode == 0:
            return stamp.touch()
    sys.exit("The installation failed, for the reason above. Run this again to retry.")


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("gaia-agent needs Python 3.11 or later. Install it from python.org, and run this with it.")
    testing = arguments[:1] == ["test"]
    install(".[dev]" if testing else ".")
    if testing:
        process = subprocess.Popen([PYTHON, "-m", "pytest", *_ON_ALL_CORES, *arguments[1:]], cwd=ROOT)
    else:
        process = subprocess.Popen([PYTHON, "-P", "-m", "cli", *(arguments or ["ui"])])
    while True:
        try:
            return process.wait()
        except KeyboardInterrupt:  # it gets the same Ctrl-C, and saves its work first
            continue


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
