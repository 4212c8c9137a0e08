"""Starts one confined child process, talks to it, watches it and kills it."""

import contextlib
import ctypes
import functools
import os
import queue
import secrets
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
from agent.sandbox.limits import ResourceLimits
from common import kill_tree
from settings import Settings, UserError

if sys.platform == "win32":
    from agent.sandbox.confine import windows

START_SECONDS = 120
MAX_OUTPUT_BYTES = 16 * 2**20
_MAX_MESSAGE_BYTES = 256 * 2**20
_WATCH_SECONDS = 0.25

_ROOT = Path(__file__).resolve().parents[2]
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

    `messages` yields what it sends, and finally `{"op": "ended", "reason": ...}`.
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
        self._workspace, self._temporary = workspace, temporary
        self.messages: queue.Queue[wire.Message] = queue.Queue(maxsize=8)
        self._output = bytearray()
        self._marker = secrets.token_hex(16).encode()
        self._marked, self._ended = threading.Event(), threading.Event()
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._killing = threading.Lock()
        self._reason = ""
        self._cleanup = contextlib.ExitStack()
        if sys.platform == "linux" and "landlock" not in confinement.protections and not confinement.is_trial:
            ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)  # PR_SET_DUMPABLE: closes our /proc/<pid>/environ and mem
        self._popen = self._start(confinement)
        watch = functools.partial(self._watch, ResourceLimits(workspace if temporary else None, settings))
        for job in (self._read_messages, self._read_output, self._write, watch):
            threading.Thread(target=job, daemon=True).start()
        self.send(
            workspace=str(workspace),
            readable=[*installed_software(), *map(str, also_readable)],
            protections=confinement.protections,
            guard_files=confinement.guard_files,
            restricted=confinement.restricted,
            memory_bytes=settings.sandbox_memory_mb * 2**20,
            file_bytes=settings.sandbox_disk_mb * 2**20,
        )
        self.protections = self._wait_until_confined()
        if self.protections != confinement.protections and not confinement.is_trial:
            self.kill()
            raise UserError("The sandbox could not be confined as it was before. Start gaia-agent again.")

    @property
    def alive(self) -> bool:
        return not self._ended.is_set()

    def send(self, **message: Any) -> None:
        self._outbox.put(wire.encode(message))

    def request(self, **message: Any) -> None:
        """Send work that the child answers with a `done` message."""
        self._marked.clear()
        self.send(marker=self._marker.decode(), **message)

    def take_output(self) -> str:
        """Return what was printed since the last call. Call it when a request or the child has ended."""
        self._marked.wait(timeout=2)
        output, self._output = self._output, bytearray()
        text = output[:MAX_OUTPUT_BYTES].replace(self._marker, b"").decode(errors="replace")
        if len(output) > MAX_OUTPUT_BYTES:
            text += f"\n[Output past {MAX_OUTPUT_BYTES >> 20} MB was dropped.]"
        return text.replace("\r\n", "\n")

    def interrupt(self) -> None:
        """Raise KeyboardInterrupt in the running step and end the programs that it started."""
        if sys.platform == "win32":  # it has no signal for one process, so the worker raises its own
            self.send(op="interrupt")
        else:
            self._popen.send_signal(signal.SIGINT)
        for process in self._programs():
            with contextlib.suppress(psutil.Error):
                process.kill()

    def signal_member(self, pid: int, number: int) -> bool:
        """Signal a process of this sandbox. Return False if `pid` belongs to a process outside it."""
        for process in self._family():
            if process.pid == pid:
                with contextlib.suppress(psutil.Error):
                    process.send_signal(number)
                return True
        return pid > 0 and not psutil.pid_exists(pid)

    def kill(self, reason: str = "it was closed") -> None:
        with self._killing:
            if not self.alive:
                return
            self._reason = reason
            self._ended.set()
            kill_tree(self._popen, self._family())
            self._outbox.put(b"")
            self._cleanup.close()

    def close(self) -> None:
        self.kill()

    def _wait_until_confined(self) -> tuple[str, ...]:
        """Return the protections that passed their probes. Raise UserError if the process did not start."""
        try:
            ready = self.messages.get(timeout=START_SECONDS)
        except queue.Empty:
            self.kill()
            raise UserError(f"The sandbox did not start within {START_SECONDS} s.") from None
        if ready["op"] != "ready":
            raise UserError(f"The sandbox could not start: {self.take_output()[-500:] or ready['reason']}")
        self._worker = psutil.Process(ready["pid"])
        return tuple(ready["protections"])

    def _start(self, confinement: Confinement) -> "subprocess.Popen[bytes]":
        if sys.platform == "win32" and "low_integrity" in confinement.protections:
            with contextlib.suppress(OSError):  # then it cannot write, and level.py does without
                windows.open_to_low_integrity(self._workspace)
        lifeline: tuple[int, ...] = os.pipe() if sys.platform == "linux" else ()
        for end in lifeline:
            self._cleanup.callback(os.close, end)
        popen = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, str(_ROOT)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=self._workspace,
            env=environment(self._workspace, self._temporary),
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # the user's console stays out of reach
            pass_fds=lifeline[:1],
        )
        if sys.platform == "win32":
            with contextlib.suppress(OSError):  # without this, it still ends when its input closes
                self._cleanup.enter_context(windows.end_with_this_process(popen.pid))
        if sys.platform == "linux":
            import fcntl

            # The kernel kills the whole group when our end closes, so nothing outlives a `kill -9` of us.
            fcntl.fcntl(lifeline[0], fcntl.F_SETOWN, -popen.pid)
            fcntl.fcntl(lifeline[0], fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(lifeline[0], fcntl.F_SETFL, os.O_ASYNC)
        return popen

    def _write(self) -> None:
        assert self._popen.stdin
        with contextlib.suppress(OSError), self._popen.stdin as pipe:
            while line := self._outbox.get():
                pipe.write(line)
                pipe.flush()

    def _read_messages(self) -> None:
        assert self._popen.stdout
        with self._popen.stdout as pipe, contextlib.suppress(Exception):  # the child may write anything
            while self.alive:
                self._deliver(wire.decode(pipe.readline(_MAX_MESSAGE_BYTES)))
        self.kill("it crashed or exited")
        with contextlib.suppress(queue.Empty):
            while self.messages.full():
                self.messages.get_nowait()
        self.messages.put({"op": "ended", "reason": self._reason})

    def _deliver(self, message: wire.Message) -> None:
        while self.alive:
            with contextlib.suppress(queue.Full):
                return self.messages.put(message, timeout=_WATCH_SECONDS)
        return None

    def _read_output(self) -> None:
        assert self._popen.stderr
        recent = b""
        with self._popen.stderr as pipe:
            while chunk := os.read(pipe.fileno(), 2**16):
                if len(self._output) <= MAX_OUTPUT_BYTES:
                    self._output += chunk
                recent = recent[1 - len(self._marker) :] + chunk
                if self._marker in recent:
                    self._marked.set()
        self._marked.set()

    def _watch(self, limits: ResourceLimits) -> None:
        with contextlib.closing(limits):
            while not self._ended.wait(_WATCH_SECONDS):
                if reason := limits.passed(self._family()):
                    self.kill(reason)

    def _programs(self) -> list[psutil.Process]:
        """Return the processes that the code started. On Windows, our child may only be a venv's launcher."""
        started = [] if sys.platform == "win32" else self._family()
        with contextlib.suppress(psutil.Error):  # these may have left the session
            started += self._worker.children(recursive=True)
        return [process for process in started if process.pid != self._worker.pid]

    def _family(self) -> list[psutil.Process]:
        family = []
        if sys.platform == "win32":
            with contextlib.suppress(psutil.Error):
                leader = psutil.Process(self._popen.pid)
                family = [leader, *leader.children(recursive=True)]
        else:
            for pid in psutil.pids():
                with contextlib.suppress(psutil.Error, OSError):
                    if pid and os.getsid(pid) == self._popen.pid:
                        family.append(psutil.Process(pid))
        return family
