"""The PettingZoo AEC environment: one of the engine's tables."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from wizard_env.adapters.config import RENDER_MODES, EnvConfig, next_games
from wizard_env.cards import MAX_COPIES, MAX_PLAYERS, NO_BID
from wizard_env.support.arrays import Array
from wizard_env.support.errors import WizardError, check_choice
from wizard_env.tables import Tables


class WizardEnv(AECEnv):
    """Wizard for PettingZoo. `wizard_env.env` documents the options."""

    metadata: ClassVar = {
        "name": "wizard_v0",
        "render_modes": RENDER_MODES,
        "render_fps": 2,
        "is_parallelizable": False,
    }

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self._config = EnvConfig.from_options(options)
        self._tables: Tables | None = None
        self._start: tuple[int, int] | None = None  # the seed and the game number
        self.rules = self._config.rules
        self.render_mode = self._config.render_mode
        self.action_names = self.rules.action_names

        self.possible_agents = [f"player_{seat}" for seat in range(self.rules.players)]
        self.agents: list[str] = []
        self.agent_selection = self.possible_agents[0]
        actions, layout = len(self.action_names), self.rules.spec.layout
        self.action_spaces = {agent: spaces.Discrete(actions) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(layout.low, layout.high, dtype=np.int8),
                action_mask=spaces.Box(0, 1, (actions,), np.int8),
            )
            for agent in self.possible_agents
        }
        held = np.ones(MAX_PLAYERS * len(self.rules.deck), np.int8)
        bids = np.ones(MAX_PLAYERS, np.int8)
        self.state_space = spaces.Box(
            np.concatenate([layout.low, 0 * held, NO_BID * bids]),
            np.concatenate([layout.high, MAX_COPIES * held, layout.fields["bids"].high * bids]),
            dtype=np.int8,
        )

    @property
    def tables(self) -> Tables:
        """The engine's batch of one table."""
        if self._tables is None:
            raise WizardError("call reset() before using the environment")
        return self._tables

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Starts game 0 of `seed`, or without a seed the next game of the last one."""
        start = next_games(seed, self._start, 1)
        self._tables = self._config.start(start[0], np.array([start[1]]), options)
        self._start, self._rounds = start, 0
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {"illegal": 0} for agent in self.agents}
        self._skip_agent_selection = None
        self._pass_turn()

    def observe(self, agent: str) -> dict[str, Array]:
        tables = self.tables
        mask = tables.mask()[0].view(np.int8)
        if agent == self.possible_agents[self._seat] and not self._has_ended(agent):
            return {"observation": tables.observe()[0], "action_mask": mask}
        check_choice("agent", agent, self.possible_agents)
        seat = self.possible_agents.index(agent)
        return {"observation": tables.observe(seat=seat)[0], "action_mask": np.zeros_like(mask)}

    def step(self, action: int | np.integer[Any] | None) -> None:
        tables = self.tables
        if not self.agents:
            raise WizardError("the episode is over; call reset()")
        agent = self.agent_selection
        if self._has_ended(agent):
            self._was_dead_step(action)
            return

        actions = np.asarray(action).ravel()
        if self._config.on_illegal != "raise":
            actions, illegal = self._config.screen(actions, tables)
            self.infos[agent] = {"illegal": int(illegal[0])}
        paid = tables.step(actions)
        self._cumulative_rewards[agent] = 0.0
        if tables.rounds_played[0] > self._rounds:
            self._rounds += 1
            rewards = self._config.rewards(paid, tables)[0].tolist()
            self.rewards = dict(zip(self.agents, rewards, strict=True))
            self.terminations = dict.fromkeys(self.agents, bool(tables.done[0]))
            self._accumulate_rewards()
        else:
            self.rewards = dict.fromkeys(self.agents, 0.0)
        self._pass_turn()

    def _has_ended(self, agent: str) -> bool:
        """Whether the seat's episode is over. A wrapper may end it before the game is."""
        return self.terminations.get(agent, True) or self.truncations[agent]

    def _pass_turn(self) -> None:
        self._seat = int(self.tables.seat[0])
        self.agent_selection = self.possible_agents[self._seat]
        if self.render_mode == "human":
            self.render()

    def state(self) -> Array:
        """Seat 0's observation, then every seat's hand and bid. For critics, not for agents."""
        hands, bids = self.tables.privileged()
        absent = MAX_PLAYERS - self.rules.players
        return np.concatenate(
            [
                self.tables.observe(seat=0)[0],
                np.pad(hands[0].ravel(), (0, absent * hands.shape[-1])),
                np.pad(bids[0], (0, absent), constant_values=NO_BID),
            ]
        )

    def render(self) -> str | Array | None:
        """The table as the seat to act sees it."""
        return self._config.render(self.tables, 0, self._seat)

    def close(self) -> None:
        """There is nothing to release."""
