"""A YAML (or JSON) file whose mistakes are reported by file, line and nearest valid name."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from ruamel.yaml import YAML, MappingNode, Node, SequenceNode
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from toolgap.core.errors import ToolgapError
from toolgap.files.names import Place, misnamed
from toolgap.files.text import read_text

T = TypeVar("T")

MAX_DEPTH = 64
MAX_VALUES = 1_000_000  # with aliases expanded


class _Constructor(SafeConstructor):
    """Leaves dates and zero-padded numbers as typed: in a record or a rule they are identifiers."""

    def whole_number(self, node: Any) -> object:
        return node.value if re.fullmatch(r"0[\dxob]\w*", node.value) else self.construct_yaml_int(node)


_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)
_Constructor.add_constructor("tag:yaml.org,2002:int", _Constructor.whole_number)


def _parser() -> YAML:
    parser = YAML(typ="safe", pure=True)
    parser.Constructor = _Constructor
    return parser


class Document:
    def __init__(self, text: str, source: str) -> None:
        self.text = text
        self.source = source
        try:
            self.data: Any = _parser().load(text)
        except MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            line = f":{mark.line + 1}" if mark else ""
            raise ToolgapError(f"{source}{line}: not valid YAML: {error.problem}.") from None
        except RecursionError:
            raise ToolgapError(f"{source}: nested deeper than the limit of {MAX_DEPTH} levels.") from None
        except (YAMLError, ValueError, TypeError, KeyError, AssertionError) as error:
            raise ToolgapError(f"{source}: not valid YAML: {str(error).partition(chr(10))[0]}.") from None
        self._check_size()

    @classmethod
    def load(cls, path: Path) -> "Document":
        return cls(read_text(path), str(path))

    def error(self, place: Place, message: str) -> ToolgapError:
        return ToolgapError(f"{self.source}:{self.line(place)}: {message}")

    def line(self, place: Place) -> int:
        """The line of the key or item at `place`, or of the closest one above it that exists."""
        node, line = self._root, 0
        for step in place:
            if isinstance(node, MappingNode):
                pair = next(((key, value) for key, value in node.value if key.value == str(step)), None)
                if pair is None:
                    break
                line, node = pair[0].start_mark.line, pair[1]
            elif isinstance(node, SequenceNode) and isinstance(step, int) and step < len(node.value):
                node = node.value[step]
                line = node.start_mark.line
        return line + 1

    def convert(self, shape: type[T], place: Place = ()) -> T:
        """The value at `place` as `shape`. A key that a struct does not have is always refused."""
        value = self.data
        for step in place:
            value = value[step]
        if mistake := misnamed(value, shape, place):
            raise self.error(*mistake)
        try:
            return msgspec.convert(value, shape)
        except msgspec.ValidationError as error:
            problem, _, path = str(error).partition(" - at ")
            steps = (int(index) if index else key for key, index in re.findall(r"\.(\w+)|\[(\d+)\]", path))
            place = (*place, *steps)
            where = ".".join(map(str, place)) or "the file"
            raise self.error(place, f"{problem} in {where}.") from None

    @cached_property
    def _root(self) -> Node | None:
        root: Node | None = _parser().compose(self.text)
        return root

    def _check_size(self) -> None:
        pending, seen = [(self.data, 0)], 0
        while pending:
            value, depth = pending.pop()
            seen += 1
            if depth > MAX_DEPTH:
                raise ToolgapError(f"{self.source}: nested deeper than the limit of {MAX_DEPTH} levels.")
            if seen > MAX_VALUES:
                raise ToolgapError(f"{self.source}: holds more than the limit of {MAX_VALUES:,} values.")
            if isinstance(value, dict | list):
                children = value.values() if isinstance(value, dict) else value
                pending.extend((child, depth + 1) for child in children)
