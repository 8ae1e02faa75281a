"""A run from its first update, or its last checkpoint, to its end."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from wizard_agents import folders, load
from wizard_agents.network import Network, NetworkAgent, one_thread
from wizard_agents.weights import load_weights, save_weights
from wizard_env import WizardError
from wizard_env.errors import require
from wizard_train import checkpoints, curves
from wizard_train.config import Config, EvaluationConfig, NetworkConfig
from wizard_train.dqn import DQN
from wizard_train.evaluation import evaluate, exploiter_gain, with_partner
from wizard_train.learner import Learner
from wizard_train.ppo import PPO
from wizard_train.practice import Practice, points_scale
from wizard_train.run_folder import Run
from wizard_train.team import Team, run_team

LEARNERS: dict[str, type[Learner]] = {"ppo": PPO, "dqn": DQN}
# What may be edited in the config.toml of a run that is to be resumed
_MAY_CHANGE = {"updates", "device", "checkpoint_interval", "evaluation", "tensorboard"}
Progress = Callable[[dict[str, Any]], None]
MakeNetwork = Callable[[], nn.Module]


def train(
    config: Config,
    out: str | Path,
    *,
    learner: type[Learner] | None = None,
    network: MakeNetwork | None = None,
    progress: Progress | None = None,
) -> Run:
    """Trains into the new folder `out`. `progress` is told each update's metrics.

    `learner` and `network` (a class, or any function that makes one) replace the config's.
    """
    work = partial(_work, config, Run(out), False, learner, network)
    return run_team(work, config.workers, progress=progress)


def resume(
    folder: str | Path,
    *,
    learner: type[Learner] | None = None,
    network: MakeNetwork | None = None,
    progress: Progress | None = None,
) -> Run:
    """Continues a run from its last checkpoint; on the CPU, exactly as if it had not stopped."""
    run = Run(folder)
    work = partial(_work, run.config(), run, True, learner, network)
    return run_team(work, run.manifest().get("processes", run.config().workers), progress=progress)


def prepare(config: Config, out: Path) -> None:
    """Makes a run folder for `resume` to start."""
    _Trainer(config, Run(out), Team(), None, None)  # refuses bad settings first
    with folders.locked(out):
        Run(out)._create(config)


def _work(
    config: Config,
    run: Run,
    resuming: bool,
    learner: type[Learner] | None,
    network: MakeNetwork | None,
    team: Team,
    progress: Progress | None = None,
) -> Run:
    with one_thread(), ExitStack() as stack:
        # Everything that can be refused comes before the folder is made.
        trainer = team.agree(lambda: _Trainer(config, run, team, learner, network))
        if state := team.share(lambda: trainer.open(resuming, stack)):
            trainer.restore(state)
        trainer.train(progress)
    return run


class _Trainer:
    def __init__(
        self,
        config: Config,
        run: Run,
        team: Team,
        learner: type[Learner] | None,
        network: MakeNetwork | None,
    ) -> None:
        # A run that has a checkpoint no longer needs the weights that it started from.
        started = run.checkpoint.exists()
        self.network = _make_network(config, network, started).to(_device(config))
        if type(self.network) is Network:
            config = config.model_copy(update={"network": NetworkConfig(**self.network.shape)})
        self.config, self.run, self.team = config, run, team
        self.learner = (learner or LEARNERS[config.learner])(self.network, config, team)
        self.practice = Practice(config, self.network, team)
        self.agent = with_partner(NetworkAgent(self.network, "learner", None), config)
        specs = (config.exploit,) if config.exploit else config.evaluation.opponents
        if specs == EvaluationConfig().opponents and config.rules.family != "base":
            specs = ("heuristic",)
        self.judges = [(spec, load(spec, config.rules)) for spec in specs]
        if config.tensorboard:
            require("tensorboard", "tensorboard")
        self.facts = {
            "processes": team.size,
            "learner_class": type(self.learner).__qualname__,
            "network_class": type(self.network).__qualname__,
            "hashes": self.practice.hashes,
        }
        self.board: Any = None
        self.decisions, self.seconds = 0, 0.0

    def open(self, resuming: bool, stack: ExitStack) -> dict[str, Any] | None:
        """Takes the folder, and returns its checkpoint if it has one."""
        run, state = self.run, None
        stack.enter_context(folders.locked(run.folder))
        if not resuming:
            run._create(self.config)
        if run.checkpoint.exists():
            state = checkpoints.load(run.checkpoint)
            # A setting that is newer than the checkpoint was at its default.
            stored = Config().model_dump(mode="json") | run.manifest() | state["config"]
            if changes := list(folders.differences(stored, self._fixed_settings() | self.facts)):
                raise WizardError(f"cannot resume {run.folder}: {'; '.join(changes)}")
        elif run.weights.exists():
            raise WizardError(
                f"{run.folder} has weights but no checkpoint; begin a new run with them as start"
            )
        run._note(**self.facts)
        run._write_config(self.config)
        run._rewind(state["update"] if state else 0)
        if self.config.tensorboard:
            from torch.utils.tensorboard import SummaryWriter

            first = state["update"] + 1 if state else 1
            self.board = stack.enter_context(
                SummaryWriter(run.folder / "tensorboard", purge_step=first)
            )
        return state

    def _fixed_settings(self) -> dict[str, Any]:
        return self.config.model_dump(mode="json", exclude=_MAY_CHANGE)

    def restore(self, state: dict[str, Any]) -> None:
        self.learner.load_state_dict(state["learner"])
        self.practice.load_state_dict(state["practice"])
        self.learner.update = state["update"]
        self.decisions, self.seconds = state["decisions"], state["seconds"]

    def train(self, progress: Progress | None) -> None:
        config, learner, first = self.config, self.learner, self.team.rank == 0
        while learner.update < config.updates:
            metrics = self._update()
            last = learner.update == config.updates
            if last or learner.update % config.evaluation.interval == 0:
                metrics |= evaluate(self.agent, self.judges, config, self.team)
            if first:
                self._log(metrics)
            if last or learner.update % config.checkpoint_interval == 0:
                self._save()
            if progress:
                progress(metrics)
        if first:
            # Again, in case a kill came between the last checkpoint and its weights.
            self._save_weights()
            curves.save_curves([self.run], self.run.curve)
            if config.exploit and "gain" not in self.run.manifest():
                self.run._note(gain=exploiter_gain(self.agent, config))

    def _update(self) -> dict[str, Any]:
        learner, started = self.learner, time.perf_counter()
        rng = np.random.default_rng([self.config.seed, learner.update, self.team.rank])
        torch.manual_seed(int(rng.integers(1 << 62)))  # for users' networks and learners
        rollout, metrics = self.practice.play(learner.update, learner.explore, rng)
        metrics |= learner.learn(rollout, rng)
        learner.update += 1
        values = torch.tensor([len(rollout), *metrics.values()], dtype=torch.float64)
        decisions, *means = self.team.average(values).tolist()
        self.decisions += round(decisions * self.team.size)
        self.seconds += time.perf_counter() - started
        head = {"update": learner.update, "decisions": self.decisions, "seconds": self.seconds}
        return head | dict(zip(metrics, means, strict=True))

    def _log(self, metrics: dict[str, Any]) -> None:
        self.run._log(metrics)
        if self.board:
            for name, value in metrics.items():
                self.board.add_scalar(name, value, metrics["update"])

    def _save(self) -> None:
        state = {
            "config": self._fixed_settings(),
            "update": self.learner.update,
            "decisions": self.decisions,
            "seconds": self.seconds,
            "learner": self.learner.state_dict(),
            "practice": self.practice.state_dict(),
        }
        if self.team.rank == 0:
            checkpoints.save(state, self.run.checkpoint)
            self._save_weights()

    def _save_weights(self) -> None:
        config = self.config
        # Only then is the network's value the round's margin, which search can use.
        aim = type(self.learner), config.reward, config.episode, config.discount, config.win_bonus
        scale = points_scale(config.rules) if aim == (PPO, "margin", "round", 1, 0) else 0
        save_weights(self.network, config.rules, self.run.weights, scale)


def _device(config: Config) -> torch.device:
    if config.device == "cpu":
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise WizardError('device = "cuda", but this torch sees no GPU')
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())


def _make_network(config: Config, make: MakeNetwork | None, started: bool) -> nn.Module:
    torch.manual_seed(config.seed)
    if make:
        network = make()
        if config.start and not started:
            path = Path(config.start)
            load_weights(Run(path).weights if path.is_dir() else path, network).check(config.rules)
        return network
    if not started and (spec := config.start or config.exploit):
        agent = load(spec, config.rules)
        if isinstance(agent, NetworkAgent):
            return agent.for_rules(config.rules).network
        if config.start:
            raise WizardError(f"start = {spec!r} is not a trained agent, so it has no weights")
    return Network(**config.network.model_dump(), rules=config.rules)
