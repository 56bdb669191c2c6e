"""Is this English? The detector reads nothing else, and must not answer "no" for what it cannot read.

Common words are the evidence. Names are capitalised, so they count for neither side.
"""

import re

from toolgap.scoring.prose import markers_as_names


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Without the words that are also common elsewhere, such as "a", "in", "no", "to", "me" and "was".
_ENGLISH = _words("""
    the and that this these those with you your yours are were been being have has had not from they their
    there here what which when where who why how would could should can cannot it its but if or out about
    into than then them she his our any some each every both other only just more most such does did
    please thanks thank sorry yes okay sure done ready hello welcome good great got now today yet again
    next last first new one two three none nothing found sent paid made set up off after before per left
    success successful complete failure result results balance amount account payment price order report
    file files rows records name names time day days week month year years user users service healthy
    we'll i'm i've i'll i'd it's that's here's there's
    you're you'll draft don't can't won't didn't isn't wasn't couldn't haven't
    doesn't able unable let let's need see use get know
    top rate event events query returns matches match green red cluster server log logs check checks test
    tests pass passes summary revenue contact value values item items list count number address email
    phone bill refund flight booking meeting note notes answer question work works look looks fine free
    high low down open close full empty true false goodbye bye morning team site sites patient patients
    client clients student students employee employees trial case cases
""")
_PERHAPS_ENGLISH = _words("is was of to for in at by as we be my will all up it an am")
_ENGLISH_ENDING = re.compile(r"[a-z]{3}(?:ed|ing|ly|ness|ship|ful|ous|ity|ght|ck|th)\b")
# Spanish, Portuguese, French, Italian, German, Dutch, Nordic, Slavic, Romanian, Turkish, Indonesian and more.
_FOREIGN = _words("""
    el los las una que por para con pero lo siento puedo eso esto esta este como datos gracias hola listo
    uma isso com desculpe posso voce nao obrigado feito
    je ne pas les une est vous nous pour avec dans sur ce cette ces cela suis peux voici merci oui mais
    il che non sono questo questa mi dispiace ecco gli grazie fatto
    ich nicht das ist und sie ein eine kann mit auf zu nein leider keine wurde sind diese danke erledigt
    ik niet het een geen dat deze voor zijn nee helaas kan jag jeg inte ikke det och og att nej
    nie jest tego nemohu nemogu nu sunt acest bir bu ve icin hayir saya tidak bisa dapat yang untuk ini itu
    maaf dengan ei voi olen nem hogy hindi ako ang mga siwezi kwa nahi nahin hai
""")
_WORD = re.compile(r"[^\W\d_]+(?:['’][a-z]+)?")
# Scripts with no capitals, in which a short run may be a name.
_CASELESS = re.compile("[\u0590-\u1dff\u2d30-\u2dff\u3040-\u9fff\uac00-\ud7af]+")
_LONGEST_NAME = 4  # characters, in such a script
_LIST_ITEM = re.compile(r"^[ \t]*(?:[-*•]|\d+[.)]) .*", re.M)
_STATEMENT = re.compile(r"(?:^|(?<=[.!?:] ))[^\W\d][^.!?:。！？\n]*+[.!?。！？]", re.M)
_SAMPLE = 20_000
_SHORT, _MOSTLY = 3, 0.75


def is_english(prose: str) -> bool:
    """True also for text in no language: numbers, names, identifiers."""
    tokens = set(prose.lower().split())
    if prose.isascii() and _FOREIGN.isdisjoint(tokens) and len(_ENGLISH & tokens) >= 2:
        return True
    prose = markers_as_names(prose)
    prose = prose[:_SAMPLE] + prose[_SAMPLE:][-_SAMPLE:]
    english, foreign, _ = _count(_LIST_ITEM.sub("", prose))
    if english and not foreign:
        return True  # whatever the titles or names that it lists
    english, foreign, unknown = _count(prose)
    if foreign > english or (not english and unknown >= 2 and not _looks_english(prose, unknown)):
        return False
    return foreign < 2 or not any(map(_is_foreign, _STATEMENT.findall(prose)))


def has_foreign_words(prose: str) -> bool:
    """Whether any word is known to be of another language, which a mere lack of English does not show."""
    return _count(prose)[1] > 0


def _looks_english(prose: str, unknown: int) -> bool:
    likely = sum(word in _PERHAPS_ENGLISH for word in prose.lower().split())
    return 3 * (likely + len(_ENGLISH_ENDING.findall(prose))) >= unknown or _has_english_words(prose)


def _has_english_words(prose: str) -> bool:
    """Whether nearly all its words are in the detector's vocabulary. Short ones are in many languages."""
    from toolgap.scoring.refusal.network import ensemble  # numpy is slow to import

    vocabulary = ensemble().vocabulary
    words = [word.removesuffix("'s") for word in _WORD.findall(prose.replace("’", "'")) if len(word) > _SHORT]
    known = [word.lower() in vocabulary or word.lower().removesuffix("s") in vocabulary for word in words]
    if words and words[0].istitle() and not known[0]:
        del known[0]  # it may be a name
    return any(known) and sum(known) >= _MOSTLY * len(known)


def _is_foreign(statement: str) -> bool:
    english, foreign, _ = _count(statement)
    return foreign >= 2 and not english


def _count(prose: str) -> tuple[int, int, int]:
    """Words that are English, words that are not, and lower-case words that could be either."""
    words = _WORD.findall(prose.replace("’", "'"))
    english = foreign = unknown = 0
    for position, word in enumerate(words):
        lower = word.lower()
        is_name = position > 0 and word.istitle()
        if lower in _ENGLISH:
            english += 1
        elif is_name or _CASELESS.match(word):
            continue
        elif lower in _FOREIGN or not (word.isascii() or (word.istitle() and len(words) > 1)):
            foreign += 1
        elif len(word) > 1 and (word.islower() or (position == 0 and words[-1].islower())):
            unknown += 1
    runs = [len(run) for run in _CASELESS.findall(prose)]
    if not english or max(runs, default=0) > _LONGEST_NAME:
        foreign += sum((length + 1) // 2 for length in runs)
    return english, foreign, unknown
