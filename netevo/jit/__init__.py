"""From Python to machine code, and loading it. Only `compiler` imports numba."""
