"""Asking an agent how it chooses, and checking that a user's bot plays as it says."""

import logging
from dataclasses import replace
from functools import partial

import numpy as np

from wizard_agents.agent import Agent, certain, roles, uniform
from wizard_agents.determinism import sure_choice
from wizard_agents.hosting.agent import user_agents
from wizard_agents.mixture import is_mixed, members
from wizard_agents.naming import is_guest
from wizard_agents.seating import OPEN, Seating, remembers
from wizard_env import Tables, View, WizardError
from wizard_env.cards import is_card_play
from wizard_env.engine import rng
from wizard_env.support.arrays import Floats, Ints
from wizard_env.tree import GameTree

_TRIAL_ROUNDS, _FEW_ROUNDS = 2048, 64
# An honest bot's counts stray this far from their means less than once in a billion.
_MAX_DEVIATIONS, _SLACK = 7, 20


def ask(agent: Agent, tree: GameTree, view: View, histories: Ints) -> Floats:
    """[table, action] the agent's probabilities in `view`, which `[table, place]` histories reach.

    It is asked only where its own earlier moves can have led.
    """
    if is_mixed(agent):
        return _ask_mixture(agent, tree, view, histories)
    noise = np.full(len(view), 0.5)
    if not remembers(agent):
        probs = agent.probabilities(view, noise)
        return probs / probs.sum(1, keepdims=True)  # A bot may state them in single precision.
    probs, playing = np.zeros(view.legal.shape), is_card_play(view.phase)
    for half, turns in zip(roles(agent), (~playing, playing), strict=True):
        if not (rows := turns.nonzero()[0]).size:
            continue
        seen = view.select(rows)
        if remembers(half):
            act = partial(_act_after, agent, tree, histories[rows], seen.seat)
            probs[rows] = certain(seen, sure_choice(half.name, act, noise[rows]))
        else:
            probs[rows] = ask(half, tree, seen, histories[rows])
    return probs


def _ask_mixture(agent: Agent, tree: GameTree, view: View, histories: Ints) -> Floats:
    """[table, action] the behaviour strategy that plays as the mixture does, by Kuhn's theorem.

    The others do not know which member was drawn, but the seat's earlier moves are evidence of it.
    So each member counts by its weight, times the probability that it would have made those moves.
    """
    drawn = members(agent)
    reach = np.outer([p for _, p in drawn], np.ones(len(view)))  # [member, table]

    def weighted(rows: Ints, seen: View, before: Ints) -> Floats:
        """[member, row, action] the probability that each member gets there and takes it."""
        probs = np.zeros((len(drawn), *seen.legal.shape))
        for index, (member, _) in enumerate(drawn):
            if (some := reach[index, rows].nonzero()[0]).size:
                probs[index, some] = ask(member, tree, seen.select(some), before[some])
        return probs * reach[:, rows, None]

    tables = tree.start(histories[:, : tree.deal_length])
    for place in range(tree.deal_length, histories.shape[1]):
        actions = histories[:, place]
        is_own_choice = (actions >= 0) & (tables.seat == view.seat) & (tables.forced() < 0)
        if (rows := is_own_choice.nonzero()[0]).size:
            probs = weighted(rows, tables.view(rows), histories[rows, :place])
            reach[:, rows] = probs[:, np.arange(len(rows)), actions[rows]]
        tables.step(actions[actions >= 0], actions >= 0)
    probs = weighted(np.arange(len(view)), view, histories).sum(0)
    total = probs.sum(1, keepdims=True)
    return np.divide(probs, total, out=uniform(view), where=total > 0)


def _act_after(agent: Agent, tree: GameTree, histories: Ints, seats: Ints, noise: Floats) -> Ints:
    """[table] the action of an agent with a memory, once it has sat through each history."""
    tables = tree.start(histories[:, : tree.deal_length], rng.spread(noise, 1)[:, 0])
    held = np.where(np.arange(tree.rules.players) == seats[:, None], 0, OPEN)
    seating = Seating([agent], held, shared=True)
    try:
        for actions in histories[:, tree.deal_length :].T:
            if (moving := actions >= 0).any():
                seating.actions(tables, np.where(moving, seating.movers(tables), OPEN))
                tables.step(actions[moving], moving)
        return seating.actions(tables, seating.movers(tables))
    finally:
        seating.leave(np.arange(len(tables)))


def check_honesty(agent: Agent, tree: GameTree) -> None:
    """Plays some rounds, and refuses a user's bot whose moves do not fit its probabilities."""
    for member, _ in members(agent):
        _check_member(member, tree)


def _check_member(agent: Agent, tree: GameTree) -> None:
    # It is our own wrapper that draws a guest's moves from its probabilities.
    bots = [bot for bot in user_agents([agent]) if not is_guest(bot.bot)]
    if not bots or remembers(agent):
        return
    # Only a batched bot can state random play, whose frequencies take many rounds to check.
    rounds = _TRIAL_ROUNDS if any(bot.kind == "batched" for bot in bots) else _FEW_ROUNDS
    tables, minds_its_seat = Tables(rounds, tree.rules, stream="honesty"), False
    while (rows := (~tables.done).nonzero()[0]).size:
        view, noise = tables.view(rows), tables.noise(rows)
        probs, actions = agent.probabilities(view, noise), agent.act(view, noise)
        taken = certain(view, actions)
        # Excess moves are summed by action, and also by how likely they were said to be.
        likeliest = (taken - probs)[np.arange(len(rows)), probs.argmax(1)].sum()
        excess = np.append((taken - probs).sum(0), likeliest)
        variances = np.append(
            (probs * (1 - probs)).sum(0), (probs.max(1) * (1 - probs.max(1))).sum()
        )
        strays = np.abs(excess) > _MAX_DEVIATIONS * np.sqrt(variances.clip(0)) + _SLACK
        if strays.any() or (taken > 0)[probs == 0].any():
            raise WizardError(f"{agent.name} does not play by the probabilities that it states")
        moved = replace(view, seat=(view.seat + 1) % tree.rules.players)
        minds_its_seat |= not np.allclose(agent.probabilities(moved, noise), probs, atol=1e-4)
        tables.step(actions, rows)
    if minds_its_seat:
        logging.getLogger(__name__).warning(
            "Warning: the play of %s depends on its seat's number. These figures are for the "
            "rounds that the last seat deals, and a match has others too.",
            agent.name,
        )
