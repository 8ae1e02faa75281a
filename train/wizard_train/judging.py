"""Training a judge, by regression on paired rollouts in real deals.

Some other player sits among copies of the agent. At each of its choices the table is copied for a
few actions, and the agent plays each copy on. The player cannot see the other hands, so they are a
fair draw from its posterior, and the differences between the copies are samples of the advantage.
No hidden card is ever redealt, and so this works in every edition.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from wizard_agents.agent import Agent
from wizard_agents.hosting.agent import close_bots
from wizard_agents.neural.agent import NetworkAgent
from wizard_agents.neural.batch import Batch
from wizard_agents.neural.fast.products import one_thread
from wizard_agents.neural.judge import (
    Judge,
    JudgeNetwork,
    Reading,
    is_one_file,
    path_beside,
    read,
    weights_of,
)
from wizard_agents.neural.runtime import freed_memory_kept
from wizard_agents.search.rollouts import Branches, best_few, truncated_margins, value_scale
from wizard_agents.seating import OPEN, Seating
from wizard_agents.specs.loading import WEIGHTS_FILE, Spec, is_trained, load
from wizard_agents.specs.registry import as_network
from wizard_env import Rules, Tables, WizardError
from wizard_env.cards import is_card_play
from wizard_env.engine import scoring
from wizard_env.rules import checked_rules
from wizard_env.support.arrays import Ints
from wizard_env.support.errors import check_int
from wizard_env.support.files import user_path, write_whole

DECISIONS, MAX_DECISIONS = 300_000, 10_000_000
_TABLES = 512  # at once
_ACTIONS = 3  # tried at each choice: the agent's, the player's, and others drawn by their scores
_TRIAL_TEMPERATURE = 4
# Some players are the agent itself, drawing its actions. The last plays at random.
_TEMPERATURES = 0.5, 1, 2, 4, 8, 32, 1e6
# Most rollouts stop early at the agent's value, which takes a tenth of the time for the same
# precision. Those with a horizon of 0 play the round out, and calibrate the judge.
_HORIZONS = 1, 1, 1, 1, 2, 2, 2, 0
_TRIAL_GAMES, _EXPLAINED = 64, 0.1  # That needs a value which explains this share of the variance.
_ENOUGH = 0.95  # of the decisions. The last few would come in small batches, which are slow.
_EPOCHS, _FEWEST_STEPS, _MINIBATCH, _LEARNING_RATE = 3, 300, 1024, 2e-3
_WEIGHT_OF_WHOLE = 0.15  # Their variance is about seven times that of the short ones.
_PRIOR_COST = 300  # The factors stay near 1 until whole rollouts have shown such a sum of costs.


def train_judge(
    agent: str | Path,
    rules: Rules | Sequence[Rules] | None = None,
    *,
    decisions: int = DECISIONS,
    players: Spec | Sequence[Spec] = ("heuristic",),
    out: str | Path | None = None,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Path:
    """Trains a judge for a trained agent, and saves it beside that agent's weights.

    Args:
        agent: The spec of a trained agent, such as a run folder.
        rules: The rules to judge under, or a list of them, which take turns. By default they are
            those that the agent was trained under.
        decisions: About how many to learn from. Each takes a kilobyte of memory.
        players: Agents whose moves it learns to judge, beside the agent's own at several
            temperatures.
        out: A new folder for the judge and a copy of the weights, which then names the agent. A
            built-in agent needs one.
        seed: Decides the deals and the first weights.
        progress: Called now and then with the decisions so far and the decisions in all.

    Returns:
        The judge's file. One that was trained for earlier weights is replaced.
    """
    check_int("the number of decisions", decisions, 1, MAX_DECISIONS)
    random = np.random.default_rng(check_int("the seed", seed, 0))
    judged = as_network(load(agent), "a judge")
    variants = [checked_rules(it) for it in _listed(rules or judged.trained_on)]
    guests = [load(spec) for spec in _listed(players)]
    for variant in variants:
        for one in (judged, *guests):
            one.check(variant)
    if len({id(judged.for_rules(variant)) for variant in variants}) > 1:
        raise WizardError(
            f"{judged.name} has several networks for these rules; judge one at a time"
        )
    if (weights := weights_of(judged, variants[0])) is None:
        raise WizardError(f"a judge is for an agent that takes its best action, not {judged.name}")
    place = _place_for(judged, variants[0], weights, out)
    copy = weights.read_bytes()  # A run that is still training may replace them meanwhile.

    with one_thread(), freed_memory_kept():
        try:
            data = _collect(judged, guests, variants, decisions, random, progress)
        finally:
            close_bots(guests)
        judge = Judge(judged, fit(data, seed), variants)
    if out is not None:
        place.parent.mkdir(parents=True, exist_ok=True)
        write_whole(place, copy)
    judge.save(place)
    return path_beside(place)


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _place_for(agent: NetworkAgent, rules: Rules, weights: Path, out: str | Path | None) -> Path:
    """The weights file that the judge will lie beside. Nothing that is of use is overwritten."""
    if out is not None:
        if not is_one_file(agent):
            raise WizardError(
                f"{agent.name} needs its own code or partner, so its judge must lie beside it; "
                "leave out --out"
            )
        if user_path(out).exists():
            raise WizardError(f"{out} exists already; name a new folder")
        weights = user_path(out) / WEIGHTS_FILE
    elif not is_trained(agent):
        raise WizardError(
            f"{agent.name} is built in; give --out, a folder for a copy and its judge"
        )
    elif Judge.of(agent, rules):
        other = ", or give --out" * is_one_file(agent)
        raise WizardError(f"{path_beside(weights)} exists already; delete it{other}")
    folder = next(it for it in weights.absolute().parents if it.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise WizardError(f"cannot write to {folder}; give --out, a new folder somewhere else")
    return weights


def _collect(
    agent: NetworkAgent,
    players: Sequence[Agent],
    variants: Sequence[Rules],
    decisions: int,
    random: np.random.Generator,
    progress: Callable[[int, int], None] | None,
) -> Batch:
    """Whole games under each of the `variants` in turn, until they have enough decisions."""
    batches, found, tell = list[Batch](), 0, progress or (lambda done, total: None)
    horizons = {it: _HORIZONS if _values_predict(agent, it) else (0,) for it in variants}
    while found < _ENOUGH * decisions:
        share = (decisions - found) / len(variants)
        for rules in variants:
            games = min(ceil(share / sum(rules.hand_sizes)), _TABLES)
            tables = Tables(games, rules, int(random.integers(1 << 60)), stream="judge")
            for batch in samples(agent, players, tables, random, horizons[rules]):
                batches.append(batch)
                if (found := found + len(batch.table)) < decisions:
                    tell(found, decisions)
        if not found:
            raise WizardError("under these rules no seat ever has a choice to judge")
    tell(decisions, decisions)
    return Batch.join(batches)


def _values_predict(agent: NetworkAgent, rules: Rules) -> bool:
    """Whether its value can end a rollout early. Little training or other rules may spoil that."""
    if not (scale := value_scale(agent, rules, despite_bonus=True)):
        return False
    tables, seen = Tables(_TRIAL_GAMES, rules, stream="values"), []
    seating = Seating([agent], np.zeros((_TRIAL_GAMES, rules.players), np.int64))
    while not tables.done.all():
        if (rows := np.flatnonzero(tables.mask().sum(1) > 1)).size:
            view = tables.view(rows)
            seen.append((rows, view.round - 1, view.seat, agent.values(view.without_scores())))
        seating.step(tables)
    if not seen:
        return False
    *places, values = map(np.concatenate, zip(*seen, strict=True))
    real = scoring.margins(tables.sheet().points)[tuple(places)]
    return np.var(real - scale * values) < (1 - _EXPLAINED) * np.var(real)


def samples(
    agent: NetworkAgent,
    players: Sequence[Agent],
    tables: Tables,
    random: np.random.Generator,
    horizons: Sequence[int] = _HORIZONS,
) -> Iterator[Batch]:
    """Plays the games, each with one of the `players` or a temperature, and yields its choices."""
    count, rules = len(tables), tables.rules
    mine = np.arange(rules.players) == random.integers(rules.players, size=(count, 1))
    kinds = random.integers(-len(_TEMPERATURES), len(players), size=count)
    temperatures = np.take(_TEMPERATURES, kinds, mode="wrap")
    hosts = Seating([agent], np.where(mine, OPEN, 0))
    guests = Seating(players, np.where(mine & (kinds >= 0)[:, None], kinds[:, None], OPEN))
    while True:
        hosts.play(tables)
        if tables.done.all():
            return
        legal = tables.mask()
        taken = np.where(kinds < 0, legal.argmax(1), guests.actions(tables, guests.movers(tables)))
        if (rows := np.flatnonzero(legal.sum(1) > 1)).size:
            reading = read(agent, tables.view(rows))
            noise = random.gumbel(size=reading.scores.shape)
            drawn = reading.scores / temperatures[rows, None] + noise
            taken[rows] = np.where(kinds[rows] < 0, drawn.argmax(1), taken[rows])
            yield _tried(agent, tables.select(rows), reading, taken[rows], random, horizons)
        guests.advance(tables, taken)


def _tried(
    agent: NetworkAgent,
    tables: Tables,
    reading: Reading,
    taken: Ints,
    random: np.random.Generator,
    horizons: Sequence[int],
) -> Batch:
    """The reading with only a few actions of each table, whose `margins` are among its inputs."""
    (batch, scores), every = reading, np.arange(len(tables))
    priority = scores / _TRIAL_TEMPERATURE + random.gumbel(size=scores.shape)
    priority[every, scores.argmax(1)] = priority[every, taken] = np.finfo(np.float32).max
    tried = best_few(priority, _ACTIONS)
    rows, actions = tried.nonzero()

    horizon, branches = random.choice(horizons), Branches.of(tables.select(rows), actions, agent)
    margins = np.zeros(scores.shape, np.float16)
    margins[tried] = truncated_margins(agent, horizon, branches) / tables.rules.reward_scale
    inputs = {
        "margins": torch.as_tensor(margins),  # [decision, action] in units of the reward scale
        "whole": torch.full(every.shape, not horizon),  # [decision]
        "own": torch.as_tensor(scores.argmax(1)),  # [decision]
        "is_card": torch.as_tensor(is_card_play(tables.phase)),  # [decision]
    }
    kept = torch.as_tensor(tried)[batch.rows, batch.actions]
    choices = batch.choices[kept].half(), batch.rows[kept], batch.actions[kept]
    return Batch(batch.table.half(), *choices, batch.width, inputs)


def fit(data: Batch, seed: int) -> JudgeNetwork:
    """Least squares within each decision, so that the luck that its rollouts share drops out."""
    steps = max(_EPOCHS * len(data.table) // _MINIBATCH, _FEWEST_STEPS)
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        network = JudgeNetwork(data)
        order = torch.randperm(steps * _MINIBATCH) % len(data.table)
    optimizer = torch.optim.AdamW(
        network.parameters(), _LEARNING_RATE, (0.9, 0.99), weight_decay=0.1
    )
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for decisions in order.split(_MINIBATCH):
        batch = data.select(decisions)
        errors = network(batch)[0] - _margins(batch)
        errors = errors - (batch.total(errors) / batch.total(torch.ones_like(errors)))[batch.rows]
        weights = torch.where(batch.inputs["whole"], _WEIGHT_OF_WHOLE, 1)[batch.rows]
        optimizer.zero_grad()
        (weights * errors**2).mean().backward()
        optimizer.step()
        schedule.step()

    with torch.no_grad():
        for kind in (0, 1):
            chosen = data.inputs["whole"] & (data.inputs["is_card"] == kind)
            if chosen.any():
                batch = data.select(chosen.nonzero()[:, 0])
                real, judged = (_cost(batch, it) for it in (_margins(batch), network(batch)[0]))
                network.factors[kind] = (abs(real) + _PRIOR_COST) / (abs(judged) + _PRIOR_COST)
    return network


def _margins(batch: Batch) -> Tensor:
    """[choice] what the rollouts found."""
    return batch.inputs["margins"][batch.rows, batch.actions].float()


def _cost(batch: Batch, margins: Tensor) -> Tensor:
    """How much less all `[choice]` margins are, in all, than those of the agent's own choices."""
    return (batch.of_actions(margins, batch.inputs["own"])[batch.rows] - margins).sum()
