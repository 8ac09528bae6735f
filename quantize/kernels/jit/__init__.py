"""Compiling, caching and loading kernels. Only this package imports numba and llvmlite."""
