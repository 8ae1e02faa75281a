"""A trial of a run's parts on a few decisions, so that a mistake costs no folder and no time."""

import copy
import io

import numpy as np
import torch
from torch import Tensor, nn

from wizard_agents.features.inputs import FEATURES, Inputs, names_in
from wizard_agents.neural.batch import Batch
from wizard_agents.neural.network import Network
from wizard_agents.neural.transfer import send
from wizard_agents.neural.weights import check_storable
from wizard_agents.specs.parts import blaming_user
from wizard_env import Rules, Tables, WizardError
from wizard_env.cards import is_card_play
from wizard_env.support.errors import unknown
from wizard_train.config import Config
from wizard_train.distributed import ProcessGroup
from wizard_train.learners.base import Learner, check_loss
from wizard_train.learners.dqn import DQN
from wizard_train.learners.ppo import PPO, Minibatch
from wizard_train.rollouts.privileged import PRIVILEGED, privileged_inputs
from wizard_train.rollouts.rollout import Privileged


def probe(learner: Learner, inputs: Inputs, config: Config) -> None:
    """Raises `WizardError` unless the learner and its network can act under all the run's rules."""
    _check_names(learner, inputs, config)
    network = learner.network
    device = next(network.parameters()).device
    for rules in dict.fromkeys(config.all_rules):
        tables = _some_decisions(rules)
        with blaming_user("the encoder" if inputs.encoder else "the network's `inputs`"):
            batch = Batch.of(tables.view(), device, inputs)
        # Only our learners and the evaluations read a network's outputs in a fixed way.
        is_ours = isinstance(learner, PPO | DQN)
        with torch.no_grad():
            if is_ours or config.evaluation.opponents:
                _check_network(network, batch, inputs, with_values=is_ours)
            _check_explore(learner, batch)
        # A `learn` of the user's own may prepare what its loss needs, so that loss is left alone.
        kind = type(learner)
        if isinstance(learner, PPO) and kind is not PPO and kind.learn is PPO.learn:
            _check_ppo_loss(learner, batch, tables)
    if type(network) is not Network:
        check_storable(network)
    if type(learner).state_dict not in (Learner.state_dict, DQN.state_dict):
        _check_state(learner)


def _check_names(learner: Learner, inputs: Inputs, config: Config) -> None:
    asked = names_in(learner.network, "privileged")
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


def _some_decisions(rules: Rules) -> Tables:
    """Tables at the first seven turns of the largest hand. No common size of a layer is seven."""
    tables = Tables(7, rules, hand_sizes=max(rules.hand_sizes))
    for first in range(1, len(tables)):
        tables.step(tables.mask()[first:].argmax(1), np.arange(first, len(tables)))
    return tables.select(~tables.done)


def _check_network(network: nn.Module, batch: Batch, inputs: Inputs, with_values: bool) -> None:
    name = f"the network {type(network).__name__}"
    if FEATURES not in inputs.names and not batch.table.shape[1]:
        name += f", which does not list {FEATURES!r} in its `inputs`,"
    with blaming_user(name):
        outputs = network(batch)
    scores, values = _two_tensors(outputs, name, "scores and values")
    _check_shape(scores, batch.rows.shape, f"{name} gave scores", "one for each legal action")
    if with_values:
        _check_shape(values, (len(batch.table),), f"{name} gave values", "one for each decision")


def _check_explore(learner: Learner, batch: Batch) -> None:
    name = f"{type(learner).__name__}.explore"
    with blaming_user(name):
        outputs = learner.explore(batch)
    probs, values = _two_tensors(outputs, name, "probabilities and values")
    decisions = len(batch.table)
    _check_shape(probs, (decisions, batch.width), f"{name} gave probabilities", "by action")
    if values.shape[:1] != (decisions,):
        _check_shape(values, (decisions,), f"{name} gave values", "one for each decision")
    if (probs.index_put((batch.rows, batch.actions), probs.new_zeros(())) > 0).any():
        raise WizardError(f"{name} gave an illegal action a probability above 0")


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
    alone.team = ProcessGroup()  # It must not wait for a process that has already failed.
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


def _two_tensors(outputs: object, name: str, wanted: str) -> tuple[Tensor, Tensor]:
    match outputs:
        case [Tensor() as first, Tensor() as second]:
            return first, second
    given = f"{len(outputs)} values" if isinstance(outputs, tuple) else type(outputs).__name__
    raise WizardError(f"{name} must return two tensors, {wanted}, but returned {given}")


def _check_shape(tensor: Tensor, shape: tuple[int, ...], what: str, meaning: str) -> None:
    if tensor.shape != shape:
        raise WizardError(
            f"{what} of shape {list(tensor.shape)}, where {list(shape)} is needed: {meaning}"
        )
