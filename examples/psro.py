"""Policy-space response oracles (PSRO) on the eight cards of the config `tiny`.

    python examples/psro.py runs/psro

Each generation finds the exact best response to the population's mixture and adds it. Matches fill
in the payoff table, and replicator dynamics on that table give the next mixture. On the real deck,
the response would come from `wizard train exploiter --exploit "mixture(...)"`.
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from wizard_agents import exploitability
from wizard_agents.arena import match
from wizard_env import Rules

RULES = Rules(players=3, ranks=1, wizards=2, jesters=2, schedule=(2,))
# This share of the mixture is spread evenly, so that a response is ready for all earlier ones.
EXPLORATION = 0.4


def with_newcomer(payoffs: np.ndarray, agents: list[str], rules: Rules, games: int) -> np.ndarray:
    """[own, left, right] the margin of each agent in each line-up, now also with the last one."""
    payoffs = np.pad(payoffs, (0, 1), constant_values=np.nan)
    for lineup in product(range(len(agents)), repeat=3):
        if np.isnan(payoffs[lineup]):
            first, *others = (agents[index] for index in lineup)
            results = match(first, others, rules=rules, games=games)
            margins = results.standings()["margin"][results.settings["entrants"]]
            for place, margin in enumerate(margins):  # One match serves all three seats.
                payoffs[lineup[place:] + lineup[:place]] = margin
    return payoffs


def meta_strategy(payoffs: np.ndarray, steps: int = 20_000) -> np.ndarray:
    """[agent] the time average of replicator dynamics, when all seats draw by the same weights."""
    logits, total = np.zeros(len(payoffs)), np.zeros(len(payoffs))
    rate = 0.05 / max(np.abs(payoffs).max(), 1)
    for step in range(steps):
        weights = np.exp(logits - logits.max())
        weights = (1 - EXPLORATION) * weights / weights.sum() + EXPLORATION / len(weights)
        logits += rate * (payoffs @ weights @ weights)
        total += step * weights  # Later steps count more, so that the even start fades.
    return (total / total.sum()).round(3)


def psro(out: Path, generations: int = 8, rules: Rules = RULES, games: int = 1500) -> pd.DataFrame:
    """Saves the responses and the payoff table in `out`. Returns a row for each generation."""
    out.mkdir(parents=True)
    agents, payoffs, rows = ["rule"], np.zeros((0, 0, 0)), []
    for generation in range(generations + 1):
        payoffs = with_newcomer(payoffs, agents, rules, games)
        weights = meta_strategy(payoffs).tolist()
        mixture = f"mixture(agents={agents}, weights={weights})"
        result = exploitability(mixture, rules, reward="margin", situations=0)
        rows.append({"generation": generation, "nash_conv": result.nash_conv, "mixture": mixture})
        print(f"Generation {generation}: NashConv {result.nash_conv:.2f}, weights {weights}")
        if generation < generations:
            agents.append(str(out / f"response-{generation + 1}.npz"))
            result.best_response.save(agents[-1])

    np.save(out / "payoffs.npy", payoffs)
    print("The margin of the row's agent, alone against a table of the column's:")
    print(pd.DataFrame(np.einsum("ijj->ij", payoffs)).round(1).to_string())
    return pd.DataFrame(rows).set_index("generation")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path, help="a new folder")
    if (out := parser.parse_args().out).exists():
        parser.error(f"{out} exists already; name a new folder")
    print("The last mixture is", psro(out)["mixture"].iloc[-1])
