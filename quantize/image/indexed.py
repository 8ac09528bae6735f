"""A picture as a palette and an index for each pixel."""

from dataclasses import dataclass, field, replace

from PIL import Image

from quantize._typing import Array
from quantize.errors import OptionError
from quantize.image.encoding.encode import encode
from quantize.image.encoding.pillow_formats import pillow_image
from quantize.image.picture import Display, describe_size
from quantize.support.files import PathLike, write_bytes
from quantize.support.formats import format_of


@dataclass(frozen=True, eq=False, repr=False)
class IndexedImage:
    """A picture as a palette and an index for each pixel: `palette[indices]`.

    `segment` and `compress` return kinds of it. It shows itself in a notebook.

    Attributes
    ----------
    palette : uint8 array of shape (colours, 3), or (colours, 4) with transparency
    frames : array of shape (frames, height, width)
        The indices. `indices` is the same without the first axis, for a still picture.
    counts : array of shape (colours,)
        The pixels of each colour.
    mse : float
        The mean squared error of a channel against the original, in 0..255.
    display : Display
        The colour profile, timing, resolution and tags that are written with it.

    Examples
    --------
    >>> import numpy as np, quantize
    >>> image = quantize.segment(np.array([[0, 0, 0, 255]], np.uint8), 2)
    >>> image.indices.tolist(), image.shares.tolist(), image.to_bytes("gif")[:3]
    ([[0, 0, 0, 1]], [0.75, 0.25], b'GIF')
    """

    palette: Array
    frames: Array
    counts: Array
    mse: float
    display: Display = field(default_factory=Display)

    @property
    def indices(self) -> Array:
        """(height, width), with a leading axis only if there are several frames or pages."""
        return self.frames if len(self.frames) > 1 else self.frames[0]

    @property
    def shares(self) -> Array:
        """Each colour's share of the visible pixels; 0 for the transparent entry."""
        visible = self.counts * self.palette[:, 3:].all(axis=1)
        return visible / max(1, visible.sum())

    def to_array(self) -> Array:
        """RGB or RGBA bytes."""
        return self.palette.take(self.indices, axis=0)

    def to_pil(self, frame: int | None = None) -> Image.Image:
        """A Pillow image with the colour profile. For several frames, say which."""
        if frame is None and len(self.frames) > 1:
            raise OptionError(f"the picture has {len(self.frames)} frames; say which is wanted")
        profile = self.display.profile
        palette = self.palette if profile.is_icc else profile.to_srgb(self.palette)
        image = pillow_image(palette, self.frames[frame or 0])
        if profile.is_icc:
            image.info["icc_profile"] = profile.icc
        return image

    def to_bytes(self, file_format: str = "png") -> bytes:
        """The content of a file: png, gif, webp, tiff, bmp, jpeg or avif."""
        return encode(self.palette, self.frames, self.display, file_format)

    def save(self, path: PathLike) -> None:
        """Write, atomically, the format that the suffix names."""
        write_bytes(path, self.to_bytes(format_of(path)))

    def __repr__(self) -> str:
        size = describe_size(*self.frames.shape)
        return f"<{type(self).__name__} {size}, {len(self.palette)} colours, MSE {self.mse:.2f}>"

    def _repr_png_(self) -> bytes:
        shown = self if self.display.animation else replace(self, frames=self.frames[:1])
        return shown.to_bytes()
