"""The benchmarks' one clock."""

import time


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start
