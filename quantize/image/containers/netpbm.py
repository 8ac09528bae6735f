"""The header of a PBM, PGM, PPM or PFM."""

import re
from typing import NamedTuple

WORD = re.compile(rb"(?:\s|#[^\r\n]*+)*+([^\s#]+)(?:#[^\r\n]*)?\s")
COMMENT = re.compile(rb"#[^\r\n]*")
BITMAPS, COLOR, PLAIN = (b"P1", b"P4"), (b"P3", b"P6"), (b"P1", b"P2", b"P3")


class Header(NamedTuple):
    words: list[bytes]  # the kind, the width, the height and, except in a bitmap, white's value
    end: int

    @property
    def shape(self) -> tuple[int, int, int]:
        return int(self.words[2]), int(self.words[1]), 3 if self.words[0] in COLOR else 1


def header_of(content: bytes) -> Header:
    words, end = [], 0
    for _ in range(3 if content.startswith(BITMAPS) else 4):
        if not (word := WORD.match(content, end)):
            raise ValueError("the header ends early")
        words.append(word[1])
        end = word.end()
    return Header(words, end)


def comments(content: bytes) -> list[bytes]:
    return [text[1:].strip() for text in COMMENT.findall(content, 0, header_of(content).end)]


def plain_samples(content: bytes, header: Header) -> list[bytes]:
    """The numbers of a file that is written in text."""
    height, width, channels = header.shape
    text = COMMENT.sub(b"", content[header.end :])
    words = re.findall(rb"\S", text) if content.startswith(BITMAPS) else text.split()
    return words[: height * width * channels]
