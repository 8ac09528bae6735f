"""Choose a GIF's indices and their LZW codes together, one frame over another."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from quantize._typing import Array
from quantize.image.compressing.gif_frame import as_colors, as_words, draw_frame
from quantize.image.compressing.indices import STILL_TOLERANCE
from quantize.image.compressing.result import Compressed
from quantize.image.encoding import gif
from quantize.image.encoding.frame_patches import changed_window, clear_index
from quantize.image.encoding.png import Coding
from quantize.image.indexed import IndexedImage
from quantize.image.palettes.fit import with_channels
from quantize.image.palettes.histogram import exact_histogram
from quantize.image.palettes.perceptual import among, distinct
from quantize.image.palettes.repaint import exact_indices
from quantize.image.palettes.vision import Texture
from quantize.image.picture import Display, Picture
from quantize.kernels.compressing.dither import FORBIDDING
from quantize.kernels.compressing.strip import CELL

Window = tuple[slice, slice]

# An error counts for more the longer it stays on screen, by its number of frames.
LASTING = (np.arange(256) ** 0.75).round(2).astype(np.float32)
# A pixel with changes this near on both sides may be drawn too; holding it would break strings.
MOVING_REACH = 4
UNCOVERED_RUN = 12


@dataclass(frozen=True, eq=False)
class Leeway:
    """How far the frames may stray from the picture."""

    textures: list[Texture]
    price: float  # the squared error that a bit is worth
    dither: float
    flats: Array  # RGBA colours that stay exact in and around their flat areas
    locked: Array  # and those that do everywhere

    def weights(self, number: int, window: Window, wanted: Array, ages: Array) -> Array:
        """The bits that a unit of squared error is worth, for each pixel of a frame's window."""
        texture = self.textures[number]
        rows, columns = (np.arange(side.start, side.stop) // CELL for side in window)
        weights = texture.sensitivity[rows].take(columns, axis=1) * LASTING[ages]
        weights /= np.float32(self.price)
        weights.flat[among(as_colors(wanted), self.locked)] = FORBIDDING
        around = np.pad(texture.flats, 1)
        down, across = np.nonzero(among(as_colors(wanted), self.flats).reshape(wanted.shape))
        for below, beside in product((1, 0, 2), repeat=2):
            is_flat = around[rows[down] + below, columns[across] + beside] == wanted[down, across]
            weights[down[is_flat], across[is_flat]] = FORBIDDING
            down, across = down[~is_flat], across[~is_flat]
        return weights


@dataclass(frozen=True, eq=False)
class GifFrames:
    """All of a GIF but its tags, with the colours and indices that it shows."""

    colors: Array
    indices: Array
    table: Array  # the global one
    blocks: list[bytes]

    def to_bytes(self, display: Display, mark: bytes) -> bytes:
        return gif.gif_file(self.indices.shape[1:], self.table, self.blocks, display, mark)


def code_gif(picture: Picture, palettes: list[Array], leeway: Leeway | None) -> GifFrames:
    """With RGBA colours for each frame. Without leeway, they must hold the picture exactly."""
    frames, first = picture.frames, palettes[0]
    gif.check_gif(first, frames.shape)
    is_shared = all(palette is first for palette in palettes)
    turns = gif.turns(visible := _visible(frames), picture.display)
    changes = _changes(frames, turns, leeway if is_shared else None)
    shown, blocks = np.zeros(frames.shape[:3], np.uint32), []
    for turn, changed, ages in zip(turns, changes, _ages(changes), strict=True):
        number, table = turn.number, _with_spare(palettes[turn.number], turns)
        if turn.before is not None:
            shown[number] = shown[turn.before]
        # Clearing afterwards reaches only the frame's own rectangle.
        window = changed_window(changed | visible[number] if turn.must_clear else changed, 1)
        screen = shown[number][window]
        wanted = np.where(changed[window], as_words(frames[number][window]), screen)
        weights = np.full(wanted.shape, FORBIDDING)
        if leeway:
            is_free = changed[window] & (wanted > 0)
            if is_shared and number:
                # What a moving thing uncovers looks as it did before, so it leaves no trail.
                is_back = is_free & _in_runs(wanted == as_words(frames[0][window]))
                wanted, is_free = np.where(is_back, shown[0][window], wanted), is_free & ~is_back
            np.copyto(weights, leeway.weights(number, window, wanted, ages[window]), where=is_free)
        codes = draw_frame(wanted, screen, table, weights, leeway.dither if leeway else 0)
        blocks.append(gif.coded_frame(turn, window, table, palettes[number] is not first, codes))
    written = [turn.number for turn in turns]
    for number in sorted(set(range(len(frames))) - set(written)):  # It is too brief for a GIF.
        shown[number] = shown[next(later for later in written if later > number)]
    colors = first if is_shared else distinct(np.vstack(palettes))
    return GifFrames(colors, _indices_of(shown, colors), _with_spare(first, turns), blocks)


def exact_gif(image: IndexedImage, coding: Coding) -> Compressed | None:
    """None if a frame has too many colours."""
    colors = image.display.profile.to_srgb(image.palette)
    picture = Picture(colors[image.frames], image.display)
    is_few = len(colors) <= 256
    palettes = [with_channels(colors, 4)] * len(image.frames) if is_few else frame_palettes(picture)
    if palettes is None:
        return None
    content = code_gif(picture, palettes, None).to_bytes(image.display, coding.mark)
    return Compressed.of(image, "gif", content, coding)


def frame_palettes(picture: Picture) -> list[Array] | None:
    """For each frame, the colours that it draws; None if a frame has too many."""
    frames, found = picture.frames, {}
    for turn in gif.turns(_visible(frames), picture.display):
        words = as_words(frames[turn.number])
        changed = words != (0 if turn.before is None else as_words(frames[turn.before]))
        if histogram := exact_histogram(as_colors(words[changed]), 255):
            found[turn.number] = np.pad(histogram.colors, [(0, 1), (0, 0)])
        elif words.all() and not turn.must_clear:
            # With no entry to see through, it must draw the whole of its rectangle.
            histogram = exact_histogram(as_colors(words[changed_window(changed, 1)]), 256)
            found |= {turn.number: histogram.colors} if histogram else {}
        if turn.number not in found:
            return None
    return [found.get(number, found[min(found)]) for number in range(len(frames))]


def _indices_of(shown: Array, colors: Array) -> Array:
    """The place of each word among colours that may repeat, and have a clear one anywhere."""
    words, places = np.unique(as_words(colors[None])[0], return_index=True)
    known = np.pad(as_colors(words[words > 0]), [(0, 1), (0, 0)])
    places = np.append(places[words > 0], clear_index(colors) or 0)
    found = exact_indices(as_colors(shown), known)
    return places.astype(np.min_scalar_type(len(colors) - 1))[found].reshape(shown.shape)


def _with_spare(colors: Array, turns: list[gif.Turn]) -> Array:
    """With an entry to see through, if an animation has room for one."""
    lacks = len(turns) > 1 and len(colors) < 256 and clear_index(colors) is None
    return np.pad(colors, [(0, lacks), (0, 0)])


def _visible(frames: Array) -> Array:
    return frames[..., 3] > 0 if frames.shape[3] == 4 else np.broadcast_to(True, frames.shape[:3])


def _changes(frames: Array, turns: list[gif.Turn], leeway: Leeway | None) -> list[Array]:
    """For each frame, the pixels to draw: those that differ from when they were last drawn."""
    changes, drawn = [], np.zeros(frames.shape[1:3], np.uint32)
    for turn in turns:
        words = as_words(frames[turn.number])
        if turn.before is None:
            drawn[:] = 0
        changed = words != drawn
        if leeway and turn.before is not None:
            new, old = as_colors(words[changed]), as_colors(drawn[changed])
            is_far = np.maximum(new, old) - np.minimum(new, old) > STILL_TOLERANCE
            is_exact = among(new, np.vstack([leeway.flats, leeway.locked]))
            changed[changed.copy()] = (is_far.view(np.uint32)[:, 0] > 0) | is_exact
            before, after = np.zeros((2, *changed.shape), bool)
            for shift in range(1, MOVING_REACH + 1):
                before[:, shift:] |= changed[:, :-shift]
                after[:, :-shift] |= changed[:, shift:]
            changed |= before & after
        np.copyto(drawn, words, where=changed)
        changes.append(changed)
    return changes


def _in_runs(mask: Array) -> Array:
    """Without the short runs along rows, which may be there by chance."""
    starts, runs = mask.copy(), np.zeros_like(mask)
    for shift in range(1, UNCOVERED_RUN):
        starts[:, :-shift] &= mask[:, shift:]
    for shift in range(UNCOVERED_RUN):
        runs[:, shift:] |= starts[:, : max(0, mask.shape[1] - shift)]
    return runs


def _ages(changes: list[Array]) -> list[Array]:
    """For each frame, the number of frames for which each pixel then stays as it is."""
    ages = [np.ones(changes[0].shape, np.uint8)]
    for changed in changes[:0:-1]:
        ages.append(np.minimum(ages[-1], 254) * ~changed + np.uint8(1))
    return ages[::-1]
