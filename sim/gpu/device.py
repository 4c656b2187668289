"""Whether this machine has a GPU that the kernels can run on."""

from importlib.util import find_spec

from numba import config

from ..errors import InputError

LEAST_CAPABILITY = (7, 5)  # CUDA 13 compiles for nothing older


def simulated() -> bool:
    """Whether NUMBA_ENABLE_CUDASIM=1 has put Numba's simulator in the place of a GPU."""
    return bool(config.ENABLE_CUDASIM)


def count_gpus() -> int:
    """At least 1; or else an InputError says what is missing."""
    if simulated():
        return 1
    if not find_spec("numba_cuda"):
        raise _missing("an NVIDIA GPU and the `cuda` extra, which is not installed (pip install '.[cuda]')")
    from numba import cuda

    if not cuda.is_available() or not len(cuda.gpus):
        cause = " ".join(str(cuda.cuda_error() or "none is visible, or the CUDA compiler is missing").split())
        raise _missing(f"an NVIDIA GPU, and this machine has none that works ({cause.rstrip('.')})")
    for gpu in cuda.gpus:
        if (capability := tuple(gpu.compute_capability)) < LEAST_CAPABILITY:
            least, found = (".".join(map(str, version)) for version in (LEAST_CAPABILITY, capability))
            hint = "; hide it with CUDA_VISIBLE_DEVICES" if len(cuda.gpus) > 1 else ""
            raise _missing(f"a GPU of compute capability {least} or higher, and GPU {gpu.id} has {found}{hint}")
    return len(cuda.gpus)


def _missing(what: str) -> InputError:
    return InputError(f"device: 'cuda' needs {what}. Allowed here: 'cpu'.")
