"""The training loop: collect a rollout, learn from it, evaluate, log and save a checkpoint.

Every process of a run executes this loop, and only the first one writes to the run folder.
"""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from wizard_agents.agent import all_hashes
from wizard_agents.features.inputs import Encode, names_in
from wizard_agents.hosting import trust
from wizard_agents.neural.agent import NetworkAgent
from wizard_agents.neural.config import Partner
from wizard_agents.neural.contexts import explain_out_of_memory, freed_memory_kept, one_thread
from wizard_agents.neural.network import Network
from wizard_agents.neural.precision import openblas_where_faster, products_in
from wizard_agents.neural.weights import save_weights
from wizard_agents.report_files import outdating_reports
from wizard_agents.specs import versions
from wizard_env import WizardError
from wizard_env.rules import same_cards
from wizard_env.support import folders
from wizard_env.support.errors import require
from wizard_train.actors import ActorPool, MakeParts
from wizard_train.config import Config, with_specs
from wizard_train.devices import choose_device, choose_precision
from wizard_train.distributed import ProcessGroup, run_in_group, under_torchrun
from wizard_train.evaluation import (
    check_exploitability,
    evaluate,
    evaluation_opponents,
    exploiter_gain,
    with_partner,
)
from wizard_train.learners.base import Learner
from wizard_train.learners.ppo import PPO
from wizard_train.parts import LEARNERS, Given, MakeNetwork, Parts
from wizard_train.probe import probe
from wizard_train.rollouts.worker import RolloutWorker
from wizard_train.runs import checkpoints, curves, seeds
from wizard_train.runs.code import code_behind, require_trust
from wizard_train.runs.facts import MAY_CHANGE, check_unchanged
from wizard_train.runs.folder import VERSION, Run
from wizard_train.runs.writer import RunWriter

Progress = Callable[[dict[str, Any]], None]


def train(
    config: Config,
    out: str | Path,
    *,
    learner: type[Learner] | None = None,
    network: MakeNetwork | None = None,
    encoder: Encode | None = None,
    progress: Progress | None = None,
) -> Run:
    """Trains an agent, and returns its run folder.

    Args:
        config: The run's settings.
        out: The folder to write. It must be new or empty.
        learner: A subclass of `Learner`, to use in place of the config's algorithm.
        network: A class or function that makes a network without arguments, to use in place of
            the built-in one.
        encoder: A function of a `View`, to use in place of the config's encoder.
        progress: Called with the metrics of each update.
    """
    work = partial(_work, config, Run(out), False, Given(learner, network, encoder))
    return run_in_group(work, config.workers, progress=progress)


def resume(
    folder: str | Path,
    *,
    learner: type[Learner] | None = None,
    network: MakeNetwork | None = None,
    encoder: Encode | None = None,
    progress: Progress | None = None,
    trust_code: bool = False,
) -> Run:
    """Continues a run from its last checkpoint; on the CPU, exactly as if it had not stopped.

    Args:
        folder: The run folder.
        learner: The learner class that `train` was given, if any.
        network: The network class or function that `train` was given, if any.
        encoder: The encoder that `train` was given, if any.
        progress: Called with the metrics of each update.
        trust_code: Whether to run code that the folder names and that is new to you, without
            asking.
    """
    run = Run(folder)
    require_trust([run], run.folder, trust_code)
    return resume_with(Given(learner, network, encoder), run, progress)


def resume_with(given: Given, run: Run, progress: Progress | None = None) -> Run:
    work = partial(_work, run.config(), run, True, given)
    return run_in_group(
        work, run.manifest().get("processes", run.config().workers), progress=progress
    )


def plan_seeds(config: Config, count: int, folder: Path) -> None:
    """Plans `count` runs in the new `folder`, with consecutive seeds from the config's own.

    Whatever `train` would refuse is refused here, before anything is written.
    """
    if under_torchrun():
        raise WizardError("--seeds does not combine with torchrun; start each seed with --seed")
    seeds.with_seed(config, config.seed + count - 1)  # refuses a last seed that is too large
    config, facts = check(config)
    seeds.write_plan(config, count, folder, facts)


def check(config: Config) -> tuple[Config, dict[str, Any]]:
    """Refuses what `train` would refuse, and writes nothing.

    Returns:
        The config as a run would store it, and the facts for that run's manifest.
    """
    with _explain_out_of_memory(), one_thread():
        trainer = _Trainer(config, None, ProcessGroup(), Given())
        precision = choose_precision(config, None, ProcessGroup())
    return trainer.config, trainer.facts | {"processes": config.workers, "precision": precision}


