"""Letting replicas that share a core take long turns on it."""

import ctypes
import os
import platform
import struct

SCHED_SETATTR = {("Linux", "x86_64"): 314, ("Linux", "aarch64"): 274}  # Python has no wrapper for this system call
TURN_NANOSECONDS = 50_000_000


def take_long_turns() -> None:
    """For this thread. Each switch empties the processor's caches, which slows a sampler by a sixth at the usual 3 ms.

    Linux grants it from 6.12 on, without privileges. Anywhere else nothing changes.
    """
    if (number := SCHED_SETATTR.get((platform.system(), platform.machine()))) is not None:
        # struct sched_attr: size, policy, flags, nice, priority, runtime, deadline, period
        request = struct.pack("IIQiIQQQ", 48, os.sched_getscheduler(0), 0, os.nice(0), 0, TURN_NANOSECONDS, 0, 0)
        ctypes.CDLL(None).syscall(number, 0, request, 0)
