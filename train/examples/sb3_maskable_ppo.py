"""sb3-contrib's MaskablePPO on a batch of tables. Needs the `sb3` extra.

python train/examples/sb3_maskable_ppo.py --out sb3.zip
wizard match "train/examples/sb3_maskable_ppo.py:Trained(path='sb3.zip')" random
"""

from pathlib import Path

import numpy as np
import tyro
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize

import wizard_agents
import wizard_env
from wizard_agents.sb3 import WizardVecEnv


def train(
    out: Path = Path("sb3.zip"), steps: int = 500_000, tables: int = 256, seed: int = 0
) -> None:
    """Learns from `steps` decisions, in single rounds against the rule bot."""
    out = out.expanduser().with_suffix(out.suffix or ".zip")  # as sb3 would name it
    if out.exists():
        raise SystemExit(f"{out} exists already; name a new file with --out")
    env = WizardVecEnv(tables, features=True, opponents="rule", episode="round")
    model = MaskablePPO(
        "MlpPolicy",
        VecNormalize(VecMonitor(env), norm_obs=False, gamma=1.0),
        n_steps=32,
        batch_size=512,
        n_epochs=2,
        gamma=1.0,
        learning_rate=1e-3,
        ent_coef=0.01,
        seed=seed,
        verbose=1,
    )
    model.learn(steps, log_interval=10).save(out)


class Trained(wizard_agents.Agent):
    """The saved model as an agent for matches and tournaments."""

    def __init__(self, path: str = "sb3.zip") -> None:
        self.model = MaskablePPO.load(Path(path).expanduser())

    def check(self, rules: wizard_env.Rules) -> None:
        # The network has one output for each action, and the editions have other actions.
        if rules.action_names != wizard_env.cards.ACTION_NAMES:
            raise wizard_env.WizardError("it was trained for the base game")

    def act(self, view: wizard_env.View, noise: np.ndarray) -> np.ndarray:
        features = wizard_agents.encode(view).flat(len(view.rules.action_names))
        return self.model.predict(features, action_masks=view.legal, deterministic=True)[0]


if __name__ == "__main__":
    tyro.cli(train)
