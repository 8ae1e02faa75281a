"""A run's settings, and their TOML files.

Some settings yield to the run's start or network, unless the user has chosen them for the run. A
config remembers which were chosen in pydantic's `model_fields_set`.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from wizard_agents.naming import spec_text
from wizard_agents.neural.config import BUILT_IN, ENCODERS, MAX_SHAPE, NetworkConfig
from wizard_agents.specs.syntax import split_settings
from wizard_env import Rules, WizardError
from wizard_env.engine.scoring import Episode, Reward
from wizard_env.rules import same_base_cards
from wizard_env.support.errors import unknown
from wizard_env.support.files import user_path
from wizard_env.support.settings import Section, read_toml

SELF, PAST, UNIFORM = "self", "past", "uniform"
_MAY_VARY = ("opponents", "company", "mixed_tables", "carry_scores", "win_bonus")

# By role, the setting that holds a part's spec, and the names of the built-in parts
SPECS = {"learner": "learner", "encoder": "encoder", "network": "network.kind"}
_BUILT_IN = {"learner": ["ppo", "dqn"], "encoder": ["canonical", *ENCODERS], "network": [BUILT_IN]}

START_RATE = 1e-4  # the learning rate for weights that are already trained
_RATE, _FINAL_RATE = "optimizer.learning_rate", "optimizer.final_learning_rate"
_SIZES = {f"network.{key}" for key in MAX_SHAPE}
ARCHITECTURE = _SIZES | {"network.kind", "encoder"}
YIELDING = ARCHITECTURE | {_RATE, _FINAL_RATE, "learn", "partner"}

_PACKAGED = Path(__file__).with_name("configs")  # in a wheel; a clone has them at its root
_SHIPPED = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "configs"

Share = Annotated[float, Field(strict=True, ge=0, le=1)]
Positive = Annotated[float, Field(strict=True, gt=0)]
Weight = Annotated[float, Field(strict=True, ge=0)]
Count = Annotated[int, Field(strict=True, ge=1, le=10**9)]


class OptimizerConfig(Section):
    """How gradient steps are taken.

    Args:
        method: Muon for the weight matrices and Adam for the rest, or Adam for all.
        learning_rate: The learning rate at the first update. A run with a start takes 0.0001,
            unless you set it for the run or the config names both a start and a rate.
        final_learning_rate: The learning rate at the end of the run; it is annealed linearly.
        steps: Gradient steps: PPO's number of minibatches in an epoch, or DQN's steps in an update.
        max_gradient: The norm to which gradients are clipped.
        weight_decay: Each step shrinks the weight matrices by this times the learning rate. It
            keeps them from growing in a long run.
    """

    method: Literal["muon", "adam"] = "muon"
    learning_rate: Positive = 3e-3
    final_learning_rate: Weight = 0.0
    steps: Count = 16
    max_gradient: Positive = 1.0
    weight_decay: Share = 0.0


class PPOConfig(Section):
    """The settings of proximal policy optimisation.

    Args:
        epochs: Passes over each update's decisions.
        clip: How far the ratio of new to old probabilities may move from 1 before it is clipped.
        gae_lambda: The lambda of generalised advantage estimation (GAE): 0 trusts the value
            estimates, and 1 only the rewards.
        value_weight: The coefficient of the value loss.
        entropy: The coefficient of the entropy bonus at the first update.
        final_entropy: That coefficient at the end of the run; it is annealed linearly.
        bid_entropy: How many times larger the entropy bonus is for bids and trump than for cards.
        subsample: The share of the decisions that an epoch learns from. Those with a large
            gradient are favoured, and importance weights keep the mean gradient the same. For a
            loss of your own they are drawn evenly, unless its class sets `weighted = True`.
        reference_weight: With a `reference`, the coefficient of the KL divergence from the policy
            to it, at the first update. At 0 that divergence is only logged.
        final_reference_scale: That coefficient at the end of the run, as a multiple of the first;
            it is annealed linearly.
        reference_interval: Updates between the copies of the network that are the reference "past".
    """

    epochs: Count = 1
    clip: Positive = 0.2
    gae_lambda: Share = 0.75
    value_weight: Weight = 1.5
    entropy: Weight = 0.02
    final_entropy: Weight = 0.004
    bid_entropy: Weight = 4.0
    subsample: Annotated[float, Field(strict=True, gt=0, le=1)] = 1.0
    reference_weight: Weight = 0.1
    final_reference_scale: Weight = 1.0
    reference_interval: Count = 20


class DQNConfig(Section):
    """The settings of deep Q-learning.

    Args:
        batch: Decisions in each gradient step, over all processes.
        memory: The number of recent updates whose decisions the replay buffer holds.
        target_interval: Updates between copies to the target network.
        exploration: Epsilon, the probability of a random action, at the first update.
        final_exploration: The value to which epsilon is annealed.
        exploration_span: The share of the run over which epsilon is annealed.
    """

    batch: Annotated[int, Field(strict=True, ge=1, le=1 << 20)] = 1024
    memory: Annotated[int, Field(strict=True, ge=1, le=1000)] = 16
    target_interval: Count = 2
    exploration: Share = 1.0
    final_exploration: Share = 0.01
    exploration_span: Annotated[float, Field(strict=True, gt=0, le=1)] = 0.9


class EvaluationConfig(Section):
    """The games that measure progress during a run.

    Args:
        opponents: Agent specs to play alone against. In editions, the default is `heuristic` only.
        games: Games against each opponent.
        interval: Updates between evaluations; the last update has one too.
        exploitability: Also log the exact NashConv, in a round's points or margin. It needs the
            base game, a schedule of one round and a small deck.
        sampled: Whether that is also logged for the policy that samples from the softmax of the
            scores, whose tree is about ten times as large. DQN has no such policy.
    """

    opponents: tuple[str, ...] = ("rule", "heuristic")
    games: Annotated[int, Field(strict=True, ge=1, le=65_536)] = 400
    interval: Count = 50
    exploitability: Literal["off", "points", "margin"] = "off"
    sampled: bool = True


class Config(Section):
    """The settings of a training run.

    Args:
        version: The version of the config format.
        learner: The learning algorithm: ppo, dqn, or your own as "file.py:Class(setting=value)".
        encoder: What turns a view into features: canonical-v1, canonical-v2, or your own as
            "file.py:name".
        seed: Decides the first weights, the deals and all sampling.
        updates: The run's length. An update plays some episodes and learns from them.
        episodes: Episodes in each update, over all processes.
        episode: Whether an episode is one round or a whole game.
        reward: What is rewarded: a round's points, its margin (those points less the mean of the
            others'), making the bid, or winning.
        discount: The discount factor (gamma) from one decision of a seat to its next.
        carry_scores: Deal the rounds of a game in turn, to the same seats and with their totals so
            far.
        blank_sheets: With carry_scores, the share of rounds that are played with the totals alone,
            so that the network does not depend on the score sheet.
        win_bonus: With carry_scores, also reward this many points times the change in the estimated
            probability of winning the game.
        learn: What the network decides; naming trump goes with the bids.
        partner: The agent that makes the decisions which `learn` leaves out.
        start: A trained agent whose weights the run starts from. It brings its network and encoder.
            Unless you set them, it also brings `learn`, `partner` and a low learning rate.
        grow: Keep `network`, `encoder` and `rules`, and carry the weights of `start` into them.
            The network may be larger than it was, and may read more features.
        reference: A policy that PPO is pulled towards by a KL penalty: an agent spec, uniform, or
            past for the run's own recent past.
        opponents: Shares of the tables, by agent spec; self is self-play, and past is a snapshot of
            the network from earlier in the run.
        prioritise: Above 0, hard opponents are met more often: each one's share is multiplied by
            the learner's recent rate of losing rounds to it, raised to this power. Each keeps at
            least a fifth of its share.
        company: At an opponent's table the learner has one seat, and each other seat with this
            probability.
        mixed_tables: The share of tables at which each seat draws its own opponent.
        past_interval: Updates between the snapshots that the opponent "past" is drawn from.
        past_size: The number of snapshots that are kept.
        exploit: An agent to train a best response to. It replaces the opponents.
        exploit_games: Games that measure that response's gain, which is its margin a round.
        workers: Local processes of one thread each. Under torchrun, its processes are used instead.
        actors: Local processes that only play, while this one only learns. It is the way to feed
            a GPU from many cores.
        batches: With actors, the number of batches that an update's episodes are played in.
        device: Where the network runs.
        precision: The number type of the matrix products; weights are always float32. auto takes
            bfloat16 where the hardware multiplies it, and a resumed run keeps what it had.
        checkpoint_interval: Updates between checkpoints.
        tensorboard: Also log to TensorBoard, which needs the extra of that name.
        rules: The rules of training and evaluation.
        variants: Changes to the rules, or to opponents, company, mixed_tables, carry_scores and
            win_bonus. If there are any, updates take them in turn; {} changes nothing.
        network: Which network is trained, and its shape.
        optimizer: How gradient steps are taken.
        ppo: The settings of proximal policy optimisation.
        dqn: The settings of deep Q-learning.
        evaluation: The games that measure progress during a run.
    """

    version: Literal[1] = 1
    learner: str = "ppo"
    encoder: str = "canonical-v1"
    seed: Annotated[int, Field(strict=True, ge=0, lt=1 << 63)] = 0
    updates: Count = 200
    episodes: Annotated[int, Field(strict=True, ge=1, le=1 << 20)] = 1024
    episode: Episode = "round"
    reward: Reward = "margin"
    discount: Share = 1.0
    carry_scores: bool = False
    blank_sheets: Share = 0.0
    win_bonus: Weight = 0.0
    learn: Literal["both", "bids", "play"] = "both"
    partner: str = "heuristic"
    start: str = ""
    grow: bool = False
    reference: str = ""
    opponents: dict[str, Weight] = {SELF: 1.0}  # noqa: RUF012 (pydantic copies it)
    prioritise: Weight = 0.0
    company: Share = 0.25
    mixed_tables: Share = 0.0
    past_interval: Count = 50
    past_size: Annotated[int, Field(strict=True, ge=1, le=1000)] = 4
    exploit: str = ""
    exploit_games: Annotated[int, Field(strict=True, ge=1, le=10**8)] = 10_000
    workers: Annotated[int, Field(strict=True, ge=1, le=256)] = 1
    actors: Annotated[int, Field(strict=True, ge=0, le=256)] = 0
    batches: Count = 1
    device: Literal["cpu", "cuda"] = "cpu"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    checkpoint_interval: Count = 50
    tensorboard: bool = False
    rules: Rules = Rules()
    variants: tuple[dict[str, Any], ...] = ()
    network: NetworkConfig = NetworkConfig()
    optimizer: OptimizerConfig = OptimizerConfig()
    ppo: PPOConfig = PPOConfig()
    dqn: DQNConfig = DQNConfig()
    evaluation: EvaluationConfig = EvaluationConfig()

    @property
    def evaluated_against(self) -> tuple[str, ...]:
        """The specs of the evaluation's opponents. An exploiter's only one is its target."""
        return (self.exploit,) if self.exploit else self.evaluation.opponents

    @property
    def all_variants(self) -> list["Config"]:
        """This config with each of the `variants` applied."""
        return [self._varied(change) for change in self.variants] or [self]

    def _varied(self, change: Mapping[str, Any]) -> "Config":
        settings = {key: value for key, value in change.items() if key in _MAY_VARY}
        options = {key: value for key, value in change.items() if key not in settings}
        rules = Rules.from_dict(self.rules.to_dict() | options)
        if rules.family != self.rules.family:
            raise WizardError(
                f"a variant is {rules.title}, and the run is for {self.rules.title}. One network "
                "plays the base game, games with special cards, or Extreme; name its own in [rules]"
            )
        if not same_base_cards(rules, self.rules):
            raise WizardError("variants may not change the deck, except for its special cards")
        if "scoring" in options:
            raise WizardError("variants may not change the scoring, which a network does not see")
        return Config(**dict[str, Any](self, **settings, rules=rules, variants=()))

    @model_validator(mode="before")
    @classmethod
    def _read_specs(cls, settings: Any) -> Any:
        return _spelt_out(settings) if isinstance(settings, dict) else settings

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not sum(self.opponents.values()):
            raise WizardError("opponents need a share above 0")
        if self.carry_scores and (self.episode != "round" or self.reward == "win"):
            raise WizardError('carry_scores needs episode = "round" and a reward other than "win"')
        if self.win_bonus and not self.carry_scores:
            raise WizardError("win_bonus needs carry_scores")
        if self.grow and not self.start:
            raise WizardError("grow needs a start, whose weights it carries over")
        is_pulled = self.ppo.reference_weight not in (0, PPOConfig().reference_weight)
        if is_pulled and not self.reference:
            raise WizardError("ppo.reference_weight needs a reference to pull towards")
        if self.actors and self.workers > 1:
            raise WizardError("actors feed a single learning process; use them or workers")
        if self.batches > (self.episodes if self.actors else 1):
            raise WizardError("batches need actors to play them, and an episode each; use fewer")
        for change in self.variants:
            self._varied(change)
        return self


def opponent_shares(config: Config) -> dict[str, float]:
    """By spec and in the order of the specs, the opponents that have a share of the tables."""
    shares = {config.exploit: 1.0} if config.exploit else config.opponents
    return {spec: share for spec, share in sorted(shares.items()) if share}


def load_config(source: str | Path, **changes: Any) -> Config:
    """Reads a config.

    Args:
        source: The name of a shipped config, such as "quick", or the path of a TOML file.
        **changes: Settings that replace the file's. A section, such as `ppo={"clip": 0.1}`, is
            merged with the file's section; `opponents` is replaced whole.
    """
    if not (settings := read_toml(path := find_config(source))):
        raise WizardError(f"{path} has no settings; to train with all defaults, write version = 1")
    try:
        return _of_file(path, settings, changes)
    except WizardError as fault:
        try:
            _of_file(path, settings, {})
        except WizardError as own:
            origin = path if str(own) == str(fault) else f"{path} with the given changes"
            raise WizardError(f"{origin}: {fault}") from None
        raise  # The file is sound, so the changes are to blame.


def find_config(source: str | Path, kind: str = "") -> Path:
    """The file that `source` is, or the shipped one of that name in the subfolder `kind`."""
    shipped = {path.stem: path for path in sorted((_SHIPPED / kind).glob("*.toml"))}
    path = user_path(source)
    if str(source) in shipped:
        return shipped[str(source)]
    if path.exists() or path.suffix or len(path.parts) > 1:
        return path
    raise unknown("config", str(source), shipped)


def _of_file(path: Path, settings: dict[str, Any], changes: Mapping[str, Any]) -> Config:
    """The config of a file, which merely suggests most of its `YIELDING` settings."""
    settings = _spelt_out(settings)
    for role, spec in own_specs(settings).items():
        target, bracketed = split_settings(spec.strip())
        file, _, name = target.rpartition(":")
        if file.endswith(".py") and (beside := path.parent.absolute() / user_path(file)).is_file():
            settings = _merged(settings, {SPECS[role]: spec_text(f"{beside}:{name}", bracketed)})

    is_shipped = path.resolve().is_relative_to(_SHIPPED.resolve())
    is_stored = path.name == "config.toml" and path.with_name("run.json").exists()
    wanted, suggested = _merged(settings, changes), set(ARCHITECTURE)
    if "network" in own_specs(wanted) and not (is_shipped or is_stored or wanted.get("start")):
        suggested -= _SIZES  # The user wrote these, so they must reach the user's network.
    if not settings.get("start"):
        suggested |= {_RATE, _FINAL_RATE}  # They were meant for fresh weights.
        if is_stored and settings.get("learn") == "both":
            suggested |= {"learn", "partner"}  # A run stores the defaults too.
    elif dotted(settings).get(_RATE) == START_RATE:
        suggested.add(_RATE)  # The start brings this one anyway.
    return _with_changes(settings, changes, suggested)


def changed(config: Config, changes: Mapping[str, Any]) -> Config:
    """`config` with `changes`, which are merged as in `load_config` and may have dotted names."""
    return _with_changes(config.model_dump(), changes, YIELDING - chosen(config).keys())


def as_stored(config: Config) -> Config:
    """A config that a run or a plan has stored. Only its architecture still yields to a start."""
    return _with_changes(config.model_dump(), {}, ARCHITECTURE)


def chosen(config: Config) -> dict[str, Any]:
    """By dotted name, those of the `YIELDING` settings that the user has chosen."""
    settings = dotted(config.model_dump(exclude_unset=True))
    return {name: value for name, value in settings.items() if name in YIELDING}


def _with_changes(
    settings: dict[str, Any], changes: Mapping[str, Any], suggested: set[str]
) -> Config:
    """A config in which the `suggested` settings count as chosen only if `changes` name them."""
    loses_start = settings.get("start") and changes.get("start") == ""
    if loses_start and _RATE in suggested and dotted(settings).get(_RATE) == START_RATE:
        settings = _merged(settings, {_RATE: OptimizerConfig().learning_rate})
    config = Config(**_merged(settings, changes))
    for name in suggested - dotted(_spelt_out(_merged({}, changes))).keys():
        section, _, key = name.rpartition(".")
        (getattr(config, section) if section else config).model_fields_set.discard(key)
    return config


def dotted(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The `settings`, and also those inside their sections, by names such as "ppo.clip"."""
    flat = dict(settings)
    for name, section in settings.items():
        if isinstance(section, Mapping | Section):
            flat |= {f"{name}.{key}": value for key, value in dict(section).items()}
    return flat


