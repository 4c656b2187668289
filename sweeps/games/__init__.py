"""The jobs, studies and report parts of single games."""
