"""A Windows job object, which keeps track of a process's descendants, even orphaned ones."""

import ctypes
import struct
import sys
import time
from ctypes import wintypes

assert sys.platform == "win32"

_kernel = ctypes.WinDLL("kernel32")
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = wintypes.HANDLE

_SET_QUOTA_AND_TERMINATE = 0x0101
_KILL_ON_JOB_CLOSE = 0x2000
# The classes of information, and their C structures. "x" skips a byte that we do not need.
_ACCOUNTING = 1
_ACTIVE_PROCESSES = struct.Struct("40xL4x")
_EXTENDED_LIMITS = 9
_LIMIT_FLAGS = struct.Struct("16xL2NLN2L6Q4N")


class WindowsJob:
    """Holds a process and all that it starts. Windows kills them if this process ends first."""

    def __init__(self, pid: int) -> None:
        self._handle = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        other_fields = [0] * 16
        limits = _LIMIT_FLAGS.pack(_KILL_ON_JOB_CLOSE, *other_fields)
        _kernel.SetInformationJobObject(self._handle, _EXTENDED_LIMITS, limits, len(limits))
        process = wintypes.HANDLE(_kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
        _kernel.AssignProcessToJobObject(self._handle, process)  # if it fails, the job is empty
        _kernel.CloseHandle(process)

    def kill(self, timeout: float) -> None:
        """Kill the processes and wait for them. Until they exit, their files cannot be removed."""
        _kernel.TerminateJobObject(self._handle, 1)
        deadline = time.monotonic() + timeout
        while self._count_processes() and time.monotonic() < deadline:
            time.sleep(0.01)
        _kernel.CloseHandle(self._handle)

    def _count_processes(self) -> int:
        data = ctypes.create_string_buffer(_ACTIVE_PROCESSES.size)
        _kernel.QueryInformationJobObject(self._handle, _ACCOUNTING, data, len(data), None)
        return int(_ACTIVE_PROCESSES.unpack(data.raw)[0])