def _explain_out_of_memory() -> AbstractContextManager[None]:
    advice = "use fewer episodes, workers or evaluation games, or a smaller network"
    return explain_out_of_memory("training", advice)


def _work(
    config: Config,
    run: Run,
    resuming: bool,
    given: Given,
    group: ProcessGroup,
    progress: Progress | None = None,
) -> Run:
    """What each process of a run does."""
    with (
        _explain_out_of_memory(),
        one_thread(),
        openblas_where_faster(),
        freed_memory_kept(),
        versions.as_in(run.manifest() if resuming else None),
        ExitStack() as stack,
    ):
        # Everything that can be refused comes before the folder is made.
        trainer = group.agree(lambda: _Trainer(config, run if resuming else None, group, given))
        trainer.attach(run, choose_precision(config, run.manifest() if resuming else None, group))
        if state := group.share(lambda: trainer.open(resuming, stack)):
            trainer.restore(state)
        if config.actors:
            parts = partial(_actor_parts, config, run if resuming else None, given)
            trainer.start_actors(parts, stack)
        if group.rank == 0 and trainer.learner.update < config.updates:
            stack.enter_context(outdating_reports(run.folder))
        trainer.train(progress)
    return run


def _actor_parts(
    config: Config, resumed: Run | None, given: Given
) -> tuple[Learner, RolloutWorker]:
    with versions.as_in(resumed.manifest() if resumed else None):
        parts, group = Parts(config, resumed, given), ProcessGroup()
        network = parts.network.to(choose_device(config)).eval()
        return parts.make_learner(group), RolloutWorker(parts.config, network, parts.inputs, group)


