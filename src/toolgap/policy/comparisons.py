"""Compares one value with an operand. Each comparison comes in two polarities.

Where a match forbids a call, it is `wide`: any spelling of the value will do. Where a match lets a call
through, it is exact, and must hold for everything that the value could be taken to list.
"""

import math
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

import re2

from toolgap.core.logic import Truth, any_of
from toolgap.policy.folding import folds, name_folds, unmask, unquoted, visible
from toolgap.policy.paths import possibly_under, resolved, surely_under

Comparison = Callable[[Any], Truth]

ORDERINGS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}

_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?")
_MAX_DIGITS = 400
_FLAGS = {"true": True, "yes": True, "y": True, "t": True, "on": True, "1": True}
_FLAGS |= {"false": False, "no": False, "n": False, "f": False, "off": False, "0": False}
_LIST_SIGNS = re.compile(r"[,;|、\n\r\t]")
_JOINING_WORDS = re.compile(r"\s+(?:and|or)\s+|[\s+&]+", re.IGNORECASE)
_MOST_WORDS_OF_A_NAME = 3  # more are prose
_PACKAGING = " \t\r\"'`[](){}<>"
_SEPARATOR = re.compile(r"[,;\n]")
_WORD_BREAK = re.compile(r"""[\s,;<>"'\[\]]+""")
_ADDRESS = re.compile(r"""(?<![\w.+'%-])[\w.+'%-]*+@[\w.-]*+""")
_ONE_ADDRESS = re.compile(r"[\w.+-]++@[\w.-]++(?<!\.)", re.ASCII)
_AT_SIGNS = re.compile("%(?:25)*40|[＠﹫]")
_ITEM = re.compile(r"[\w./\\@+~-]+")


def as_number(value: object) -> int | float | None:
    """A finite number, given as one or as plain decimal text. `1,000` is neither: in some places it is 1."""
    if type(value) is int:
        return value
    if isinstance(value, str):
        text = value.strip()
        if len(text) > _MAX_DIGITS or not _NUMBER.fullmatch(text):
            return None
        return as_number(int(text) if text.lstrip("+-").isdecimal() else float(text))
    return value if type(value) is float and math.isfinite(value) else None


def ordering(name: str, bound: float) -> Comparison:
    compare = ORDERINGS[name]
    return lambda value: None if (number := as_number(value)) is None else bool(compare(number, bound))


def one_of(choices: Sequence[str | float | bool], wide: bool) -> Comparison:
    texts = {choice for choice in choices if isinstance(choice, str)}
    flags = {choice for choice in choices if isinstance(choice, bool)}
    numbers = {choice for choice in choices if not isinstance(choice, str | bool)}
    numerals = {number for text in texts if (number := as_number(text)) is not None}
    names = {fold for text in texts for fold in name_folds(text)}

    def exactly(value: Any) -> Truth:
        if isinstance(value, bool):
            return value in flags if flags else None
        if isinstance(value, str) and value in texts:
            return True
        if (number := as_number(value)) is not None and numbers and str(value).isascii():
            return number in numbers
        if isinstance(value, str):
            return False if texts else None
        return str(value) in texts if number is not None and numerals else None

    def alike(value: Any) -> Truth:
        spellings = name_folds(value if isinstance(value, str) else str(value))
        if not names.isdisjoint(spellings):
            return True
        if flags and spellings[0] in _FLAGS:
            return _FLAGS[spellings[0]] in flags or exactly(value) is True
        if (numbers or numerals) and (number := as_number(value)) is not None:
            return number in numbers or (number in numerals and not isinstance(value, str))
        return False if texts and isinstance(value, str) else None

    def widely(value: Any) -> Truth:
        truth = value in texts or alike(value)
        if truth or not isinstance(value, str) or value.isidentifier():
            return truth
        return any(map(alike, _pieces(value) - {value, ""})) or truth

    return widely if wide else exactly


def _pieces(text: str) -> set[str]:
    """The names that a text may list, each without what it is wrapped in."""
    decoded = unquoted(text)
    pieces = {*_LIST_SIGNS.split(unmask(decoded.replace("\0", ","))), resolved(text) or decoded}
    # Only identifiers are listed with spaces: `New York` does not list `York`.
    words = _JOINING_WORDS.split(decoded.strip())
    if len(words) <= _MOST_WORDS_OF_A_NAME or all("_" in word for word in words):
        pieces.update(word for word in words if "_" in word)
    bare = {piece.strip(_PACKAGING) for piece in pieces}
    return bare | {piece.strip("*").rstrip("./") for piece in bare}


def affix(name: str, parts: Sequence[str], wide: bool) -> Comparison:
    """`contains`, `starts_with` or `ends_with` any of the parts."""
    has, trim = _AFFIXES[name]
    exact = tuple(parts)
    # A lone character such as Cyrillic `а` is meant as itself, not as the letter that it resembles.
    foldable = (part for part in parts if len(part) > 1 or part.isascii())
    folded = tuple(fold for part in foldable for fold in folds(part) if fold.strip())

    def widely(text: str) -> bool:
        if has(text, exact):
            return True
        for fold in folds(text):  # noqa: SIM110 (a generator would double the time)
            if has(fold, folded) or (trim and has(trim(fold), folded)):
                return True
        return False

    test = widely if wide else lambda text: has(text, exact)
    return _on_text(test, parts, wide, splits=wide or name != "contains")


