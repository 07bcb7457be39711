"""Caps on a running process's memory and CPU time, as Linux sets and reports them."""

import math
import os
import re
import resource
from pathlib import Path

from vouchflow.base.limits import MIB


def cap(pid, what, most=resource.RLIM_INFINITY):
    """Without `most`, lift it."""
    resource.prlimit(pid, what, (most, resource.RLIM_INFINITY))


def cap_memory_and_time(pid, mib, seconds):
    """Past the first its allocations fail, and past the second it is killed."""
    cap(pid, resource.RLIMIT_DATA, mib * MIB)
    cap(pid, resource.RLIMIT_CPU, math.ceil(cpu_seconds(pid) + seconds))


def cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def peak_mib(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024
