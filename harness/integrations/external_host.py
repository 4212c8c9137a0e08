"""Runs someone else's agent: a line of JSON in for each question, and one out.

It is started as `python -c <this text> module:callable`, perhaps by an older Python in another
environment, so it uses only the standard library.
"""

from __future__ import annotations

import asyncio
import functools
import importlib
import inspect
import json
import os
import queue
import signal
import sys
import threading
import traceback
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

OURS = {
    "agent",
    "agentbeats",
    "cli",
    "common",
    "gaia_client",
    "harness",
    "machine",
    "redaction",
    "scoring",
    "settings",
    "tools",
    "ui",
}


class TheirsFirst:
    """Imports their module when it has the name of one of ours, even a package with no __init__.py."""

    def __init__(self, folders: list[str]) -> None:
        self.folders = folders

    def find_spec(self, name: str, *_: Any, **__: Any) -> Any:
        if name not in OURS or not (spec := PathFinder.find_spec(name, self.folders)):
            return None
        if spec.submodule_search_locations:  # or it would be worked out again from all of sys.path
            spec.submodule_search_locations = list(spec.submodule_search_locations)
        return spec


@functools.lru_cache
def load(target: str) -> Any:
    module, _, name = target.rpartition(":")
    if not (module and name) or "\\" in name or "/" in name:  # the colon may be that of C:\
        raise ValueError("write it as module:callable or path/to/file.py:callable")
    folder = Path.cwd()
    if module.endswith(".py"):
        file = Path(module).resolve(strict=True)
        folder, module = file.parent, file.stem
    sys.path[:] = [str(folder), *filter(None, sys.path)]
    given = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    sys.meta_path.insert(0, TheirsFirst([str(folder), *filter(None, given)]))
    found = functools.reduce(getattr, name.split("."), importlib.import_module(module))
    found = found() if inspect.isclass(found) else found
    if any(kind.__name__ == "MultiStepAgent" for kind in type(found).__mro__):
        found = found.run  # calling a smolagents agent would ask it for a managed agent's long report
    if not callable(found):
        raise TypeError(f"{name} cannot be called")
    return found


def answer(agent: Any, request: dict[str, Any], loop: asyncio.AbstractEventLoop) -> dict[str, Any]:
    """Call the agent with the arguments that it names. Any other file is named in the question."""
    question, files = request["question"], request["files"]
    offered = {"file_path": files[0] if files else None, "file_paths": files, **request["named"]}
    taken = {name: offered[name] for name in inspect.signature(agent).parameters if name in offered}
    untold = [] if "file_paths" in taken else files["file_path" in taken :]
    result = agent(question + "".join(f"\n\nAttached file: {path}" for path in untold), **taken)
    if inspect.isawaitable(result):
        result = loop.run_until_complete(result)
    reply = dict(result) if isinstance(result, dict) and "answer" in result else {"answer": result}
    counts = (
        "steps",
        "tool_calls",
        "input_tokens",
        "output_tokens",
        "cached_tokens",
        "reasoning_tokens",
        "cost",
    )
    text = "" if reply["answer"] is None else str(reply["answer"])
    return {"answer": text, **{name: reply[name] for name in counts if reply.get(name) is not None}}


def listen(pipe: Any, requests: queue.Queue[bytes]) -> None:
    """Queue the runner's requests. When the runner ends, end this process and all that it started."""
    for line in pipe:
        requests.put(line)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def tie_children_to_this_process() -> None:
    """Have Windows, which cannot kill a process group, end this process's children when it ends."""
    if sys.platform == "win32":
        import ctypes

        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))  # it stays open until this process ends
        is_64_bit = ctypes.sizeof(ctypes.c_void_p) == 8
        limits = (ctypes.c_uint32 * (36 if is_64_bit else 28))()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
        limits[4] = 0x2000  # LimitFlags: JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        extended_limit_information = 9
        kernel.SetInformationJobObject(job, extended_limit_information, limits, ctypes.sizeof(limits))
        this_process = ctypes.c_void_p(-1)
        kernel.AssignProcessToJobObject(job, this_process)


def main() -> None:
    tie_children_to_this_process()
    target = sys.argv.pop()
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what the agent prints must not pass for a reply
    requests: queue.Queue[bytes] = queue.Queue()
    threading.Thread(target=listen, args=(incoming, requests), daemon=True).start()
    asyncio.set_event_loop(loop := asyncio.new_event_loop())
    while True:
        request = json.loads(requests.get())
        try:
            agent = load(target)
            reply = answer(agent, request, loop) if request else {}
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            traceback.print_list([frame for frame in frames if not frame.filename.startswith("<")])  # theirs
            reply = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(reply, default=str), file=outgoing, flush=True)


if __name__ == "__main__":
    main()
