"""Every private name of numba-cuda that Tiltyard uses, each with its reason. Check them all when it is upgraded."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from ..numba_private import by_types_alone


def cache_by_name(kernel: Any) -> None:
    """The usual key holds the closure's pickle, which for kernels differs in every process."""
    kernel._cache._index_key = lambda signature, codegen: (signature, codegen.magic_tuple(), version("numba-cuda"))


def simulated_array(array: Any) -> Any:
    """The NumPy array behind one of the simulator's, which compiled code can take."""
    return array._ary


@contextmanager
def faithful_compiler() -> Iterator[None]:
    """Settings for which numba-cuda has no option."""
    from numba.cuda.cudadrv import nvvm
    from numba.cuda.dispatcher import CUDADispatcher

    compile_ir, constant_memory, resolve = nvvm.compile_ir, nvvm.ADDRSPACE_CONSTANT, CUDADispatcher.get_call_template

    def compile_exactly(modules: list[str], **options: Any) -> Any:
        # A fused a * b + c rounds once where the CPU rounds twice, and the matches would drift apart.
        # A module is listed once for each path of calls that leads to it.
        return compile_ir(list(dict.fromkeys(modules)), **options, fma=False)

    nvvm.compile_ir = compile_exactly
    # Constant memory serves one address at a time, and each thread looks up its own place in a table.
    nvvm.ADDRSPACE_CONSTANT = nvvm.ADDRSPACE_GLOBAL
    CUDADispatcher.get_call_template = by_types_alone(resolve)
    try:
        yield
    finally:
        nvvm.compile_ir, nvvm.ADDRSPACE_CONSTANT = compile_ir, constant_memory
        CUDADispatcher.get_call_template = resolve
