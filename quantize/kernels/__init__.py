"""Compiled loops: arrays in, arrays out. `native` states the rules that a kernel follows."""
