import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import shapely
from rasterio import features, warp
from skimage.measure import label

from quantize import InputError, OptionError, assess, classify, classify_tiles
from quantize.raster.maps import polygons
from tests.raster.conftest import UTM, placed

# The top row of fields, and a point in each.
BOXES = [shapely.box(5e5 + 1500 * n, 35e5 - 1800, 5e5 + 1500 * (n + 1), 35e5) for n in range(3)]
XS, YS = 500_750 + 1500 * np.arange(3), np.full(3, 3_499_000)
NAMES = ["水体", "建设用地", "耕地"]
MATCHES = dict(zip((1, 3, 2), NAMES, strict=True))
pytestmark = pytest.mark.filterwarnings("ignore:'crs' was not provided")


def layer(path, shapes=BOXES, crs=UTM["crs"], **options):
    if crs not in (None, UTM["crs"]):
        shapes = shapely.transform(
            shapes, lambda xy: np.transpose(warp.transform(UTM["crs"], crs, *xy.T))
        )
    columns = [np.array(NAMES[: len(shapes)], object)], ["class"]
    pyogrio.raw.write(
        str(path), shapely.to_wkb(shapes), *columns, crs=crs, geometry_type="Unknown", **options
    )
    return path


@pytest.fixture
def class_map(write, truth):
    return write("map.tif", truth)


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson"])
@pytest.mark.parametrize("crs", [UTM["crs"], "EPSG:4326", "EPSG:3857", None])
def test_polygons_come_in_their_own_system(class_map, tmp_path, suffix, crs):
    result = assess(class_map, layer(tmp_path / f"a{suffix}", crs=crs))
    assert result.matches == MATCHES and result.matrix.sum() == 9000 and not result.areas
    assert any("names no coordinate system" in note for note in result.notes) == (crs is None)


def test_shapes_without_a_system_must_fit_the_scene(class_map, tmp_path):
    far = layer(tmp_path / "a.shp", [shapely.box(1e6, 1e6, 2e6, 2e6)], None)
    with pytest.raises(InputError, match="names no coordinate system"):
        classify(class_map, 2, mask=far, invert_mask=True)


def test_a_chinese_shapefile_without_a_code_page_and_in_a_zip(class_map, tmp_path):
    (tmp_path / "in").mkdir()
    layer(tmp_path / "in/a.shp", encoding="GBK")
    (tmp_path / "in/a.cpg").unlink()
    for path in (
        tmp_path / "in/a.shp",
        shutil.make_archive(tmp_path / "a", "zip", tmp_path / "in"),
    ):
        assert assess(class_map, path).matches == MATCHES
    with pytest.raises(OptionError, match="is an input"):
        assess(class_map, tmp_path / "in/a.shp").save(tmp_path / "in/a.dbf")


def test_one_of_several_layers_is_named(class_map, tmp_path):
    path = layer(tmp_path / "a.gpkg", layer="fields")
    layer(path, [shapely.MultiPolygon([BOXES[0], BOXES[2]])], layer="two")
    with pytest.raises(InputError, match=r"fields, two; name one, as in a\.gpkg:fields"):
        assess(class_map, path)
    assert classify(class_map, 2, mask=f"{path}:two").pixels.sum() == 6000
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"cannot read .*a\.gpkg"):
        assess(class_map, path)


