"""OpenSpiel's policies and bots in our matches, and our agents in its game. It needs the extra.

Importing this module registers the game `python_wizard`.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from wizard_agents.agent import Chooser, uniform
from wizard_agents.exact.asking import ask
from wizard_agents.mixture import refuse_mixtures
from wizard_agents.seating import Seating
from wizard_agents.specs.loading import Spec, load
from wizard_env import Rules, View, WizardError
from wizard_env.adapters.openspiel import (
    WizardGame,
    WizardState,
    game_of_round,
    load_game,
    states_of,
    unwrapped,
)
from wizard_env.engine import rng
from wizard_env.rules import require_feature
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.errors import check_choice, check_int, require
from wizard_env.tree import GameTree, Payoff

if TYPE_CHECKING:
    import pyspiel
    from open_spiel.python.policy import Policy
else:
    pyspiel = require("pyspiel", "openspiel")
    Policy = require("open_spiel.python.policy", "openspiel").Policy

__all__ = ["AgentBot", "AgentPolicy", "BotAgent", "PolicyAgent", "load_game"]


def _checked(game: object) -> WizardGame:
    if (own := unwrapped(game)) is None:
        raise WizardError(f"this needs the game python_wizard, as load_game gives it, not {game!r}")
    return own


def _tree_of(state: Any, game: WizardGame) -> GameTree:
    """Our own states know their round and totals. Those of a `cached_tree` have the game's."""
    return state.tree if isinstance(state, WizardState) else game.tree


class AgentPolicy(Policy):
    """One of our agents as an OpenSpiel policy, for `nash_conv`, `policy_value` and the like.

    Args:
        game: The game, from `load_game`, or a `cached_tree` of it.
        agent: The agent, in any form that `load` takes. It must be deterministic, or state its
            `probabilities`.
    """

    def __init__(self, game: pyspiel.Game, agent: Spec) -> None:
        self._game = _checked(game)
        super().__init__(game, list(range(game.num_players())))
        self._agent = load(agent, self._game.rules)
        self._known: dict[tuple[GameTree, str], dict[int, float]] = {}  # by information state

    def action_probabilities(self, state: pyspiel.State, player_id: int | None = None) -> Any:
        """The probabilities of the actions that the agent may take in `state`, by action."""
        if state.current_player() < 0 or player_id not in (None, state.current_player()):
            return {}
        if len(legal := state.legal_actions()) == 1:
            return {legal[0]: 1.0}
        tree = _tree_of(state, self._game)
        if (key := (tree, state.information_state_string())) not in self._known:
            history = np.array([state.history()])
            probs = ask(self._agent, tree, tree.replay(history).view(), history)[0]
            self._known[key] = {action: float(probs[action]) for action in legal if probs[action]}
        return dict(self._known[key])


class AgentBot(pyspiel.Bot):
    """Any of our agents as an OpenSpiel bot, for one seat of `evaluate_bots` or of your own loop.

    Args:
        game: The game, from `load_game`, or a `cached_tree` of it.
        agent: The agent, in any form that `load` takes.
        seed: Decides the agent's random choices.
    """

    def __init__(self, game: pyspiel.Game, agent: Spec, seed: int = 0) -> None:
        pyspiel.Bot.__init__(self)
        self._game = _checked(game)
        seats = np.zeros((1, game.num_players()), np.int64)
        agents = [load(agent, self._game.rules)]
        refuse_mixtures(agents, "be an AgentBot, though it can be an AgentPolicy")
        self._seating = Seating(agents, seats, shared=True)
        self._rng = np.random.default_rng(check_int("the seed", seed, 0))

    def step(self, state: pyspiel.State) -> int:
        """The agent's action for the player to act in `state`."""
        if state.current_player() < 0:
            raise WizardError("no player is to act in this state")
        history = np.array([state.history()])
        tables = _tree_of(state, self._game).replay(history, self._rng.integers(1 << 63))
        return int(self._seating.actions(tables, self._seating.movers(tables))[0])

    def restart(self) -> None:
        """Begins a new game, so that an agent with a memory forgets the last one."""
        self._seating.leave(np.arange(1))

    def restart_at(self, state: pyspiel.State) -> None:
        """As `restart`. The agent sees all that it may know of `state` when it is to act."""
        self.restart()


