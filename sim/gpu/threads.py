"""Run one kernel for every index, a thread each."""

import warnings
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
from numba import cuda
from numpy.typing import NDArray

from ..kernel import Record, cache_folder, caching_in, compile_lock
from ..match import new_record
from .cuda_private import cache_by_name, faithful_compiler, simulated_array
from .device import simulated

# work(index, own, arrays) does one item. It writes only to `own` and to that item's places in the arrays.
type Work = Callable[[int, Record, Any], None]
WORD = 8  # bytes; no field of a record needs a wider alignment

_BLOCK = 64  # few threads, as a block keeps its registers until its longest match is over
_MOST_REGISTERS = 128  # leaves room for 512 threads on a multiprocessor


class Threads:
    """`work` compiled for the GPU. `name` stands for it in the disk cache, so no other work may have that name.

    Each thread has a record of type `own` in local memory, which the hardware interleaves between neighbouring
    threads. Rows of a device array would be many times slower.
    """

    def __init__(self, name: str, work: Work, own: np.dtype[np.void]) -> None:
        if own.itemsize % WORD or not own.isalignedstruct:
            raise ValueError(f"a thread's record must be aligned, and a multiple of {WORD} bytes long.")
        self._name, self._own, self._compiled, words = name, own, False, own.itemsize // WORD
        if simulated():
            work = partial(_simulate, work)

        def thread(count: int, start: NDArray[np.int64], finished: NDArray[np.int8], arrays: Any) -> None:
            index = cuda.grid(1)
            if index < count:
                # A local array of records would be aligned to one byte only.
                local = cuda.local.array(words, np.int64)
                for word in range(words):
                    local[word] = start[word]
                work(index, local.view(own)[0], arrays)
                finished[index] = 1

        thread.__qualname__ = name
        self._kernel = cuda.jit(thread) if simulated() else _cached(thread)

    def blank(self) -> Record:
        return new_record(self._own)

    def run(self, count: int, start: Record, *arrays: Any) -> None:
        """Do items 0 to `count` - 1. Each thread's record begins as a copy of `start`; `arrays` come from `upload`."""
        finished = upload(np.zeros(count, np.int8))
        given = (upload(np.frombuffer(start.tobytes(), np.int64)), finished, arrays)
        with warnings.catch_warnings(), nullcontext() if simulated() else faithful_compiler():
            warnings.filterwarnings("ignore", ".*low occupancy")
            if not self._compiled:
                with compile_lock(self._name):
                    self._kernel[1, 1](0, *given)
                self._compiled = True
            if count:
                self._kernel[-(-count // _BLOCK), _BLOCK](count, *given)
        # On a GPU an exception ends its thread without a word.
        if unfinished := count - np.count_nonzero(finished.copy_to_host()):
            raise RuntimeError(f"{unfinished} of {count} GPU threads ended before their work was done.")


def upload(array: NDArray[Any]) -> Any:
    """A copy on the device, which `copy_to_host()` reads back. An empty array gets one blank row."""
    # Empty or strided arrays would have other types, and compile the kernel again.
    return cuda.to_device(np.array(array, order="C") if len(array) else np.zeros((1, *array.shape[1:]), array.dtype))


def _cached(thread: Any) -> Any:
    # Link-time optimisation would fuse multiplications and additions again.
    with caching_in(cache_folder()):
        kernel = cuda.jit(thread, cache=True, lto=False, max_registers=_MOST_REGISTERS)
    cache_by_name(kernel)
    return kernel


def _simulate(work: Work, index: int, own: Record, arrays: Any) -> None:
    """The simulator's threads are Python's. They call `work` compiled for the CPU, which needs plain arrays."""
    work(index, own, tuple(map(simulated_array, arrays)))
