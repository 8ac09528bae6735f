"""Small products, laid out as the USGS and ESA deliver them, of one piece of ground."""

import numpy as np
import pytest

from tests.raster.conftest import placed

# The reflectance of water, forest and bare soil.
SPECTRA = {
    "coastal": (0.05, 0.03, 0.10), "blue": (0.05, 0.03, 0.12), "green": (0.06, 0.06, 0.17),
    "red": (0.03, 0.03, 0.23), "rededge": (0.02, 0.15, 0.25), "nir": (0.01, 0.40, 0.30),
    "swir1": (0.005, 0.17, 0.38), "swir2": (0.005, 0.07, 0.33), "other": (0.3, 0.2, 0.1),
}  # fmt: skip
LANDSAT = {
    4: ("LT04", "TM", "blue green red nir swir1 thermal swir2"),
    5: ("LT05", "TM", "blue green red nir swir1 thermal swir2"),
    7: ("LE07", "ETM", "blue green red nir swir1 thermal swir2"),
    8: ("LC08", "OLI_TIRS", "coastal blue green red nir swir1 swir2"),
}
SENTINEL = {
    "B01": ("coastal", 60), "B02": ("blue", 10), "B03": ("green", 10), "B04": ("red", 10),
    "B05": ("rededge", 20), "B06": ("rededge", 20), "B07": ("rededge", 20), "B08": ("nir", 10),
    "B8A": ("nir", 20), "B09": ("other", 60), "B10": ("other", 60), "B11": ("swir1", 20),
    "B12": ("swir2", 20),
}  # fmt: skip
CLEAR = 21824
LOSSLESS = {"driver": "JP2OpenJPEG", "reversible": True, "quality": 100}


@pytest.fixture(scope="session")
def ground():
    return np.array([[1, 3, 2], [2, 1, 3]], np.uint8).repeat(24, axis=0).repeat(18, axis=1)


def reflectance(ground, channel):
    noise = np.random.default_rng(list(channel.encode())).normal(0, 0.001, ground.shape)
    return np.array([0, *SPECTRA.get(channel, SPECTRA["other"])])[ground] + noise


@pytest.fixture
def landsat(write, ground):
    """Rows 0 to 4 are fill, the margin of a cloud, cirrus, cloud and shadow."""

    def landsat(number=8, level="L2SP", flags=None):
        start, sensor, channels = LANDSAT[number]
        name = f"{start}_{level}_120038_20210503_20210508_02_T1"
        is_surface = level == "L2SP"
        if flags is None:
            flags = np.full(ground.shape, CLEAR, np.uint16)
            flags[:5] = 1 << np.arange(5)[:, None]
        folder = write(f"{name}/{name}_QA_PIXEL.TIF", flags, nodata=1).parent
        files, first, second = {}, {}, {}
        for n, channel in enumerate(channels.split(), 1):
            values = reflectance(ground, channel)
            stored = (values + 0.2) / 2.75e-5 if is_surface else (values * 0.5 + 0.1) / 2e-5
            key = f"ST_B{n}" if channel == "thermal" else n
            file = f"{name}_{key if channel == 'thermal' else 'SR_' * is_surface + f'B{n}'}.TIF"
            write(f"{name}/{file}", (stored * (flags != 1)).astype(np.uint16), nodata=0)
            files[f"FILE_NAME_BAND_{key}"] = f'"{file}"'
            first |= {f"REFLECTANCE_MULT_BAND_{n}": 2e-5, f"REFLECTANCE_ADD_BAND_{n}": -0.1}
            second |= {f"REFLECTANCE_MULT_BAND_{n}": 2.75e-5, f"REFLECTANCE_ADD_BAND_{n}": -0.2}
        groups = {
            "PRODUCT_CONTENTS": {
                "LANDSAT_PRODUCT_ID": name,
                "PROCESSING_LEVEL": level,
                "FILE_NAME_QUALITY_L1_PIXEL": f"{name}_QA_PIXEL.TIF",
                **files,
            },
            "IMAGE_ATTRIBUTES": {
                "SPACECRAFT_ID": f"LANDSAT_{number}",
                "SENSOR_ID": sensor,
                "DATE_ACQUIRED": "2021-05-03",
                "SUN_ELEVATION": 30,
            },
            "LEVEL2_SURFACE_REFLECTANCE_PARAMETERS": second,
            "LEVEL2_SURFACE_TEMPERATURE_PARAMETERS": {
                "TEMPERATURE_MULT_BAND_ST_B6": 0.00341802,
                "TEMPERATURE_ADD_BAND_ST_B6": 149,
            },
            "LEVEL1_RADIOMETRIC_RESCALING": first,
        }
        lines = ["GROUP = LANDSAT_METADATA_FILE"]
        for group, keys in groups.items():
            pairs = (f"  {key} = {value}" for key, value in keys.items())
            lines += [f"GROUP = {group}", *pairs, f"END_GROUP = {group}"]
        lines += ["END_GROUP = LANDSAT_METADATA_FILE", "END"]
        (folder / f"{name}_MTL.txt").write_text("\n".join(lines))
        return folder

    return landsat


