"""Sets gaia-agent up in .venv, if need be, and runs it. It needs nothing but Python 3.11 or later.

python start.py              open the page
python start.py test         run the tests; further arguments go to pytest
python start.py install      install again, with the Python that runs this
python start.py ask "..."    any other gaia-agent command
"""

from __future__ import annotations  # so that an older Python gets as far as the message

import os
import subprocess
import sys

_ON_ALL_CORES = ("-n", "auto", "--dist", "worksteal")


def main(arguments: list[str]) -> int:
    """Do what the command line asks, and return the exit code."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("gaia-agent needs Python 3.11 or later. Install it from python.org, and run this with it.")
    if sys.maxsize < 2**32:
        sys.exit("gaia-agent needs a 64-bit Python. Install one from python.org, and run this with it.")
    from machine import set_up

    if arguments == ["install"]:
        exit_code = set_up.ensure(again=True)
        if exit_code == 0:
            print("It is installed. Next: python start.py doctor")
        return exit_code
    testing = arguments[:1] == ["test"]
    exit_code = set_up.ensure(for_tests=testing)
    if exit_code != 0:
        return exit_code
    if testing:
        os.chdir(set_up.VENV.path.parent)
        return hand_over([set_up.VENV.python, "-m", "pytest", *_ON_ALL_CORES, *arguments[1:]])
    if not arguments:
        arguments = ["ui"]
    return hand_over([set_up.VENV.python, "-P", "-m", "cli", *arguments])


def hand_over(command: list[str]) -> int:
    """Run the command in place of this program, so that a signal that is meant for one reaches the other."""
    if sys.platform != "win32":
        os.execv(command[0], command)
    process = subprocess.Popen(command)
    while True:
        try:
            return process.wait()
        except KeyboardInterrupt:  # it gets the same Ctrl-C, and saves its work first
            continue


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
