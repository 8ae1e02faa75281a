"""Finding the modules that a user's file imports from its own folder, without running it."""

import ast
import sys
import warnings
from collections.abc import Iterable, Iterator
from importlib import machinery, util
from pathlib import Path

from wizard_env import WizardError
from wizard_env.support.files import read_bytes

MAX_BYTES = 1 << 26  # of a file together with all that it imports
THE_LAB = ("wizard_env", "wizard_agents", "wizard_train", "wizard_cli")
_IMPORTERS = ("import_module", "__import__")
_LOADERS = (
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
)


def read_with_imports(folder: Path, entries: Iterable[Path]) -> dict[str, bytes]:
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
        found = {path for root in roots for name in names for path in own_files(root, name)}
        waiting = [path for path in found if path.relative_to(folder).as_posix() not in files]
    return dict(sorted(files.items()))


def own_files(folder: Path, module: str) -> list[Path]:
    """The files in `folder` that `import module` would run in a script that lies there."""
    top = module.partition(".")[0]
    if top in THE_LAB or top in sys.builtin_module_names or machinery.FrozenImporter.find_spec(top):
        return []
    specs = find_specs(module, [str(folder)])
    # A plain folder, which has no `__init__.py`, gives way to an installed package of its name.
    if specs and not specs[0].origin and is_installed(top, folder):
        return []
    return [Path(spec.origin) for spec in specs if spec.origin]


def is_installed(module: str, folder: Path) -> bool:
    """Whether this top-level module can be imported from anywhere but `folder`."""
    elsewhere = [place for place in sys.path if Path(place).absolute() != folder]
    found = find_specs(module, elsewhere)
    return module in sys.stdlib_module_names or any(spec.origin for spec in found)


def installed_file(module: str) -> Path | None:
    """The file of an installed module, if it has one. Nothing is imported."""
    top, _, rest = module.partition(".")
    try:
        spec = util.find_spec(top)
    except ValueError:  # It was made at run time, as `__main__` is.
        return None
    if spec and rest:
        inner = find_specs(rest, list(spec.submodule_search_locations or ()))
        spec = inner[-1] if len(inner) > rest.count(".") else None
    return Path(spec.origin) if spec and spec.origin and Path(spec.origin).is_file() else None


def find_specs(module: str, places: list[str]) -> list[machinery.ModuleSpec]:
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
