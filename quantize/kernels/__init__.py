"""Compiled loops: arrays in, arrays out. `jit.loader` states the rules that a kernel follows."""
