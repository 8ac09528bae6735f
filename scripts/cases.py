"""Each case: a command, the same job through the library, and a peer's way.

The last two are expressions in which `q` is quantize and `peers` is peers.py. Where no peer has the
method, the baseline is the peer's plain job on the same input. The others have only a command.
"""

from typing import NamedTuple


class Case(NamedTuple):
    command: str
    library: str = ""
    peer: str = ""


def _spelled(options):
    return " ".join(
        f"--{name.replace('_', '-')} {'' if value is True else value}"
        for name, value in options.items()
    )


def segment(source, peer="", k=16, **options):
    return Case(
        f"segment {source} -k {k} -o out/ {_spelled(options)}",
        f"q.segment_files({source!r}, {k}, 'out/', overwrite=True, **{options})",
        peer or f"peers.repaint({source!r}, {k})",
    )


def compress(source, peer="", **options):
    keywords = {"file_format" if name == "format" else name: v for name, v in options.items()}
    return Case(
        f"compress {source} -o out/ {_spelled(options)}",
        f"q.compress_files({source!r}, 'out/', overwrite=True, **{keywords})",
        peer or f"peers.pngquant({source!r})",
    )


def classify(peer="", **options):
    return Case(
        f"classify before.tif -k 8 -o out/map.tif {_spelled(options)}",
        f"q.classify('before.tif', 8, output='out/map.tif', **{options})",
        f"peers.classify('before.tif', {peer})",
    )


def change(method):
    return Case(
        f"change before.tif after.tif -o out/change.tif --method {method}",
        f"q.detect_change('before.tif', 'after.tif', output='out/change.tif', method={method!r})",
        "peers.change('before.tif', 'after.tif')",
    )


def cluster(source="table.csv", peer="", **options):
    return Case(
        f"cluster {source} -k 8 -o out/{source} {_spelled(options)}",
        f"q.cluster_table({source!r}, 8, **{options}).save('out/{source}')",
        f"peers.table({source!r}, {peer})",
    )


