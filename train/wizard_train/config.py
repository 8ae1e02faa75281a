"""A run's settings, and their TOML files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    model_validator,
)

from wizard_agents.neural.config import NetworkConfig
from wizard_env import Rules, WizardError
from wizard_env.adapters.settings import RulesField
from wizard_env.engine.scoring import Episode, Reward
from wizard_env.rules import same_cards
from wizard_env.support.errors import unknown
from wizard_env.support.files import (
    user_path,
)
from wizard_env.support.settings import Section, read_toml

SELF, PAST = "self", "past"

Share = Annotated[float, Field(strict=True, ge=0, le=1)]
Positive = Annotated[float, Field(strict=True, gt=0)]
Weight = Annotated[float, Field(strict=True, ge=0)]
Count = Annotated[int, Field(strict=True, ge=1, le=10**9)]


class OptimizerConfig(Section):
    method: Literal["muon", "adam"] = "muon"
    """Muon for the weight matrices and Adam for the rest, or Adam for all."""
    learning_rate: Positive = 3e-3
    """At the first update."""
    final_learning_rate: Weight = 0.0
    """At the last; it falls in a straight line."""
    steps: Count = 16
    """Gradient steps for each pass over an update's decisions."""
    max_gradient: Positive = 1.0
    """The norm to which gradients are clipped."""


class PPOConfig(Section):
    epochs: Count = 1
    """Passes over each update's decisions."""
    clip: Positive = 0.2
    """How far the ratio of new to old probabilities is rewarded for moving."""
    gae_lambda: Share = 0.75
    """0 trusts the value estimates, 1 only the rewards."""
    value_weight: Weight = 1.5
    """The value loss's weight."""
    entropy: Weight = 0.02
    """The entropy bonus at the first update."""
    final_entropy: Weight = 0.004
    """At the last."""
    bid_entropy: Weight = 4.0
    """How many times larger the bonus is for bids and trump."""


class DQNConfig(Section):
    batch: Annotated[int, Field(strict=True, ge=1, le=1 << 20)] = 1024
    """Decisions in each gradient step, over all processes."""
    memory: Annotated[int, Field(strict=True, ge=1, le=1000)] = 16
    """Updates whose decisions the replay memory holds."""
    target_interval: Count = 2
    """Updates between copies to the target network."""
    exploration: Share = 1.0
    """The chance of a random action at the first update."""
    final_exploration: Share = 0.01
    """The same at the end of its fall."""
    exploration_span: Annotated[float, Field(strict=True, gt=0, le=1)] = 0.9
    """The share of the run over which it falls."""


class EvaluationConfig(Section):
    opponents: tuple[str, ...] = ("rule", "heuristic")
    """Agent specs to play alone against. In editions, the default is `heuristic` only."""
    games: Annotated[int, Field(strict=True, ge=1, le=65_536)] = 400
    """Games against each."""
    interval: Count = 50
    """Updates between evaluations; the last update has one too."""


