"""Copy a BMP or a PPM. They have no tags, but a comment or a trailer can hold anything."""

import math
import struct

from quantize.image.containers import netpbm
from quantize.image.copying.allowed import allowed_comment

FILE_HEADER, OLDEST_HEADER, PLAIN_HEADER = 14, 12, 40
RUN_LENGTHS, BIT_FIELDS = (1, 2), 3
# Where the newest header names its kind of colour profile, and that profile's start and length.
NEWEST_HEADER, PROFILE_KIND, PROFILE_PLACE = 124, 70, 126


def copy_bmp(content: bytes) -> bytes:
    start, header = struct.unpack_from("<II", content, 10)
    if header == OLDEST_HEADER:
        width, height, _, bits = struct.unpack_from("<4H", content, 18)
        coding = size = colors = 0
    else:
        width, height, _, bits, coding, size, colors = struct.unpack_from("<iiHHII8xI", content, 18)
    tables = (colors or 1 << bits) * (3 if header == OLDEST_HEADER else 4) if bits <= 8 else 0
    tables += 12 * (header == PLAIN_HEADER and coding == BIT_FIELDS)
    if start == FILE_HEADER + header:  # Some programs forget the tables here.
        start += tables
    if coding not in RUN_LENGTHS:
        size = (width * bits + 31) // 32 * 4 * abs(height)
    out = bytearray(content[: min(start, FILE_HEADER + header + tables)])
    struct.pack_into("<II", out, 6, 0, len(out))
    out += content[start : start + size if size else None]
    if header >= NEWEST_HEADER and content.startswith(b"DEBM", PROFILE_KIND):
        place, length = struct.unpack_from("<II", content, PROFILE_PLACE)
        struct.pack_into("<I", out, PROFILE_PLACE, len(out) - FILE_HEADER)
        out += content[FILE_HEADER + place :][:length]
    struct.pack_into("<I", out, 2, len(out))
    return bytes(out)


def copy_netpbm(content: bytes) -> bytes:
    header = netpbm.header_of(content)
    kind, width, height, *white = header.words
    comments = netpbm.comments(content)
    credit = b"".join(b"# %s\n" % text for text in comments if allowed_comment(text))
    head = b"\n".join([kind, credit + width + b" " + height, *white, b""])
    if kind in netpbm.PLAIN:
        return head + b"\n".join([*netpbm.plain_samples(content, header), b""])
    if kind in netpbm.BITMAPS:
        size = int(height) * -(-int(width) // 8)
    else:
        size = math.prod(header.shape) * (4 if kind == b"Pf" else 1 + (int(white[0]) > 255))
    return head + content[header.end : header.end + size]
