"""TorchRL on the AEC environment: one policy learns in all four seats. Needs the `torchrl` extra.

python train/examples/torchrl_self_play.py --out torchrl.pt
wizard match "train/examples/torchrl_self_play.py:Trained(path='torchrl.pt')" random
"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import tyro
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torch import Tensor, nn
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import wizard_agents
import wizard_env

SEEN = "observation", "observation"


class Net(nn.Module):
    def __init__(self, outputs: int) -> None:
        super().__init__()
        space: Any = wizard_env.env().observation_space("player_0")["observation"]
        self.scale = torch.tensor(space.high, dtype=torch.float32).rsqrt()
        self.layers = nn.Sequential(
            nn.Linear(len(self.scale), 128), nn.ReLU(), nn.Linear(128, outputs)
        )

    def forward(self, observations: Tensor) -> Tensor:
        return self.layers(observations * self.scale)


def play_round(env: Any, actor: Any) -> Any:
    """The movers' decisions in one episode, each with the points of its seat."""

    def act(tensordict: Any) -> Any:
        actor(tensordict["players"])
        return tensordict

    steps = env.rollout(1000, act)  # [step, seat]: TorchRL asks every seat and plays the mover's
    points = steps["next", "players", "reward"].sum(0, keepdim=True)
    seats = steps["players"].set("value_target", points.expand(len(steps), -1, -1) / 40)
    return seats[seats["mask"]].exclude("info")


def train(
    out: Path = Path("torchrl.pt"),
    updates: int = 100,
    rounds: int = 16,
    schedule: tuple[int, ...] = (1, 2, 3, 5, 8, 12, 15),
    seed: int = 0,
) -> None:
    """Each update plays `rounds` single rounds, with hand sizes drawn from `schedule`."""
    out = out.expanduser()
    if out.exists():
        raise SystemExit(f"{out} exists already; name a new file with --out")
    torch.manual_seed(seed)
    game = wizard_env.env(episode="round", schedule=schedule)
    env = PettingZooWrapper(
        game, use_mask=True, group_map={"players": game.possible_agents}, seed=seed
    )
    net = Net(len(game.action_names))
    actor = ProbabilisticActor(
        TensorDictModule(net, [SEEN], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = TensorDictModule(Net(1), [SEEN], ["state_value"])
    ppo = ClipPPOLoss(actor, critic, normalize_advantage=True)
    optimizer = torch.optim.Adam(ppo.parameters(), lr=2e-3)

    for update in range(1, updates + 1):
        with torch.no_grad():
            batch = TensorDict.cat([play_round(env, actor) for _ in range(rounds)])
            batch["advantage"] = batch["value_target"] - critic(batch)["state_value"]
        for _ in range(4):
            losses = ppo(batch)
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
        if update % 10 == 0:
            print(f"update {update}: mean return {40 * batch['value_target'].mean():.1f} points")
    torch.save(net.state_dict(), out)


class Trained(wizard_agents.Agent):
    """The saved policy as an agent for matches and tournaments."""

    def __init__(self, path: str = "torchrl.pt") -> None:
        self.net = Net(len(wizard_env.Rules().action_names))
        self.net.load_state_dict(torch.load(Path(path).expanduser(), weights_only=True))

    def check(self, rules: wizard_env.Rules) -> None:
        # The network has one output for each action, and the editions have other actions.
        if rules.action_names != wizard_env.cards.ACTION_NAMES:
            raise wizard_env.WizardError("it was trained for the base game")

    def act(self, view: wizard_env.View, noise: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            logits = self.net(torch.tensor(view.observations)).numpy()
        return np.where(view.legal, logits, -np.inf).argmax(1)


if __name__ == "__main__":
    tyro.cli(train)
