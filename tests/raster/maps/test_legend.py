import numpy as np
import pytest
import rasterio

from quantize import InputError, classify, classify_files


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_a_csv_merges_clusters_into_named_classes(fields, truth, tmp_path, encoding):
    text = "编号;类别名称;颜色\r\n3;陆地;#00ff00\r\n1;水体;blue\r\n\r\n2;陆地;\r\n"
    (tmp_path / "c.csv").write_bytes(text.encode(encoding))
    result = classify(fields, 3, classes=tmp_path / "c.csv", output=tmp_path / "map.tif")
    assert (result.legend.names, result.legend.colors) == (("陆地", "水体"), ("#00ff00", "#0000ff"))
    np.testing.assert_array_equal(result.labels, 1 + (truth == 1))
    with pytest.raises(InputError, match="no name to cluster 2, 3"):
        classify(fields, 3, classes={1: "water"})
    (tmp_path / "c.csv").write_text("water,1\n")
    with pytest.raises(InputError, match="in that order"):
        classify(fields, 3, classes=tmp_path / "c.csv")


@pytest.mark.parametrize(
    "text",
    [
        "Colour,Name,Cluster\nblue,water,1\nred,land,2\n,land,3\n",
        "class,cluster,pixels,color\nwater,1,5,blue\nland,2,5,red\nland,3,5,\n",
        "cluster,name,couleur\n1.0E+00,water,blue\n2.0,land,red\n3,Land.\n",
        "```\n1,water,blue\n2 3,land,red\n```\n",
    ],
)
def test_classes_as_people_write_them(fields, tmp_path, text):
    (tmp_path / "c.csv").write_text(text)
    legend = classify(fields, 3, classes=tmp_path / "c.csv").legend
    assert (legend.names, legend.colors) == (("water", "land"), ("#0000ff", "#ff0000"))


def test_a_colour_is_no_name(fields, tmp_path):
    (tmp_path / "c.csv").write_text("cluster,colour\n1,#0000ff\n2,#ff0000\n3,#00ff00\n")
    with pytest.raises(InputError, match="line 2: #0000ff is a colour"):
        classify(fields, 3, classes=tmp_path / "c.csv")


def test_a_maps_own_table_names_its_clusters(fields, write, tmp_path):
    classify_files(write("scene.tif", fields), 3, tmp_path / "map.tif")
    table = tmp_path / "map-table.csv"
    table.write_text(table.read_text().replace("class 3", "class 2").replace("class 1", "sea"))
    assert classify(fields, 3, classes=table).legend.names == ("sea", "class 2")


def test_unknown_bands_give_colours_like_the_preview(samples):
    result = classify(samples / "L7_ETMs.tif", 6)
    sea, forest, town = result.legend.rgba[result.labels[[300, 30, 280], [340, 30, 50]], :3]
    assert sea.argmax() == 2
    assert forest.argmax() == 1
    assert town.argmax() != 1


@pytest.mark.parametrize("bands", ["green,red,nir", "ndvi,ndwi,nir", "ndvi,ndwi", "red,nir"])
def test_in_counts_only_water_is_blue(samples, write, tmp_path, bands):
    with rasterio.open(samples / "L7_ETMs.tif") as scene:
        for number, name in [(2, "green"), (3, "red"), (4, "nir")]:
            write(f"bands/{name}.tif", scene.read(number))
    result = classify(tmp_path / "bands", 4, bands=bands)
    colors = result.legend.rgba[result.labels[[300, 30, 280], [340, 30, 50]], :3]
    assert colors.argmax(axis=1).tolist() == [2, 1, 0]  # sea, forest and town


def test_the_colours_of_one_band_run_from_dark_to_light():
    colors = classify(np.arange(400.0).reshape(20, 20), 7).legend.rgba[1:, :3]
    assert (np.diff(colors @ [0.3, 0.6, 0.1]) > 10).all()