class Config(Section):
    """The settings of a training run."""

    version: Literal[1] = 1
    """The config format."""
    learner: Literal["ppo", "dqn"] = "ppo"
    """The algorithm."""
    seed: Annotated[int, Field(strict=True, ge=0, lt=1 << 63)] = 0
    """Decides the first weights, the deals and all sampling."""
    updates: Count = 200
    """The run's length. An update plays some episodes and learns from them."""
    episodes: Annotated[int, Field(strict=True, ge=1, le=1 << 20)] = 1024
    """Episodes in each update, over all processes."""
    episode: Episode = "round"
    """How much of a game one episode is."""
    reward: Reward = "margin"
    """What is rewarded."""
    discount: Share = 1.0
    """For each decision of a seat."""
    carry_scores: bool = False
    """Deal the rounds of a game in turn, to the same seats and with their totals so far."""
    win_bonus: Weight = 0.0
    """With carry_scores, also reward this many points times the change in the chance to win."""
    learn: Literal["both", "bids", "play"] = "both"
    """What the network decides; naming trump goes with the bids."""
    partner: str = "heuristic"
    """The agent that makes the learner's other decisions."""
    start: str = ""
    """A trained agent whose weights, and so network, the run starts from."""
    opponents: dict[str, Weight] = {SELF: 1.0}  # noqa: RUF012 (pydantic copies it)
    """Shares of the tables, by agent spec. "self" is self-play and "past" an earlier self."""
    company: Share = 0.25
    """At an opponent's table, the chance that the learner has each further seat too."""
    past_interval: Count = 50
    """Updates between the snapshots that "past" is drawn from."""
    past_size: Annotated[int, Field(strict=True, ge=1, le=1000)] = 4
    """Snapshots kept."""
    exploit: str = ""
    """An agent to train a best response to. It replaces the opponents."""
    exploit_games: Annotated[int, Field(strict=True, ge=1, le=10**8)] = 10_000
    """Games that measure that response's gain."""
    workers: Annotated[int, Field(strict=True, ge=1, le=256)] = 1
    """Local processes of one thread each. Under torchrun, its processes are used instead."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where the network runs."""
    checkpoint_interval: Count = 50
    """Updates between checkpoints."""
    tensorboard: bool = False
    """Also log to TensorBoard, from the extra of that name."""
    rules: RulesField = Rules()
    """The rules of training and evaluation."""
    variants: tuple[dict[str, Any], ...] = ()
    """Changes to the rules. If there are any, updates take them in turn; {} changes nothing."""
    network: NetworkConfig = NetworkConfig()
    optimizer: OptimizerConfig = OptimizerConfig()
    ppo: PPOConfig = PPOConfig()
    dqn: DQNConfig = DQNConfig()
    evaluation: EvaluationConfig = EvaluationConfig()

    @property
    def all_rules(self) -> list[Rules]:
        return [Rules.from_dict(self.rules.to_dict() | change) for change in self.variants or [{}]]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not sum(self.opponents.values()):
            raise WizardError("opponents need a share above 0")
        if self.carry_scores and (self.episode != "round" or self.reward == "win"):
            raise WizardError('carry_scores needs episode = "round" and a reward other than "win"')
        if self.win_bonus and (
            not self.carry_scores or "win_bonus" not in self.rules.spec.supports
        ):
            raise WizardError("win_bonus needs carry_scores, and is not made for Extreme")
        if not all(same_cards(rules, self.rules) for rules in self.all_rules):
            raise WizardError("variants may not change the deck")
        return self


def load_config(source: str | Path, **changes: Any) -> Config:
    """A shipped config by name, or a TOML file. `changes` replace settings; sections are merged."""
    path = find_config(source)
    settings = read_toml(path)
    try:
        return Config(**_merge(settings, changes))
    except WizardError as error:
        fault = error
    try:
        Config(**settings)
    except WizardError as own:
        origin = path if str(own) == str(fault) else f"{path} with the given changes"
        raise WizardError(f"{origin}: {fault}") from None
    raise fault  # the file is sound, so the changes are to blame


def _merge(settings: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    settings = dict(settings)
    for key, change in changes.items():
        both = isinstance(change, Mapping) and isinstance(settings.get(key), dict)
        settings[key] = settings[key] | dict(change) if both and key != "opponents" else change
    return settings


def find_config(source: str | Path, kind: str = "") -> Path:
    """The file that `source` is, or the shipped one of that name in the subfolder `kind`."""
    packaged = Path(__file__).with_name("configs")  # in a wheel; a clone has them at its root
    folder = (packaged if packaged.is_dir() else Path(__file__).parents[2] / "configs") / kind
    shipped = {path.stem: path for path in sorted(folder.glob("*.toml"))}
    path = user_path(source)
    if str(source) in shipped:
        return shipped[str(source)]
    if path.exists() or path.suffix or len(path.parts) > 1:
        return path
    raise unknown("config", str(source), shipped)
