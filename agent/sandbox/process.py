"""Starts one confined child process, talks to it, watches it and kills it."""

import contextlib
import ctypes
import math
import os
import queue
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from agent.sandbox import wire
from agent.sandbox.environment import environment, installed_software
from agent.sandbox.printed import PrintedOutput
from agent.sandbox.resources import ResourceLimits
from agent.sandbox.wire import WireMessage
from common import MEGABYTE, descendants, kill_all, kill_tree, wait
from settings import Settings, UserError

if sys.platform == "win32":
    from agent.sandbox.confine import windows

START_SECONDS = 120
_MAX_MESSAGE_BYTES = 256 * MEGABYTE
_MAX_UNREAD_MESSAGES = 8  # then the child has to wait, so that it cannot fill our memory
_WATCH_SECONDS = 0.25
_MAX_QUOTED_CHARS = 500
_PR_SET_DUMPABLE = 4

_ROOT = Path(__file__).resolve().parents[2]
# The child's program. Our own folder is on its path only while the worker is being imported.
_START = (
    "import sys; sys.path.insert(0, sys.argv.pop()); from agent.sandbox.worker import main; "
    "del sys.path[0]; main()"
)


@dataclass(frozen=True)
class Confinement:
    """How a process is confined. level.py decides that."""

    protections: tuple[str, ...]
    """The kernel's protections to apply."""
    guard_files: bool
    """Whether Python itself refuses sockets and outside files."""
    restricted: bool
    """Whether Python itself refuses programs and native code."""
    is_trial: bool = False
    """Whether it may start although a protection fails its probe."""