class _Trainer:
    """One process's part of a run. `facts` is what the manifest records about the run's parts."""

    def __init__(
        self, config: Config, resumed: Run | None, group: ProcessGroup, given: Given
    ) -> None:
        if config.actors and group.size > 1:
            raise WizardError("actors feed a single learning process, so they do not suit torchrun")
        check_exploitability(config)
        self.parts = parts = Parts(config, resumed, given)
        self.config = config = parts.config
        self.group, self.network = group, parts.network.to(choose_device(config))
        self.network.eval()  # only `_update` leaves this mode, while the learner learns
        self.learner = parts.make_learner(group)
        probe(self.learner, parts.inputs, config)
        self.rollouts = RolloutWorker(config, self.network, parts.inputs, group)
        agent = NetworkAgent(self.network, "learner", None, inputs=parts.inputs)
        self.agent = with_partner(agent, config)
        self.evaluation_opponents = evaluation_opponents(config)
        trust.remember(code_behind(config, resumed, given.as_begun))
        if config.tensorboard:
            require("tensorboard", "tensorboard")
        self.facts: dict[str, Any] = {
            "processes": group.size,
            "learner_class": type(self.learner).__qualname__,
            "network_class": type(self.network).__qualname__,
            # Names are not enough, because users call their own classes PPO and Network too.
            "custom_learner": type(self.learner) not in LEARNERS.values(),
            "custom_network": type(self.network) is not Network,
            "custom_encoder": parts.inputs.encoder is not None,
            "code": {role: part.record() for role, part in parts.code.items()},
            "files": parts.files,
            "hashes": all_hashes(self.rollouts.pool.agents),
            versions.FIELD: versions.current(),
        }
        if self.facts["custom_network"]:
            self.facts["network_parameters"] = sum(p.numel() for p in self.network.parameters())
        self.board: Any = None
        self.actors: ActorPool | None = None
        self.decisions, self.seconds = 0, 0.0

    def attach(self, run: Run, precision: str) -> None:
        """Chooses the folder and the precision. Nothing is written yet."""
        self.run, self.writer, self.facts["precision"] = run, RunWriter(run), precision

    def open(self, resuming: bool, stack: ExitStack) -> dict[str, Any] | None:
        """Locks the folder until `stack` closes, and returns its checkpoint if it has one."""
        run, state = self.run, None
        stack.enter_context(folders.locked(run.folder))
        if not resuming:
            self.writer.create(self.config, self.facts)
        if run.checkpoint.exists():
            state = checkpoints.load(run.checkpoint)
        elif run.weights.exists():
            raise WizardError(
                f"{run.folder} has weights but no checkpoint; begin a new run with them as start"
            )
        check_unchanged(run, self.parts.code, self.facts, self._fixed_settings(), state)
        done = state["update"] if state else 0
        for part in self.parts.code.values():
            part.copy_into(run.folder)
        self.writer.update_manifest(**self.facts, version=VERSION)
        if done < self.config.updates:
            # An exploiter's gain was measured on weights that are about to change.
            self.writer.update_manifest(gain=None)
        self.writer.write_config(self.config)
        self.writer.rewind(done)
        if self.config.tensorboard:
            from torch.utils.tensorboard import SummaryWriter

            self.board = stack.enter_context(
                SummaryWriter(run.folder / "tensorboard", purge_step=done + 1)
            )
        return state

    def _fixed_settings(self) -> dict[str, Any]:
        # A file may move. Its hash is what tells whether it is still the same.
        names = {role: part.name for role, part in self.parts.code.items()}
        return with_specs(self.config, names).model_dump(mode="json", exclude=MAY_CHANGE)

    def restore(self, state: dict[str, Any]) -> None:
        try:
            with _explain_out_of_memory():
                self.learner.load_state_dict(state["learner"])
        except RuntimeError as error:
            detail = str(error).splitlines()[-1].strip()
            raise WizardError(f"{self.run.checkpoint} does not fit the network: {detail}") from None
        self.rollouts.load_state_dict(state["practice"])
        self.learner.update = state["update"]
        self.decisions, self.seconds = state["decisions"], state["seconds"]

    def start_actors(self, make_parts: MakeParts, stack: ExitStack) -> None:
        precision = self.facts["precision"]
        self.actors = ActorPool(self.learner, self.rollouts, make_parts, precision, stack)

    def train(self, progress: Progress | None) -> None:
        config, learner, first = self.config, self.learner, self.group.rank == 0
        while learner.update < config.updates:
            metrics = self._update()
            last = learner.update == config.updates
            if last or learner.update % config.evaluation.interval == 0:
                metrics |= evaluate(self.agent, self.evaluation_opponents, config, self.group)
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
            measured_at = self.run.manifest().get("gain", {}).get("update")
            if config.exploit and measured_at != learner.update:
                self.writer.update_manifest(
                    gain=exploiter_gain(self.agent, config) | {"update": learner.update}
                )

    def _update(self) -> dict[str, Any]:
        learner, started = self.learner, time.perf_counter()
        rng = np.random.default_rng([self.config.seed, learner.update, self.group.rank])
        torch.manual_seed(int(rng.integers(1 << 62)))  # for users' networks and learners
        privileged = names_in(learner, "privileged")
        with products_in(self.facts["precision"]):
            rollout, metrics = (
                self.actors.play(rng, privileged)
                if self.actors
                else self.rollouts.play(learner.update, learner.explore, rng, privileged)
            )
            self.network.train()
            metrics |= learner.learn(rollout, rng) or {}
        self.network.eval()
        # Batch norm's statistics differ by process, and a checkpoint holds only the first one's.
        for buffer in self.network.buffers():
            self.group.broadcast(buffer)
        learner.update += 1
        values = torch.tensor([len(rollout), *metrics.values()], dtype=torch.float64)
        decisions, *means = self.group.average(values).tolist()
        self.decisions += round(decisions * self.group.size)
        self.seconds += time.perf_counter() - started
        head = {"update": learner.update, "decisions": self.decisions, "seconds": self.seconds}
        names = (f"learner_{name}" if name in head else name for name in metrics)
        return head | dict(zip(names, means, strict=True))

    def _log(self, metrics: dict[str, Any]) -> None:
        self.writer.log(metrics)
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
            "practice": self.rollouts.state_dict(),
        }
        if self.group.rank == 0:
            checkpoints.save(state, self.run.checkpoint, self.parts.inputs.version)
            self._save_weights()

    def _save_weights(self) -> None:
        config = self.config
        # Search needs a value that estimates the round's margin. Only these settings train one.
        objective = config.reward, config.episode, config.discount
        is_margin = type(self.learner) is PPO and objective == ("margin", "round", 1)
        bonus = max(variant.win_bonus for variant in config.all_variants) if is_margin else 0
        scale = config.rules.spec.reward_scale if is_margin and not bonus else 0
        # An agent needs the user's network and encoder to play, but not the learner.
        code = {role: copy for role, copy in self.facts["code"].items() if role != "learner"}
        code = code | {"shape": config.network.shape} if code else {}
        partner = None
        if config.learn != "both":
            of_its_day = self.facts[versions.FIELD]
            partner = Partner(learn=config.learn, spec=config.partner, agent_versions=of_its_day)
        save_weights(
            self.network,
            config.rules,
            self.run.weights,
            scale,
            self.parts.inputs,
            code,
            win_bonus=bonus,
            any_specials=not all(same_cards(rules, config.rules) for rules in config.all_rules),
            partner=partner,
        )
