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


def _call(name: str, *args: Any) -> Any:
    request = json.dumps({"name": name, "args": args, "kwargs": {}})
    return json.loads(sandbox_mailbox.exchange(request.encode()))


def _is_pip() -> bool:
    program = sys.orig_argv[-len(sys.argv)] if sys.argv[0] == "-m" else sys.argv[0]
    return bool(re.search(r"(^|^-m|[/\\])pip[\d.]*(\.exe)?$", program))


def _is_readable(folder: str) -> bool:
    try:
        os.scandir(folder).close()
    except OSError as error:
        return not isinstance(error, PermissionError)
    return True


if sandbox_mailbox.VARIABLE in os.environ:
    if _is_pip():
        if "install" in sys.argv:
            sys.argv.remove("install")
            os._exit(sandbox_packages.pip_install(_call, sys.argv[1:]))
        sys.path[:] = filter(_is_readable, sys.path)  # `pip list` would fail at the app's own folder
    sandbox_packages.install_on_import(_call)
    sandbox_pools.allow_pools(sandbox_hooks.after_import, functools.partial(_call, sandbox_pools.SIGNAL))
