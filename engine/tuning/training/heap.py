"""Keeping a step's memory for the next step, on a CPU under glibc.

Left alone, glibc gives the tensors back to the system, and a third of each step goes on getting them again.
"""

import ctypes
import platform

import psutil

from engine.tuning.training.memory import Plan

_MOST = 1.4  # times the planned memory
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


class Heap:
    def __init__(self, plan: Plan) -> None:
        # With no room above what a step needs, it would all be given back at every step.
        self._limit = min(_MOST * plan.memory, (plan.memory + plan.device.free_memory) / 2)
        self._glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
        if self._glibc:
            self._glibc.mallopt(_M_TRIM_THRESHOLD, -1)
            self._glibc.mallopt(_M_MMAP_MAX, 0)

    def hold_to_limit(self) -> None:
        """No two steps have the same shapes, so the kept memory splinters and would grow without end."""
        used = psutil.Process().memory_info()
        if self._glibc and used.rss - getattr(used, "shared", 0) > self._limit:
            self._glibc.malloc_trim(0)
