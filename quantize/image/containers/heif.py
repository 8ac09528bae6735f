"""The boxes and items of an AVIF or HEIC (ISO/IEC 14496-12 and 23008-12)."""

from collections.abc import Iterator
from typing import NamedTuple

VERSION_AND_FLAGS = 4


class Box(NamedTuple):
    kind: bytes
    start: int
    body: int
    stop: int


class Fields:
    """Reads a full box: a version and flags, then one big-endian number after another."""

    def __init__(self, content: bytes, box: Box) -> None:
        self._content, self.at, self._stop = content, box.body, box.stop
        self.version, self.flags = self.number(1), self.number(3)

    def number(self, size: int) -> int:
        self.at += size
        if self.at > self._stop:
            raise ValueError("a box ends early")
        return int.from_bytes(self._content[self.at - size : self.at])

    def wide_from(self, version: int) -> int:
        """An item's number or a count, which grew from 16 bits to 32 in that version."""
        return self.number(4 if self.version >= version else 2)


def boxes(content: bytes, at: int, stop: int) -> Iterator[Box]:
    """The boxes in a range, up to the first thing that is none."""
    while at + 8 <= stop:
        size, body = int.from_bytes(content[at : at + 4]), at + 8
        if size == 1:
            size, body = int.from_bytes(content[body : body + 8]), body + 8
        end = min(at + size, stop) if size else stop
        if end < body:
            return
        yield Box(content[at + 4 : at + 8], at, body, end)
        at = end


def children(content: bytes, box: Box) -> Iterator[Box]:
    is_full = box.kind in (b"meta", b"iref")
    return boxes(content, box.body + VERSION_AND_FLAGS * is_full, box.stop)


def find(content: bytes, parent: Box | None, *path: bytes) -> Iterator[Box]:
    """All boxes at a path of kinds, below a box or from the top of the file."""
    for box in children(content, parent or Box(b"", 0, 0, len(content))):
        if box.kind == path[0]:
            yield from find(content, box, *path[1:]) if path[1:] else [box]


def item_entries(content: bytes, meta: Box) -> Iterator[tuple[int, bytes, slice]]:
    """Each item's number and type, and where its name and any media type stand."""
    for listing in find(content, meta, b"iinf"):
        fields = Fields(content, listing)
        fields.wide_from(1)
        for entry in boxes(content, fields.at, listing.stop):
            fields = Fields(content, entry)
            item, _, kind = fields.wide_from(3), fields.number(2), fields.number(4).to_bytes(4)
            yield item, kind, slice(fields.at, entry.stop)


def item_extents(content: bytes, meta: Box) -> dict[int, list[slice]]:
    """Where in the file each item's data lies."""
    extents = {}
    inline = next(find(content, meta, b"idat"), meta)
    for box in find(content, meta, b"iloc"):
        fields = Fields(content, box)
        offset_size, length_size = divmod(fields.number(1), 16)
        base_size, index_size = divmod(fields.number(1), 16)
        for _ in range(fields.wide_from(2)):
            item = fields.wide_from(2)
            is_inline = fields.version and fields.number(2) & 15 == 1
            fields.number(2)
            base = fields.number(base_size) + (inline.body if is_inline else 0)
            end = inline.stop if is_inline else len(content)
            parts = []
            for _ in range(fields.number(2)):
                fields.number(index_size if fields.version else 0)
                start, length = base + fields.number(offset_size), fields.number(length_size)
                parts.append(slice(start, start + length if length else end))
            extents[item] = parts
    return extents


def primary_properties(content: bytes) -> Iterator[Box]:
    """The properties of the main picture, then those of the first tile that it is made of."""
    for meta in find(content, None, b"meta"):
        items = [Fields(content, box).wide_from(1) for box in find(content, meta, b"pitm")]
        for references in find(content, meta, b"iref"):
            size = 4 if Fields(content, references).version else 2
            for box in find(content, references, b"dimg"):
                source, first = (
                    int.from_bytes(content[at : at + size])
                    for at in (box.body, box.body + size + 2)
                )
                items += [first] * (source in items[:1])
        shared = [
            p for box in find(content, meta, b"iprp", b"ipco") for p in children(content, box)
        ]
        places = dict(_associations(content, meta))
        yield from (shared[place - 1] for item in items for place in places.get(item, ()) if place)


def track_samples(content: bytes, track: Box) -> Iterator[slice]:
    """Where in the file each chunk of a sequence's frames lies."""
    tables = {
        box.kind: Fields(content, box)
        for table in find(content, track, b"mdia", b"minf", b"stbl")
        for box in children(content, table)
        if box.kind in (b"stsz", b"stsc", b"stco", b"co64")
    }
    sizes, runs, chunks = tables[b"stsz"], tables[b"stsc"], tables.get(b"co64") or tables[b"stco"]
    common_size, _ = sizes.number(4), sizes.number(4)
    # Each run gives its first chunk, the frames in each of its chunks, and their coding.
    counts = {runs.number(4): runs.number(8) >> 32 for _ in range(runs.number(4))}
    count = 0
    for chunk in range(1, chunks.number(4) + 1):
        start, count = chunks.number(8 if b"co64" in tables else 4), counts.get(chunk, count)
        yield slice(
            start, start + (common_size * count or sum(sizes.number(4) for _ in range(count)))
        )


def _associations(content: bytes, meta: Box) -> Iterator[tuple[int, list[int]]]:
    """Each item with the places, from 1, of its properties. The top bit marks an essential one."""
    for box in find(content, meta, b"iprp", b"ipma"):
        fields = Fields(content, box)
        size, mask = (2, 0x7FFF) if fields.flags & 1 else (1, 0x7F)
        for _ in range(fields.number(4)):
            item = fields.wide_from(1)
            yield item, [fields.number(size) & mask for _ in range(fields.number(1))]
