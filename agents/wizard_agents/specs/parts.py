"""Making a learner, network or encoder, from an object or a spec like `my.py:Gru(hidden=64)`.

A run folder keeps a copy of a spec's code, so that its agent still loads after the file is edited.
"""

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self

from wizard_agents.features import Sizes
from wizard_agents.hosting.errors import explain, place
from wizard_agents.hosting.source import Source
from wizard_agents.naming import spec_text
from wizard_agents.specs.syntax import split_settings
from wizard_env import Rules, WizardError
from wizard_env.support.errors import unknown
from wizard_env.support.files import write_whole
from wizard_env.support.settings import Section, validate

NO_NETWORK = "is no network: it must make a torch.nn.Module"


class Copy(Section):
    """Where a run keeps the code of a `Part`."""

    spec: str
    folder: str  # relative to the run folder
    sha256: str


@dataclass(frozen=True)
class Factory:
    """A class or function that makes a part of a run, and the settings to call it with."""

    source: Any
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def function(self) -> Any:
        return self.source

    @property
    def name(self) -> str:
        return getattr(self.source, "__name__", type(self.source).__name__)

    def make(self, base: Any, fault: str, *arguments: Any, **keywords: Any) -> Any:
        """Calls it with its settings too. `fault` is said if it makes no instance of `base`."""
        if not inspect.isclass(self.function) or issubclass(self.function, base):
            self.check_settings(len(arguments), keywords)
            with blaming_user(self.name):
                made = self.function(*arguments, **keywords | dict(self.settings))
            if isinstance(made, base):
                return made
        raise WizardError(f"{self.name} {fault}")

    def check_settings(self, skip: int, others: Collection[str] = ()) -> None:
        """Refuses settings that do not fit a call with `skip` arguments and `others` by keyword."""
        takes = self.keywords(skip)
        if "**" not in takes and (strays := self.settings.keys() - takes.keys()):
            raise unknown(f"setting of {self.name}", min(strays), list(takes))
        for key, is_needed in takes.items():
            if is_needed and key not in {*others, *self.settings}:
                raise WizardError(f"{self.name} needs a setting, as in {self.name}({key}=...)")

    def keywords(self, skip: int = 0) -> dict[str, bool]:
        """Its parameters after the first `skip`, and whether each is required. "**" is any."""
        if not callable(self.function):
            raise WizardError(f"{self.name} is not a class or a function")
        if getattr(self.function.__init__, "__module__", "").startswith("torch."):
            return {}  # `nn.Module` would seem to take any keyword.
        keywords = {}
        for index, p in enumerate(inspect.signature(self.function).parameters.values()):
            if p.kind == p.VAR_KEYWORD:
                keywords["**"] = False
            elif p.kind == p.KEYWORD_ONLY or (p.kind != p.VAR_POSITIONAL and index >= skip):
                keywords[p.name] = p.default is p.empty
        return keywords


@dataclass(frozen=True)
class Part(Factory):
    """A factory in a user's file or module. That code first runs when `function` is read."""

    source: Source

    @classmethod
    def find(cls, spec: str, beside: Path | None = None) -> Self:
        """Reads the code that `spec` names, and runs none of it. `Source` explains `beside`."""
        target, settings = split_settings(spec.strip())
        return cls(Source.find(target, beside), settings)

    @classmethod
    def stored(cls, record: Any, run: Path) -> Self:
        """The copy in a run folder, by its `record`."""
        copy = validate(Copy, record if isinstance(record, dict) else {}, f"the code of {run}")
        spec, folder = copy.spec, run / copy.folder
        if ".py:" in spec and not (folder / f"{spec.partition('.py:')[0]}.py").exists():
            raise WizardError(f"{spec} is missing from {folder}; keep a run's folder together")
        part = cls.find(spec, folder)
        if part.source.files and part.source.digest != copy.sha256:
            raise WizardError(f"the code in {folder} has been edited since the run was trained")
        return part

    @property
    def function(self) -> Any:
        return self.source.resolve()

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
        return {"spec": self.name, "folder": f"code/{digest[:12]}", "sha256": digest}

    def copy_into(self, run: Path) -> None:
        for name, data in self.source.files.items():
            path = run / self.record()["folder"] / name
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole(path, data)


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


def make_encoder(factory: Factory, role: str = "encoder") -> Any:
    """A class is made with the settings, and then called with each view. A function takes both."""
    if inspect.isclass(factory.function):
        return factory.make(Callable, f"is no {role}: it needs a method __call__(self, view)")
    factory.check_settings(skip=1)
    return partial(factory.function, **factory.settings)


def make_network(factory: Factory, shape: Mapping[str, int], rules: Rules, sizes: Sizes) -> Any:
    """It is given `rules` and `sizes` if it takes them, and a subclass of ours the `shape` too."""
    from torch import nn

    from wizard_agents.neural.network import Network

    is_ours = inspect.isclass(factory.function) and issubclass(factory.function, Network)
    offered = {"rules": rules, "sizes": sizes, **(shape if is_ours else {})}
    takes = factory.keywords()
    if not (is_ours and "**" in takes):  # Such a subclass passes further keywords on to `Network`.
        offered = {key: value for key, value in offered.items() if key in takes}
    return factory.make(nn.Module, NO_NETWORK, **offered)
