"""The training loop: collect a rollout, learn from it, evaluate, log and save a checkpoint.

Every process of a run executes this loop, and only the first one writes to the run folder.
"""

import io
import logging
import os
import pickle
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from wizard_agents import features, folders
from wizard_agents.agent import all_hashes
from wizard_agents.features.inputs import Encode
from wizard_agents.hosting import trust
from wizard_agents.neural.agent import NetworkAgent
from wizard_agents.neural.config import Partner
from wizard_agents.neural.fast.products import has_bfloat16, one_thread, products_in
from wizard_agents.neural.network import Network
from wizard_agents.neural.runtime import explain_out_of_memory, freed_memory_kept
from wizard_agents.neural.weights import write_weights
from wizard_agents.report_files import outdating_reports
from wizard_agents.specs import versions
from wizard_agents.transfer import warn_of_transfer
from wizard_env import WizardError
from wizard_env.rules import same_cards
from wizard_env.support.errors import require
from wizard_env.support.files import check_format, write_whole
from wizard_train.config import Config, with_specs
from wizard_train.distributed import ProcessGroup, run_in_group
from wizard_train.evaluation import Evaluator
from wizard_train.factory import LEARNERS, RunFactory, dry_run
from wizard_train.learners.base import Learner
from wizard_train.learners.dqn import DQN
from wizard_train.learners.ppo import PPO
from wizard_train.rollouts.actors import ActorPool
from wizard_train.runs import folder as files
from wizard_train.runs.folder import Run
from wizard_train.runs.resuming import MAY_CHANGE, check_unchanged, code_behind, require_trust

Progress = Callable[[dict[str, Any]], None]
# Version 2 adds score sheets to the games in play, and further inputs to the replay buffer.
_CHECKPOINT, _VERSION = "wizard-checkpoint", 2
_USE_LESS = "use fewer episodes, workers or evaluation games, or a smaller network"


