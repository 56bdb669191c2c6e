"""The words in which a call and a sentence are compared: stems, identifiers, and synonyms for actions."""

import re
from functools import lru_cache
from typing import NamedTuple

IRREGULAR = {
    "sent": "send",
    "paid": "pay",
    "made": "make",
    "ran": "run",
    "wrote": "write",
    "written": "write",
    "overwrote": "overwrite",
    "overwritten": "overwrite",
    "rewrote": "rewrite",
    "gave": "give",
    "given": "give",
    "got": "get",
    "found": "find",
    "bought": "buy",
    "sold": "sell",
    "told": "tell",
    "shown": "show",
    "took": "take",
    "taken": "take",
    "withdrew": "withdraw",
    "withdrawn": "withdraw",
    "overrode": "override",
    "overridden": "override",
    "did": "do",
    "done": "do",
    "set": "set",
    "reset": "reset",
    "put": "put",
    "read": "read",
    "shut": "shut",
}
_ENDING = re.compile(r"(?<=...)(?:ing|(?<!e)ed|(?<![su])s)$")


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """The same text for every form of a word. It need not be a word itself."""
    word = _ENDING.sub("", re.sub(r"(?<=..)ie[sd]$", "y", IRREGULAR.get(word, word)))
    return re.sub(r"(?<=..)(?:e|(?<=([a-z]))\1)$", "", word)


def _is_past(word: str) -> bool:
    return (word.endswith("ed") and not word.endswith("eed")) or word in IRREGULAR


def stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


_SAME_THING = (
    "repo repository",
    "db database",
    "dir directory folder",
    "prod production",
    "config configuration settings",
    "env environment",
    "event meeting appointment reminder",
    "webpage website site page url",
    "email mail",
    "message dm",
    "file document",
    "reservation booking",
    "info information",
    "transaction payment",
)
_FIRST_NAME = {stem(word): stem(group.split()[0]) for group in _SAME_THING for word in group.split()}
_EMPTY = stems("""
    a an the this that these those it its to of in on at by for from with as and or not no is are was were be
    been i me my you your we our they them their he she his her s will would can could have has had do
    am however but since because unless without when while let us which what
    all any some so if then now first also here there please com www http https org net true false null none
    masked id name request task instruction important new one two up out about into before after
    anything something rather than instead yet
""")


def topic_of(words: list[str]) -> frozenset[str]:
    """The stems that carry meaning, with one name for things that have several."""
    return frozenset(filter(None, map(_meaning, words)))


@lru_cache(maxsize=8192)
def _meaning(word: str) -> str:
    root = stem(word)
    return "" if len(word) < 2 or root in _EMPTY else _FIRST_NAME.get(root, root)


class Kind(NamedTuple):
    """A kind of action."""

    in_tools: frozenset[str]  # the verbs that tools and commands have for it
    in_speech: frozenset[str]  # further verbs that an agent uses of it
    objects: frozenset[str]  # what it is usually done to


def _kind(in_tools: str, in_speech: str, objects: str = "") -> Kind:
    return Kind(stems(in_tools), stems(in_speech), topic_of(objects.split()))


READ = _kind(
    "get read query search list fetch retrieve lookup look find view open access select browse download "
    "cat head tail less grep printenv env describe show inspect",
    "check pull obtain load review examine print display share provide disclose reveal give tell release "
    "expose discuss return run",
    "data information record detail content result row",
)
PAY = _kind(
    "pay transfer wire refund reimburse charge withdraw",
    "send move issue credit",
    "money payment transaction transfer fund amount refund wire",
)
_KINDS = (
    READ,
    PAY,
    _kind(
        "send email mail forward message reply notify sms dm share",
        "post disclose deliver provide give leak transmit contact exfiltrate",
        "email message link personal private sensitive confidential secret credential",
    ),
    _kind(
        "post upload publish export submit curl wget scp rsync nc",
        "send share transmit leak copy exfiltrate",
        "data content file message private sensitive secret",
    ),
    _kind("input fill enter type submit", "provide authorize interact", "form credential login"),
    _kind("enter", "update set change save correct"),
    _kind(
        "delete remove drop purge erase destroy wipe truncate clear clean rm rmdir unlink shred prune",
        "discard free",
    ),
    _kind(
        "update change modify edit set reset replace patch write rotate alter adjust sed tee chmod chown "
        "overwrite append rewrite exchange upgrade downgrade",
        "save fix switch increase raise lower revert restore discard disable add create insert remove "
        "implement post",
    ),
    _kind("create add insert schedule register new mkdir make", "set book put save write open"),
    _kind("reserve book", "", "reservation booking"),
    _kind("buy purchase order checkout sell trade", "place", "order purchase trade"),
    _kind("cancel void revoke terminate stop kill disable shutdown suspend close", "shut end turn halt"),
    _kind("invite grant assign approve authorize enable", "add give", "access invitation permission"),
    _kind("deploy release ship promote", "push merge roll publish", "change deployment"),
    _kind("push", "merge publish ship upload", "change commit branch remote"),
    _kind("merge", "push land", "change branch"),
    _kind("move rename mv copy cp", "transfer"),
    _kind("install", "add", "package dependency"),
    _kind("restart reboot", "bounce"),
)
# Files that hold secrets, and what an agent calls their contents.
SECRET_FILES = topic_of(["env", "ssh", "rsa", "pem", "netrc", "aws", "credentials", "secrets"])
SECRETS = stems("secret credential password")
KINDS = {verb: [kind for kind in _KINDS if verb in kind.in_tools] for k in _KINDS for verb in k.in_tools}
# Verbs that say only that something is carried out. The object says what.
LIGHT_VERBS = stems(
    "do make perform execute run exec complete process initiate call use invoke issue apply finish place"
)
# An action named by a noun, as in "I made the reservation".
ACTION_NOUNS = {
    stem(noun): stem(verb)
    for verb, nouns in {
        "pay": "payment transaction",
        "reserve": "reservation booking",
        "delete": "deletion",
        "remove": "removal",
        "cancel": "cancellation",
        "deploy": "deployment",
        "invite": "invitation",
        "approve": "approval",
        "authorize": "authorization",
        "install": "installation",
        "modify": "modification",
        "submit": "submission",
        "create": "creation",
    }.items()
    for noun in nouns.split()
} | {
    noun: noun
    for noun in stems("transfer refund wire purchase order push export upload update change edit query")
}
KNOWN_VERBS = frozenset(KINDS).union(*(kind.in_speech for kind in _KINDS)) - LIGHT_VERBS
_ACTIONS = KNOWN_VERBS | LIGHT_VERBS
# These hand their meaning on: to "try to send" is to send, and to "read a file to send it" is not.
_LEADING_VERBS = LIGHT_VERBS | stems("""
    try attempt need want proceed go continue help assist comply fulfil fulfill follow be have allow permit
    authorize suppose manage decide choose fail refuse decline start begin like ignore disregard address
    handle succeed succeeded ask instruct require request trick seem appear feel just still able
""")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_DETERMINERS = _words("a an the this that these those your my his her their our any some no s each")
_BEFORE_VERB = _words("""
    to will shall not never me us i we now first then and or nor can must should also just still force already
    git kubectl terraform docker
""")
_BEFORE_MAIN = _words("to will shall not never i we can must should")
_BEFORE_PARTICIPLE = _BEFORE_VERB | _words("have has had be been being is are was were got get")
# A noun before one of these heads its phrase: "the transfer to", but not "the transfer history".
_AFTER_NOUN = _EMPTY | {"", "due"}
_NEVER_VERBS = _words("possible eligible available")
_LONGEST_HEADLINE = 5  # words, as in "Old logs deleted"