@pytest.fixture
def sentinel(write, ground, tmp_path):
    """The first 6 rows are cloud."""

    def sentinel(level="2A", baseline="05.09"):
        name, offset = f"S2A_MSIL{level}_N{baseline}.SAFE", -1000 * (float(baseline) >= 4)
        granule = f"{name}/GRANULE/L{level}_T50SNA"

        def image(band, size, values):
            file = f"T50SNA_20230821T221941_{band}"
            file = f"R{size}m/{file}_{size}m" if level == "2A" else file
            part = values[:: size // 10, :: size // 10]
            write(f"{granule}/IMG_DATA/{file}.jp2", part, placed(5e5, 35e5, size), **LOSSLESS)

        for band, (channel, size) in SENTINEL.items():
            image(band, size, (reflectance(ground, channel) * 1e4 - offset).astype(np.uint16))
        is_cloud = np.indices(ground.shape)[0] < 6
        if level == "2A":
            image("SCL", 20, np.where(is_cloud, 9, 2).astype(np.uint8))
        elif offset:
            planes = np.array([is_cloud, is_cloud * 0, ~is_cloud], np.uint8)[:, ::6, ::6]
            path = f"{granule}/QI_DATA/MSK_CLASSI_B00.jp2"
            write(path, planes, placed(5e5, 35e5, 60), **LOSSLESS)
        else:
            ring = "500000 3500000 500540 3500000 500540 3499940 500000 3499940 500000 3500000"
            (tmp_path / granule / "QI_DATA").mkdir()
            (tmp_path / granule / "QI_DATA/MSK_CLOUDS_B00.gml").write_text(
                '<Mask xmlns="gml"><Envelope srsName="urn:ogc:def:crs:EPSG:8.7:32650"/>'
                "<MaskFeature><maskType>OPAQUE</maskType>"
                f"<Polygon><posList>{ring}</posList></Polygon></MaskFeature></Mask>"
            )
        tag = "BOA_ADD_OFFSET" if level == "2A" else "RADIO_ADD_OFFSET"
        texts = {
            "PRODUCT_URI": name,
            "SPACECRAFT_NAME": "Sentinel-2A",
            "PRODUCT_START_TIME": "2023-08-21T22:19:41Z",
            "PROCESSING_BASELINE": baseline,
            "BOA_" * (level == "2A") + "QUANTIFICATION_VALUE": 10000,
        }
        parts = [f"<{key}>{text}</{key}>" for key, text in texts.items()]
        parts += [f'<{tag} band_id="{n}">{offset}</{tag}>' for n in range(13) if offset]
        root = f"Level-{level}_User_Product"
        (tmp_path / name / f"MTD_MSIL{level}.xml").write_text(f"<{root}>{''.join(parts)}</{root}>")
        return tmp_path / name

    return sentinel
