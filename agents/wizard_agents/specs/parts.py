"""A user's learner, network or encoder, named by a spec such as `my.py:Gru(hidden=64)`.

A run folder keeps a copy of such code, so that its agent still loads after the original is edited.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from wizard_agents.features import Sizes
from wizard_agents.features.inputs import Encode
from wizard_agents.hosting.source import Source
from wizard_agents.hosting.tracebacks import explain, place
from wizard_agents.identity import spec_text
from wizard_agents.specs.syntax import split_settings
from wizard_env import Rules, WizardError
from wizard_env.support.errors import unknown
from wizard_env.support.files import write_whole
from wizard_env.support.settings import Section, validate

CODE_FOLDER = "code"  # in a run folder


class Copy(Section):
    """Where a run keeps the code of a `Part`."""

    spec: str
    folder: str  # relative to the run folder
    sha256: str


@dataclass(frozen=True)
class Part:
    """A class or function in a user's code, and the settings to call it with."""

    source: Source
    settings: Mapping[str, Any]

    @classmethod
    def find(cls, spec: str, beside: Path | None = None) -> Self:
        """Reads the code that `spec` names, and runs none of it. `Source` explains `beside`."""
        target, settings = split_settings(spec.strip())
        return cls(Source.find(target, beside), settings)

    @staticmethod
    def exists(spec: str) -> bool:
        """Whether the file or module that `spec` names can be found."""
        try:
            source = Part.find(spec).source
        except WizardError:
            return False
        return bool(source.path or source.code)

    @classmethod
    def stored(cls, record: Any, run: Path, like: str | None = None) -> Self:
        """The copy in a run folder, by its `record`. `like` is a spec whose settings it takes."""
        copy = validate(Copy, record if isinstance(record, dict) else {}, f"the code of {run}")
        spec, folder = copy.spec, run / copy.folder
        if ".py:" in spec and not (folder / f"{spec.partition('.py:')[0]}.py").exists():
            raise WizardError(f"{spec} is missing from {folder}; keep a run's folder together")
        part = cls.find(spec, folder)
        if part.source.files and part.source.digest != copy.sha256:
            raise WizardError(f"the code in {folder} has been edited since the run was trained")
        return cls(part.source, split_settings(like)[1]) if like else part

    @property
    def anywhere(self) -> str:
        """The spec with its file's absolute path. It holds in whichever folder it is read."""
        source = self.source
        is_file = source.target.rpartition(":")[0].endswith(".py")
        target = f"{source.path}:{source.attribute}" if is_file else source.target
        return spec_text(target, self.settings)

    @property
    def name(self) -> str:
        """The spec without the file's folder. It is the same wherever the code lies."""
        source = self.source
        where = source.target.rpartition(":")[0]
        where = source.path.name if source.path and where.endswith(".py") else where
        return spec_text(f"{where}:{source.attribute}", self.settings)

    def record(self) -> dict[str, str]:
        """What a run stores of it: the fields of `Copy`."""
        digest = self.source.digest
        return {"spec": self.name, "folder": f"{CODE_FOLDER}/{digest[:12]}", "sha256": digest}

    def copy_into(self, run: Path) -> None:
        for name, data in self.source.files.items():
            path = run / self.record()["folder"] / name
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, data)

    def bind(self, *arguments: Any, **offered: Any) -> Callable[..., Any]:
        """The class or function with its `arguments`, its settings, and what it takes of `offered`.

        Raises:
            WizardError: It has no such setting, or needs a further one.
        """
        function = self.source.resolve()
        if not callable(function):
            raise WizardError(f"{self.name} is not a class or a function")
        names = self.keywords(len(arguments))
        for key in sorted(self.settings.keys() - names.keys()):
            if "**" not in names:
                raise unknown(f"setting of {self.source.attribute}", key, list(names))
        given = {key: value for key, value in offered.items() if key in names} | dict(self.settings)
        for key, needed in names.items():
            if needed and key not in given:
                raise WizardError(f"{self.name} needs a setting, as in {self.name}({key}=...)")
        return partial(function, *arguments, **given)

    def keywords(self, skip: int = 0) -> dict[str, bool]:
        """Its parameters after the first `skip`, and whether each is required. "**" is any."""
        function: Any = self.source.resolve()
        if getattr(function.__init__, "__module__", "").startswith("torch."):
            return {}  # `nn.Module` would seem to take any keyword.
        keywords = {}
        for index, p in enumerate(inspect.signature(function).parameters.values()):
            if p.kind == p.VAR_KEYWORD:
                keywords["**"] = False
            elif p.kind == p.KEYWORD_ONLY or (p.kind != p.VAR_POSITIONAL and index >= skip):
                keywords[p.name] = p.default is p.empty
        return keywords


@contextmanager
def blaming_user(what: str) -> Iterator[None]:
    """Turns an exception in a user's code into one line that names `what`, their file and line."""
    try:
        yield
    except MemoryError:
        raise
    except WizardError as error:
        raise WizardError(f"{what}: {error}{place(error)}") from error
    except Exception as error:
        raise WizardError(f"{what} raised {explain(error)}") from error


def make_encoder(part: Part) -> Encode:
    """A class is made with the settings, and then called with each view. A function takes both."""
    if not inspect.isclass(part.source.resolve()):
        bound: Any = part.bind(None)  # This checks the settings that follow the view.
        return partial(bound.func, **bound.keywords)
    make = part.bind()
    with blaming_user(part.name):
        encoder = make()
    if not callable(encoder):
        raise WizardError(f"{part.name} is no encoder: it needs a method __call__(self, view)")
    return encoder


def make_network(part: Part, shape: Mapping[str, int], rules: Rules, sizes: Sizes) -> Any:
    """It is given `rules` and `sizes` if it takes them, and a subclass of ours the `shape` too."""
    from torch import nn

    from wizard_agents.neural.network import Network

    kind = part.source.resolve()
    if inspect.isclass(kind) and not issubclass(kind, nn.Module):
        raise WizardError(f"{part.name} is no network: it must subclass torch.nn.Module")
    is_ours = inspect.isclass(kind) and issubclass(kind, Network)
    offered = {"rules": rules, "sizes": sizes} | (dict(shape) if is_ours else {})
    make: Any = part.bind(**offered)
    if is_ours and "**" in part.keywords():  # It passes further keywords on to `Network`.
        make = partial(make.func, **offered | make.keywords)
    with blaming_user(part.name):
        network = make()
    if not isinstance(network, nn.Module):
        raise WizardError(f"{part.name} is no network: it must make a torch.nn.Module")
    return network
