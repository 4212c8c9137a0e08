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


def _run_pip_install() -> None:
    """Do nothing unless this process is `python -m pip install`, or a `pip install` script."""
    is_module = sys.argv[0] == "-m"
    program = sys.orig_argv[-len(sys.argv)] if is_module else sys.argv[0]
    if re.search(r"(^|^-m|[/\\])pip[\d.]*(\.exe)?$", program) and "install" in sys.argv:
        sys.argv.remove("install")
        os._exit(sandbox_packages.pip_install(_call, sys.argv[1:]))


if sandbox_mailbox.VARIABLE in os.environ:
    _run_pip_install()
    sandbox_packages.install_on_import(_call)
    sandbox_pools.allow_pools(sandbox_hooks.after_import, functools.partial(_call, sandbox_pools.SIGNAL))