def cases(scale):
    size = 60_000 * scale
    pictures = [f"{name}.png" for name in ("photo", "alpha", "grey", "deep", "noise")]
    each_of_folder = "[peers.pngquant(f'folder/{n}.png') for n in range(9)]"
    return [
        *map(segment, pictures),
        segment("photo.png", k=256),
        segment("photo.png", "peers.in_lab('photo.png')", space="lab"),
        segment("photo.png", "peers.in_lab('photo.png')", position=0.5),
        segment("photo.png", "peers.in_lab('photo.png')", smooth=2),
        segment("photo.png", "peers.regions('photo.png')", k=8, regions="npy"),
        segment("photo.png", "peers.regions('photo.png')", k=8, min_size=50),
        Case(
            "segment photo.png --superpixels 400 -o out/",
            "q.segment('photo.png', superpixels=400).save('out/cells.png')",
            "peers.superpixels('photo.png')",
        ),
        Case(
            "segment photo.png --merge -o out/",
            "q.segment('photo.png', merge='auto').save('out/regions.png')",
            "peers.merged('photo.png')",
        ),
        segment("photo.png", "peers.objects('photo.png')", k=2, objects=True),
        segment("seeds.png", "peers.objects('seeds.png')", k=2, objects=True),
        Case("segment stack.tif -k 2 --smooth 1 --objects --pixel-size 1x1x2um -o out/"),
        Case("segment photo.png -k 4 --flatten --space ab -o out/"),
        Case("segment photo.png --example a=folder/0.png --example b=folder/8.png -o out/"),
        Case("segment folder -k 4 --shared -o out/"),
        Case("segment site -k 4 --shared --background 1 -o out/ --report out/report.html"),
        Case("segment photo.png -k 4,16 --compare -o out/"),
        Case("segment photo.png -k 8 -o out/ --report out/report.html"),
        *map(compress, pictures),
        compress("photo.png", effort="fast"),
        compress(
            "photo.png", "peers.pngquant('photo.png', 'peer.png', '--speed=1')", effort="best"
        ),
        compress("photo.png", f"peers.pngquant_within('photo.png', {size})", max_size=size),
        compress("photo.png", format="webp"),
        compress("frames.png", "peers.pillow_animation('frames.png')", format="gif"),
        compress("photo.png", quality=70),
        Case("compress photo.png --lossless -o out/"),
        Case("compress photo.jpg -o out/"),
        Case("compress frames.gif --quality 80 -o out/"),
        Case("compress site -o out/site --copy-others --exclude 1/"),
        Case("compress site --dry-run"),
        Case("compress site -o out/resumed --skip-existing"),
        compress("folder", each_of_folder),
        compress("folder", each_of_folder, shared_palette=True),
        Case("compress folder -o out/ --report out/report.html"),
        Case(
            "palette photo.png -k 8",
            "q.extract_palette('photo.png', 8)",
            "peers.libimagequant(peers.Image.open('photo.png'), 8)",
        ),
        Case(
            "compare photo.png few.png --no-sheet",
            "q.compare('photo.png', 'few.png').differences",
            "peers.compare('photo.png', 'few.png')",
        ),
        classify(),
        classify(refine="none"),
        classify(refine="spatial")._replace(peer="peers.grass('before.tif')"),
        Case("classify before.tif --train before-map.tif -o out/map.tif --confidence"),
        Case("classify before.tif --train plots.gpkg -o out/map.tif"),
        Case("classify before.tif -k 8 --train points.csv -o out/map.tif"),
        Case("classify series.tif -k 8 -o out/map.tif"),
        Case("classify landsat.tar -k 8 -o out/map.tif --preview"),
        Case("classify sentinel.zip -k 8 --bands red,nir,swir1,ndvi,ndwi -o out/map.tif"),
        Case(
            "classify before.tif -k 8 -o out/map.tif --mask zones.gpkg "
            "--mask flags.tif --mask-bits 3 --invert-mask"
        ),
        Case("classify before.tif -k 8 -o out/map.tif --zones zones.gpkg"),
        Case("classify tiles --tiles -k 8 --smooth 1 --majority 3 --min-size 20 -o out/maps"),
        classify("smooth=2", smooth=2),
        classify("majority=5, min_size=20", majority=5, min_size=20),
        classify(pca=3),
        classify(fit="all"),
        Case(
            "classify before.tif -k 8 -o out/map.tif --min-size 50 --polygons",
            "q.classify('before.tif', 8, min_size=50).save_polygons('out/map.geojson')",
            "peers.classify('before.tif', min_size=50, polygons=True)",
        ),
        Case("classify before.tif -k 8 -o out/map.tif --report out/report.html"),
        *map(change, ("irmad", "cva", "log-ratio", "pca")),
        Case("change before.tif after.tif -k 6 --magnitude -o out/ --report out/report.html"),
        Case("assess before-map.tif points.csv --report out/report.html"),
        Case(
            "assess before-map.tif after-map.tif",
            "q.assess('before-map.tif', 'after-map.tif')",
            "peers.assess('before-map.tif', 'after-map.tif')",
        ),
        Case(f"sample before-map.tif -n {500 * scale} -o out/points.gpkg"),
        Case("classify before.tif -k 8 -o out/map.tif --min-size 50 --polygons gpkg"),
        cluster(),
        cluster("table.xlsx"),
        *(
            Case(f"cluster {name} -k 8 -o out/table.csv")
            for name in ("table.npy", "table.mat", "table.arff", "typed.txt", "known.csv")
        ),
        *(cluster(algorithm=name) for name in ("fast", "lloyd", "medians", "annealing", "isodata")),
        *(cluster(peer=f"peers.{n}", algorithm=n) for n in ("minibatch", "bisecting", "kernel")),
        *(cluster(metric=name) for name in ("manhattan", "cosine", "correlation", "mahalanobis")),
        cluster("codes.csv", metric="hamming"),
        cluster("codes.csv", algorithm="modes"),
        cluster("codes.csv", algorithm="prototypes", categorical="a,b"),
        Case(
            "cluster table.csv -k 2..10 -o out/table.csv",
            "q.cluster_table('table.csv', range(2, 11)).save('out/table.csv')",
            "peers.table('table.csv', peers.sweep)",
        ),
        Case("lab image photo.png -o out/lab.html"),
        Case("lab image before.tif --bands 4,3,2 -o out/lab.docx"),
        Case("lab students few.csv -o out/lab.docx --parts"),
        Case("lab table few.csv --check labels.txt -o out/lab.html"),
    ]