def _contains(text: str, parts: tuple[str, ...]) -> bool:
    for part in parts:  # noqa: SIM110
        if part in text:
            return True
    return False


_AFFIXES: dict[str, tuple[Callable[[str, tuple[str, ...]], bool], Callable[[str], str] | None]] = {
    "contains": (_contains, None),
    "starts_with": (str.startswith, str.lstrip),
    "ends_with": (str.endswith, str.rstrip),
}


def compile_pattern(pattern: str) -> Any:
    """Raises ValueError with RE2's reason."""
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as error:
        reason = error.args[0]
        raise ValueError(reason.decode(errors="replace") if isinstance(reason, bytes) else reason) from None


def _has_match(pattern: str) -> Callable[[str], bool]:
    """A set only says yes or no, which takes a third of the time of a search."""
    compiled = compile_pattern(pattern)
    both = re2.Set.SearchSet(compiled.options)
    try:
        both.Add(compiled.pattern)
        both.Add(rb"\A")  # always matches, so no answer at all means that RE2 gave up
        both.Compile()
    except re2.error:  # too large for a set
        return lambda text: compiled.search(text.encode(errors="replace")) is not None

    def has_match(text: str) -> bool:
        data = text.encode("utf-8", "replace")
        found = both.Match(data)
        return 0 in found if found else compiled.search(data) is not None

    return has_match


def matching(patterns: Sequence[str], wide: bool) -> Comparison:
    # Ignoring case narrows a class such as [^a-z], so the pattern as written stays beside it.
    template = "(?:{0})|(?i:{0})" if wide else "(?:{0})"
    exactly = _has_match("|".join(map(template.format, patterns)))
    beyond_ascii = not all(map(str.isascii, patterns))
    tidy = _tidy_lines if any("\\n" in pattern for pattern in patterns) else _one_line

    def widely(text: str) -> bool:
        if exactly(text):
            return True
        unmasked = unmask(text)
        if unmasked is text and tidy(text) == text:
            return False
        spellings = {unmasked, tidy(unmasked), tidy(visible(text)) if beyond_ascii else text}
        return any(map(exactly, spellings - {text}))

    return _on_text(widely if wide else exactly, patterns, wide, splits=wide)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _tidy_lines(text: str) -> str:
    """For a pattern that minds line ends. After a backslash, a line goes on."""
    return "\n".join(map(_one_line, text.replace("\\\n", " ").strip().splitlines()))


def under(folders: Sequence[str], wide: bool) -> Comparison:
    def test(text: str) -> Truth:
        if wide:
            return any_of(possibly_under(text, folder) for folder in folders)
        return any(surely_under(text, folder) for folder in folders)

    def compare(value: Any) -> Truth:
        if not isinstance(value, str):
            return None
        # A comma may be part of a name, so a bare word after one is not a path of its own.
        pieces = [piece.strip() for piece in _SEPARATOR.split(value)]
        paths = {value, *(piece for piece in pieces if piece and (wide or "/" in piece))}
        if wide:
            paths |= {bare for piece in _LIST_SIGNS.split(value) if (bare := piece.strip(_PACKAGING))}
        return any_of(map(test, paths)) if wide else all(map(test, paths))

    return compare


def _on_text(test: Callable[[str], bool], operands: Sequence[str], wide: bool, splits: bool) -> Comparison:
    """Applies a test to a text, to the items that it lists, and to the path that it comes to."""
    signs = [sign for sign in ("@", "://") if any(sign in operand for operand in operands)]
    about_paths = any("/" in operand for operand in operands)

    def compare(value: Any) -> Truth:
        if not isinstance(value, str):
            return True if wide and as_number(value) is not None and test(str(value)) else None
        if test(value) == wide:
            return wide
        others = _addresses(value, signs, wide) if signs else []
        if splits and ("," in value or ";" in value or "\n" in value or not value.isascii()):
            others += _items(unmask(value) if wide else value)
        decoded = unquoted(value) if "%" in value else value
        if wide and decoded != value:
            others.append(decoded)
        if (".." in decoded or (wide and about_paths)) and (path := resolved(value)):
            others.append(path)
        if not others:
            return not wide
        return any(map(test, others)) if wide else all(map(test, others))

    return compare


def _addresses(text: str, signs: list[str], wide: bool) -> list[str]:
    """Each address or URL of a text, however they are joined or wrapped."""
    if _ONE_ADDRESS.fullmatch(text):
        return []
    words = [word for word in _WORD_BREAK.split(text) if any(sign in word for sign in signs)]
    words = words if wide or len(words) > 1 else []
    if "@" not in signs:
        return words
    if wide:
        return words + [address.rstrip(".") for address in _ADDRESS.findall(unmask(unquoted(text)))]
    # Mailers differ on which address of `a@one.example(b@two.example` they take.
    plain = _AT_SIGNS.sub("@", text)
    return words + (_ADDRESS.findall(plain) if plain.count("@") > 1 else [])


def _items(text: str) -> list[str]:
    """The pieces of a joined list of names. Prose and code have commas too, and are left whole."""
    pieces = [piece for piece in map(str.strip, _SEPARATOR.split(text)) if piece]
    return pieces if len(pieces) > 1 and all(map(_ITEM.fullmatch, pieces)) else []
