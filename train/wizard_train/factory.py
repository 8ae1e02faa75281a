"""Making a run's learner, network and encoder, and trying them before a folder is written.

Each of these parts is built in, named by a spec, or passed to `train` as an object. All three
become a `Factory` at once, and are made and checked alike from there.
"""

import copy
import io
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from wizard_agents.features.inputs import FEATURES, Inputs, names_in
from wizard_agents.neural.batch import Batch
from wizard_agents.neural.config import ENCODERS
from wizard_agents.neural.fast.products import use_fast_products
from wizard_agents.neural.network import Network
from wizard_agents.neural.runtime import send
from wizard_agents.neural.weights import check_storable
from wizard_agents.specs.parts import NO_NETWORK, Factory, blaming_user, make_encoder, make_network
from wizard_env import Tables, WizardError
from wizard_env.cards import is_card_play
from wizard_env.support.errors import unknown
from wizard_train.config import Config, as_stored, changed, chosen, own_specs, with_specs
from wizard_train.distributed import ProcessGroup
from wizard_train.learners.base import Learner, check_loss
from wizard_train.learners.dqn import DQN
from wizard_train.learners.ppo import PPO, Minibatch
from wizard_train.learners.rollout import PRIVILEGED, Privileged, privileged_inputs
from wizard_train.rollouts.worker import RolloutWorker
from wizard_train.runs.folder import Run
from wizard_train.runs.resuming import file_hashes, find_code
from wizard_train.warm_start import read_start

LEARNERS = {"ppo": PPO, "dqn": DQN}
_START = "the start"  # its name among the `files`


class RunFactory:
    """Makes the parts of one run, in any process that it is copied to.

    Attributes:
        config: The settings, with those that a start brings along, and with absolute paths in the
            specs, so that the run resumes from any folder.
        code: By role, the user's code that the specs name.
        files: The SHA-256 of the start's weights, and of each file that the specs' settings name.
    """

    def __init__(self, config: Config, objects: Mapping[str, Any], resumed: Run | None) -> None:
        objects = {role: given for role, given in objects.items() if given is not None}
        for role, spec in own_specs(config).items():
            if role in objects:
                raise WizardError(f"the {role} is given twice: as an argument, and as {spec!r}")
        config = as_stored(config) if resumed else config
        noted = resumed.manifest().get("files", {}) if resumed else {}
        self.files, self._start, self._asked = {}, None, chosen(config)
        if resumed and resumed.checkpoint.exists():  # It no longer needs its start.
            self.files = {name: sha for name, sha in noted.items() if name == _START}
        elif start := read_start(config, objects, noted=_START in noted):
            config = start.with_architecture(start.with_training_settings(config), objects)
            self.files, self._start, self._asked = {_START: start.digest}, start, {}

        self.code = find_code(config, resumed)
        self.files |= file_hashes(self.code)
        self.config = with_specs(config, {role: part.anywhere for role, part in self.code.items()})
        self._is_object = "network" in objects
        built_in = {"learner": LEARNERS.get(config.learner), "network": Network}
        factories = {role: Factory(given) for role, given in (built_in | objects).items()}
        self._factories = factories | self.code

    def make(self, device: torch.device, processes: ProcessGroup) -> RolloutWorker:
        """A worker whose `learner` has the weights that the run starts from."""
        config, factories = self.config, self._factories
        encoder = make_encoder(factories["encoder"]) if "encoder" in factories else None
        version = ENCODERS.get(config.encoder, 1)
        torch.manual_seed(config.seed)
        network = self._network(Inputs(encoder=encoder, version=version))
        if self._start:
            self._start.load_into(network, config)
        if self._is_object and type(network) is Network:
            config = changed(config, {"network": network.shape})
        use_fast_products(network)
        network.to(device).eval()  # It leaves this mode only while the learner learns.
        fault = "is no learner: it must subclass Learner, PPO or DQN"
        learner = factories["learner"].make(Learner, fault, network, config, processes)
        if config.reference and not isinstance(learner, PPO):
            raise WizardError(f"only PPO can use a reference, and not {type(learner).__name__}")
        return RolloutWorker(learner, Inputs.of(network, encoder, version))

    def _network(self, inputs: Inputs) -> nn.Module:
        factory, shape = self._factories["network"], self.config.network.shape
        if self._is_object:  # Only the user's own call can make it again, so it gets no arguments.
            return factory.make(nn.Module, NO_NETWORK)
        with blaming_user("the encoder"):
            sizes = inputs.sizes(self.config.rules)
        make = partial(make_network, factory, rules=self.config.rules, sizes=sizes)
        network = make(shape)
        for key, size in shape.items():
            has_it = isinstance(network, Network) and network.shape[key] == size
            if has_it or f"network.{key}" not in self._asked:
                continue
            with torch.random.fork_rng(devices=[]):
                larger = make(shape | {key: 2 * size})
            if [p.shape for p in larger.parameters()] == [p.shape for p in network.parameters()]:
                raise WizardError(
                    f"network.{key} = {size} would not reach {factory.name}, "
                    "whose own settings go in its brackets"
                )
        return network


