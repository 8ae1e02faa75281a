"""A sweep's grid: one config for each combination of the varied settings' values."""

import json
import math
from collections.abc import Collection, Mapping
from itertools import product
from typing import Any

from wizard_env import WizardError
from wizard_env.support.checks import check_int
from wizard_train.config import PAST, SELF, Config, changed

MAX_RUNS = 1000
_ONLY_OBSERVING = {"evaluation", "exploit_games", "checkpoint_interval", "tensorboard"}
Vary = Mapping[str, Collection[Any]]


def expand(config: Config, vary: Vary, seeds: int) -> dict[str, Config]:
    """The config of each group by its name, such as "ppo.clip=0.1, ppo.epochs=2"."""
    if not isinstance(config, Config):
        raise WizardError(f"a sweep needs a Config, as load_config gives, and not {config!r}")
    for setting, values in vary.items():
        if setting == "seed":
            raise WizardError("seed cannot be varied: every group gets the same seeds")
        if isinstance(values, str) or not isinstance(values, Collection) or not len(values):
            raise WizardError(f"{setting} needs a list of values, not {values!r}")
    check_size(math.prod(map(len, vary.values())), seeds)

    configs, names = dict[str, Config](), dict[str, str]()
    for combination in product(*(_labelled(*item) for item in vary.items())):
        changes: dict[str, Any] = {}
        for setting, (_, value) in zip(vary, combination, strict=True):
            changes = _with_change(changes, config, setting, value)
        name = ", ".join(label for label, _ in combination) or "base"
        try:
            varied = changed(config, changes)
        except WizardError as error:
            raise WizardError(f"{name}: {error}") from None
        if (key := varied.model_dump_json()) in names:
            raise WizardError(f"{names[key]} and {name} are the same settings")
        if name in configs:
            raise WizardError(f"two groups would both be called {name}")
        configs[name], names[key] = varied, name
    return configs


def check_size(groups: int, seeds: int) -> None:
    """Refuses a sweep of more than `MAX_RUNS` runs."""
    if (runs := groups * check_int("seeds", seeds, 1)) > MAX_RUNS:
        raise WizardError(
            f"the grid has {runs:,} runs ({groups:,} x {seeds:,} seeds); the limit is {MAX_RUNS:,}"
        )


def in_effect(config: Config, precision: str) -> str:
    """As text, the settings that decide a run's weights. `precision` is the one that it takes."""
    variants = [_deciding(each) | {"precision": precision} for each in config.all_variants]
    return json.dumps(variants, sort_keys=True)


def _deciding(config: Config) -> dict[str, Any]:
    shares = {config.exploit: 1.0} if config.exploit else config.opponents
    if config.company == 1 and not config.exploit:
        shares = {SELF: 1.0}  # The learner has every seat.
    shares = {spec: round(it / sum(shares.values()), 12) for spec, it in shares.items() if it}
    # A learner of the user's own may read either section.
    is_idle = {
        "ppo": config.learner == "dqn",
        "dqn": config.learner == "ppo",
        "partner": config.learn == "both",
        "company": bool(config.exploit) or shares.keys() == {SELF},
        "mixed_tables": len(shares) == 1,
        "past_interval": PAST not in shares,
        "past_size": PAST not in shares,
        "blank_sheets": not config.carry_scores,
    }
    idle = _ONLY_OBSERVING | {name for name, holds in is_idle.items() if holds}
    settings = config.model_dump(mode="json", exclude=idle) | {"opponents": shares}
    # Beyond the run's length, one interval or size is as good as another.
    if PAST in shares:
        settings["past_interval"] = min(config.past_interval, config.updates)
        snapshots = math.ceil(config.updates / config.past_interval)
        settings["past_size"] = min(config.past_size, snapshots)
    ppo, dqn = config.ppo, config.dqn
    if config.learner == "ppo" and (config.learn == "play" or ppo.entropy + ppo.final_entropy == 0):
        del settings["ppo"]["bid_entropy"]
    if config.learner == "dqn":
        for key in ("memory", "target_interval"):
            settings["dqn"][key] = min(getattr(dqn, key), config.updates)
        if dqn.exploration == dqn.final_exploration:
            del settings["dqn"]["exploration_span"]
    return settings


def _labelled(setting: str, values: Collection[Any]) -> list[tuple[str, Any]]:
    if isinstance(values, Mapping):
        return [(str(label), value) for label, value in values.items()]
    return [(f"{setting}={value}", value) for value in values]


def _with_change(
    changes: dict[str, Any], config: Config, setting: str, value: Any
) -> dict[str, Any]:
    """`changes` to `config` and one more. As in `load_config`, a section's values are merged."""
    name, _, inner = setting.partition(".")  # only the first dot: an opponent may be "bot.py:act"
    so_far = changes.get(name, config.opponents if name == "opponents" else {})
    is_section = isinstance(config.model_dump().get(name), dict) and isinstance(so_far, dict)
    if inner and is_section:
        return changes | {name: so_far | {inner: value}}
    if is_section and isinstance(value, Mapping) and name != "opponents":
        return changes | {name: so_far | dict(value)}
    return changes | {setting: value}
