"""PNG's row filters, which store each byte as its difference from a prediction."""

from quantize._typing import Array
from quantize.kernels.jit.loader import helper, int64, kernel, uint32

NO_FILTER, LEFT, ABOVE, AVERAGE, PAETH = range(5)
# These choose one of the five for each row: by the least entropy of its bytes, or by the fewest
# distinct pairs of bytes, which tells better where deflate will find copies.
BY_ENTROPY, BY_PAIRS = 5, 6


@helper
def _filter_row(row: Array, upper: Array, step: int, kind: int, out: Array) -> None:
    """Each row starts with `step` zeros, the size of a pixel."""
    out[0] = kind
    own, lefts, aboves, differences = row[step:], row[:-step], upper[step:], out[1:]
    for at in range(len(own)):
        left, above, corner = int64(lefts[at]), int64(aboves[at]), int64(upper[at])
        guess = 0
        if kind == LEFT:
            guess = left
        elif kind == ABOVE:
            guess = above
        elif kind == AVERAGE:
            guess = left + above >> 1
        elif kind == PAETH:
            to_left, to_above = abs(above - corner), abs(left - corner)
            to_corner = abs(left + above - 2 * corner)
            guess = above if to_above <= to_corner else corner
            guess = left if to_left <= min(to_above, to_corner) else guess
        differences[at] = own[at] - guess & 255


@helper
def _expected_size(out: Array, rule: int, mark: int, seen: Array, gains: Array) -> int:
    size = 0
    if rule == BY_PAIRS:
        for at in range(1, len(out)):
            pair = uint32(256 + (int64(out[at - 1]) << 8 | out[at]))
            size += seen[pair] != mark
            seen[pair] = mark
        return size
    for byte in out:
        seen[byte] += 1
    for byte in range(256):
        size -= gains[seen[byte]]
        seen[byte] = 0
    return size


@kernel
def filter_rows(rows: Array, step: int, rule: int, seen: Array, gains: Array, out: Array) -> None:
    """Filter all rows but the first, which is only the one above them.

    `seen` is 256 + 65536 zeros of scratch space, and `gains[n]` is n log n.
    """
    for y in range(len(out)):
        best, least = rule, 0
        for kind in range(PAETH + 1 if rule > PAETH else 0):
            _filter_row(rows[y + 1], rows[y], step, kind, out[y])
            size = _expected_size(out[y], rule, 1 + 5 * y + kind, seen, gains)
            if not kind or size < least:
                best, least = kind, size
        _filter_row(rows[y + 1], rows[y], step, best, out[y])
