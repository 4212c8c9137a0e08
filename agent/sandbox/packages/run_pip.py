"""A script that runs pip so that it starts no process, and does not outlive the app."""

import os
import runpy
import shutil
import sys
import threading
from pathlib import Path
from typing import Any

_STDIN = 0


def refuse_processes(event: str, _: tuple[Any, ...]) -> None:
    """Stop pip from building a package. --only-binary misses a dependency that a wheel names by URL."""
    if event == "subprocess.Popen":
        raise PermissionError("only wheels are installed")


def end_with_the_app(pipe: int) -> None:
    """Wait until the app's end of the pipe closes. Then delete the unfinished work, and exit."""
    os.read(pipe, 1)
    unfinished = [Path.cwd()]
    if "--target" in sys.argv:
        target = sys.argv[sys.argv.index("--target") + 1]
        unfinished.append(Path(target))
    for folder in unfinished:
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(1)


if __name__ == "__main__":
    # On Windows, loading a library can hang while a thread is reading standard input itself.
    from_app = os.dup(_STDIN)
    os.dup2(os.open(os.devnull, os.O_RDONLY), _STDIN)
    threading.Thread(target=end_with_the_app, args=[from_app], daemon=True).start()
    sys.addaudithook(refuse_processes)
    runpy.run_module("pip", run_name="__main__")
