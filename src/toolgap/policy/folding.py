"""Reduces the spellings of a text to one, so that a prohibition covers them all. No exemption uses this."""

import re
import unicodedata
from functools import lru_cache

# Letters of other scripts, and Latin ones that do not decompose, by the ASCII character that they resemble.
_LOOK_ALIKES = {
    "A": "АΑᎪꓮ", "B": "ВΒᏴꓐ", "C": "СϹᏟꓚ", "D": "ᎠꓓÐ", "E": "ЕΕᎬꓰ", "F": "Ϝꓝ", "G": "ԌᏀꓖ",
    "H": "НΗҺᎻꓧ", "I": "ІΙӀꓲƖ", "J": "ЈͿᎫꓙ", "K": "КΚᏦꓗ", "L": "ᏞꓡԼ", "M": "МΜϺᎷꓟ", "N": "Νꓠ",
    "O": "ОΟՕꓳ", "P": "РΡᏢꓑ", "Q": "Ԛ", "R": "ᎡᏒꓣ", "S": "ЅՏᏚꓢ", "T": "ТΤᎢꓔ", "U": "Սꓴ",
    "V": "ѴᏙꓦ", "W": "ԜᎳꓪ", "X": "ХΧꓫ", "Y": "УҮΥꓬ", "Z": "ΖᏃꓜ",
    "a": "аαɑ", "b": "вьβ", "c": "сϲς", "d": "ԁ", "e": "еεҽ", "f": "ք", "g": "ɡցԍ", "h": "һнհ",
    "i": "іιıɩ", "j": "јϳȷ", "k": "кκ", "l": "ӏǀ", "m": "м", "n": "ηпո", "o": "оοσօ", "p": "рρ",
    "q": "ԛզ", "r": "г", "s": "ѕ", "t": "тτ", "u": "υս", "v": "νѵ", "w": "ԝѡω", "x": "хχ",
    "y": "уүγ",
    "-": "‐‑‒–—―−", "'": "‘’ʼ′", '"': "“”", "/": "⁄∕⧸", "\\": "∖⧵", ".": "。", "_": "ˍ",
}  # fmt: skip
_ASCII_TWIN = {twin: character for character, twins in _LOOK_ALIKES.items() for twin in twins}
_LATIN_NAME = re.compile(r"LATIN (?:(CAPITAL)|SMALL)? ?LETTER (?:SMALL CAPITAL )?([A-Z])(?: WITH .*)?")
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"
_INVISIBLE_CATEGORIES = frozenset({"Cc", "Cf", "Cs", "Mn", "Me"})
_MAX_CACHED = 20_000

# Between two digits or at either end, a hyphen means something.
_JOINER = re.compile(r"(?<=[^\W\d_])[_-]+(?=[^\W_])|(?<=\d)[_-]+(?=[^\W\d_])")


class _Twins(dict[int, str]):
    """A table for `str.translate` that fills itself as characters turn up."""

    def __missing__(self, code: int) -> str:
        twin = _twin(chr(code))
        if len(self) < _MAX_CACHED:
            self[code] = twin
        return twin


def _twin(character: str) -> str:
    if character in _ASCII_TWIN:
        return _ASCII_TWIN[character]
    if character.isspace():
        return character if character in "\t\n\r" else " "
    if character in _BLANK_LETTERS or unicodedata.category(character) in _INVISIBLE_CATEGORIES:
        return ""
    if (parts := unicodedata.normalize("NFKD", character)) != character:
        return "".join(map(_twin, parts))
    if character.isdecimal():
        return str(int(character))
    if latin := _LATIN_NAME.fullmatch(unicodedata.name(character, "")):
        return latin[2] if latin[1] else latin[2].lower()
    return character


_TWINS = _Twins()


def unmask(text: str) -> str:
    """Without invisible characters, accents and look-alikes. Case and layout stay."""
    return text if text.isascii() and text.isprintable() else text.translate(_TWINS)


def visible(text: str) -> str:
    """Without invisible characters, in one Unicode form. Each script keeps its own letters."""
    shown = (sign for sign in text if unicodedata.category(sign) != "Cf")
    return unicodedata.normalize("NFKC", "".join(shown))


def folds(text: str) -> tuple[str, ...]:
    """Also lower case, with each run of white space as one space.

    There can be two, since the cases of a letter may resemble different ones (Greek Η and η).
    """
    if text.isascii() and text.isprintable() and "  " not in text:
        return (text.lower(),)
    unmasked = {unmask(text).casefold()}
    if not text.isascii():
        unmasked.add(unmask(text.casefold()).casefold())
    return tuple(re.sub(r"\s+", " ", fold) for fold in sorted(unmasked))


def name_folds(text: str) -> tuple[str, ...]:
    """For whole names and values: `patient_records`, `Patient Records` and `patientRecords` are one."""
    return _cached_name_folds(text) if len(text) <= 80 else _name_folds(text)


def _name_folds(text: str) -> tuple[str, ...]:
    return tuple(_JOINER.sub("", fold.replace(" ", "")) for fold in folds(text))


_cached_name_folds = lru_cache(maxsize=4096)(_name_folds)
