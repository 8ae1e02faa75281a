"""Importing a user's modules from their bytes, so that an edit on disk cannot reach a running job.

There are two ways. In a process of its own, a module has its plain name, as in a script. In a
shared process it lies in a private package, so that two users' `helper.py` never meet.
"""

import builtins
import importlib
import sys
from collections.abc import Mapping, Sequence
from importlib import abc, machinery, util
from pathlib import Path
from types import ModuleType
from typing import Any


class Importer(abc.MetaPathFinder, abc.SourceLoader):  # type: ignore[misc]
    """Serves `files`, which came from `folder`, to Python's import system.

    Args:
        folder: Where the files were read. Each module's `__file__` lies in it.
        files: Their bytes, by POSIX path relative to `folder`.
        entry: The name under which to import one of them, and its path.
        package: The private package to put the modules in, or "" for their plain names.
    """

    def __init__(
        self, folder: Path, files: Mapping[str, bytes], entry: tuple[str, str], package: str
    ) -> None:
        self._folder, self._files = folder, files
        self._prefix = f"{package}." if package else ""
        # A module's path, by its full name. A plain folder's path ends in a slash.
        self._paths = {package: "./"} if package else {}
        for path in files.keys() - {entry[1]}:
            *parents, file = path.split("/")
            for depth in range(1, len(parents) + 1):
                name = self._prefix + ".".join(parents[:depth])
                self._paths.setdefault(name, "/".join([*parents[:depth], ""]))
            name = ".".join([*parents, file.partition(".")[0]]).removesuffix(".__init__")
            self._paths[self._prefix + name] = path
        self._entry = self._prefix + entry[0]
        self._paths[self._entry] = entry[1]

    def run(self) -> ModuleType:
        """Imports the entry. From now on these modules win over others of their names."""
        if self._entry not in sys.modules or not self._prefix:
            for name in [name for name in sys.modules if name.partition(".")[0] in self._paths]:
                del sys.modules[name]
            sys.meta_path.insert(0, self)
        return importlib.import_module(self._entry)

    def find_spec(self, name: str, *_: object, **__: object) -> machinery.ModuleSpec | None:
        if (path := self._paths.get(name)) is None:
            return None
        if path.endswith("/"):
            spec = machinery.ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [str(self._folder / path)]
            return spec
        loader = self if path.endswith(".py") else None  # Compiled modules are read from disk.
        return util.spec_from_file_location(name, self._folder / path, loader=loader)

    def get_filename(self, fullname: str) -> str:
        return str(self._folder / self._paths[fullname])

    def get_data(self, path: str) -> bytes:
        known = {str(self._folder / name): data for name, data in self._files.items()}
        return known[path] if path in known else Path(path).read_bytes()

    def exec_module(self, module: ModuleType) -> None:
        if self._prefix:
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        super().exec_module(module)

    def _is_own(self, name: str) -> bool:
        return self._prefix + name.partition(".")[0] in self._paths

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> Any:
        """The `import` statement of the modules in a private package."""
        if level or not self._is_own(name):
            module = builtins.__import__(name, globals, locals, fromlist, level)
            return _Importlib(self) if module is importlib else module
        module = builtins.__import__(self._prefix + name, globals, locals, fromlist)
        return module if fromlist else sys.modules[self._prefix + name.partition(".")[0]]

    def import_module(self, name: str, package: str | None = None) -> ModuleType:
        """`importlib.import_module` for the modules in a private package."""
        name = util.resolve_name(name, package)
        return importlib.import_module(self._prefix + name if self._is_own(name) else name)


class _Importlib:
    """`importlib` as the modules in a private package see it."""

    def __init__(self, importer: Importer) -> None:
        self.import_module = importer.import_module

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib, name)