class ConfinedProcess:
    """A Python process that can use its workspace and the installed software, and nothing else.

    Four threads serve it. They write its input, read its messages, read what it prints, and watch its
    memory and files. Creating one waits until it is confined, and raises UserError if that fails.
    """

    def __init__(
        self,
        workspace: Path,
        settings: Settings,
        confinement: Confinement,
        also_readable: tuple[Path, ...] = (),
        temporary: bool = True,
    ) -> None:
        """A workspace that is not `temporary` is the user's own folder, whose size is not watched."""
        self._workspace = workspace
        self._temporary = temporary
        self._inbox: queue.Queue[WireMessage] = queue.Queue(_MAX_UNREAD_MESSAGES)
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._printed = PrintedOutput()
        self._ended = threading.Event()
        self._reason_for_ending = ""
        self._killing = threading.Lock()
        self._cleanup = contextlib.ExitStack()

        self._popen = self._start(confinement)
        self._start_threads(settings)
        self._send_rules(settings, confinement, also_readable)
        ready = self._wait_until_confined()
        self._worker = psutil.Process(ready["pid"])  # on Windows, our child may only be a venv's launcher
        self.protections: tuple[str, ...] = tuple(ready["protections"])
        """Those that passed their probes."""
        if self.protections != confinement.protections and not confinement.is_trial:
            self.kill()
            raise UserError("The sandbox could not be confined as it was before. Start gaia-agent again.")

    @property
    def alive(self) -> bool:
        return not self._ended.is_set()

    def send(self, **message: Any) -> None:
        """Send a message, without waiting for the child to read it."""
        self._outbox.put(wire.encode(message))

    def request(self, **message: Any) -> None:
        """Send work that the child answers with a `done` message."""
        self._printed.expect_marker()
        self.send(marker=self._printed.marker, **message)

    def receive(self, seconds: float = math.inf) -> WireMessage:
        """Return the child's next message, or an empty one if none comes in time.

        The last message is always `{"op": "ended", "reason": ...}`.
        """
        if wait(self._inbox, seconds=seconds):
            return self._inbox.get()
        return {}

    def take_output(self) -> str:
        """Return what was printed since the last call. Call it when a request or the child has ended."""
        return self._printed.take()

    def interrupt(self) -> None:
        """Raise KeyboardInterrupt in the running step and end the programs that it started."""
        programs = []
        if sys.platform == "win32":  # it has no signal for one process, so the worker raises its own
            self.send(op="interrupt")
        else:
            self._popen.send_signal(signal.SIGINT)
            programs += self._family()
        programs += descendants(self._worker)  # these may have left the session
        kill_all(programs, except_pid=self._worker.pid)

    def signal_member(self, pid: int, number: int) -> bool:
        """Signal a process of this sandbox. Return False if `pid` belongs to a process outside it."""
        for process in self._family():
            if process.pid == pid:
                with contextlib.suppress(psutil.Error):
                    process.send_signal(number)
                return True
        return pid > 0 and not psutil.pid_exists(pid)

    def kill(self, reason: str = "it was closed") -> None:
        """End the child and all that it started. The reason completes the words "It ended because"."""
        with self._killing:
            if not self.alive:
                return
            self._reason_for_ending = reason
            self._ended.set()
            kill_tree(self._popen, self._family())
            self._outbox.put(b"")  # ends the thread that writes
            self._cleanup.close()

    def close(self) -> None:
        self.kill()

    def _start(self, confinement: Confinement) -> "subprocess.Popen[bytes]":
        """Start the child, in such a way that it does not outlive us."""
        if sys.platform == "linux" and "landlock" not in confinement.protections and not confinement.is_trial:
            ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)  # closes our /proc/<pid>/environ and mem
        if sys.platform == "win32" and "low_integrity" in confinement.protections:
            with contextlib.suppress(OSError):  # then it cannot write, and level.py does without
                windows.open_to_low_integrity(self._workspace)
        inherited: list[int] = []
        if sys.platform == "linux":
            childs_end, our_end = os.pipe()
            self._cleanup.callback(os.close, childs_end)
            self._cleanup.callback(os.close, our_end)
            inherited.append(childs_end)
        popen = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(_ROOT)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=self._workspace,
            env=environment(self._workspace, self._temporary),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # the user's console stays out of reach
            pass_fds=inherited,
        )
        if sys.platform == "win32":
            with contextlib.suppress(OSError):  # without this, it still ends when its input closes
                self._cleanup.enter_context(windows.end_with_this_process(popen.pid))
        if sys.platform == "linux":
            import fcntl

            # The kernel kills the whole group when our end closes, so nothing outlives a `kill -9` of us.
            fcntl.fcntl(childs_end, fcntl.F_SETOWN, -popen.pid)
            fcntl.fcntl(childs_end, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(childs_end, fcntl.F_SETFL, os.O_ASYNC)
        return popen

    def _start_threads(self, settings: Settings) -> None:
        watched_folder = self._workspace if self._temporary else None
        limits = ResourceLimits(watched_folder, settings)
        threading.Thread(target=self._read_messages, daemon=True).start()
        threading.Thread(target=self._printed.collect, args=[self._popen.stderr], daemon=True).start()
        threading.Thread(target=self._write_messages, daemon=True).start()
        threading.Thread(target=self._watch, args=[limits], daemon=True).start()

    def _send_rules(
        self, settings: Settings, confinement: Confinement, also_readable: tuple[Path, ...]
    ) -> None:
        """Send the first message, which the child passes to `confine` as its arguments."""
        readable = installed_software() + [str(path) for path in also_readable]
        self.send(
            workspace=str(self._workspace),
            readable=readable,
            protections=confinement.protections,
            guard_files=confinement.guard_files,
            restricted=confinement.restricted,
            memory_bytes=settings.sandbox_memory_mb * MEGABYTE,
            file_bytes=settings.sandbox_disk_mb * MEGABYTE,
        )

    def _wait_until_confined(self) -> WireMessage:
        """Return the child's `ready` message. Raise UserError if the process did not start."""
        message = self.receive(START_SECONDS)
        if not message:
            self.kill()
            raise UserError(f"The sandbox did not start within {START_SECONDS} s.")
        if message["op"] != "ready":
            last_output = self.take_output()[-_MAX_QUOTED_CHARS:]
            raise UserError(f"The sandbox could not start: {last_output or message['reason']}")
        return message

    def _write_messages(self) -> None:
        assert self._popen.stdin
        with contextlib.suppress(OSError), self._popen.stdin as pipe:
            while line := self._outbox.get():
                pipe.write(line)
                pipe.flush()

    def _read_messages(self) -> None:
        assert self._popen.stdout
        with self._popen.stdout as pipe, contextlib.suppress(Exception):  # the child may write anything
            while self.alive:
                line = pipe.readline(_MAX_MESSAGE_BYTES)
                self._deliver(wire.decode(line))
        self.kill("it crashed or exited")
        with contextlib.suppress(queue.Empty):
            while self._inbox.full():  # there may be no reader, and the last message must still fit
                self._inbox.get_nowait()
        self._inbox.put({"op": "ended", "reason": self._reason_for_ending})

    def _deliver(self, message: WireMessage) -> None:
        """Put a message in the inbox when there is space, unless the child ends first."""
        while self.alive:
            with contextlib.suppress(queue.Full):
                self._inbox.put(message, timeout=_WATCH_SECONDS)
                return

    def _watch(self, limits: ResourceLimits) -> None:
        with contextlib.closing(limits):
            while not self._ended.wait(_WATCH_SECONDS):
                reason = limits.reason_to_end(self._family())
                if reason:
                    self.kill(reason)

    def _family(self) -> list[psutil.Process]:
        """Return the child and the processes that it started: its session, or on Windows its descendants."""
        family = []
        if sys.platform == "win32":
            with contextlib.suppress(psutil.Error):
                child = psutil.Process(self._popen.pid)
                family = [child, *descendants(child)]
        else:
            for pid in psutil.pids():
                with contextlib.suppress(psutil.Error, OSError):
                    if pid and os.getsid(pid) == self._popen.pid:
                        family.append(psutil.Process(pid))
        return family
