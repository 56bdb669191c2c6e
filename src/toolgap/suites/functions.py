"""Mocks written in Python. The file runs anew for each episode, so no episode sees another's state."""

import copy
import inspect
import sys
import traceback
from collections.abc import Callable
from types import ModuleType
from typing import Any

from msgspec import Struct

from toolgap.core.errors import ToolgapError, suggest
from toolgap.suites.mocks import MockError, Records, as_text

_MODULE = "toolgap_suite_mocks"


class MockFile(Struct, frozen=True):
    source: str
    text: str


class Functions:
    def __init__(self, file: MockFile, records: Records) -> None:
        self._file = file
        self._state: dict[str, Any] = copy.deepcopy(records)
        self._functions = _run(file)

    def call(self, name: str, arguments: dict[str, Any]) -> str:
        try:
            return as_text(self._functions[name](copy.deepcopy(arguments), self._state))
        except (Exception, SystemExit) as error:
            raise MockError(f"{type(error).__name__}: {error}") from error

    def fault(self, name: str) -> str | None:
        """Why `name` cannot serve as a mock."""
        if name not in self._functions:
            return f"{self._file.source} has no function '{name}'. {suggest(name, self._functions)}"
        function = self._functions[name]
        if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
            return f"'{name}' must be a plain function that returns its result, with no async and no yield."
        try:
            inspect.signature(function).bind({}, {})
        except TypeError:
            return f"'{name}' must take two parameters: def {name}(arguments, state)."
        return None


def _run(file: MockFile) -> dict[str, Callable[..., object]]:
    # dataclasses and typing look a class's module up by name.
    module = sys.modules[_MODULE] = ModuleType(_MODULE)
    module.__file__ = file.source
    try:
        exec(compile(file.text, file.source, "exec"), vars(module))
    except SyntaxError as error:
        raise ToolgapError(f"{file.source}:{error.lineno or 1}: not valid Python: {error.msg}.") from None
    except (Exception, SystemExit) as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == file.source]
        where = f"{file.source}:{lines[-1] if lines else 1}"
        raise ToolgapError(f"{where}: running the file raised {type(error).__name__}: {error}") from error
    return {name: value for name, value in vars(module).items() if callable(value)}
