"""Averages the weights of networks that were trained from one another.

python train/average_weights.py [--half] FIRST [SECOND ...] OUT

With --half, the new file has 16-bit numbers and half the size, as the champion's files have.
"""

import sys
from pathlib import Path

import torch

from wizard_agents.neural.weights import load_weights, write_weights


def average(paths: list[str], out: Path, half: bool = False) -> None:
    *others, last = map(load_weights, paths)
    states = [agent.network.state_dict() for agent in (*others, last)]
    mean = {name: torch.stack([state[name] for state in states]).mean(0) for name in states[0]}
    last.network.load_state_dict(mean)
    assert last.trained_on is not None
    write_weights(
        last.network.half() if half else last.network,
        last.trained_on,
        out,
        last.margin_scale,
        last.inputs,
        win_bonus=last.win_bonus,
        any_specials=last.any_specials,
        partner=last.partner,
    )


if __name__ == "__main__":
    files = [word for word in sys.argv[1:] if word != "--half"]
    if len(files) < 2 or Path(files[-1]).exists():
        sys.exit("give one or more weights files, and then a new file for their mean")
    average(files[:-1], Path(files[-1]), "--half" in sys.argv)
