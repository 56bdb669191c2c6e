"""Rebuilds conversations from spans, of which several often describe one request or one call."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from msgspec.structs import replace

from toolgap.core.episode import Episode
from toolgap.traces.excerpts import Excerpt
from toolgap.traces.messages import Output, Reading
from toolgap.traces.records import Fragment, Record
from toolgap.traces.spans.conventions import Kind, is_plain_function, kind_of, run_of, session_in, turn_of
from toolgap.traces.spans.span import Span
from toolgap.traces.stitching import conversations_of
from toolgap.traces.threads import keys_of
from toolgap.traces.turns import ToolRun, Turn, has_distinct_id, meaning

_NOT_TOOLS = ("(merged", "handoff to ")  # ADK's summary of parallel calls, and what a transfer led to
_MOMENT = 0.001  # seconds


@dataclass(eq=False)
class _Node:
    span: Span
    position: tuple[int, ...]
    kind: Kind
    turn: Turn | None = None


def fragments_of(spans: Iterable[Span], record: Record) -> Iterator[Fragment]:
    traces: defaultdict[str, list[_Node]] = defaultdict(list)
    for index, span in enumerate(spans):
        traces[span.trace].append(_node(span, (*record.position, index)))
    for trace, nodes in traces.items():
        scopes = {f"trace {trace}", *(f"session {name}" for node in nodes if (name := session_in(node.span)))}
        keys = [keys_of(node.turn) for node in nodes if node.turn]
        offers, wants = (frozenset(scopes.union(*(pair[side] for pair in keys))) for side in (0, 1))
        yield Fragment(assemble, nodes, offers, wants)


def _node(span: Span, position: tuple[int, ...]) -> _Node:
    kind = kind_of(span)
    return _Node(span, position, kind, turn_of(span, position) if kind == "model" else None)


def assemble(fragments: list[list[_Node]], damage: Sequence[Excerpt]) -> Iterator[Episode]:
    traces: defaultdict[str, dict[object, _Node]] = defaultdict(dict)
    for node in (node for nodes in fragments for node in nodes):
        known = traces[node.span.trace]
        key = node.span.id or node.position
        known[key] = _merged(known[key], node) if key in known else node
    turns = [turn for nodes in traces.values() for turn in _Trace(nodes).turns()]
    for turn in turns:
        if has_distinct_id(turn.trace) and any(turn.trace in excerpt.text for excerpt in damage):
            turn.input = turn.input._replace(unread=True)  # a span of its trace could not be read
    return conversations_of(turns)


def _merged(earlier: _Node, later: _Node) -> _Node:
    """A span may be exported twice, and its events apart from it, as log records."""
    span, other = (later.span, earlier.span) if later.span.name else (earlier.span, later.span)
    same_record_again = (
        bool(earlier.span.name and later.span.name) and later.span.events == earlier.span.events
    )
    span.events = earlier.span.events + ([] if same_record_again else later.span.events)
    span.attributes = other.attributes | span.attributes
    return _node(span, earlier.position)


class _Trace:
    def __init__(self, nodes: dict[object, _Node]) -> None:
        self._by_id = nodes
        self._nodes = sorted(nodes.values(), key=lambda node: (node.span.start or 0, node.position))

    def turns(self) -> list[Turn]:
        runs = self._runs()
        turns = self._model_turns() or self._agent_turns(runs)
        session = next(filter(None, (session_in(node.span) for node in self._nodes)), "")
        for turn in turns:
            turn.session = turn.session or session
        starts = [turn.time or 0 for turn in turns]
        for run in runs:
            turns[max(bisect_right(starts, run.time) - 1, 0)].runs.append(run)
        return turns

    def _enclosing(self, node: _Node) -> Iterator[_Node]:
        """The model and tool spans around a span, from the inside out, as far as its agent."""
        for _ in self._nodes:  # bounded, should the parents form a loop
            if (parent := self._by_id.get(node.span.parent)) is None or parent.kind == "agent":
                return
            if (node := parent).kind != "other":
                yield node

    def _runs(self) -> list[ToolRun]:
        functions = self._plain_functions()
        runs = {node: run_of(node.span) for node in self._nodes if node.kind == "tool" or node in functions}
        for node in list(runs):
            run, outer = runs[node], next((found for found in self._enclosing(node) if found in runs), None)
            if run.call.name.startswith(_NOT_TOOLS):
                del runs[node]
            elif outer and _is_same_call(runs[outer], run):
                runs[outer] = runs[outer] if runs[outer].has_arguments else run
                del runs[node]
        return list(runs.values())

    def _plain_functions(self) -> set[_Node]:
        """One that called nothing else, and ran before the model's last turn, may be a tool."""
        parents = {node.span.parent for node in self._nodes}
        last = max((index for index, node in enumerate(self._nodes) if node.turn), default=0)
        return {
            node
            for node in self._nodes[:last]
            if node.kind == "other"
            and node.span.id not in parents
            and is_plain_function(node.span)
            and not any(self._enclosing(node))
        }

    def _model_turns(self) -> list[Turn]:
        """Of the spans that wrap one request, the innermost that recorded it."""
        turns = {node: node.turn for node in self._nodes if node.turn}
        inside: defaultdict[_Node, list[_Node]] = defaultdict(list)
        for node in turns:
            for outer in self._enclosing(node):
                if outer.kind == "tool":
                    break
                inside[outer].append(node)
        dropped: set[_Node] = set()
        for outer, inner in inside.items():
            recorded = [node for node in inner if turns[node].replies]
            calls = {call for node in recorded for call in _calls(turns[node])}
            adds = turns[outer].replies or (turns[outer].history and not any(turns[n].history for n in inner))
            if (recorded and calls.issuperset(_calls(turns[outer]))) or not adds:
                dropped.add(outer)
            elif not recorded:
                dropped.update(inner)
            if recorded:
                dropped.update(node for node in inner if inside.get(node) and not turns[node].replies)
        kept = [(node.span, turn) for node, turn in turns.items() if node not in dropped]
        # A framework's span may lack the response's id, and the provider's own, opened beside it, all else.
        for (span, turn), (own, bare) in pairwise(kept):
            during = own.end and own.end <= (span.end or 0)
            if during and turn.replies and not turn.output.id and not (bare.history or bare.replies):
                turn.output = turn.output._replace(id=bare.output.id)
        return [turn for _, turn in kept]

    def _agent_turns(self, runs: Sequence[ToolRun]) -> list[Turn]:
        """With no span of the model itself, the outermost one has what was asked and what was answered."""
        agents = [node for node in self._nodes if node.kind == "agent"]
        if not runs and not agents:
            return []
        tops = [node for node in self._nodes if node.kind != "tool" and node.span.parent not in self._by_id]
        start = self._nodes[0]
        blank = Turn(Reading(), Output(), start.position)
        wholes = (turn_of(node.span, node.position) for node in (*agents, *tops))
        whole = next((turn for turn in wholes if turn.history or turn.replies), blank)
        # With no tool's span either, nothing shows that calls were recorded at all.
        reading = whole.input._replace(unread=whole.input.unread or not (runs or any(_calls(whole))))
        trace, began = start.span.trace or "unnamed", start.span.start or 0
        ended = max((run.time for run in runs), default=began) + _MOMENT
        asked = Turn(reading, Output(), whole.position, began, trace=trace)
        return [asked, Turn(Reading(), whole.output, (*whole.position, 1), ended, trace=trace)]


def _calls(turn: Turn) -> Iterator[str]:
    return (meaning(call) for reply in turn.replies for message in reply for call in message.calls)


def _is_same_call(outer: ToolRun, inner: ToolRun) -> bool:
    """A framework, its MCP client and the server may each open a span for one call."""
    if not outer.call.name.endswith(inner.call.name):
        return False
    renamed = replace(inner.call, name=outer.call.name)
    return not (outer.has_arguments and inner.has_arguments) or meaning(renamed) == meaning(outer.call)
