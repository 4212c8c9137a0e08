"""The child process. It confines itself, then runs the parent's code or parser calls, one at a time."""

import importlib
import os
import sys
import threading
from typing import Any

from agent.sandbox.confine import confine
from agent.sandbox.confine.health import failed_checks
from agent.sandbox.notebook import Notebook, describe_error
from agent.sandbox.parent import Parent
from agent.sandbox.wire import WireMessage
from tools.support.context import ToolError


def main() -> None:
    """Serve the parent until it ends this process."""
    parent = Parent()
    rules = parent.receive()
    protections = confine(**rules)
    pid = os.getpid()
    parent.send(op="ready", pid=pid, protections=protections)
    sys.set_int_max_str_digits(0)  # lifts the limit on printing large numbers
    threading.Thread(target=parent.listen, daemon=True).start()
    notebook = Notebook(parent, rules["restricted"])
    while request := parent.requests.get():
        if request["op"] == "run":
            result = notebook.run(request)
        elif request["op"] == "check":
            result = {"failed": failed_checks()}
        else:
            result = _call(request["function"], request["arguments"])
        if os.getpid() != pid:  # the code forked, and this is the copy
            os._exit(0)
        parent.mark_output(request["marker"])
        parent.send(op="done", **result)


def _call(function: str, arguments: dict[str, Any]) -> WireMessage:
    """Call `"module:function"`, and return its `value` or an `error` for the model."""
    module_name, function_name = function.split(":")
    try:
        module = importlib.import_module(module_name)
        value = getattr(module, function_name)(**arguments)
    except ToolError as error:
        return {"error": str(error)}
    except ImportError as error:
        return {"error": f"{function} did not load ({error}). It must be under tools/, or installed."}
    except MemoryError:
        return {"error": "The file needs more memory than SANDBOX_MEMORY_MB allows."}
    except Exception as error:
        return {"error": f"The file could not be read, and may be damaged ({describe_error(error)})."}
    return {"value": value}
