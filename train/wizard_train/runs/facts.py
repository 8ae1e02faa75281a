"""What a run's manifest records about its parts, and the check that they are unchanged."""

from collections.abc import Mapping
from typing import Any

from wizard_agents.specs.parts import Part
from wizard_env import WizardError
from wizard_env.support import folders
from wizard_train.config import Config
from wizard_train.runs.code import changed_code
from wizard_train.runs.folder import Run

# What may be edited in the config.toml of a run that is to be resumed
MAY_CHANGE = {"updates", "device", "precision", "checkpoint_interval", "evaluation", "tensorboard"}
_GIVEN = ("custom_learner", "custom_network", "custom_encoder")


def check_unchanged(
    run: Run,
    code: Mapping[str, Part],
    facts: dict[str, Any],
    settings: dict[str, Any],
    state: dict[str, Any] | None,
) -> None:
    """Refuses to go on with anything other than what the run began with.

    Args:
        run: The run folder.
        code: The user's code now, by role.
        facts: What its manifest would record now.
        settings: Its settings now, but for those that may change.
        state: Its checkpoint, if it has one.
    """
    stored, wanted = facts | run.manifest(), dict(facts)  # Old runs lack some.
    del wanted["precision"], wanted["code"], wanted["files"]
    if state:
        # A setting that is newer than the checkpoint was at its default.
        defaults = Config().model_dump(mode="json")
        stored = defaults | stored | state["config"]
        for section in ("network", "optimizer", "ppo"):
            stored[section] = defaults[section] | stored[section]
        wanted = settings | wanted
    else:
        del wanted["processes"]  # Nothing that was saved depends on their number yet.
    changes = changed_code(run, code) + list(folders.differences(stored, wanted))
    files = stored["files"].items()
    changes += [f"{name} has changed" for name, sha in files if facts["files"].get(name) != sha]
    if changes:
        if any(stored[key] > wanted[key] for key in _GIVEN) and not stored["code"]:
            changes.append("give wizard_train.resume the run's own learner, network and encoder")
        raise WizardError(f"cannot resume {run.folder}: {'; '.join(changes)}")
