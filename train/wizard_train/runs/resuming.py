"""A stored run goes on only with the code, files and settings that it began with."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from wizard_agents import folders
from wizard_agents.hosting import trust
from wizard_agents.specs.loading import code_in
from wizard_agents.specs.parts import Part
from wizard_agents.specs.syntax import split_settings
from wizard_env import WizardError
from wizard_train.config import Config, opponent_shares, own_specs
from wizard_train.runs.folder import Run

# What may be edited in the config.toml of a run that is to be resumed
MAY_CHANGE = {"updates", "device", "precision", "checkpoint_interval", "evaluation", "tensorboard"}


def find_code(config: Config, run: Run | None) -> dict[str, Part]:
    """By role, the code that the specs name. A run's own copy serves if it has gone or changed."""
    copies, code = run.manifest().get("code", {}) if run else {}, {}
    for role, spec in own_specs(config).items():
        if not run or role not in copies:
            code[role] = Part.find(spec)
        elif (part := _original(spec)) and part.source.digest == copies[role]["sha256"]:
            code[role] = part
        else:
            copy = Part.stored(copies[role], run.folder)
            code[role] = Part(copy.source, split_settings(spec)[1])
    return code


def _original(spec: str) -> Part | None:
    """The code where `spec` says that it is, unless it has gone."""
    with suppress(WizardError):
        if (part := Part.find(spec)).source.path or part.source.code:
            return part
    return None


def file_hashes(code: Mapping[str, Part]) -> dict[str, str]:
    """The SHA-256 of each file that the settings of this `code` name."""
    settings = (value for part in code.values() for value in part.settings.values())
    return {name: sha.hex() for name, sha in trust.named_files(settings).items()}


def code_behind(config: Config, run: Run | None) -> list[trust.Code]:
    """All users' code and commands that training with `config` would run. This runs nothing."""
    parts = find_code(config, run).values()
    agents = [spec for variant in config.all_variants for spec in opponent_shares(variant)]
    agents += [*config.evaluation.opponents, config.reference]
    agents += [config.partner] * (config.learn != "both")
    agents += [config.start] * (not (run and run.checkpoint.exists()))
    own = [trust.Code.of(part.name, part.source, part.settings) for part in parts]
    return own + [code for spec in agents if spec for code in code_in(spec)]


def require_trust(runs: Sequence[Run], folder: Path, trust_code: bool) -> None:
    """Returns if these `runs` in `folder` may go on."""
    for run in runs:
        check_code(run)
    trust.require((it for run in runs for it in code_behind(run.config(), run)), folder, trust_code)


def check_code(run: Run) -> None:
    """Refuses a run if the user's code, the run's copy or a file in its settings has changed."""
    manifest, config, changes = run.manifest(), run.config(), []
    for role, spec in own_specs(config).items():
        if not (old := manifest.get("code", {}).get(role)) or not (part := _original(spec)):
            continue
        copy, source = run.folder / old["folder"], part.source
        # A copy that is only missing is made again, as after a kill while it was written.
        kept = {name: (copy / name).read_bytes() for name in source.files if (copy / name).exists()}
        names = [name for name, data in source.files.items() if kept.get(name) != data]
        if source.digest == old["sha256"]:
            changes += [f"{copy / name} has been edited" for name in names if name in kept]
        else:
            advice = f" (to go on, put back the run's copy from {copy})" * bool(names)
            where = " and ".join(names) or source.module
            changes.append(f"the code in {where} has changed{advice}")
    _refuse(run, changes, manifest.get("files", {}) | file_hashes(find_code(config, run)))


def check_unchanged(
    run: Run, facts: dict[str, Any], settings: dict[str, Any], checkpoint: dict[str, Any] | None
) -> None:
    """Refuses a run whose manifest has other `facts`, or whose checkpoint has other `settings`."""
    stored = facts | run.manifest()  # Old runs lack some facts.
    wanted = {key: it for key, it in facts.items() if key not in ("precision", "code", "files")}
    if checkpoint:
        # A setting that is newer than the checkpoint was at its default.
        defaults = Config().model_dump(mode="json")
        stored = defaults | stored | checkpoint["config"]
        for section in ("network", "optimizer", "ppo"):
            stored[section] = defaults[section] | stored[section]
        wanted = settings | wanted
    else:
        del wanted["processes"]  # Nothing that was saved depends on their number yet.
    changes = list(folders.differences(stored, wanted))
    if not stored["code"] and any(stored[key] > facts[key] for key in facts if "custom_" in key):
        changes.append("give wizard_train.resume the run's own learner, network and encoder")
    _refuse(run, changes, facts["files"])


def _refuse(run: Run, changes: list[str], files: dict[str, str]) -> None:
    """Raises if there are `changes`, or if the `files` lack a hash that the run has noted."""
    noted = run.manifest().get("files", {})
    changes += [f"{name} has changed" for name, sha in noted.items() if files.get(name) != sha]
    if changes:
        raise WizardError(f"cannot resume {run.folder}: {'; '.join(dict.fromkeys(changes))}")
