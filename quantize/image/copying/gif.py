"""Copy a GIF."""

from quantize.image.containers import gif
from quantize.image.copying.allowed import allowed_comment, allowed_xmp
from quantize.image.encoding.gif import comment_extension
from quantize.image.metadata import mark

# The frames and their timing, the two ways of saying how often they play, a profile, and our mark.
WHOLE = (
    gif.IMAGE,
    gif.CONTROL,
    *(
        gif.APPLICATION + name
        for name in (b"NETSCAPE2.0", b"ANIMEXTS1.0", b"ICCRGBG1012", mark.NAME)
    ),
)


def copy_gif(content: bytes) -> bytes:
    parts = [gif.screen_of(content)]
    for block in gif.blocks(content):
        if block.startswith(WHOLE):
            parts.append(block)
        elif block.startswith(gif.COMMENT):
            parts.append(comment_extension(allowed_comment(gif.text_of(block))))
        elif packet := allowed_xmp(gif.xmp_of(block)):
            parts.append(gif.XMP + packet + gif.XMP_END)
    return b"".join([*parts, gif.TRAILER])
