"""Sets up a Python that the model's code has started. If it is `pip install`, the app does the work."""

import functools
import json
import os
import re
import sys
from typing import Any

import sandbox_hooks
import sandbox_mailbox
import sandbox_packages
import sandbox_pools

_PIP_PROGRAM = r"(^|^-m|[/\\])pip[\d.]*(\.exe)?$"  # pip3, -mpip, or a path that ends in one


def _ask_app(name: str, *args: Any) -> Any:
    request = json.dumps({"name": name, "args": args, "kwargs": {}})
    return json.loads(sandbox_mailbox.exchange(request.encode()))


def _is_pip() -> bool:
    program = sys.argv[0]
    if program == "-m":  # the module's name is not in `argv` yet
        program = sys.orig_argv[-len(sys.argv)]
    return bool(re.search(_PIP_PROGRAM, program))


def _is_readable(folder: str) -> bool:
    try:
        os.scandir(folder).close()
    except OSError as error:
        return not isinstance(error, PermissionError)
    return True


def _set_up() -> None:
    if _is_pip():
        if "install" in sys.argv:
            sys.argv.remove("install")
            exit_code = sandbox_packages.pip_install(_ask_app, sys.argv[1:])
            os._exit(exit_code)
        # `pip list` would fail at the app's own folder.
        sys.path[:] = [folder for folder in sys.path if _is_readable(folder)]
    sandbox_packages.install_on_import(_ask_app)
    sandbox_pools.allow_pools(sandbox_hooks.after_import, functools.partial(_ask_app, sandbox_pools.SIGNAL))


if sandbox_mailbox.VARIABLE in os.environ:
    _set_up()
