"""Tell a picture's format by how its file starts, whatever it is called."""

import re

HEAD_BYTES = 64
STARTS = {
    "png": rb"\x89PNG",
    "gif": rb"GIF8",
    "webp": rb"RIFF....WEBP",
    "jpeg": rb"\xff\xd8",
    "avif": rb"....ftyp.*avi[fs]",
    "heic": rb"....ftyp",
    "tiff": rb"II|MM",
    "bmp": rb"BM",
    "ppm": rb"P[1-6f]",
}


def format_by_start(content: bytes) -> str | None:
    head = content[:HEAD_BYTES]
    return next((name for name, start in STARTS.items() if re.match(start, head, re.DOTALL)), None)
