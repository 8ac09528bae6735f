"""Copy a TIFF, with all its pages."""

from quantize.image.containers.tiff import Entry, Tiff
from quantize.image.copying import allowed
from quantize.image.io.tags import IPTC_TAG, PHOTOSHOP_TAG

DECODING_TAGS = {
    *(254, 255, 256, 257, 297),  # the kind of page, its size and its number
    *(258, 262, 277, 280, 281, 284, 338, 339, 340, 341, 32995, 32996, 42113),  # the samples
    *(273, 278, 279, 322, 323, 324, 325),  # strips and tiles
    *(259, 266, 292, 293, 317, 347, 530, 50674),  # compression
    *(290, 291, 320, 332, 334, 336, 342),  # palettes, curves and inks
}
BLOCKS: dict[int, allowed.Filter] = {
    700: allowed.allowed_xmp,
    IPTC_TAG: allowed.allowed_iptc,
    PHOTOSHOP_TAG: allowed.allowed_resources,
}
OLD_JPEG_TAGS = {513, 519}
BYTE, UNDEFINED = 1, 7


def copy_tiff(content: bytes) -> bytes:
    tiff = Tiff(content)
    pages = list(tiff.directories({*DECODING_TAGS, *allowed.EXIF_TAGS, *BLOCKS, *OLD_JPEG_TAGS}))
    for entries, inner in pages:
        if OLD_JPEG_TAGS & entries.keys():
            raise ValueError("its old kind of JPEG compression mixes tags with pixels")
        for directory in inner.values():
            for tag in directory.entries.keys() - allowed.EXIF_TAGS:
                del directory.entries[tag]
        for tag in BLOCKS.keys() & entries.keys():
            kind, block = entries.pop(tag)
            if kept := BLOCKS[tag](block):
                entries[tag] = Entry(BYTE if kind == BYTE else UNDEFINED, kept)
    return tiff.written(pages)
