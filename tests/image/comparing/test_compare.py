import io

import numpy as np
import pytest
from PIL import Image
from skimage.color import deltaE_ciede2000, rgb2lab
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from quantize import InputError, compare, segment


def test_figures_equal_scikit_image_on_the_whole_picture(samples):
    original = np.asarray(Image.open(samples / "coffee.png"))
    result = segment(original, 8).to_array()
    [found] = compare(original, result).differences
    delta_e = deltaE_ciede2000(rgb2lab(original), rgb2lab(result))
    assert found.psnr == pytest.approx(peak_signal_noise_ratio(original, result))
    assert found.ssim == pytest.approx(
        structural_similarity(original, result, channel_axis=2), 1e-4
    )
    assert (found.delta_e, found.max_delta_e) == pytest.approx(
        (delta_e.mean(), delta_e.max()), 1e-3
    )


def test_hidden_colours_do_not_count_but_alpha_does(cutout):
    result = segment(cutout, 16)
    blanked, found = compare(cutout, cutout * (cutout[..., 3:] > 0), result).differences
    assert (blanked.mse, blanked.ssim, blanked.delta_e) == (0, 1, 0)
    assert found.mse == pytest.approx(result.mse, 1e-3)


def test_other_sizes_are_refused(photo):
    with pytest.raises(InputError, match="75 x 100, but the original is 150 x 100"):
        compare(photo, photo[:, ::2])


def test_results_show_in_a_notebook(photo):
    result = segment(photo, 3)
    assert Image.open(io.BytesIO(result._repr_png_())).size == (150, 100)
    assert Image.open(io.BytesIO(compare(photo, *[result] * 4)._repr_png_())).width > 4 * 300
    assert compare(photo[:1, :1], photo[:1, :1]).differences[0].ssim is None
