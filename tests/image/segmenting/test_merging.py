import numpy as np
import pytest
from PIL import Image
from skimage.measure import label
from sklearn.metrics import adjusted_rand_score

from quantize import InputError, OptionError, segment
from quantize.image.segmenting import merging


def patches():
    """Stripes of two directions with the same colours, a noisy disc and a plain band."""
    y, x = np.mgrid[:200, :300]
    truth = np.select([np.hypot(y - 90, x - 150) < 45, y > 160, x < 150], [0, 1, 2], 3)
    grey = np.where(truth == 2, x, y) // 2 % 2 * 80 + 90
    picture = np.where(truth[..., None] < 2, np.eye(4, 3)[truth] * 150 + 50, grey[..., None])
    return np.uint8(picture + np.random.default_rng(0).normal(0, 4, picture.shape)), truth


def test_regions_differ_in_colour_or_only_in_texture():
    picture, truth = patches()
    result = segment(picture, merge="auto")
    assert result.k in (4, 5)  # The stripe along the band may stay apart.
    assert adjusted_rand_score(truth.ravel(), result.indices.ravel()) > 0.9


def test_a_plain_noisy_wall_is_one_region():
    wall = np.random.default_rng(0).normal(150, 3, (150, 200, 3)) + np.linspace(0, 15, 200)[:, None]
    assert segment(wall.astype(np.uint8), merge="auto").k == 1


def test_another_cut_is_nested_and_needs_no_new_tree(photo, monkeypatch):
    first, direct = segment(photo, merge=12), segment(photo, merge=5)
    monkeypatch.delattr(merging.RegionTree, "of")
    again = first.recut(5)
    assert again.to_bytes() == direct.to_bytes()
    assert label(first.label_map(), connectivity=1).max() == 12
    assert len(set(zip(first.indices.flat, again.indices.flat, strict=True))) == 12
    with pytest.raises(OptionError, match="only a result of merge"):
        segment(photo, 2).recut(3)


def test_a_reduced_copy_gives_whole_regions_with_the_true_edges():
    y, x = np.mgrid[:901, :1103]
    disc = np.hypot(y - 403, x - 541) < 300
    picture = np.where(disc[..., None], [220, 40, 40], [20, 60, 160])
    result = segment(picture, merge="auto")
    assert len(result.regions().areas) == 2
    assert (result.mask(2) != disc).mean() < 0.0005


@pytest.mark.parametrize("count", [1, 7, 400, 3000])
@pytest.mark.parametrize("name", ["photo", "cutout", "grass"])
def test_there_are_as_many_connected_superpixels_as_were_asked_for(request, name, count):
    grass = np.random.default_rng(0).integers(256, size=(90, 130, 3), dtype=np.uint8)
    picture = grass if name == "grass" else request.getfixturevalue(name)
    labels = segment(picture, superpixels=count).label_map()
    assert labels.max() == label(labels, connectivity=1).max() == count
    np.testing.assert_array_equal(labels > 0, picture[..., 3:].all(axis=2))


def test_specks_in_transparency_take_no_regions_from_the_subject():
    picture = np.dstack([patches()[0], np.full((200, 300), 255, np.uint8)])
    picture = np.pad(picture, [(0, 40), (0, 0), (0, 0)])
    picture[205::3, ::3] = 255
    assert len(np.unique(segment(picture, superpixels=100).indices[:200])) > 80
    assert len(np.unique(segment(picture, merge=5).indices[:200])) >= 4


@pytest.mark.parametrize("options", [{"merge": "auto"}, {"superpixels": 50}, {"merge": 9, "k": 3}])
def test_any_thread_count_gives_the_same_file(samples, options):
    files = {segment(samples / "rocket.jpg", **options, jobs=n).to_bytes() for n in (1, 3)}
    assert len(files) == 1


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (2, 2)])
def test_tiny_pictures(shape):
    picture = np.random.default_rng(0).random(shape)
    assert segment(picture, merge=3).k == min(3, picture.size)
    assert segment(picture, superpixels=900).k == picture.size


def test_an_animation_is_no_volume(tmp_path, photo):
    first, second = Image.fromarray(photo), Image.fromarray(photo[::-1])
    first.save(tmp_path / "a.gif", append_images=[second], duration=50)
    with pytest.raises(InputError, match="animation of 2 frames"):
        segment(tmp_path / "a.gif", merge="auto")


def test_the_command_takes_merge_with_or_without_a_number(cli):
    Image.fromarray(patches()[0]).save("a.png")
    assert cli("segment", "a.png", "--merge", "--json").records[0]["stop_reason"] == "merged"
    assert cli("segment", "a.png", "--merge", 2, "--masks", "--json").records[0]["k"] == 2
    assert "after the inputs" in cli("segment", "--merge", "a.png", "a.png", status=2).stderr
    assert len(cli("segment", ".", "--merge", 3, "--json").records) == 1
