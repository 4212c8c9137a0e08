"""Time and disk space of a first start, with cold caches: python -m benchmarks.install [COMMIT ...]

Each commit is cloned into a temporary folder. Your own pip settings apply. It runs on Linux and macOS.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
SANDBOX_IMPORTS = "import matplotlib.pyplot, networkx, pandas, scipy.stats, sympy, pdfplumber"


def measure(command: list[str], folder: Path, environment: dict[str, str]) -> str:
    """Run a command, and return its time on the clock and on the CPU."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.monotonic()
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    seconds = time.monotonic() - start
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if result.returncode:
        sys.exit(result.stderr)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return f"{seconds:.1f} s, CPU {cpu:.1f} s"


def megabytes(folder: Path) -> int:
    """Return the disk space that a folder takes. Hard links count once."""
    return int(subprocess.check_output(["du", "-sm", folder], text=True).split()[0])


def report(commit: str, scratch: Path) -> None:
    clone = scratch / "clone"
    caches = scratch / "caches"
    caches.mkdir()
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    subprocess.run(["git", "checkout", "--quiet", "--detach", commit], cwd=clone, check=True)
    environment = {name: value for name, value in os.environ.items() if name != "UV_CACHE_DIR"}
    environment |= {"PIP_CACHE_DIR": str(caches / "pip"), "XDG_CACHE_HOME": str(caches)}
    start = [getattr(sys, "_base_executable", sys.executable), "start.py", "--help"]
    python = str(clone / ".venv" / "bin" / "python")

    print(commit)
    print("  set-up:", measure(start, clone, environment))
    print(f"  disk: {megabytes(clone / '.venv')} MB in .venv, {megabytes(caches)} MB in caches")
    print("  the next start:", measure(start, clone, environment))
    # As in the sandbox, -B keeps Python from writing byte-code.
    print("  the sandbox's imports:", measure([python, "-B", "-c", SANDBOX_IMPORTS], clone, environment))
    print("  the page's first imports:", measure([python, "-c", "import ui.page"], clone, environment))


if __name__ == "__main__":
    for name in sys.argv[1:] or ["HEAD"]:
        with tempfile.TemporaryDirectory() as temporary:
            report(name, Path(temporary))
