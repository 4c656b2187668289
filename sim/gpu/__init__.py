"""The same kernels on an NVIDIA GPU, an item of work a thread. Compiling for one takes the `cuda` extra."""
