"""Who made a picture and on what terms, under the names that each kind of tag has for it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from PIL import Image

from quantize.image.metadata import iptc, xmp

Credit = tuple[tuple[str, str], ...]  # keywords of FIELDS, each with its text


class Field(NamedTuple):
    """All of a field's names are read, and the first is written."""

    keywords: str  # a pattern for PNG's keywords and the labels in a comment
    xmp: tuple[str, ...]
    xmp_list: str = ""
    exif: tuple[int, ...] = ()
    iptc: tuple[int, ...] = ()  # in record 2


WINDOWS_AUTHOR = 40093  # in UTF-16
FIELDS = {
    "Author": Field(
        "authors?|artist|creator|作者",
        ("dc:creator", "tiff:Artist", "cc:attributionName"),
        "Seq",
        (315, WINDOWS_AUTHOR),
        (80,),
    ),
    "Copyright": Field(
        "copyright|rights|版权", ("dc:rights", "tiff:Copyright"), "Alt", (33432,), (116,)
    ),
    "Credit": Field("credits?|attribution", ("photoshop:Credit",), iptc=(110,)),
    "License": Field("licen[cs]e|usage ?terms", ("xmpRights:UsageTerms", "dcterms:license"), "Alt"),
    "License URL": Field(
        "licen[cs]e.?url|web ?statement", ("xmpRights:WebStatement", "cc:license")
    ),
    "Disclaimer": Field("disclaimer", ("png:Disclaimer",)),
}
NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
    "png": "http://ns.adobe.com/png/1.0/",
}
# Writers choose their own prefixes, so a property is known by the rest of its name.
XMP_FIELDS = {name.split(":")[1]: key for key, field in FIELDS.items() for name in field.xmp}
IPTC_FIELDS = {(2, number): key for key, field in FIELDS.items() for number in field.iptc}
EXIF_FIELDS = {tag: key for key, field in FIELDS.items() for tag in field.exif}
# A comment can say anything, so only its lines that read as a notice are credit.
NOTICE = re.compile(
    r"©|\(c\)|copyright|rights reserved|licen[cs]e|creative ?commons|public domain|\bcc[ -]?(by|0)"
    r"|\b(author|artist|credit)|(^|(photo|image|art|drawn|animation|made|created) )by |版权|作者",
    re.IGNORECASE,
)


def read_credit(
    texts: Iterable[tuple[str, str]], exif: Mapping[int, Any], packet: bytes, iptc_block: bytes
) -> Credit:
    """Gather each field from all kinds of tag. A text under the field's own keyword settles it."""
    texts = list(texts)
    found = [pair for keyword, text in texts for pair in credit_in_text(keyword, text)]
    if re.search("|".join(XMP_FIELDS).encode(), packet):
        found += [(xmp_field(name), text) for name, text in xmp.properties(packet)]
    found += [(key, _exif_text(tag, exif[tag])) for tag, key in EXIF_FIELDS.items() if tag in exif]
    found += [(IPTC_FIELDS.get(key, ""), decoded(text)) for key, text in iptc.datasets(iptc_block)]
    credit = {}
    for key in FIELDS:
        lines: dict[str, None] = {}
        for text in (text.strip() for name, text in found if name == key):
            lines |= dict.fromkeys(text.splitlines())
        credit[key] = dict(texts).get(key) or "\n".join(lines)
    return tuple((key, text) for key, text in credit.items() if text)


def credit_in_text(keyword: str, text: str) -> Iterator[tuple[str, str]]:
    """The fields in one of PNG's texts, or in a comment of any format."""
    if key := keyword_field(keyword):
        yield key, text
    elif keyword.lower() == "comment":
        for line in text.splitlines():
            label, colon, rest = line.partition(": ")
            if colon and (key := keyword_field(label)):
                yield key, rest
            elif NOTICE.search(line):
                yield "Copyright", line


def keyword_field(keyword: str) -> str:
    """The field that a keyword names, or "". ImageMagick writes such ones as exif:Artist."""
    name = keyword.rpartition(":")[2]
    matches = (key for key, field in FIELDS.items() if re.fullmatch(field.keywords, name, re.I))
    return next(matches, "")


def xmp_field(name: str) -> str:
    return XMP_FIELDS.get(name.partition(":")[2], "")


def as_comment(credit: Iterable[tuple[str, str]]) -> bytes:
    """Lines that `credit_in_text` reads back. A notice that speaks for itself gets no label."""
    lines = ((key, line) for key, text in credit for line in text.splitlines())
    return "\n".join(
        line if list(credit_in_text("comment", line)) == [(key, line)] else f"{key}: {line}"
        for key, line in lines
    ).encode()


def missing_credit(
    credit: Credit, texts: Iterable[tuple[str, str]], exif: bytes, packet: bytes
) -> Credit:
    """The fields that these tags do not hold."""
    present = read_credit(texts, _loaded(exif), packet, b"") if credit else ()
    return tuple(field for field in credit if field not in present)


def with_credit(exif: bytes, packet: bytes, credit: Credit) -> tuple[bytes, bytes]:
    """Add the credit to EXIF, which is far shorter, or to XMP where EXIF has no place for it."""
    elements, namespaces = "", {}
    for key, text in missing_credit(credit, (), exif, packet):
        field = FIELDS[key]
        if field.exif and text.isascii():
            tags = _loaded(exif)
            tags[field.exif[0]] = text
            exif = tags.tobytes().removeprefix(b"Exif\0\0")
        else:
            prefix = field.xmp[0].split(":")[0]
            namespaces[f"xmlns:{prefix}"] = NAMESPACES[prefix]
            elements += xmp.element_of(field.xmp[0], text, field.xmp_list)
    return exif, xmp.extended(packet, elements, namespaces) if elements else packet


def decoded(text: bytes) -> str:
    """Tags that are meant to be ASCII or Latin-1 often hold UTF-8."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("latin-1")


def _loaded(exif: bytes) -> Image.Exif:
    tags = Image.Exif()
    tags.load(exif)
    return tags


def _exif_text(tag: int, value: Any) -> str:
    if isinstance(value, str):  # Pillow has read it as Latin-1.
        value = value.encode("latin-1", "replace")
    if not isinstance(value, bytes):
        return ""
    text = value.decode("utf-16-le", "ignore") if tag == WINDOWS_AUTHOR else decoded(value)
    return text.replace("\0", "\n")  # A null parts the photographer's notice from the editor's.
