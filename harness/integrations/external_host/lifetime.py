"""Makes sure that no process which the agent starts outlives the run."""

import os
import signal
import sys

_OWN_PROCESS_GROUP = 0


def end_with_children() -> None:
    """End this process, and all that it started."""
    if sys.platform != "win32":
        os.killpg(_OWN_PROCESS_GROUP, signal.SIGKILL)
    os._exit(1)


def tie_children_to_this_process() -> None:
    """Have Windows, which cannot kill a process group, end this process's children when it ends."""
    if sys.platform == "win32":
        import ctypes

        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))  # it stays open until this process ends

        # A JOBOBJECT_EXTENDED_LIMIT_INFORMATION, as 32-bit words.
        is_64_bit = ctypes.sizeof(ctypes.c_void_p) == 8
        word_count = 36 if is_64_bit else 28
        limits = (ctypes.c_uint32 * word_count)()
        limit_flags = 4
        kill_on_job_close = 0x2000
        limits[limit_flags] = kill_on_job_close
        extended_limit_information = 9
        kernel.SetInformationJobObject(job, extended_limit_information, limits, ctypes.sizeof(limits))

        this_process = ctypes.c_void_p(-1)
        kernel.AssignProcessToJobObject(job, this_process)