def _merged(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(settings)
    for key, change in changes.items():
        name, _, inner = key.partition(".")  # Only the first dot counts: "opponents.bot.py:act".
        is_section = isinstance(section := merged.get(name, {}), Mapping | Section)
        if is_section and inner:
            merged[name] = dict(section) | {inner: change}
        elif is_section and isinstance(change, Mapping) and name != "opponents":
            merged[name] = dict(section) | dict(change)
        else:
            merged[key] = change
    return merged


def own_specs(settings: Config | Mapping[str, Any]) -> dict[str, str]:
    """By role, the specs that name a user's code."""
    return {role: spec for role, spec in _specs(settings).items() if ":" in split_settings(spec)[0]}


def with_specs(config: Config, specs: Mapping[str, str]) -> Config:
    """`config` with other specs for some roles."""
    return changed(config, {SPECS[role]: spec for role, spec in specs.items()})


def _specs(settings: Config | Mapping[str, Any]) -> dict[str, str]:
    flat = dotted(dict(settings))
    return {role: flat[name] for role, name in SPECS.items() if isinstance(flat.get(name), str)}


def _spelt_out(settings: dict[str, Any]) -> dict[str, Any]:
    """Gives built-in parts their full names, and moves the settings in their brackets.

    So `ppo(clip=0.1)` becomes `ppo`, with `clip = 0.1` in the section `ppo`.
    """
    for role, spec in _specs(settings).items():
        name, bracketed = split_settings(spec.strip())
        if ":" in name:
            continue
        if name.endswith(".py"):
            raise WizardError(f"{name}: name the {role} in the file too, as in {name}:Mine")
        if name not in _BUILT_IN[role]:
            error = unknown(role, name, _BUILT_IN[role])
            raise WizardError(f"{error} (write your own as file.py:name)")
        if role == "encoder" and bracketed:
            raise WizardError(f"{name} takes no settings")
        full_name = list(ENCODERS)[-1] if name == "canonical" else name
        if full_name != spec:
            section = name if role == "learner" else role
            settings = _merged(settings, {section: bracketed} if bracketed else {})
            settings = _merged(settings, {SPECS[role]: full_name})
    return settings
