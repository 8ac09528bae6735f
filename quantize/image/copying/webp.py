"""Copy a WebP."""

from collections.abc import Iterator

from quantize.image.copying.allowed import Filter, allowed_exif, allowed_xmp
from quantize.image.encoding import webp
from quantize.image.metadata import mark

WHOLE = (b"VP8 ", b"VP8L", b"ALPH", b"VP8X", b"ANIM", b"ICCP", mark.CHUNK)
CHUNK_HEADER, FRAME_HEADER = 8, 16
TAGS: dict[bytes, tuple[Filter, int]] = {
    b"EXIF": (allowed_exif, webp.HAS_EXIF),
    b"XMP ": (allowed_xmp, webp.HAS_XMP),
}


def copy_webp(content: bytes) -> bytes:
    _, riff = next(_chunks(content))
    chunks = list(_allowed(riff.removeprefix(b"WEBP")))
    kind, header = chunks[0]
    if kind == b"VP8X":
        gone = sum(flag for name, (_, flag) in TAGS.items() if name not in dict(chunks))
        chunks[0] = kind, bytes([header[0] & ~gone]) + header[1:]
    return webp.container([webp.chunk(*chunk) for chunk in chunks])


def is_lossy(content: bytes) -> bool:
    """Whether the picture, or any of its frames, is coded with loss."""
    chunks = list(_chunks(content[len(webp.container([])) :]))
    chunks += [c for kind, body in chunks if kind == b"ANMF" for c in _chunks(body[FRAME_HEADER:])]
    return any(kind == b"VP8 " for kind, _ in chunks)


def _allowed(content: bytes, is_frame: bool = False) -> Iterator[tuple[bytes, bytes]]:
    for kind, body in _chunks(content):
        if kind in WHOLE:
            yield kind, body
        elif kind == b"ANMF" and not is_frame:
            inner = (webp.chunk(*chunk) for chunk in _allowed(body[FRAME_HEADER:], is_frame=True))
            yield kind, body[:FRAME_HEADER] + b"".join(inner)
        elif kind in TAGS and (kept := TAGS[kind][0](body)):
            yield kind, kept


def _chunks(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = 0
    while (start := at + CHUNK_HEADER) <= len(content):
        size = int.from_bytes(content[at + 4 : start], "little")
        yield content[at : at + 4], content[start : start + size]
        at = start + size + size % 2
