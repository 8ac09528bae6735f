import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from quantize import OptionError, Palette
from quantize.image.palettes.files import read_palette

COLORS = [[255, 0, 0, 255], [0, 16, 32, 255]]


@pytest.mark.parametrize("suffix", [".json", ".gpl", ".css", ".png"])
@given(st.lists(st.tuples(*[st.integers(0, 255)] * 3), min_size=1, max_size=30, unique=True))
def test_every_export_reads_back_in_order(tmp_path, suffix, colors):
    Palette(np.array(colors, np.uint8), np.ones(len(colors))).save(tmp_path / f"p{suffix}")
    np.testing.assert_array_equal(read_palette(tmp_path / f"p{suffix}", 256)[:, :3], colors)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.gpl",
            "GIMP Palette\r\nName: 品牌颜色\r\n#\r\n255 0 0\t红\r\n 0  16 32\r\n",
        ),
        ("a.json", '["#F00", [0, 16, 32]]'),
        ("a.json", '{"红": "red", "深": "#001020"}'),
        (
            "a.json",
            '{"format": "quantize-palette", "version": 1, "colors": [{"hex": "#f00"}, "001020"]}',
        ),
        ("a.hex", "ff0000\n001020\n"),
    ],
)
def test_files_as_people_save_them(tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert read_palette(str(tmp_path / name), 256).tolist() == COLORS


def test_an_indexed_picture_gives_its_own_order_and_a_photo_its_best_colours(photo):
    image = Image.fromarray(np.array([[1, 0]], np.uint8))
    image.putpalette([255, 0, 0, 0, 16, 32])
    assert read_palette(image, 256).tolist() == COLORS
    assert len(read_palette(Image.fromarray(photo), 12)) == 12


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("GIMP Palette\n1 2\n", "line 2"),
        ("GIMP Palette\n1 2 300\n", "0..255"),
        ("[1, 2", "not valid JSON"),
        ("[]", "no colour"),
        ('{"format": "quantize-palette", "version": 2}', "version 2"),
    ],
)
def test_bad_files_are_explained(tmp_path, text, message):
    (tmp_path / "p.txt").write_text(text)
    with pytest.raises(OptionError, match=message):
        read_palette(tmp_path / "p.txt", 256)


@given(
    st.sampled_from(["", "[", '{"colors":', "GIMP Palette\n"]),
    st.text('0123456789af#,[]{}":. \nrgb()-'),
)
def test_any_text_gives_colours_or_a_clear_error(tmp_path, start, rest):
    (tmp_path / "p.txt").write_text(start + rest)
    try:
        assert read_palette(tmp_path / "p.txt", 256).shape[1] == 4
    except OptionError as error:
        assert "p.txt" in str(error)
