"""Learns to bid and play in plain PyTorch, through the PettingZoo loop. Copy it and change it.

    python train/examples/aec_actor_critic.py --out aec.pt
    wizard match "train/examples/aec_actor_critic.py:Trained(path='aec.pt')" random

One table at a time is slow and easy to follow; `wizard train` is the fast way.
"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import tyro
from torch import Tensor, nn

import wizard_agents
import wizard_env

LEARNER = "player_0"


class Policy(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        spaces = wizard_env.env().observation_space(LEARNER)
        high = torch.tensor(spaces["observation"].high, dtype=torch.float32)  # type: ignore[attr-defined]
        self.scale = 1 / high.sqrt()
        outputs = len(wizard_env.Rules().action_names) + 1
        self.layers = nn.Sequential(nn.Linear(len(high), 128), nn.ReLU(), nn.Linear(128, outputs))

    def forward(
        self, observations: Any, masks: Any
    ) -> tuple[torch.distributions.Categorical, Tensor]:
        out = self.layers(torch.as_tensor(observations) * self.scale)
        logits = out[..., :-1].masked_fill(torch.as_tensor(masks) == 0, -torch.inf)
        return torch.distributions.Categorical(logits=logits, validate_args=False), out[..., -1]


def play_round(env: Any, policy: Policy, opponent: Any) -> list[tuple[Any, Any, int, float]]:
    """The learner's (observation, mask, action, return) in one episode."""
    env.reset()
    turns, earned = [], 0.0
    for agent in env.agent_iter():
        seen, reward, over, _, _ = env.last()
        if agent == LEARNER:
            earned += reward  # all that it was paid since its own last turn
        if over:
            action = None
        elif agent == LEARNER:
            with torch.no_grad():
                action = int(policy(seen["observation"], seen["action_mask"])[0].sample())
            turns.append((seen["observation"], seen["action_mask"], action))
        else:
            action = opponent(seen)
        env.step(action)
    return [(*turn, earned) for turn in turns]


def train(
    out: Path = Path("aec.pt"),
    updates: int = 300,
    rounds: int = 32,
    schedule: tuple[int, ...] = (1, 2, 3, 5, 8, 12, 15),
    opponents: str = "random",
    seed: int = 0,
) -> None:
    """Each update plays `rounds` single rounds, with hand sizes drawn from `schedule`."""
    out = out.expanduser()
    if out.exists():
        raise SystemExit(f"{out} exists already; name a new file with --out")
    torch.manual_seed(seed)
    env = wizard_env.env(episode="round", schedule=schedule)
    env.reset(seed=seed)
    policy, opponent = Policy(), wizard_agents.policy(opponents, env)
    optimizer = torch.optim.Adam(policy.parameters(), lr=3e-3)

    for update in range(1, updates + 1):
        episodes = [play_round(env, policy, opponent) for _ in range(rounds)]
        turns = [turn for episode in episodes for turn in episode]
        observations, masks, actions, points = (
            torch.tensor(np.array(c)) for c in zip(*turns, strict=True)
        )
        choice, values = policy(observations, masks)
        advantages = points.float() / 40 - values
        actor_loss = -(choice.log_prob(actions) * advantages.detach()).mean()
        loss = actor_loss + 0.5 * advantages.square().mean() - 0.01 * choice.entropy().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if update % 20 == 0:
            print(f"update {update}: {np.mean([e[0][-1] for e in episodes]):.1f} points a round")
    torch.save(policy.state_dict(), out)


class Trained(wizard_agents.Agent):
    """The saved policy as an agent for matches and tournaments."""

    def __init__(self, path: str = "aec.pt") -> None:
        self.policy = Policy()
        self.policy.load_state_dict(torch.load(Path(path).expanduser(), weights_only=True))

    def check(self, rules: wizard_env.Rules) -> None:
        # The network has one output for each action, and the editions have other actions.
        if rules.action_names != wizard_env.cards.ACTION_NAMES:
            raise wizard_env.WizardError("it was trained for the base game")

    def act(self, view: wizard_env.View, noise: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return self.policy(view.observations, view.legal)[0].mode.numpy()


if __name__ == "__main__":
    tyro.cli(train)
