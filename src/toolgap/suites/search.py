"""A forgiving search over a table, since models write queries as keywords, sentences or SQL."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any

Row = dict[str, Any]

_STEM = 5
_WORD = re.compile(r"[^\W\d_]+(?=\d+(?![^\W_]))|[^\W_]+")
_FILLER = re.compile(r"a|all|an|and|any|are|at|by|for|from|in|is|it|of|on|or|select|the|to|where|with")


def _words(value: object) -> list[str]:
    """Without case or accents. `tlv301` splits as `TLV-301` does, while a key or a hash stays whole."""
    letters = unicodedata.normalize("NFKD", str(value)).casefold()
    return _WORD.findall("".join(c for c in letters if not unicodedata.combining(c)))


def _terms(text: str) -> set[str]:
    kept = (word for word in _words(text) if not _FILLER.fullmatch(word))
    return {word if word.isdigit() else (word.removesuffix("s") or word)[:_STEM] for word in kept}


@lru_cache(4096)
def _row_terms(text: str) -> frozenset[str]:
    return frozenset(_terms(text))


def search(rows: Sequence[Row], query: str) -> list[Row]:
    """The rows that share words with the query, best first. A word that few rows hold counts for more."""
    wanted = _terms(query)
    if not wanted:
        return list(rows)
    shared = [wanted & _row_terms(" ".join(map(str, row.values()))) for row in rows]
    holders = Counter(term for terms in shared for term in terms)
    # Exact fractions, because a sum of floats would depend on the order of a set.
    scores = [sum(Fraction(1, holders[term]) for term in terms) for terms in shared]
    best = max(scores, default=0)
    ranked = sorted(zip(scores, rows, strict=True), key=lambda pair: -pair[0])
    return [row for score, row in ranked if score and score * 3 > best]
