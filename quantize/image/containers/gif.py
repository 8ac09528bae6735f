"""The blocks of a GIF."""

from collections.abc import Iterator

SCREEN_BYTES, DESCRIPTOR_BYTES = 13, 10
EXTENSION, IMAGE, TRAILER = b"!", b",", b";"
CONTROL, COMMENT, APPLICATION = b"!\xf9", b"!\xfe", b"!\xff\x0b"
XMP = APPLICATION + b"XMP DataXMP"
# XMP is stored bare. This ramp leads a reader that takes it for sub-blocks to its end.
XMP_END = bytes([1, *range(255, -1, -1), 0])


def screen_of(content: bytes) -> bytes:
    """The header, with the global colour table."""
    return content[: SCREEN_BYTES + table_bytes(content[10])]


def table_bytes(flags: int) -> int:
    return 6 << (flags & 7) if flags & 0x80 else 0


def blocks(content: bytes) -> Iterator[bytes]:
    """Each whole extension and image. Stray bytes between them are passed over."""
    at = len(screen_of(content))
    while (mark := content[at : at + 1]) not in (TRAILER, b""):
        start, at = at, at + 1
        if mark == EXTENSION:
            at += 1
        elif mark == IMAGE:  # After the colour table comes the size of the first codes.
            at += DESCRIPTOR_BYTES + table_bytes(content[start + DESCRIPTOR_BYTES - 1])
        else:
            continue
        while at < len(content) and content[at]:
            at += content[at] + 1
        at += 1
        yield content[start:at]


def comments(content: bytes) -> list[bytes]:
    return [text_of(block) for block in blocks(content) if block.startswith(COMMENT)]


def xmp_of(block: bytes) -> bytes:
    return block[len(XMP) : -len(XMP_END)] if block.startswith(XMP) else b""


def text_of(extension: bytes) -> bytes:
    parts, at = [], len(COMMENT)
    while at < len(extension):
        parts.append(extension[at + 1 : at + 1 + extension[at]])
        at += extension[at] + 1
    return b"".join(parts)