def dry_run(worker: RolloutWorker) -> None:
    """Tries the parts on a few decisions under all the run's rules, and names any mistake."""
    learner, inputs = worker.learner, worker.inputs
    _check_names(learner, inputs)
    network, kind = learner.network, type(learner)
    name, device = f"the network {type(network).__name__}", next(network.parameters()).device
    for rules in dict.fromkeys(variant.rules for variant in learner.config.all_variants):
        # These are the first seven turns of the largest hand. No common size of a layer is seven.
        tables = Tables(7, rules, hand_sizes=max(rules.hand_sizes))
        for first in range(1, len(tables)):
            tables.step(tables.mask()[first:].argmax(1), np.arange(first, len(tables)))
        tables = tables.select(~tables.done)
        with blaming_user("the encoder" if inputs.encoder else "the network's `inputs`"):
            batch = Batch.of(tables.view(), device, inputs)
        if worker.reference:  # It is tried apart, so that the inputs are not blamed for its faults.
            batch = Batch.of(tables.view(), device, worker.collected)

        # Only our learners and the evaluations read a network's outputs in a fixed way.
        if (is_ours := isinstance(learner, PPO | DQN)) or learner.config.evaluation.opponents:
            is_blind = FEATURES not in inputs.names and not batch.table.shape[1]
            who = name + f", which does not list {FEATURES!r} in its `inputs`," * is_blind
            scores, values = _outputs(network, batch, who, "scores")
            _check_shape(scores.shape, [len(batch.rows)], f"{who} gave scores", "legal action")
            if is_ours:
                _check_shape(values.shape, [len(tables)], f"{who} gave values", "decision")

        who, shape = f"{kind.__name__}.explore", [len(tables), batch.width]
        probs, values = _outputs(learner.explore, batch, who, "probabilities")
        _check_shape(probs.shape, shape, f"{who} gave probabilities", "decision and action")
        _check_shape(values.shape[:1], shape[:1], f"{who} gave values", "decision")
        if (probs.index_put((batch.rows, batch.actions), probs.new_zeros(())) > 0).any():
            raise WizardError(f"{who} gave an illegal action a probability above 0")

        # A `learn` of the user's own may prepare what its loss needs, so that loss is left alone.
        if isinstance(learner, PPO) and kind is not PPO and kind.learn is PPO.learn:
            _check_ppo_loss(learner, batch, tables)
    if type(network) is not Network:
        check_storable(network)
    if kind.state_dict not in (Learner.state_dict, PPO.state_dict, DQN.state_dict):
        _check_state(learner)


def _check_names(learner: Learner, inputs: Inputs) -> None:
    config, asked = learner.config, names_in(learner.network, "privileged")
    if not inputs.encoder:
        asked += tuple(name for name in inputs.names if name in PRIVILEGED)
    if asked:
        raise WizardError(
            f"the network asks for the privileged input {asked[0]!r}, but a policy may not see "
            "hidden cards. List it in the learner's `privileged`, for a critic or a loss to read"
        )
    for name in names_in(learner, "privileged"):
        if name not in PRIVILEGED:
            raise unknown("privileged input", name, PRIVILEGED)
    if "sheet" in inputs.names and config.episode == "round" and not config.carry_scores:
        raise WizardError(
            "the network asks for the score sheet, which is blank when single rounds are dealt; "
            'set carry_scores = true, or episode = "game"'
        )


@torch.no_grad()
def _outputs(call: Callable[..., Any], batch: Batch, who: str, first: str) -> tuple[Tensor, Tensor]:
    with blaming_user(who):
        outputs = call(batch)
    match outputs:
        case [Tensor() as one, Tensor() as values]:
            return one, values
    given = f"{len(outputs)} values" if isinstance(outputs, tuple) else type(outputs).__name__
    raise WizardError(f"{who} must return two tensors, {first} and values, but returned {given}")


def _check_shape(shape: torch.Size, needed: list[int], what: str, each: str) -> None:
    if list(shape) != needed:
        raise WizardError(
            f"{what} of shape {list(shape)}, where {needed} is needed: one for each {each}"
        )


def _check_ppo_loss(learner: PPO, batch: Batch, tables: Tables) -> None:
    rows, name = np.arange(len(tables)), f"{type(learner).__name__}.loss"
    hidden = privileged_inputs(tables, rows, names_in(learner, "privileged"))
    arrays = [tables.mask().argmax(1), is_card_play(tables.phase), *hidden.values()]
    actions, playing, *known = send(arrays, batch.rows.device)
    made_up = torch.linspace(-1, 0, len(rows), device=actions.device)
    privileged = Privileged(zip(hidden, known, strict=True))
    weights = torch.ones_like(made_up)
    minibatch = Minibatch(batch, privileged, actions, made_up, made_up, made_up, playing, weights)
    with blaming_user(name):
        loss = copy.copy(learner).loss(minibatch)  # The copy spares any counters of the user's.
    learner.logged()  # This forgets what the trial has logged.
    check_loss(loss, name)


def _check_state(learner: Learner) -> None:
    """A checkpoint is loaded with `weights_only`, so other objects in it would bar a resume."""
    alone, name = copy.copy(learner), f"{type(learner).__name__}.state_dict"
    alone.processes = ProcessGroup()  # It must not wait for a process that has already failed.
    try:
        state = alone.state_dict()
    except AttributeError:  # Its `learn` may be what makes the state.
        return
    with blaming_user(name):
        torch.save(state, file := io.BytesIO())
    file.seek(0)
    if others := sorted(torch.serialization.get_unsafe_globals_in_checkpoint(file)):
        raise WizardError(
            f"{name} needs {', '.join(others)} to be loaded, so the run could not be resumed; "
            "keep to tensors and Python's plain values"
        )
