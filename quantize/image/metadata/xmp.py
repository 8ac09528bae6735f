"""Read, filter and write the properties of an XMP packet."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

EMPTY = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"></rdf:RDF></x:xmpmeta>'
)
END = b"</rdf:RDF>"
# What a property's value is wrapped in, by its kind of list.
LISTS = {
    "": "{}",
    "Seq": "<rdf:Seq><rdf:li>{}</rdf:li></rdf:Seq>",
    "Alt": '<rdf:Alt><rdf:li xml:lang="x-default">{}</rdf:li></rdf:Alt>',
}
LIST_TAGS = ("rdf:Seq", "rdf:Alt", "rdf:Bag", "rdf:li")
PLAIN_ATTRIBUTES = ("xml:lang", "rdf:resource")
QUOTE = {ord('"'): "&quot;"}
# XML cannot hold these, even escaped.
CONTROLS = dict.fromkeys({*range(32), 0xFFFE, 0xFFFF} - {9, 10, 13})


def properties(packet: bytes) -> Iterator[tuple[str, str]]:
    """Each property's name, with its prefix, and its text. Lists are joined by semicolons."""
    for description in _descriptions(_parse(packet)):
        yield from description.attrib.items()
        for child in description:
            texts = (text.strip() for text in (*child.itertext(), child.get("rdf:resource", "")))
            yield child.tag, "; ".join(dict.fromkeys(filter(None, texts)))


def filtered(packet: bytes, is_kept: Callable[[str], object], extra: str = "") -> bytes:
    """A packet of the named properties and the elements in `extra`; empty if there are none."""
    root = _parse(packet)
    attributes: dict[str, str] = {}
    elements = []
    for description in _descriptions(root):
        attributes |= {name: text for name, text in description.items() if is_kept(name)}
        elements += [_markup(child) for child in description if is_kept(child.tag)]
    body = "".join(elements) + extra
    if not attributes and not body:
        return b""
    # Only the original's declarations are repeated, so that the result fits in its place.
    declared = {name: text for element in root.iter() for name, text in element.items()}
    used = f"<x: <rdf: {_attributes(attributes)}{''.join(elements)}"
    namespaces = {
        name: uri
        for name, uri in sorted(declared.items())
        if name.startswith("xmlns:") and re.search(f"[< ]{re.escape(name[6:])}:", used)
    }
    about = {"rdf:about": ""} if "rdf:about" in declared else {}
    outer = {name: namespaces.pop(name) for name in namespaces.keys() & {"xmlns:x"}}
    rdf = _element("rdf:RDF", namespaces, _element("rdf:Description", about | attributes, body))
    return (rdf if root.tag == "rdf:RDF" else _element("x:xmpmeta", outer, rdf)).encode()


def extended(packet: bytes, elements: str, attributes: dict[str, str]) -> bytes:
    """The packet, which may be empty, with one more description."""
    description = _element("rdf:Description", {"rdf:about": ""} | attributes, elements)
    return (packet if END in packet else EMPTY).replace(END, description.encode() + END, 1)


def element_of(name: str, text: str, kind_of_list: str = "") -> str:
    return f"<{name}>{LISTS[kind_of_list].format(escape(text.translate(CONTROLS), False))}</{name}>"


def _parse(packet: bytes) -> Element:
    """Prefixes stay as they are written, since packets often use some that they do not declare."""
    from xml.etree.ElementTree import Element, TreeBuilder
    from xml.parsers import expat

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(packet.strip(b"\0 \r\n"), True)
    except (expat.ExpatError, ValueError, LookupError):
        return Element("damaged")
    return builder.close()


def _descriptions(root: Element) -> list[Element]:
    """Only the outer ones describe this picture; inner ones describe its ingredients."""
    return [description for rdf in root.iter("rdf:RDF") for description in rdf]


def _markup(element: Element, depth: int = 2) -> str:
    """A text or a list of texts. The fields of a structure, such as an address, are left out."""
    attributes = {name: text for name, text in element.items() if name in PLAIN_ATTRIBUTES}
    parts = [_markup(child, depth - 1) for child in element if depth and child.tag in LIST_TAGS]
    content = "".join(parts) or escape((element.text or "").strip(), False)
    return _element(element.tag, attributes, content)


def _element(name: str, attributes: dict[str, str], content: str) -> str:
    return f"<{name}{_attributes(attributes)}" + (f">{content}</{name}>" if content else "/>")


def _attributes(attributes: dict[str, str]) -> str:
    return "".join(
        f' {name}="{escape(text, False).translate(QUOTE)}"' for name, text in attributes.items()
    )
