"""The user's code behind a run: where it is read from, and whether it has changed."""

from collections.abc import Mapping
from pathlib import Path

from wizard_agents.loading.parts import Part
from wizard_train.config import Config, own_specs
from wizard_train.runs.folder import Run


def find_code(config: Config, run: Run | None, as_begun: bool = False) -> dict[str, Part]:
    """By role, the code that the config's specs name.

    The run's own copy serves where a file has gone and, with `as_begun`, where one has changed.
    """
    copies = run.manifest().get("code", {}) if run else {}

    def find(role: str, spec: str) -> Part:
        if not run or role not in copies:
            return Part.find(spec)
        if Part.exists(spec):
            part = Part.find(spec)
            if not as_begun or part.source.digest == copies[role]["sha256"]:
                return part
        return Part.stored(copies[role], run.folder, like=spec)

    return {role: find(role, spec) for role, spec in own_specs(config).items()}


def changed_code(run: Run, code: Mapping[str, Part]) -> list[str]:
    """In words, how `code` differs from what the run began with."""
    changes = []
    for role, old in run.manifest().get("code", {}).items():
        if role in code and code[role].source.digest != old["sha256"]:
            copy, source = run.folder / old["folder"], code[role].source
            names = [name for name, data in source.files.items() if not _holds(copy / name, data)]
            changes.append(
                f"the code in {' and '.join(names) or source.module} has changed"
                + f" (to go on, put back the run's copy from {copy})" * bool(names)
            )
    return list(dict.fromkeys(changes))


def _holds(path: Path, data: bytes) -> bool:
    return path.exists() and path.read_bytes() == data
