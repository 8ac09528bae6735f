"""What `compress` returns."""

from dataclasses import dataclass

from quantize.image.encoding.encode import encode
from quantize.image.encoding.png import Coding
from quantize.image.indexed import IndexedImage


@dataclass(frozen=True, eq=False, repr=False)
class Compressed(IndexedImage):
    """An indexed image with its file's content, which `save` writes if the suffix agrees.

    A picture that lost nothing has all of its colours in `palette`, however many they are.

    Attributes
    ----------
    file_format : {"png", "gif", "webp"}
    content : bytes
        The file.
    quality : float
        An estimate of the score in SSIMULACRA 2, up to 100 for an exact picture.
    best_with_palette : float or None
        If the picture lost nothing because a palette fell below the floor, that palette's quality.

    Examples
    --------
    >>> import numpy as np, quantize
    >>> result = quantize.compress(np.eye(8, dtype=bool))
    >>> result.quality, result.content[1:4], len(result.palette)
    (100.0, b'PNG', 2)
    """

    file_format: str = "png"
    content: bytes = b""
    coding: Coding | None = None
    quality: float = 100.0
    best_with_palette: float | None = None

    @classmethod
    def of(
        cls, image: IndexedImage, file_format: str, content: bytes, coding: Coding
    ) -> "Compressed":
        parts = image.palette, image.frames, image.counts, image.mse, image.display
        return cls(*parts, file_format, content, coding)

    def to_bytes(self, file_format: str | None = None) -> bytes:
        """The content of a file, by default in the format that was aimed at."""
        if file_format in (None, self.file_format):
            return self.content
        return encode(self.palette, self.frames, self.display, file_format, self.coding)

    def _repr_png_(self) -> bytes:
        return self.to_bytes("png")
