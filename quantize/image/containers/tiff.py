"""The directories of a TIFF or BigTIFF, which are also the form of EXIF and of JPEG's MPF."""

import struct
from collections.abc import Collection, Iterator
from typing import NamedTuple

from PIL.ExifTags import IFD

TYPE_BYTES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4}
TYPE_BYTES |= {16: 8, 17: 8, 18: 8}
LONG, LONG8 = 4, 16
INNER_DIRECTORIES = (IFD.Exif, IFD.Interop)
# The tags that say where strips and tiles start, each with the tag of their lengths.
PIXEL_TAGS = {273: 279, 324: 325}


class Entry(NamedTuple):
    kind: int
    value: bytes


class Directory(NamedTuple):
    entries: dict[int, Entry]
    inner: dict[int, "Directory"]


class Tiff:
    """Reads some tags from a file, and writes a file that holds nothing else."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self.order = {b"II": "<", b"MM": ">"}[content[:2]]
        is_big = b"+" in content[2:4]
        count, offset = "QQ" if is_big else "HI"
        self._count, self._offset = (struct.Struct(self.order + code) for code in (count, offset))
        self._entry = struct.Struct(f"{self.order}HH{offset}{self._offset.size}s")
        self._offset_kind = LONG8 if is_big else LONG

    def directories(self, tags: Collection[int]) -> Iterator[Directory]:
        """Each page with those of its tags that are named."""
        seen = {0}
        (at,) = self._offset.unpack_from(self._content, self._offset.size)
        while at not in seen and at < len(self._content):
            seen.add(at)
            directory, at = self._read(at, tags, INNER_DIRECTORIES)
            yield directory

    def written(self, directories: list[Directory]) -> bytes:
        """A file of these directories, with the strips and tiles that they point to."""
        size = self._offset.size
        out = bytearray(self._content[:size] + bytes(size))
        link, moved = size, dict[tuple[int, int], int]()
        for directory in directories:
            entries = directory.entries
            for starts, lengths in PIXEL_TAGS.items():
                if starts in entries:
                    spans = list(
                        zip(
                            *(self._numbers(entries[tag]) for tag in (starts, lengths)),
                            strict=False,
                        )
                    )
                    for start, length in (span for span in spans if span not in moved):
                        moved[start, length] = len(out)
                        out += self._content[start : start + length]
                        if len(out) > 2 * len(self._content):
                            raise ValueError("its strips overlap")
                    entries = entries | {starts: self._offsets([moved[span] for span in spans])}
            start, next_link = self._append(Directory(entries, directory.inner), out)
            self._offset.pack_into(out, link, start)
            link = next_link
        return bytes(out)

    def _read(
        self, at: int, tags: Collection[int], nested: tuple[int, ...]
    ) -> tuple[Directory, int]:
        """A directory and where the next starts. Damaged entries are left out, as viewers do."""
        content, found = self._content, Directory({}, {})
        first = at + self._count.size
        count = self._count.unpack_from(content, at)[0] if first <= len(content) else 0
        end = first + self._entry.size * min(
            count, max(0, len(content) - first) // self._entry.size
        )
        for tag, kind, items, field in self._entry.iter_unpack(content[first:end]):
            size = TYPE_BYTES.get(kind, 0) * items
            is_inner = tag in nested[:1]
            if not size or not (tag in tags or is_inner):
                continue
            (start,) = self._offset.unpack(field)
            entry = Entry(
                kind, field[:size] if size <= len(field) else content[start : start + size]
            )
            if len(entry.value) < size:
                continue
            if not is_inner:
                found.entries[tag] = entry
            elif any(inner := self._read(self._numbers(entry)[0], tags, nested[1:])[0]):
                found.inner[tag] = inner
        link = content[end : end + self._offset.size].ljust(self._offset.size, b"\0")
        return found, self._offset.unpack(link)[0]

    def _append(self, directory: Directory, out: bytearray) -> tuple[int, int]:
        """Write a directory and its long values; return where it and its link to the next are."""
        out += bytes(len(out) % 2)
        start, tags = len(out), sorted([*directory.entries, *directory.inner])
        out += self._count.pack(len(tags)) + bytes(self._entry.size * len(tags) + self._offset.size)
        first = start + self._count.size
        for number, tag in enumerate(tags):
            inner = directory.inner.get(tag)
            kind, value = (
                self._offsets([self._append(inner, out)[0]]) if inner else directory.entries[tag]
            )
            field = value
            if len(value) > self._offset.size:
                out += bytes(len(out) % 2)
                field = self._offset.pack(len(out))
                out += value
            at = first + self._entry.size * number
            self._entry.pack_into(out, at, tag, kind, len(value) // TYPE_BYTES[kind], field)
        return start, first + self._entry.size * len(tags)

    def _numbers(self, entry: Entry) -> list[int]:
        code = {1: "B", 2: "H", 4: "I", 8: "Q"}[TYPE_BYTES[entry.kind]]
        return [number for (number,) in struct.iter_unpack(self.order + code, entry.value)]

    def _offsets(self, places: list[int]) -> Entry:
        return Entry(self._offset_kind, b"".join(map(self._offset.pack, places)))
