"""Users' code, named as `file.py:name` or `module:name`: a bot, a learner, a network."""

import hashlib
import importlib
import sys
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Self

from wizard_agents.hosting import imports
from wizard_agents.hosting.modules import Importer
from wizard_agents.hosting.tracebacks import explain
from wizard_env.support.errors import WizardError, unknown
from wizard_env.support.files import read_bytes, user_path

_ENTRY = "__entry__"  # the module name of a file whose own is taken, or is no identifier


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
            local = imports.find_specs(where, [str(folder)])
            own = imports.own_files(folder, where) if len(local) == depth else []
            if own and not imports.is_installed(local[0].name, folder):
                files = imports.read_with_imports(folder, own)
                code = files[own[-1].relative_to(folder).as_posix()]
                return cls(target, where, attribute, folder, own[-1], code, files)
        file = imports.installed_file(where)
        code = read_bytes(file, imports.MAX_BYTES) if file else b""
        return cls(target, where, attribute, folders[-1], None, code, {})

    @classmethod
    def _of_file(cls, target: str, path: Path, attribute: str) -> Self:
        files = imports.read_with_imports(path.parent, [path])
        # A file such as `random.py` must not hide the library of its name from itself.
        plain = path.stem.isidentifier() and not imports.is_installed(path.stem, path.parent)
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
        return Importer(self.folder, self.files, entry, package).run()
