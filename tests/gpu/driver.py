"""A stand-in for NVIDIA's driver, under the real numba-cuda: its compiler, linker, cache and launches all run.

Device memory is host memory, and a kernel runs as its PTX translated to C.
"""

import ctypes
import os
import re
import subprocess
import traceback
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from functools import cache
from hashlib import sha256
from itertools import count
from pathlib import Path

from gpu.ptx import to_c

from tiltyard.sim.kernel import cache_folder

ILLEGAL_ADDRESS, UNKNOWN = 700, 999
_ERRORS = {ILLEGAL_ADDRESS: b"CUDA_ERROR_ILLEGAL_ADDRESS", UNKNOWN: b"CUDA_ERROR_UNKNOWN"}
_VERSION = 13_000
_H100 = {1: 1024, 10: 32, 16: 132, 75: 9, 76: 0}  # by CUdevice_attribute
# Calls that have no answer succeed in C, as some come when Python has already shut down.
_LIBRARY = """
void *(*find)(const char *);
static int succeed(void) { return 0; }
int cuGetProcAddress_v2(const char *name, void **function) { *function = find(name) ?: succeed; return 0; }
"""
_calls, _memory, _kernels, _contexts = {}, {}, [], []
launches = []


class _LaunchConfig(ctypes.Structure):
    _fields_ = [("grid", c_uint * 3), ("block", c_uint * 3)]


def install():
    """Call this before numba.cuda is imported."""
    library = ctypes.CDLL(_build("libcuda.so.1", _LIBRARY))
    c_void_p.in_dll(library, "find").value = ctypes.cast(_find, c_void_p).value


def ptx_of(kernel_name):
    """From the disk cache, since the driver itself is given only machine code."""
    for path in cache_folder().glob("gpu_*/*.nbc"):
        for ptx in re.findall(rb"\n\.version [\t\n -~]*", path.read_bytes()):
            if f".entry {kernel_name}(".encode() in ptx:
                return ptx.decode()
    raise LookupError(kernel_name)


def _build(name, source):
    path = cache_folder() / "stand-in" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        flags = ["-shared", "-fPIC", "-w", "-fwrapv", "-ffp-contract=off", f"-Wl,-soname,{name}"]
        partial = Path(f"{path}.{os.getpid()}")
        subprocess.run(["gcc", *flags, "-xc", "-", "-lm", "-o", partial], input=source, text=True, check=True)
        partial.rename(path)
    return str(path)


@cache
def _translated(kernel_name):
    source = to_c(ptx_of(kernel_name))
    return ctypes.CDLL(_build(f"{sha256(source.encode()).hexdigest()}.so", source))


@ctypes.CFUNCTYPE(c_void_p, c_char_p)
def _find(name):
    return ctypes.cast(_calls.get(name.decode()), c_void_p).value


def _call(name, *argument_types):
    def register(function):
        def status(*arguments):
            try:
                return function(*arguments) or 0
            except Exception:
                traceback.print_exc()
                return UNKNOWN

        _calls[name] = ctypes.CFUNCTYPE(c_int, *argument_types)(status)

    return register


def _answer(name, kind, value, *argument_types):
    """A call that returns `value(its other arguments)` through its first."""
    _call(name, POINTER(kind), *argument_types)(lambda into, *arguments: into.__setitem__(0, value(*arguments)))


def _allocate(size):
    block = ctypes.create_string_buffer(b"\xa5" * size, size)
    _memory[ctypes.addressof(block)] = block
    return ctypes.addressof(block)


def _kernel(_library, name):
    _kernels.append(name.decode())
    return len(_kernels)


_answer("cuDriverGetVersion", c_int, lambda: _VERSION)
_call("cuGetErrorName", c_int, POINTER(c_char_p))(lambda status, into: into.__setitem__(0, _ERRORS[status]))
_calls["cuGetErrorString"] = _calls["cuGetErrorName"]
_answer("cuDeviceGetCount", c_int, lambda: 1)
_answer("cuDeviceGet", c_int, lambda number: number, c_int)
_answer("cuDeviceGetAttribute", c_int, lambda attribute: _H100.get(attribute, 0), c_int)
_answer("cuDeviceGetName", ctypes.c_char * 9, lambda: ctypes.create_string_buffer(b"stand-in"))
_answer("cuDevicePrimaryCtxRetain", c_void_p, lambda: 1)
_answer("cuCtxGetCurrent", c_void_p, lambda: _contexts[-1] if _contexts else None)
_answer("cuCtxPopCurrent", c_void_p, _contexts.pop)
_call("cuCtxPushCurrent", c_void_p)(_contexts.append)
_call("cuCtxSetCurrent", c_void_p)(lambda context: _contexts.__setitem__(slice(-1, None), [context]))
_answer("cuCtxGetDevice", c_int, lambda: 0)
_answer("cuKernelGetAttribute", c_int, lambda: 0)
_answer("cuMemAlloc", c_uint64, _allocate, c_size_t)
_answer("cuLibraryLoadData", c_void_p, count(1).__next__)
_answer("cuLibraryGetKernel", c_void_p, _kernel, c_void_p, c_char_p)


def _copy(into, source, size):
    ctypes.memmove(into, source, size)


for _name in ("cuMemcpyHtoD", "cuMemcpyDtoH"):
    _call(_name, c_void_p, c_void_p, c_size_t)(_copy)


@_call("cuMemFree", c_uint64)
def _free(address):
    del _memory[address]


@_call("cuLaunchKernelEx", POINTER(_LaunchConfig), c_size_t, c_void_p)
def _launch(config, kernel, arguments):
    name, blocks, threads = _kernels[kernel - 1], config[0].grid[0], config[0].block[0]
    launches.append(name)
    bounds = [bound for start, block in _memory.items() for bound in (start, start + len(block))]
    regions = (c_uint64 * len(bounds))(*bounds)
    return ILLEGAL_ADDRESS * _translated(name).launch(blocks, threads, c_void_p(arguments), regions, len(_memory))
