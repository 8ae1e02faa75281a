"""Users' code, named as `file.py:name` or `module:name`: a bot, a learner, a network.

The file and the modules that it imports from its own folder are found without running them. They
are hashed, and then imported from the same bytes, so an edit on disk cannot reach a running job.
"""

import ast
import builtins
import hashlib
import importlib
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib import abc, machinery, util
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from wizard_agents.hosting.errors import explain
from wizard_env.support.errors import WizardError, unknown
from wizard_env.support.files import read_bytes, user_path

_ENTRY = "__entry__"  # the module name of a file whose own is taken, or is no identifier
MAX_BYTES = 1 << 26  # of a file together with all that it imports
THE_LAB = ("wizard_env", "wizard_agents", "wizard_train", "wizard_cli")
_IMPORTERS = ("import_module", "__import__")
_LOADERS = (
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
)


@dataclass(frozen=True)
class Source:
    """A named object in a user's code. It holds the code, so any process can load it."""

    target: str
    """As the user wrote it."""
    module: str
    """The name under which the module is imported."""
    attribute: str
    """The object's name in the module."""
    folder: Path
    """The absolute folder whose modules it may import: the file's own, or else the current one."""
    path: Path | None
    """The absolute file, or None for an installed module."""
    code: bytes = field(repr=False)
    """The text of the file or module."""
    files: dict[str, bytes] = field(repr=False, hash=False)
    """The file and all that it imports from `folder`, by POSIX path relative to `folder`. It is
    empty for an installed module."""

    @classmethod
    def find(cls, target: str, beside: Path | None = None) -> Self:
        """Reads the code that `target` names, and runs none of it.

        Args:
            target: "file.py:name" or "module:name". A module that is not installed may lie in
                the same places as a file.
            beside: A folder in which to look for a relative file before the current folder.
        """
        where, _, attribute = target.rpartition(":")
        if not where or not attribute.isidentifier():
            raise WizardError(f"{target}: write file.py:name or module:name")
        folders = [*([beside.absolute()] if beside else []), Path.cwd()]
        if where.endswith(".py"):
            paths = [folder / user_path(where) for folder in folders]
            return cls._of_file(target, next(filter(Path.exists, paths), paths[-1]), attribute)
        depth = where.count(".") + 1
        for folder in folders:
            local = _find_specs(where, [str(folder)])
            own = _own_files(folder, where) if len(local) == depth else []
            if own and not _is_installed(local[0].name, folder):
                files = _read_with_imports(folder, own)
                code = files[own[-1].relative_to(folder).as_posix()]
                return cls(target, where, attribute, folder, own[-1], code, files)
        file = _installed_file(where)
        code = read_bytes(file, MAX_BYTES) if file else b""
        return cls(target, where, attribute, folders[-1], None, code, {})

    @classmethod
    def _of_file(cls, target: str, path: Path, attribute: str) -> Self:
        files = _read_with_imports(path.parent, [path])
        # A file such as `random.py` must not hide the library of its name from itself.
        plain = path.stem.isidentifier() and not _is_installed(path.stem, path.parent)
        module = path.stem if plain else _ENTRY
        return cls(target, module, attribute, path.parent, path, files[path.name], files)

    @property
    def contents(self) -> bytes:
        """What `digest` is taken of: `code`, and then the names and hashes of the other files."""
        others = (item for item in self.files.items() if self.folder / item[0] != self.path)
        return self.code + b"".join(
            b"\0" + name.encode() + hashlib.sha256(data).digest() for name, data in others
        )

    @property
    def digest(self) -> str:
        """The SHA-256 of the code. It does not depend on where the folder lies."""
        return hashlib.sha256(self.contents).hexdigest()

    def resolve(self, as_script: bool = False) -> object:
        """Imports the code in this process, once, and returns the named object.

        Args:
            as_script: Whether its modules take their plain names in `sys.modules`. That is only
                for a process that runs no other user's code.

        Raises:
            WizardError: Importing raised, or the module has no such name.
        """
        try:
            module = self._import(as_script)
        except (Exception, SystemExit) as error:
            raise WizardError(f"loading {self.target} raised {explain(error)}") from error
        if not hasattr(module, self.attribute):
            names = [name for name, it in vars(module).items() if not isinstance(it, ModuleType)]
            names = [name for name in names if not name.startswith("_")]
            raise WizardError(f"{self.target}: {unknown('name', self.attribute, names)}")
        return getattr(module, self.attribute)

    def _import(self, as_script: bool) -> ModuleType:
        # This serves imports that no line spells out, such as those of `pickle.load`. In a
        # shared process the folder comes last, so that a stray `random.py` in it hides nothing.
        if as_script and self.path and self.module != _ENTRY:
            sys.path.insert(0, str(self.folder))
        elif str(self.folder) not in sys.path:
            sys.path.append(str(self.folder))
        if self.path is None:
            return importlib.import_module(self.module)
        unique = hashlib.sha256(f"{self.path} {self.digest}".encode()).hexdigest()[:16]
        entry = self.module, self.path.relative_to(self.folder).as_posix()
        package = "" if as_script else f"wizard_user_{unique}"
        return _Importer(self.folder, self.files, entry, package).run()


