"""Agents in users' own PettingZoo loops."""

from collections.abc import Callable, Mapping
from typing import Any

from wizard_agents.seating import OPEN, Follower, remembers
from wizard_agents.specs.loading import Spec, load
from wizard_env import Tables, View, WizardError
from wizard_env.adapters.aec import WizardEnv
from wizard_env.support.arrays import Array


def policy(spec: Spec, env: Any) -> Callable[[Mapping[str, Array]], int | None]:
    """Lets an agent play in your own PettingZoo loop.

    Args:
        spec: The agent, in any form that `load` takes.
        env: An environment from `wizard_env.env`, wrapped or not.

    Returns:
        A function from the observation of the seat to act to the agent's action. For a seat
        whose game is over it returns None, which is the action that PettingZoo expects.
    """
    game = getattr(env, "unwrapped", env)
    if not isinstance(game, WizardEnv):
        raise WizardError(f"policy needs an environment from wizard_env.env(), not {env!r}")
    agent = load(spec, game.rules)
    followed: tuple[Tables, Follower] | None = None

    def follower(tables: Tables) -> Follower:
        """The agent at this game's table. A reset makes a new table, and ends its memories."""
        nonlocal followed
        if followed is None or followed[0] is not tables:
            if followed:
                followed[1].leave()
            followed = tables, Follower([agent], [OPEN] * game.rules.players, tables, shared=True)
        return followed[1]

    def act(observation: Mapping[str, Array]) -> int | None:
        seen, mask, tables = observation["observation"], observation["action_mask"], game.tables
        if not mask.any():
            name = game.agent_selection
            if game.terminations.get(name, True) or game.truncations[name]:
                follower(tables).catch_up(tables)
                return None
            raise WizardError("this is the observation of a seat that is not to act")
        # The table's view is preferred, because an observation lacks the score sheet.
        if (tables.observe()[0] == seen).all() and not tables.done[0]:
            return follower(tables).action(tables, 0)
        if remembers(agent):
            raise WizardError(f"{agent.name} has a memory, so it needs the current observation")
        view = View.from_observations([seen], [mask], game.rules, tables.seat)
        return int(agent.act(view, tables.noise())[0])

    return act