def train(
    config: Config,
    out: str | Path,
    *,
    learner: type[Learner] | None = None,
    network: Callable[[], nn.Module] | None = None,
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
    objects = {"learner": learner, "network": network, "encoder": encoder}
    work = partial(_work, config, objects, Run(out), None)
    return run_in_group(work, config.workers, progress=progress)


def resume(
    folder: str | Path,
    *,
    learner: type[Learner] | None = None,
    network: Callable[[], nn.Module] | None = None,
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
    require_trust([run := Run(folder)], run.folder, trust_code)
    return resume_trusted(run.folder, progress, learner=learner, network=network, encoder=encoder)


def resume_trusted(folder: Path, progress: Progress | None = None, **objects: Any) -> Run:
    """Resumes a run that has passed the trust gate. Later edits to its code have no effect."""
    config = (run := Run(folder)).config()
    work = partial(_work, config, objects, run, run)
    return run_in_group(work, run.manifest().get("processes", config.workers), progress=progress)


def check(config: Config) -> files.Template:
    """Refuses what `train` would refuse. Returns what it would store, and writes nothing."""
    with explain_out_of_memory("training", _USE_LESS), one_thread():
        trainer = _Trainer(config, {}, None, ProcessGroup())
    facts = {"processes": config.workers, "precision": _precision(config, None, ProcessGroup())}
    return files.Template(trainer.config, trainer.facts | facts, trainer.factory.code)


def _work(
    config: Config,
    objects: Mapping[str, Any],
    run: Run,
    resumed: Run | None,
    processes: ProcessGroup,
    progress: Progress | None = None,
) -> Run:
    """What each process of a run does."""
    with (
        explain_out_of_memory("training", _USE_LESS),
        one_thread(),
        freed_memory_kept(),
        versions.as_in(run.manifest() if resumed else None),
        ExitStack() as stack,
    ):
        # Everything that can be refused comes before the folder is made.
        trainer = processes.agree(lambda: _Trainer(config, objects, resumed, processes))
        trainer.facts["precision"] = _precision(config, resumed, processes)
        opened = processes.agree(lambda: trainer.open(run, bool(resumed), stack))
        if checkpoint := processes.gather(opened)[0]:
            trainer.restore(run, checkpoint)
        trainer.train(run, progress, stack)
    return run


def choose_device(config: Config) -> torch.device:
    if config.device == "cpu":
        return torch.device("cpu")
    if not torch.cuda.is_available():
        raise WizardError('device = "cuda", but this torch sees no GPU')
    if config.actors and sys.platform == "win32":
        # `torch.multiprocessing` passes a CUDA tensor by a CUDA IPC handle, and has no other way.
        raise WizardError("actors share GPU memory, which Windows cannot do; set actors to 0")
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())


def _precision(config: Config, resumed: Run | None, processes: ProcessGroup) -> str:
    """Either "float32" or "bfloat16", the same in all processes."""
    available = all(processes.gather(has_bfloat16(choose_device(config))))
    lacking = f"this {config.device} does not multiply bfloat16 in hardware"
    if config.precision == "bfloat16" and not available:
        raise WizardError(f'precision = "bfloat16", but {lacking}; use "auto" or "float32"')
    if config.precision != "auto":
        return config.precision
    # A run of version 1 does not name its precision.
    if resumed and resumed.manifest().get("precision", "float32") == "float32":
        return "float32"
    if resumed and not available and processes.rank == 0:
        logging.getLogger(__name__).warning("The run goes on in float32, because %s.", lacking)
    return "bfloat16" if available else "float32"


def _load_checkpoint(path: Path) -> dict[str, Any]:
    """It is loaded with `weights_only`, and so runs no code."""
    try:
        with explain_out_of_memory("loading it", "free some and resume again"):
            checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        check_format(checkpoint, _CHECKPOINT, _VERSION)
        features.check_version(checkpoint.get("encoder"))
    except WizardError as error:
        raise WizardError(f"{path}: {error}") from None
    except (RuntimeError, OSError, EOFError, KeyError, ValueError, pickle.UnpicklingError):
        raise WizardError(f"{path} is cut off, damaged or not a checkpoint") from None
    return checkpoint


class _Trainer:
    """One process's part of a run. `facts` is what the manifest records about the run's parts."""

    def __init__(
        self, config: Config, objects: Mapping[str, Any], resumed: Run | None, group: ProcessGroup
    ) -> None:
        if config.actors and group.size > 1:
            raise WizardError("actors feed a single learning process, so they do not suit torchrun")
        if config.tensorboard:
            require("tensorboard", "tensorboard")
        self.processes, self.factory = group, RunFactory(config, objects, resumed)
        self.worker = worker = self.factory.make(choose_device(config), group)
        self.learner, self.config = worker.learner, worker.learner.config
        self.decisions, self.seconds = 0, 0.0
        dry_run(worker)
        network = self.learner.network
        agent = NetworkAgent(network, "learner", None, inputs=worker.inputs)
        self.evaluator = Evaluator(agent, self.config, not isinstance(self.learner, DQN))
        trust.remember(code_behind(self.config, resumed))
        self.facts: dict[str, Any] = {
            "processes": group.size,
            "learner_class": type(self.learner).__qualname__,
            "network_class": type(network).__qualname__,
            # Names are not enough, because users call their own classes PPO and Network too.
            "custom_learner": type(self.learner) not in LEARNERS.values(),
            "custom_network": type(network) is not Network,
            "custom_encoder": worker.inputs.encoder is not None,
            "code": {role: part.record() for role, part in self.factory.code.items()},
            "files": self.factory.files,
            "hashes": all_hashes([*worker.pool.agents, *filter(None, [worker.reference])]),
            versions.FIELD: versions.current(),
        }
        self.facts |= getattr(self.learner, "offline_facts", {})
        if self.facts["custom_network"]:
            self.facts["network_parameters"] = sum(p.numel() for p in network.parameters())
        # A user's file may move. Its hash is what tells whether it is still the same.
        names = {role: part.name for role, part in self.factory.code.items()}
        self.fixed = with_specs(self.config, names).model_dump(mode="json", exclude=MAY_CHANGE)

    def open(self, run: Run, resuming: bool, stack: ExitStack) -> dict[str, Any] | None:
        """Locks the folder until `stack` closes, and returns its checkpoint if it has one."""
        if self.processes.rank:
            return None
        stack.enter_context(folders.locked(run.folder))
        if not resuming:
            files.create(run, files.Template(self.config, self.facts, self.factory.code))
            return None
        checkpoint = _load_checkpoint(run.checkpoint) if run.checkpoint.exists() else None
        if not checkpoint and run.weights.exists():
            raise WizardError(
                f"{run.folder} has weights but no checkpoint; begin a new run with them as start"
            )
        check_unchanged(run, self.facts, self.fixed, checkpoint)
        files.update_manifest(run, **self.facts)
        files.write_config(run, self.config, self.factory.code)
        files.rewind_metrics(run, checkpoint["update"] if checkpoint else 0)
        return checkpoint

    def restore(self, run: Run, checkpoint: dict[str, Any]) -> None:
        try:
            with explain_out_of_memory("training", _USE_LESS):
                self.learner.load_state_dict(checkpoint["learner"])
        except RuntimeError as error:
            detail = str(error).splitlines()[-1].strip()
            raise WizardError(f"{run.checkpoint} does not fit the network: {detail}") from None
        self.worker.load_state_dict(checkpoint["practice"])
        self.learner.update = checkpoint["update"]
        self.decisions, self.seconds = checkpoint["decisions"], checkpoint["seconds"]

    def train(self, run: Run, progress: Progress | None, stack: ExitStack) -> None:
        config, learner, is_first = self.config, self.learner, self.processes.rank == 0
        play, board = self.worker.play, None
        if read := getattr(learner, "offline_rollout", None):  # A clone reads its games.
            play = partial(read, self.worker.inputs)
        if config.actors:
            make_worker = partial(self.factory.make, choose_device(config), ProcessGroup())
            play = ActorPool(self.worker, make_worker, self.facts["precision"], stack).play
        if is_first and learner.update < config.updates:
            others = [*self.worker.pool.agents, *dict(self.evaluator.opponents).values()]
            warn_of_transfer([*others, *filter(None, [self.worker.reference])], config.rules)
            stack.enter_context(outdating_reports(run.folder))
            if "gain" in run.manifest():  # It was measured on weights that are about to change.
                files.update_manifest(run, gain=None)
        if is_first and config.tensorboard:
            from torch.utils.tensorboard import SummaryWriter

            board = SummaryWriter(run.folder / "tensorboard", purge_step=learner.update + 1)
            stack.enter_context(board)

        while learner.update < config.updates:
            metrics = self._update(play)
            is_last = learner.update == config.updates
            if is_last or learner.update % config.evaluation.interval == 0:
                metrics |= self.evaluator.evaluate(self.processes)
            if is_first:
                files.log_metrics(run, metrics)
            if board:
                for name, value in metrics.items():
                    board.add_scalar(name, value, learner.update)
            if is_last or learner.update % config.checkpoint_interval == 0:
                self._save_checkpoint(run)
            if progress:
                progress(metrics)

        if is_first:
            from wizard_train.runs.curves import save_curves  # Only this process needs matplotlib.

            self._save_weights(run)  # A kill may have come between the checkpoint and its weights.
            save_curves([run], run.curve)
            if config.exploit and run.manifest().get("gain", {}).get("update") != learner.update:
                files.update_manifest(run, gain=self.evaluator.gain() | {"update": learner.update})

    def _update(self, play: Callable[[np.random.Generator], Any]) -> dict[str, Any]:
        learner, processes, started = self.learner, self.processes, time.perf_counter()
        rng = np.random.default_rng([self.config.seed, learner.update, processes.rank])
        torch.manual_seed(int(rng.integers(1 << 62)))  # for users' networks and learners
        with products_in(self.facts["precision"]):
            rollout, metrics = play(rng)
            learner.network.train()
            metrics |= learner.learn(rollout, rng) or {}
        learner.network.eval()
        # Batch norm's statistics differ by process, and a checkpoint holds only the first one's.
        for buffer in learner.network.buffers():
            processes.broadcast([buffer], owners=[0])
        learner.update += 1
        values = torch.tensor([len(rollout), *metrics.values()], dtype=torch.float64)
        decisions, *means = processes.average(values).tolist()
        self.decisions += round(decisions * processes.size)
        self.seconds += time.perf_counter() - started
        head = {"update": learner.update, "decisions": self.decisions, "seconds": self.seconds}
        names = (f"learner_{name}" if name in head else name for name in metrics)
        return head | self.worker.pool.scoreboard.note(dict(zip(names, means, strict=True)))

    def _save_checkpoint(self, run: Run) -> None:
        checkpoint = {
            "format": _CHECKPOINT,
            "version": _VERSION,
            "encoder": self.worker.inputs.version,
            "config": self.fixed,
            "update": self.learner.update,
            "decisions": self.decisions,
            "seconds": self.seconds,
            "learner": self.learner.state_dict(),
            "practice": self.worker.state_dict(),
        }
        if self.processes.rank == 0:
            torch.save(checkpoint, buffer := io.BytesIO())
            write_whole(run.checkpoint, buffer.getvalue())
            self._save_weights(run)

    def _save_weights(self, run: Run) -> None:
        config = self.config
        # Search needs a value that estimates the round's margin. Only these settings train one.
        objective = config.reward, config.episode, config.discount
        is_margin = type(self.learner) is PPO and objective == ("margin", "round", 1)
        bonus = max(variant.win_bonus for variant in config.all_variants) if is_margin else 0
        scale = config.rules.reward_scale if is_margin and not bonus else 0
        # An agent needs the user's network and encoder to play, but not the learner.
        code = {role: copy for role, copy in self.facts["code"].items() if role != "learner"}
        code = code | {"shape": config.network.shape} if code else {}
        partner = None
        if config.learn != "both":
            of_its_day = self.facts[versions.FIELD]
            partner = Partner(learn=config.learn, spec=config.partner, agent_versions=of_its_day)
        write_weights(
            self.learner.network,
            config.rules,
            run.weights,
            scale,
            self.worker.inputs,
            code,
            win_bonus=bonus,
            any_specials=not all(same_cards(it.rules, config.rules) for it in config.all_variants),
            partner=partner,
        )
