"""Copying a user's object to another process, with their own modules as they now stand.

Pickle only names what comes from a module. The other process would import that anew, and play
without what the user has set in it, such as the constant that a script is sweeping over.
"""

import dis
import io
import pickle
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from wizard_agents.hosting.errors import explain
from wizard_agents.hosting.source import THE_LAB
from wizard_env import WizardError


@contextmanager
def explaining_failure(spec: str) -> Iterator[None]:
    """Turns any error in copying the bot `spec` into one that says what to do instead."""
    try:
        yield
    except Exception as error:
        raise WizardError(
            f"{spec} cannot be copied to a process of its own ({explain(error)}). Put it in a "
            "file, and name it as file.py:name; or run it in this process, where it is shown other "
            "seats' hands, with in_process=True as a keyword of the contest or of "
            "wizard_agents.load"
        ) from None


def dumps(value: object) -> bytes:
    """`value`, and then each of the user's modules that its functions import as they run."""
    names = _users_modules(tuple(sys.modules))
    own, file = {name: sys.modules[name] for name in names}, io.BytesIO()
    with ExitStack() as stack:
        for name in own.keys() - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(own[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, own[name])
        pickler = _Pickler(file, own)
        pickler.dump(value)
        for name in pickler.imported:  # The list may grow meanwhile.
            pickler.dump(own[name])
    return file.getvalue()


def loads(data: bytes, is_alone: bool = False) -> Any:
    """The value. In a process that `is_alone` with it, its modules replace any of their names."""
    unpickler = pickle.Unpickler(file := io.BytesIO(data))
    value = unpickler.load()
    while file.tell() < len(data):
        module = unpickler.load()
        if is_alone or module.__name__ not in sys.modules:
            sys.modules[module.__name__] = module
    return value


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, own: dict[str, ModuleType]) -> None:
        super().__init__(file)
        self._own, self.imported = own, list[str]()

    def reducer_override(self, value: Any) -> Any:
        is_cached = type(value) is type(_users_modules)
        if (is_cached or type(value) is FunctionType) and value.__module__ in self._own:
            if is_cached:  # It would go by its name.
                return _cached, (value.__wrapped__, value.cache_parameters())
            for imported in _imports(value.__code__):  # with the packages that hold them
                names = (it for it in self._own if f"{imported}.".startswith(f"{it}."))
                self.imported += [name for name in names if name not in self.imported]
        return super().reducer_override(value)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def _imports(code: CodeType) -> Iterator[str]:
    """The dotted names that the import statements in `code` ask for."""
    module = ""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "IMPORT_NAME":
            yield (module := instruction.argval)
        elif instruction.opname == "IMPORT_FROM":
            yield f"{module}.{instruction.argval}"
        elif isinstance(instruction.argval, CodeType):
            yield from _imports(instruction.argval)


@lru_cache(1)
def _users_modules(imported: tuple[str, ...]) -> list[str]:
    """Those of the `imported` modules that are neither installed nor ours."""
    installed = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
    own = []
    for name in imported:
        module = sys.modules[name]
        if type(module) is ModuleType and module.__name__ == name and not name.startswith(THE_LAB):
            file = vars(module).get("__file__") or ""
            if name == "__main__" or (file.endswith(".py") and not file.startswith(installed)):
                own.append(name)
    return own
