"""Copy an AVIF or HEIC. Its parts point at each other, so what goes is blanked where it lies."""

from collections.abc import Iterator

from quantize.image.containers import heif
from quantize.image.copying.allowed import allowed_exif, allowed_xmp
from quantize.image.copying.jpeg import copy_jpeg

# Boxes that are copied whole, by the box that holds them; and those that hold others.
WHOLE = {
    b"": b"ftyp",
    b"meta": b"hdlr dinf pitm iloc iinf iref grpl",
    b"iprp": b"ipma",
    b"ipco": b"av1C hvcC lhvC avcC vvcC j2kH jpgC uncC cmpd cmpC icef a1op a1lx lsel oinf tols "
    b"ispe pixi auxC irot imir clap pasp iscl rloc colr clli mdcv cclv amve reve ndwt",
    b"moov": b"mvhd",
    b"trak": b"tkhd tref edts mdia",
}
NESTED = {b"": b"meta moov", b"meta": b"iprp", b"iprp": b"ipco", b"moov": b"trak", b"trak": b"meta"}
DATA = (b"mdat", b"idat")
PICTURE_ITEMS = b"av01 hvc1 lhv1 avc1 vvc1 j2k1 unci grid iden iovl tmap sato"
PICTURE_TRACKS = (b"pict", b"vide", b"auxv")
NO_EXIF = b"II*\0\x08\0\0\0" + bytes(6)  # Decoders refuse an item that has no TIFF header.


def copy_heif(content: bytes) -> bytes:
    out, end = bytearray(len(content)), 0
    parts = list(_allowed(content, heif.Box(b"", 0, 0, len(content))))
    for start, part, is_needed in parts:
        out[start : start + len(part)] = part
        end = max(end, start + len(part)) if is_needed else end
    # Whatever follows the last box that is needed can be cut off.
    stops = (box.stop for box in heif.boxes(content, 0, len(content)) if box.start < end)
    return bytes(out[: max(end, *stops)])


def _allowed(content: bytes, parent: heif.Box) -> Iterator[tuple[int, bytes, bool]]:
    """Where each part of the copy starts, its bytes, and whether the picture needs it."""
    for box in heif.children(content, parent):
        if box.kind in WHOLE[parent.kind].split():
            yield box.start, content[box.start : box.stop], True
        elif box.kind in NESTED.get(parent.kind, b"").split() and _is_shown(content, box):
            yield (
                box.start,
                content[box.start : box.body + heif.VERSION_AND_FLAGS * (box.kind == b"meta")],
                True,
            )
            yield from _allowed(content, box)
        else:
            header = content[box.start : box.body]
            yield (
                box.start,
                header if box.kind in DATA else header[:4] + b"free" + header[8:],
                False,
            )
    if parent.kind == b"trak":
        yield from ((at.start, content[at], True) for at in heif.track_samples(content, parent))
    if parent.kind == b"meta":
        extents = heif.item_extents(content, parent)
        for item, kind, names in heif.item_entries(content, parent):
            places = extents.get(item, [])
            kept = _allowed_item(kind, content[names], b"".join(content[at] for at in places))
            for at in places:
                size = len(content[at])
                yield at.start, kept[:size], True
                kept = kept[size:]


def _is_shown(content: bytes, box: heif.Box) -> bool:
    """Other tracks hold sound, or timed tags such as a route."""
    handlers = heif.find(content, box, b"mdia", b"hdlr")
    return box.kind != b"trak" or any(
        content.startswith(PICTURE_TRACKS, h.body + 8) for h in handlers
    )


def _allowed_item(kind: bytes, names: bytes, data: bytes) -> bytes:
    """As many bytes as before."""
    kept, filler = b"", b"\0"
    if kind in PICTURE_ITEMS.split():
        kept = data
    elif kind == b"jpeg":
        kept = copy_jpeg(data)
    elif kind == b"Exif":  # It starts with the distance to its TIFF header.
        start = 4 + int.from_bytes(data[:4])
        lead = data[:start] if data[4:start] in (b"", b"Exif\0\0") else bytes(4)
        kept = lead + (allowed_exif(data[start:]) or NO_EXIF)
    elif kind == b"mime" and b"application/rdf+xml" in names:
        kept, filler = allowed_xmp(data), b" "
    if len(kept) > len(data):
        raise ValueError("the tags that stay do not fit their old place")
    return kept.ljust(len(data), filler)