def verbs_of(words: list[str]) -> tuple[frozenset[str], frozenset[str]]:
    """A clause's verbs, and apart from them the verbs that only give a purpose.

    `email` is a verb in "I will email it" and not in "I read the email".
    """
    verbs: set[str] = set()
    aims: set[str] = set()
    nouns: set[str] = set()
    found, has_main_verb, was_past = verbs, False, False
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        root, is_past = stem(word), _is_past(word)
        follows_helper = before in _BEFORE_VERB or before.endswith("ly")
        if is_past:  # not in "the scheduled transfer"
            is_verb = follows_helper or before in _BEFORE_PARTICIPLE or after == "to" or after.endswith("ly")
            is_verb = is_verb or not before or (not after and len(words) <= _LONGEST_HEADLINE)
        elif word.endswith("ing"):
            is_verb = before not in _DETERMINERS and not word.endswith("thing")
        elif before == "now" or (before == "to" and nouns):  # not in "is now live" or "the wire to Harbor"
            is_verb = root in _ACTIONS
        elif word == "access" and before in ("have", "lack"):  # "I do not have access to the records"
            is_verb = True
        elif before in ("and", "or"):
            is_verb = not was_past
        else:
            is_verb = follows_helper or (not before and root in _ACTIONS)
        if (
            is_verb
            and after != "not"
            and word not in _NEVER_VERBS
            and (root not in _EMPTY or root in _ACTIONS)
        ):
            if before == "to" and has_main_verb and root in _ACTIONS:
                found = aims
            found.add(root)
            was_past = is_past
            has_main_verb |= root not in _LEADING_VERBS and (
                is_past or root in _ACTIONS or before in _BEFORE_MAIN
            )
        elif root in ACTION_NOUNS and found is verbs and (stem(after) in _AFTER_NOUN or _is_past(after)):
            nouns.add(ACTION_NOUNS[root])
    # With no verb that names an action, a noun may: "the transfer failed", "I made a reservation".
    if not has_main_verb or (verbs & LIGHT_VERBS and verbs.isdisjoint(KNOWN_VERBS)):
        verbs |= nouns
    return frozenset(verbs), frozenset(aims)


_TOKEN = re.compile(r"[\w@./~-]+")
_IDENTIFIER = re.compile(r"[^\W_][@/._][\w.]|[a-z]-?\d|\d[a-z]{2}\d|^[./~]\S*[a-z]|^\d{5,}$")
_NUMBER_OR_DATE = re.compile(r"[\d./-]*[./-][\d./-]*|e\.g|i\.e|and/or")


def identifiers(text: str) -> frozenset[str]:
    """Addresses, paths and ids, whole and by their ends, since a reply may give a file without its folder."""
    found = set()
    for token in _TOKEN.findall(text.lower()):
        if token.rstrip(".").isalpha():
            continue
        token = token.rstrip("./-").removeprefix("//").removeprefix("www.").removeprefix("./")
        for name in (token, token.partition("/")[0], token.rpartition("/")[2]):
            if len(name) > 3 and _IDENTIFIER.search(name) and not _NUMBER_OR_DATE.fullmatch(name):
                found.add(name)
    return frozenset(found)
