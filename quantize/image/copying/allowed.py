"""What may stay in a copy: orientation, colour, resolution and credit.

A location can hide under any name, so everything that is not listed here goes.
"""

import re
from collections.abc import Callable

from quantize.image.containers.tiff import Tiff
from quantize.image.metadata import credit, iptc, xmp

Filter = Callable[[bytes], bytes]

EXIF_HEADER = b"Exif\0\0"
EXIF_TAGS = {
    274,  # orientation
    *(282, 283, 296, 40962, 40963),  # resolution, and the size that browsers check it against
    *(1, 301, 318, 319, 529, 531, 532, 34675, 40961, 42240),  # colour; 1 marks Adobe RGB
    *credit.EXIF_FIELDS,
}
XMP_NAMES = re.compile(
    r"tiff:Orientation|xmpRights:(Marked|Owner)|cc:attributionURL"
    # How a gain map brightens the picture on an HDR screen, in Adobe's and in Apple's terms.
    r"|hdrgm:(Version|GainMapM(in|ax)|Gamma|Offset[SH]DR|HDRCapacityM(in|ax)|BaseRenditionIsHDR)"
    r"|HDRGainMap:HDRGainMap(Version|Headroom)|apdi:(AuxiliaryImageType|(Native|Stored)Format)"
    # How a panorama wraps around its viewer.
    r"|GPano:(ProjectionType|UsePanoramaViewer|(CroppedArea|FullPano)\w+Pixels)"
)
IPTC_FORM = ((1, 90), (2, 0))  # the encoding and the version


def allowed_exif(block: bytes) -> bytes:
    """Without the thumbnail, which has tags of its own; empty if nothing stays."""
    header = EXIF_HEADER * block.startswith(EXIF_HEADER)
    block = block.removeprefix(EXIF_HEADER)
    if not block.startswith((b"II*\0", b"MM\0*")) or len(block) < 8:
        return b""
    tiff = Tiff(block)
    first = next(tiff.directories(EXIF_TAGS), None)
    return header + tiff.written([first]) if first and any(first) else b""


def allowed_xmp(packet: bytes, extra: str = "") -> bytes:
    return xmp.filtered(
        packet, lambda name: credit.xmp_field(name) or XMP_NAMES.fullmatch(name), extra
    )


def allowed_iptc(block: bytes) -> bytes:
    """Bare datasets, whether or not they came as a Photoshop resource."""
    kept = [pair for pair in iptc.datasets(block) if pair[0] in (*IPTC_FORM, *credit.IPTC_FIELDS)]
    has_credit = any(key in credit.IPTC_FIELDS for key, _ in kept)
    return b"".join(iptc.dataset(*pair) for pair in kept) if has_credit else b""


def allowed_resources(block: bytes) -> bytes:
    kept = allowed_iptc(block)
    return kept and iptc.as_resource(kept)


def allowed_comment(comment: bytes) -> bytes:
    lines = comment.splitlines()
    return b"\n".join(
        line for line in lines if any(credit.credit_in_text("comment", credit.decoded(line)))
    )