class _Guest(Chooser):
    """Plays each round as a game of its own, from states in which the hidden cards are redrawn."""

    _reward: Payoff = "points"

    def check(self, rules: Rules) -> None:
        require_feature(rules, "determinization", self.name)

    def _states(self, view: View, noise: Floats) -> Iterator[tuple[int, WizardState]]:
        """Each table's index and state."""
        self.check(view.rules)
        for size in np.unique(view.hand_size).tolist():
            (rows,) = (view.hand_size == size).nonzero()
            game = game_of_round(view.rules, size, self._reward)
            states = states_of(game, view.select(rows), noise[rows])
            yield from zip(rows.tolist(), states, strict=True)


class PolicyAgent(_Guest):
    """An OpenSpiel policy as one of our agents, for matches and for `exploitability`.

    Args:
        policy: A policy for `python_wizard`, from Python or C++, such as CFR's average policy.
        name: What results call it.
    """

    def __init__(self, policy: Any, name: str = "OpenSpiel policy") -> None:
        if not hasattr(policy, "action_probabilities"):
            raise WizardError(f"{policy!r} is not an OpenSpiel policy")
        self.name, self._policy = name, policy
        self._game = unwrapped(getattr(policy, "game", None))

    def check(self, rules: Rules) -> None:
        """Refuses `rules` with a round that is not of the policy's game, if it names its game."""
        super().check(rules)
        if (own := self._game) is not None:
            for size in set(rules.hand_sizes):
                if game_of_round(rules, size, own.reward).rules != own.rules:
                    raise WizardError(
                        f"{self.name} is for {own.rules}, and these rules are {rules}"
                    )

    def probabilities(self, view: View, noise: Floats) -> Floats:
        """[table, action] the policy's probabilities in `view`. They do not depend on `noise`."""
        probs, (choosing,) = uniform(view), (view.legal.sum(1) > 1).nonzero()
        # A policy reads only the information state, so any deal that fits will do.
        for row, state in self._states(view.select(choosing), np.zeros(len(choosing))):
            probs[choosing[row]] = self._ask(state)
        return probs

    def _ask(self, state: WizardState) -> Floats:
        """[action] the policy in `state`. The totals of a match may bar one of its bids."""
        probs = np.zeros(state.num_distinct_actions())
        with suppress(KeyError):
            stated: Mapping[int, float] = self._policy.action_probabilities(state)
            for action in state.legal_actions():
                probs[action] = stated.get(action, 0)
        if not probs.sum() > 0:
            known = state.information_state_string()
            raise WizardError(f"{self.name} has no legal action for: {known}")
        return probs / probs.sum()

    def choose(self, view: View, noise: Floats) -> Ints:
        """[table] actions drawn from the policy by `noise`, where `view` has a choice."""
        sums = self.probabilities(view, noise).cumsum(1)
        return (sums > noise[:, None] * sums[:, -1:]).argmax(1)


class BotAgent(_Guest):
    """An OpenSpiel bot, such as ISMCTS, as one of our agents. It never sees the real hidden cards.

    Args:
        make_bot: Makes a bot from `(game, player, seed)`. Each decision gets a new one, whose
            `step` is called once, so that a game repeats exactly in any batch.
        name: What results call it.
        reward: What the returns of the bot's game are: "points" or "margin".
    """

    def __init__(
        self,
        make_bot: Callable[[WizardGame, int, int], Any],
        name: str = "OpenSpiel bot",
        reward: Payoff = "points",
    ) -> None:
        if not callable(make_bot):
            raise WizardError(f"give a function of (game, player, seed), not {make_bot!r}")
        check_choice("reward", reward, get_args(Payoff))
        self.name, self._make_bot, self._reward = name, make_bot, reward

    def choose(self, view: View, noise: Floats) -> Ints:
        """[table] the bots' actions, where `view` has a choice. `noise` gives their seeds."""
        # The seeds have a stream of their own, and fit the 32-bit integers of OpenSpiel's C++.
        seeds = (rng.draw(rng.stream_key("bots"), rng.spread(noise, 1)[:, 0]) >> 33).tolist()
        actions = np.zeros(len(view), np.int64)
        for row, state in self._states(view, noise):
            bot = self._make_bot(state.get_game(), state.current_player(), seeds[row])
            if (action := bot.step(state.clone())) not in state.legal_actions():
                known = state.information_state_string()
                raise WizardError(f"{self.name} chose action {action} in: {known}")
            actions[row] = action
        return actions
