"""A decoded picture, and what must travel with its pixels."""

from dataclasses import dataclass, field, replace

import numpy as np

from quantize._typing import Array
from quantize.image.color.depth import DeepSpace, Depth
from quantize.image.color.profile import ColorProfile
from quantize.image.color.spaces import ColorSpace, color_space
from quantize.image.metadata.credit import Credit, missing_credit, with_credit


@dataclass(frozen=True)
class Animation:
    """Each frame's time on screen in milliseconds, and how often all play (0: for ever)."""

    delays: tuple[float, ...]
    plays: int = 0


@dataclass(frozen=True)
class Tags:
    """The credit, and the camera's and other notes if they are to be kept."""

    credit: Credit = ()
    exif: bytes = b""  # from its TIFF header on
    xmp: bytes = b""
    texts: tuple[tuple[str, str], ...] = ()  # under PNG's keywords

    def exif_and_xmp(self) -> tuple[bytes, bytes]:
        """For a format without texts: the two blocks, with the credit in them."""
        return with_credit(self.exif, self.xmp, self.credit)

    def all_texts(self) -> tuple[tuple[str, str], ...]:
        """The texts, and whatever credit is in neither them nor the two blocks."""
        return self.texts + missing_credit(self.credit, self.texts, self.exif, self.xmp)


@dataclass(frozen=True)
class Display:
    """How pixels are meant to be shown. Several frames without an animation are pages."""

    profile: ColorProfile = field(default_factory=ColorProfile)
    animation: Animation | None = None
    dpi: tuple[float, float] | None = None
    tags: Tags = Tags()


def describe_size(frames: int, height: int, width: int) -> str:
    return f"{width} x {height}" + (f" x {frames} frames" if frames > 1 else "")


def whole_pixels(frames: Array) -> Array:
    """A view with one item for each pixel, which is several times quicker to copy or compare."""
    return frames.view(f"V{frames.shape[-1] * frames.itemsize}")[..., 0]


def visible_pixels(frame: Array) -> Array:
    """Where a frame is not fully transparent."""
    return frame[..., 3] > 0 if frame.shape[2] == 4 else np.ones(frame.shape[:2], bool)


@dataclass(frozen=True, eq=False)
class Picture:
    """Upright 8-bit pixels, with alpha only if some pixel is not opaque."""

    frames: Array  # uint8 (frames, height, width, 3 or 4), C-contiguous
    display: Display = field(default_factory=Display)
    file_format: str | None = None
    was_deep: bool = False  # its file has more than 8 bits a sample
    depth: Depth | None = None  # those samples, if they are grey or RGB
    marked_quality: float = 100  # at which `compress` made its file
    gif_content: bytes = b""  # if it is a GIF, whose codes may be better than any found anew

    @classmethod
    def from_depth(
        cls, depth: Depth, display: Display | None = None, file_format: str | None = None
    ) -> "Picture":
        return cls(depth.to_bytes(depth.samples), display or Display(), file_format, True, depth)

    def on_scale_of(self, other: "Picture") -> "Picture":
        """With the other's white, if that is higher and both were judged from the samples."""
        own, its = self.depth, other.depth
        if not (own and its) or own.is_stated or its.is_stated or own.white >= its.white:
            return self
        return self.from_depth(replace(own, levels=its.levels), self.display, self.file_format)

    def shown(self, frame: int, rows: slice) -> Array:
        """Some rows in sRGB, in 0..255: as floats if the file holds more than bytes can."""
        pixels = self.display.profile.to_srgb(self.frames[frame, rows])
        if self.depth:
            pixels = pixels.astype(np.float32)
            pixels[..., :3] += self.depth.remainders(self.samples[frame, rows])
            return pixels.clip(0, 255)
        return pixels

    @property
    def samples(self) -> Array:
        """The frames at the file's own depth."""
        return self.depth.samples if self.depth else self.frames

    @property
    def sample_rows(self) -> Array:
        """`pixels` at the file's own depth."""
        return self.samples.reshape(-1, self.frames.shape[3])

    def color_space(self, name: str) -> ColorSpace:
        """The space of this name, for `sample_rows` or `pixels`."""
        space = color_space(name)
        return DeepSpace(space.curve, self.depth.white) if self.depth else space

    @property
    def pixels(self) -> Array:
        """One row for each pixel of each frame."""
        return self.frames.reshape(-1, self.frames.shape[3])

    def in_srgb(self) -> "Picture":
        """The picture as a colour-managed viewer shows it."""
        display = replace(self.display, profile=ColorProfile())
        return replace(self, frames=self.display.profile.to_srgb(self.frames), display=display)

    @property
    def has_alpha(self) -> bool:
        return bool(self.frames.shape[3] == 4)

    @property
    def is_blank(self) -> bool:
        return self.has_alpha and not self.pixels[:, 3].any()

    @property
    def has_clear_pixels(self) -> bool:
        return self.has_alpha and not self.pixels[:, 3].all()