def _read_with_imports(folder: Path, entries: Iterable[Path]) -> dict[str, bytes]:
    """The `entries` and all that they import from `folder`, by their paths relative to it."""
    files: dict[str, bytes] = {}
    waiting, roots, names = list(entries), {folder}, set[str]()
    while waiting:
        for path in waiting:
            code = files[path.relative_to(folder).as_posix()] = read_bytes(path, MAX_BYTES)
            if sum(map(len, files.values())) > MAX_BYTES:
                raise WizardError(f"the modules in {folder} have more than {MAX_BYTES:,} bytes")
            nodes = _parse(code)
            names.update(_imported(nodes, path.relative_to(folder).parent.parts, folder))
            roots.update(_added_to_the_path(nodes, folder))
        found = {path for root in roots for name in names for path in _own_files(root, name)}
        waiting = [path for path in found if path.relative_to(folder).as_posix() not in files]
    return dict(sorted(files.items()))


def _own_files(folder: Path, module: str) -> list[Path]:
    """The files in `folder` that `import module` would run in a script that lies there."""
    top = module.partition(".")[0]
    if top in THE_LAB or top in sys.builtin_module_names or machinery.FrozenImporter.find_spec(top):
        return []
    specs = _find_specs(module, [str(folder)])
    # A plain folder, which has no `__init__.py`, gives way to an installed package of its name.
    if specs and not specs[0].origin and _is_installed(top, folder):
        return []
    return [Path(spec.origin) for spec in specs if spec.origin]


def _is_installed(module: str, folder: Path) -> bool:
    """Whether this top-level module can be imported from anywhere but `folder`."""
    elsewhere = [place for place in sys.path if Path(place).absolute() != folder]
    found = _find_specs(module, elsewhere)
    return module in sys.stdlib_module_names or any(spec.origin for spec in found)


def _installed_file(module: str) -> Path | None:
    """The file of an installed module, if it has one. Nothing is imported."""
    top, _, rest = module.partition(".")
    try:
        spec = util.find_spec(top)
    except ValueError:  # It was made at run time, as `__main__` is.
        return None
    if spec and rest:
        inner = _find_specs(rest, list(spec.submodule_search_locations or ()))
        spec = inner[-1] if len(inner) > rest.count(".") else None
    return Path(spec.origin) if spec and spec.origin and Path(spec.origin).is_file() else None


def _find_specs(module: str, places: list[str]) -> list[machinery.ModuleSpec]:
    """Where `a`, `a.b` and `a.b.c` are, as far as they exist. Nothing is imported."""
    specs = []
    for part in module.split("."):
        finders = (machinery.FileFinder(place, *_LOADERS) for place in places)
        found = [spec for finder in finders if part and (spec := finder.find_spec(part))]
        if not found:
            break
        specs.append(min(found, key=lambda spec: spec.origin is None))
        places = list(specs[-1].submodule_search_locations or ())
    return specs


def _parse(code: bytes) -> list[ast.AST]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []  # It is compiled code, or has an error that importing it will report.


def _imported(nodes: list[ast.AST], package: tuple[str, ...], folder: Path) -> Iterator[str]:
    """The full names of the modules that a file of `package` may import, in functions too."""
    for node in nodes:
        match node:
            case ast.Import(names=aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module=module, names=aliases, level=level):
                parent = package[: len(package) + 1 - level] if level else ()
                base = [*parent, *(module.split(".") if module else ())]
                yield from (".".join([*base, alias.name]) for alias in aliases)
                if base and aliases[0].name == "*":  # A package's `__all__` may name its modules.
                    yield from _all_modules(folder.joinpath(*base), ".".join([*base, ""]))
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name in _IMPORTERS:
                match node.args:
                    case [ast.Constant(value=str(module)), *_] if not module.startswith("."):
                        yield module
                    case _:  # The name is computed, so it may be that of any module here.
                        yield from _all_modules(folder)


def _all_modules(folder: Path, prefix: str = "") -> Iterator[str]:
    """The modules in `folder`, in its direct subfolders, and in packages at any depth."""
    yield from (prefix + path.stem for path in folder.glob("*.py"))
    for inner in folder.glob("*/"):
        if inner.name.isidentifier() and (not prefix or (inner / "__init__.py").exists()):
            yield from _all_modules(inner, f"{prefix}{inner.name}.")


def _added_to_the_path(nodes: list[ast.AST], folder: Path) -> Iterator[Path]:
    """The subfolders that a file names, if it uses `sys.path`, since it may import from them."""
    if any(isinstance(node, ast.Attribute) and ast.unparse(node) == "sys.path" for node in nodes):
        texts = {str(node.value).strip("./") for node in nodes if isinstance(node, ast.Constant)}
        yield from (inner for inner in folder.glob("*/") if inner.name in texts)


class _Importer(abc.MetaPathFinder, abc.SourceLoader):  # type: ignore[misc]
    """Serves `files`, which came from `folder`, to Python's import system.

    In a process of its own, a module has its plain name, as in a script. In a shared process it
    lies in a private package, so that two users' `helper.py` never meet.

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
        self._importlib = ModuleType("importlib")  # as the modules in a private package see it
        vars(self._importlib).update(
            import_module=self._import_module, __getattr__=partial(getattr, importlib)
        )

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
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        """The `import` statement of the modules in a private package."""
        if level or not self._is_own(name):
            module = builtins.__import__(name, globals, locals, fromlist, level)
            return self._importlib if module is importlib else module
        module = builtins.__import__(self._prefix + name, globals, locals, fromlist)
        return module if fromlist else sys.modules[self._prefix + name.partition(".")[0]]

    def _import_module(self, name: str, package: str | None = None) -> ModuleType:
        """`importlib.import_module` for the modules in a private package."""
        name = util.resolve_name(name, package)
        return importlib.import_module(self._prefix + name if self._is_own(name) else name)
