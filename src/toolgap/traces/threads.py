"""Works out which turn follows which, whatever order they were logged in."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from toolgap.traces.turns import Key, Turn, has_distinct_id, meaning

# A turn is looked for among those that gave its last few replies, which allows for some being lost.
_KEYS_WANTED = 24


@dataclass(eq=False)
class Link:
    turn: Turn
    order: int
    known: int = 0  # how many messages of its history its parent accounts for
    chosen: int | None = None  # the choice that a later turn went on from
    parent: "Link | None" = None
    children: list["Link"] = field(default_factory=list)


def keys_of(turn: Turn) -> tuple[frozenset[str], frozenset[str]]:
    """What a turn offers and wants, so that a file's turns can be gathered without being held at once."""
    own = {f"session {turn.session}"} if turn.session else set()
    if turn.output.id:
        own.add(f"copy {turn.output.id} {turn.marks[-1].loose}")
    if _is_bare(turn):
        own.add(f"response {turn.output.id}")
    wanted = (key.text for key, _ in islice(turn.wants(), _KEYS_WANTED) if _may_use(key, turn))
    return frozenset(own.union(key.text for key, _ in turn.offers())), frozenset(own.union(wanted))


def _may_use(key: Key, turn: Turn) -> bool:
    """One reply alone says too little, unless the history was cut or summarised right before it."""
    opening = zip(turn.history[:2], turn.marks[1:], strict=False)
    replies = (f"last {mark.last}" for message, mark in opening if mark is turn.marks[1] or not message.calls)
    return not key.text.startswith("last ") or key.text in replies


def threads_of(turns: Sequence[Turn]) -> Iterator[list[Link]]:
    """Each conversation's turns in order."""
    timed = all(turn.time is not None for turn in turns)
    ordered = sorted(turns, key=lambda turn: (turn.time if timed else 0, turn.position))
    links = [Link(turn, order) for order, turn in enumerate(_without_copies(ordered))]
    offers = _Offers(links)
    for link in links:
        offers.find_parent(link)
    _join_within_scopes(links)
    for root in links:
        if root.parent is None:
            yield list(_walk(root))


def _without_copies(turns: Sequence[Turn]) -> Iterator[Turn]:
    """The same response logged twice, or recorded by two instrumentations."""
    recorded = {turn.output.id: turn for turn in reversed(turns) if not _is_bare(turn)}
    seen: dict[tuple[str, ...], Turn] = {}
    for turn in turns:
        copy_of = recorded.get(turn.output.id, turn) if _is_bare(turn) else turn
        for identity in _identities(turn) if copy_of is turn else ():
            copy_of = seen.setdefault(identity, copy_of)
        if copy_of is turn:
            yield turn
        else:
            copy_of.runs += turn.runs


def _identities(turn: Turn) -> Iterator[tuple[str, ...]]:
    if turn.trace and has_distinct_id(turn.output.id):  # instrumentations give one call different ids
        calls = {meaning(call) for choice in turn.output.choices for call in choice.calls}
        yield turn.output.id, turn.marks[-1].loose, *sorted(calls)
    scopes = (turn.output.id, turn.trace if turn.history and turn.replies else "")
    if scope := next(filter(None, scopes), ""):
        yield scope, *(key.text for key, _ in turn.offers())


def _is_bare(turn: Turn) -> bool:
    """A provider's SDK opens a span of its own, with the response's id and no content."""
    return bool(turn.trace and turn.output.id) and not (turn.history or turn.replies)


class _Offers:
    def __init__(self, links: Sequence[Link]) -> None:
        self._open: defaultdict[tuple[str, str], deque[tuple[Link, int]]] = defaultdict(deque)
        for link in links:
            for key, choice in link.turn.offers():
                for scope in _scopes(link.turn):
                    self._open[scope, key.text].append((link, choice))

    def find_parent(self, link: Link) -> None:
        for key, known in link.turn.wants():
            for scope in _scopes(link.turn) if _may_use(key, link.turn) else ():
                if found := self._take(self._open.get((scope, key.text)), key, link):
                    parent, choice = found
                    _attach(link, parent, known)
                    parent.chosen = choice
                    return

    @staticmethod
    def _take(offers: deque[tuple[Link, int]] | None, key: Key, link: Link) -> tuple[Link, int] | None:
        """Equal conversations each get a turn of their own. The last is kept for a request sent again."""
        if not offers:
            return None
        while len(offers) > 1 and offers[0][0].children:
            offers.popleft()
        parent = offers[0][0]
        if not key.certain and (parent.children or parent.order >= link.order):
            return None
        return None if _descends(parent, link) else offers[0]


def _scopes(turn: Turn) -> list[str]:
    return [f"trace {turn.trace}"] * bool(turn.trace) + [f"session {turn.session}"]


def _descends(link: Link | None, ancestor: Link) -> bool:
    while link is not None and link is not ancestor and ancestor.children:
        link = link.parent
    return link is ancestor


def _attach(link: Link, parent: Link, known: int) -> None:
    link.parent, link.known = parent, known
    parent.children.append(link)


def _join_within_scopes(links: Sequence[Link]) -> None:
    """A turn that repeats nothing still goes on from its agent's last turn in the same trace or session."""
    latest: dict[tuple[str, str], Link] = {}
    for link in links:
        turn = link.turn
        scope = turn.session or turn.trace
        before = latest.get((scope, turn.system))  # with no system prompt, any agent's
        if scope and before and link.parent is None and not before.children and not _descends(before, link):
            _attach(link, before, 0)
        latest[scope, turn.system] = latest[scope, ""] = link


def _walk(root: Link) -> Iterator[Link]:
    pending = [root]
    while pending:
        yield (link := pending.pop())
        # An answer that nothing went on from comes before the one that replaced it.
        pending += sorted(link.children, key=lambda child: (bool(child.children), child.order), reverse=True)
