"""Averages the weights of networks that were trained from one another, as for the champion.

python train/average_weights.py FIRST SECOND ... OUT
"""

import sys
from pathlib import Path

import torch

from wizard_agents.neural.weights import load_weights, save_weights


def average(paths: list[str], out: Path) -> None:
    *others, last = map(load_weights, paths)
    states = [agent.network.state_dict() for agent in (*others, last)]
    mean = {name: torch.stack([state[name] for state in states]).mean(0) for name in states[0]}
    last.network.load_state_dict(mean)
    assert last.trained_on is not None
    save_weights(last.network, last.trained_on, out, last.margin_scale)


if __name__ == "__main__":
    if len(sys.argv) < 4 or Path(sys.argv[-1]).exists():
        sys.exit("give two or more weights files, and then a new file for their mean")
    average(sys.argv[1:-1], Path(sys.argv[-1]))
