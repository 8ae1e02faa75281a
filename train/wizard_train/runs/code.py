"""The user's code behind a run: where it is read from, and whether it has changed."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from wizard_agents.hosting import trust
from wizard_agents.specs.loading import code_in
from wizard_agents.specs.parts import Part
from wizard_env import WizardError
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


def code_behind(config: Config, run: Run | None, as_begun: bool = False) -> list[trust.Code]:
    """All users' code and commands that training with `config` would run. This runs nothing."""
    parts = find_code(config, run, as_begun).values()
    agents = [config.exploit, *config.evaluation.opponents]
    agents += [spec for it in config.all_variants for spec, share in it.opponents.items() if share]
    agents += [config.partner] * (config.learn != "both")
    agents += [config.start] * (not (run and run.checkpoint.exists()))
    own = [trust.Code.of(part.name, part.source, part.settings) for part in parts]
    return own + [code for spec in agents if spec for code in code_in(spec)]


def require_trust(runs: Sequence[Run], folder: Path, trust_code: bool) -> None:
    """Returns if these `runs` in `folder` may go on. A run whose code has changed may not."""
    for run in runs:
        code, noted = find_code(run.config(), run), run.manifest().get("files", {})
        files = trust.named_files(it for part in code.values() for it in part.settings.values())
        edited = [name for name, sha in files.items() if noted.get(name, sha.hex()) != sha.hex()]
        if changes := changed_code(run, code) + [f"{name} has changed" for name in edited]:
            raise WizardError(f"cannot resume {run.folder}: {'; '.join(changes)}")
    trust.require((it for run in runs for it in code_behind(run.config(), run)), folder, trust_code)


def changed_code(run: Run, code: Mapping[str, Part]) -> list[str]:
    """In words, how `code` differs from what the run began with."""
    changes = []
    for role, old in run.manifest().get("code", {}).items():
        if role not in code:
            continue
        copy, source = run.folder / old["folder"], code[role].source
        names = [name for name, data in source.files.items() if not _holds(copy / name, data)]
        if source.digest == old["sha256"]:
            # A copy that is only missing is made again, as after a kill while it was written.
            edited = [copy / name for name in names if (copy / name).exists()]
            changes += [f"{path} has been edited since the run began" for path in edited]
        else:
            changes.append(
                f"the code in {' and '.join(names) or source.module} has changed"
                + f" (to go on, put back the run's copy from {copy})" * bool(names)
            )
    return list(dict.fromkeys(changes))


def _holds(path: Path, data: bytes) -> bool:
    return path.exists() and path.read_bytes() == data
