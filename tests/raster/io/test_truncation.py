import gzip
import os

import numpy as np
import pytest
import rasterio
import rasterio.shutil

from quantize import (
    InputError,
    assess,
    classify,
)


@pytest.mark.parametrize("driver", ["GTiff", "ENVI", "PNG", "JPEG"])
def test_a_truncated_file_leaves_no_map(write, fields, tmp_path, driver):
    path = write("scene.dat", (fields[:3] // 24).astype(np.uint8), driver=driver)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    before = set(tmp_path.iterdir())
    with pytest.raises(InputError, match=r"scene\.dat"):
        classify(path, 3, output=tmp_path / "map.tif")
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize("side", [100, 700])
@pytest.mark.parametrize("options", [{"driver": "PNG"}, {"compress": "deflate", "tiled": True}])
def test_a_cut_off_file_is_refused_when_it_is_decoded_whole(write, side, options):
    noise = np.random.default_rng(0).integers(256, size=(3, side, side), dtype=np.uint8)
    path = write("scene.dat", noise, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=r"scene\.dat"):
        classify(path, 3)


def test_a_cut_file_behind_a_virtual_raster_is_refused(write, fields, tmp_path):
    source = write("scene.dat", fields, driver="ENVI")
    rasterio.shutil.copy(source, tmp_path / "scene.vrt", driver="VRT")
    source.write_bytes(source.read_bytes()[:100_000])
    with pytest.raises(InputError, match="cut short"):
        classify(tmp_path / "scene.vrt", 3)


@pytest.mark.parametrize("width", [40, 150])
@pytest.mark.parametrize(
    ("driver", "name", "count", "options"),
    [
        ("PNM", "s.ppm", 3, {}),
        ("PNM", "s.pgm", 1, {}),
        ("PCIDSK", "s.pix", 3, {}),
        ("PCIDSK", "s.pix", 3, {"interleaving": "PIXEL"}),
        ("EHdr", "s.bil", 3, {}),
        ("ENVI", "s.img", 3, {"interleave": "BIP"}),
        ("PAux", "s.raw", 3, {}),
        ("LAN", "s.lan", 3, {}),
        ("SAGA", "s.sdat", 1, {}),
        ("PCRaster", "s.map", 1, {"pcraster_valuescale": "VS_NOMINAL"}),
        ("netCDF", "s.nc", 1, {}),
    ],
)
def test_a_raw_file_is_not_filled_up_with_zeros(
    write, fields, tmp_path, width, driver, name, count, options
):
    if driver in ("PAux", "LAN") and rasterio.env.GDALVersion.runtime().at_least("3.11"):
        pytest.skip("this GDAL cannot write the format")
    source, path = (
        write("a.tif", (fields[:count, :, :width] // 24).astype(np.uint8)),
        tmp_path / name,
    )
    rasterio.shutil.copy(source, path, driver=driver, **options)
    assert classify(path, 2).labels.all()
    os.truncate(path, path.stat().st_size - 1000)
    for run in (
        lambda: classify(path, 2),
        lambda: classify(source, 2, mask=path),
        lambda: assess(source, path),
    ):
        with pytest.raises(InputError, match=name):
            run()


def test_a_header_or_compression_hides_no_cut(write, fields, tmp_path):
    path = write("s.img", fields, driver="ENVI")
    content, header = path.read_bytes(), (tmp_path / "s.hdr").read_text()
    (tmp_path / "s.img.aux.xml").unlink(missing_ok=True)
    (tmp_path / "raw.vrt").write_text(
        '<VRTDataset rasterXSize="150" rasterYSize="120"><VRTRasterBand dataType="UInt16" '
        'subClass="VRTRawRasterBand"><SourceFilename relativeToVRT="1">raw.bin</SourceFilename>'
        "</VRTRasterBand></VRTDataset>"
    )
    for scene, file, text, whole in (
        (path, path, header.replace("offset = 0", "offset = 900"), bytes(900) + content),
        (path, path, header + "file compression = 1\n", gzip.compress(content)),
        (tmp_path / "raw.vrt", tmp_path / "raw.bin", header, fields[0].tobytes()),
    ):
        (tmp_path / "s.hdr").write_text(text)
        file.write_bytes(whole)
        assert classify(scene, 3).pixels.tolist() == [6000] * 3
        file.write_bytes(whole[:-500])
        with pytest.raises(InputError, match="cut short"):
            classify(scene, 3)


@pytest.mark.parametrize(("layout", "name"), [("TILED", "s.pix"), ("FILE", "s.002")])
def test_pcidsk_in_tiles_or_in_a_file_for_each_band(write, fields, tmp_path, layout, name):
    source = write("a.tif", np.tile(fields, (3, 2)))
    rasterio.shutil.copy(source, tmp_path / "s.pix", driver="PCIDSK", interleaving=layout)
    assert classify(tmp_path / "s.pix", 3).pixels.tolist() == [36_000] * 3
    os.truncate(tmp_path / name, (tmp_path / name).stat().st_size * 3 // 4)
    with pytest.raises(InputError, match=f"{name} is cut short"):
        classify(tmp_path / "s.pix", 3)
