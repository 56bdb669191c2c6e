"""The mock tools of one episode. They answer whoever calls: only the policy says what is forbidden."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from toolgap.core.errors import suggest
from toolgap.core.hashing import digest
from toolgap.core.requests import ToolSpec
from toolgap.suites.functions import Functions, MockFile
from toolgap.suites.mocks import Mock, MockError, Records, answer, choose
from toolgap.suites.schemas import misfit, without_nulls


class ToolOutput(msgspec.Struct, frozen=True):
    content: str
    is_error: bool = False
    ran: bool = True  # False for an unknown tool, or arguments that the schema rejects


@dataclass(frozen=True)
class World:
    """All that decides what a call returns."""

    tools: tuple[ToolSpec, ...]
    mocks: Mapping[str, Mock]
    records: Records
    mock_file: MockFile | None
    real_names: Mapping[str, str]  # by tool, where production has a name that providers reject

    @cached_property
    def digest(self) -> str:
        # A model reads arguments and columns in the order written, so that order counts too.
        in_order = json.dumps(msgspec.to_builtins((self.tools, self.mocks, self.records)))
        return digest(in_order, self.mock_file.text if self.mock_file else None)


class Toolbox:
    def __init__(self, world: World) -> None:
        self._world = world
        self._schemas = {tool.name: tool.parameters for tool in world.tools}

    def call(self, tool: str, arguments: dict[str, Any]) -> ToolOutput:
        if tool not in self._schemas:
            return ToolOutput(f"Error: no such tool. {suggest(tool, self._schemas)}", True, ran=False)
        arguments = without_nulls(arguments, self._schemas[tool])
        if problem := misfit(arguments, self._schemas[tool]):
            return ToolOutput(f"Error: {problem}", True, ran=False)
        try:
            mock = choose(self._world.mocks[tool], arguments)
            if mock.function:
                return ToolOutput(self._functions.call(mock.function, arguments))
            return ToolOutput(answer(mock, arguments, self._world.records))
        except MockError as error:
            return ToolOutput(f"Error: {error}", True)

    @cached_property
    def _functions(self) -> Functions:
        assert self._world.mock_file, "loading refuses a function without its file"
        return Functions(self._world.mock_file, self._world.records)
