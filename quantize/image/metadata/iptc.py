"""IPTC's datasets, bare or inside Photoshop's image resources."""

import struct
from collections.abc import Iterator

RESOURCE_MARK, IPTC_RESOURCE = b"8BIM", 0x0404
DATASET_MARK, LONG_LENGTH = 0x1C, 0x8000


def datasets(block: bytes) -> Iterator[tuple[tuple[int, int], bytes]]:
    """The record and number of each dataset, and its value."""
    if RESOURCE_MARK in block[:20] and block[0] != DATASET_MARK:
        block = b"".join(body for number, body in _resources(block) if number == IPTC_RESOURCE)
    at = 0
    while at + 5 <= len(block) and block[at] == DATASET_MARK:
        record, number, size = struct.unpack_from(">BBH", block, at + 1)
        at += 5
        if size >= LONG_LENGTH:  # It counts the bytes of the true length.
            digits = size - LONG_LENGTH
            size, at = int.from_bytes(block[at : at + digits]), at + digits
        else:
            yield (record, number), block[at : at + size]
        at += size


def dataset(key: tuple[int, int], value: bytes) -> bytes:
    return struct.pack(">BBBH", DATASET_MARK, *key, len(value)) + value


def as_resource(block: bytes) -> bytes:
    header = RESOURCE_MARK + struct.pack(">HHI", IPTC_RESOURCE, 0, len(block))
    return header + block + bytes(len(block) % 2)


def _resources(block: bytes) -> Iterator[tuple[int, bytes]]:
    """Each has a number, a name and a body; the last two are padded to even lengths."""
    at = block.find(RESOURCE_MARK)
    while block.startswith(RESOURCE_MARK, at) and at + 12 <= len(block):
        start = at + 10 + (block[at + 6] + 2 & ~1)
        size = int.from_bytes(block[start - 4 : start])
        yield int.from_bytes(block[at + 4 : at + 6]), block[start : start + size]
        at = start + size + size % 2