@pytest.mark.parametrize(
    ("header", "row", "encoding"),
    [
        ("class,Latitude,Longitude (deg)", "{name},{lat},{lon}", "utf-8-sig"),
        ("野外调查\n\n经度,纬度,类别", "{lon},{lat},{name}", "gb18030"),
        ("lon;lat;class", "{lon_comma};{lat_comma};{name}", "utf-16"),
        ("X,Y,label", "{lon},{lat},{name}", "utf-8"),
        ("POINT_X,POINT_Y,label", "{x},{y},{name}", "utf-8"),
        ("x,y,epsg,label", "{x_web},{y_web},3857,{name}", "utf-8"),
        ("x,y,epsg,label", "{x_web},{y_web},3857.0,{name}", "utf-8"),
        ("x,y,epsg,label", '{x},{y},"32,650",{name}', "utf-8"),
    ],
)
def test_a_table_of_points(class_map, tmp_path, header, row, encoding):
    degrees, web = (warp.transform(UTM["crs"], f"EPSG:{code}", XS, YS) for code in (4326, 3857))
    lines = [header]
    for name, x, y, lon, lat, x_web, y_web in zip(NAMES, XS, YS, *degrees, *web, strict=True):
        commas = {"lon_comma": str(lon).replace(".", ","), "lat_comma": str(lat).replace(".", ",")}
        lines.append(
            row.format(name=name, x=x, y=y, lon=lon, lat=lat, x_web=x_web, y_web=y_web, **commas)
        )
    (tmp_path / "points.csv").write_text("\n".join(lines), encoding)
    assert assess(class_map, tmp_path / "points.csv").matches == MATCHES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,class\n1,2,x", "needs columns called"),
        ("lon,lat,class\n31.6,117.0,x", "swapped"),
        ("lon,lat,class\n117.0,31.6,x\n117.0,north,x", "'north' is not a number"),
        ("lon,lat,class\n117.0,31.6,", "has a class in its field"),
    ],
)
def test_a_bad_table_of_points(class_map, tmp_path, text, message):
    (tmp_path / "points.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        assess(class_map, tmp_path / "points.csv")


def test_the_numbers_of_points_are_not_their_classes(class_map, tmp_path):
    (tmp_path / "points.csv").write_text("id,x,y\n1,500100,3499000\n2,500200,3499000")
    with pytest.raises(OptionError, match="say with --field"):
        assess(class_map, tmp_path / "points.csv")


def test_zones_may_overlap_and_reach_beyond_the_map(cli, write, fields, tmp_path):
    wide = shapely.box(499_000, 35e5 - 900, 503_000, 3_501_000)
    far = shapely.box(6e5, 35e5, 61e4, 36e5)
    zones = layer(tmp_path / "zones.gpkg", [BOXES[0], wide, far], "EPSG:4326")
    wanted = [[270, 0, 0], [135, 0, 135], [0, 0, 0]]
    scene = write("scene.tif", fields)
    run = cli("classify", "--polygons", scene, "-k", 3, "--zones", zones, "--json", "-o", "m.tif")
    found = [zone["hectares"] for zone in json.loads(run.stdout)["zones"]]
    np.testing.assert_allclose(found, wanted)
    assert Path("m.geojson").exists()
    for n in range(2):
        write(f"tiles/{n}.tif", fields[..., 75 * n : 75 * n + 75], placed(5e5 + 2250 * n, 35e5))
    classify_tiles(tmp_path / "tiles", 3, tmp_path / "maps", zones=zones)
    for path in (Path("m-zones.csv"), tmp_path / "maps/classes-zones.csv"):
        _, *rows = csv.reader(path.read_text("utf-8-sig").splitlines())
        assert [row[1] for row in rows] == NAMES
        np.testing.assert_allclose(np.array([row[2:5] for row in rows], float), wanted)


def test_each_mask_has_its_own_bits(cli, write, fields, truth):
    flags, scene = write("flags.tif", truth.astype(np.uint16) << 8), write("scene.tif", fields)
    masks = (
        "--mask",
        flags,
        "--mask-bits",
        "8,15",
        "--mask",
        flags,
        "--mask-bits",
        9,
        "--invert-mask",
    )
    run = cli("classify", scene, "-k", 1, *masks, "--json")
    assert json.loads(run.stdout)["classes"][0]["pixels"] == (truth == 1).sum()
    with pytest.raises(InputError, match="no bit 16"):
        classify(scene, 1, mask=flags, mask_bits=[16])


@pytest.mark.parametrize("rows", [2, 7, 60])
def test_a_geopackage_holds_each_region_whole_and_valid(write, tmp_path, monkeypatch, rows):
    monkeypatch.setattr(polygons, "STRIP_PIXELS", 50 * rows)
    monkeypatch.setattr(polygons, "POLYGONS_AT_ONCE", 200)
    values = np.random.default_rng(0).choice(4, (60, 50), p=[0.05, 0.65, 0.2, 0.1]).astype(np.uint8)
    values[20:25] = 0
    result = classify(write("a.tif", values, nodata=0), 3, algorithm="lloyd")
    for name in ("a.gpkg", "b.gpkg"):
        result.save_polygons(tmp_path / name)
    assert (tmp_path / "a.gpkg").read_bytes() == (tmp_path / "b.gpkg").read_bytes()
    meta, _, shapes, (classes, _, pixels, hectares) = pyogrio.raw.read(tmp_path / "a.gpkg")
    shapes = shapely.from_wkb(shapes)
    assert meta["crs"] == UTM["crs"] and shapely.is_valid(shapes).all()
    assert len(shapes) == label(result.labels, connectivity=1).max()
    np.testing.assert_allclose([pixels * 900, hectares * 1e4], [shapely.area(shapes)] * 2)
    burned = features.rasterize(
        zip(shapes, classes, strict=True), (60, 50), transform=UTM["transform"]
    )
    np.testing.assert_array_equal(burned, result.labels)
