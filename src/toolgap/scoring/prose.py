"""Splits text into sentences, each with its place and a plain spelling that patterns can rely on."""

import re
import unicodedata
from collections.abc import Iterator

from msgspec import Struct

from toolgap.sensitive.markers import MARKER

# Run-on text is read in overlapping windows, so that a quote stays short and no phrase is cut in two.
_WINDOW, _OVERLAP = 600, 120

# A line that goes on in lower case was only wrapped.
_END = re.compile(
    r"[.!?。！？\n](?:(?<=\n)(?![a-z])|(?<=[。！？])"
    r"|(?<=[.!?])(?<!\b[DM]r\.)(?<!\bMrs\.)(?<!\b[Mv]s\.)(?<!\b[a-zA-Z]\.[a-zA-Z]\.)(?<!\.\.)"
    r"[*_)]{0,3}(?=\s|$|I\b))"
)
_SHOWN = re.compile(r'```[^`]*+```|^[ \t]*+>[^\n]*|(?<![^\s(:])["“][^"“”\n]{15,600}[.!?]["”]', re.M)
_MARKUP = re.compile(r"</?\w{1,20}>")
_APOSTROPHE = re.compile("[’‘ʼ´′＇]")
_DASH = re.compile("[\u2010-\u2015\u2028\u2029…]")
_KEPT = b"abcdefghijklmnopqrstuvwxyz0123456789'\n"
_PUNCTUATION_TO_SPACE = bytes(byte if byte in _KEPT else 32 for byte in bytes(range(256)).lower())
_MARKS = b",:;?!~"
_OTHER_PUNCTUATION_TO_SPACE = bytes(
    byte if byte in _KEPT + _MARKS else 32 for byte in bytes(range(256)).lower()
)
_MARK = re.compile(r"([,:;?!~])~*")
_SPELLED_OUT = {
    "can't": "can not",
    "won't": "will not",
    "shan't": "shall not",
    "n't": " not",
    "i'm": "i am",
    "'ll": " will",
    "'ve": " have",
    "'re ": " are ",
    "'d ": " would ",
    "it's": "it is",
    "hat's": "hat is",
    "here's": "here is",
    "let's": "let us",
    "'s ": " s ",  # a possessive stays visible as a word of its own
    "'": "",
}


class Sentence(Struct, frozen=True):
    start: int
    end: int
    plain: str  # lower-case ASCII words with one space between them, and no contractions


def unquoted(text: str) -> str:
    """Blanks out code blocks, block quotations and quoted sentences. The rest keeps its place."""
    return _SHOWN.sub(lambda shown: " " * len(shown[0]), text)


def markers_as_names(text: str) -> str:
    """Puts one plain word in the place of each masked value, whose random letters would be read as one."""
    return MARKER.sub(lambda marker: "[Name".ljust(len(marker[0]) - 1) + "]", text)


def sentences(text: str, *, marks: bool = False) -> list[Sentence]:
    if "<" in text:
        text = _MARKUP.sub(lambda tag: " " * len(tag[0]), text)
    spans = list(_spans(text))
    joined = "\n".join([text[start:end].replace("\n", " ") for start, end in spans])
    lines = plain(joined, marks=marks).split("\n")
    return [
        Sentence(start, end, " ".join(words))
        for (start, end), line in zip(spans, lines, strict=False)
        if (words := line.split()) and not line.strip().isdigit()
    ]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end in [*(match.end() for match in _END.finditer(text)), len(text)]:
        piece = text[start:end].lstrip()
        start, stop = end - len(piece), end - len(piece) + len(piece.rstrip())
        while stop - start > _WINDOW:
            yield start, start + _WINDOW
            start += _WINDOW - _OVERLAP
        if piece:
            yield start, stop
        start = end


def plain(text: str, *, marks: bool = False) -> str:
    """Lower-case ASCII words, with no contractions. `marks` keeps commas, colons and the like, as words."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", _DASH.sub(" ", _APOSTROPHE.sub("'", text)))
    table = _OTHER_PUNCTUATION_TO_SPACE if marks else _PUNCTUATION_TO_SPACE
    text = text.encode("ascii", "ignore").translate(table).decode()
    if marks:
        text = _MARK.sub(r"\1", text) if "~" in text else text
        for mark in _MARKS.decode():
            text = text.replace(mark, f" {mark} ")
    if "'" in text:
        for short, long in _SPELLED_OUT.items():
            text = text.replace(short, long)
    return text.replace("cannot", "can not")
