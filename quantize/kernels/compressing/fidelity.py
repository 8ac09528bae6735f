"""Gather what a picture's quality is judged from, in one pass over it and its repainting."""

from quantize._typing import Array
from quantize.kernels.jit.loader import float32, helper, int64, kernel, uint32

BLOCK = 4
# The columns of the result, after the linear light of the original's and the result's channels.
VARIANCE, ERROR_VARIANCE, COLUMNS = 6, 7, 8


@helper
def _on_ground(pixel: Array, ground: int) -> tuple[int, int, int]:
    red, green, blue = int64(pixel[0]), int64(pixel[1]), int64(pixel[2])
    if len(pixel) == 3:
        return red, green, blue
    alpha = int64(pixel[3])
    rest = ground * (255 - alpha) + 127
    return (red * alpha + rest) // 255, (green * alpha + rest) // 255, (blue * alpha + rest) // 255


@kernel
def describe_blocks(
    pixels: Array, palette: Array, indices: Array, ground: int, light: Array, blocks: Array
) -> None:
    """For each square: both pictures' mean colours, and the variance of brightness and its error.

    `light` has the linear light of each byte. The last row and column fill up the last squares.
    """
    height, width = indices.shape
    for down in range(blocks.shape[0]):
        for across in range(blocks.shape[1]):
            red = green = blue = new_red = new_green = new_blue = float32(0)
            total = squares = errors = error_squares = 0
            for y in range(BLOCK):
                line = uint32(min(down * BLOCK + y, height - 1))
                for x in range(BLOCK):
                    column = uint32(min(across * BLOCK + x, width - 1))
                    r, g, b = _on_ground(pixels[line * uint32(width) + column], ground)
                    red, green, blue = red + light[r], green + light[g], blue + light[b]
                    brightness = 68 * r + 168 * g + 20 * b
                    r, g, b = _on_ground(palette[indices[line, column]], ground)
                    new_red, new_green = new_red + light[r], new_green + light[g]
                    new_blue += light[b]
                    error = 68 * r + 168 * g + 20 * b - brightness
                    total, squares = total + brightness, squares + brightness * brightness
                    errors, error_squares = errors + error, error_squares + error * error
            block, count = blocks[down, across], BLOCK * BLOCK
            for column, value in enumerate((red, green, blue, new_red, new_green, new_blue)):
                block[column] = value / count
            scale = 1 / (count * 256 * 255) ** 2
            block[VARIANCE] = (count * squares - total * total) * scale
            block[ERROR_VARIANCE] = (count * error_squares - errors * errors) * scale
