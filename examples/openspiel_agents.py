"""OpenSpiel's CFR on a tiny deck, and its ISMCTS on the real one. Needs the `openspiel` extra.

python examples/openspiel_agents.py
wizard match "examples/openspiel_agents.py:Ismcts(simulations=100)" rule --schedule 3 --games 40
"""

from typing import Any

import numpy as np
import pyspiel
import tyro
from open_spiel.python.algorithms import cfr, ismcts, mcts

from wizard_agents import exploitability, openspiel
from wizard_agents.arena import match
from wizard_env import Rules

TINY = Rules(players=3, ranks=1, wizards=1, jesters=0, schedule=(1,))


def solve_with_cfr(iterations: int, rules: Rules = TINY) -> openspiel.PolicyAgent:
    """Runs CFR+, and prints the NashConv of its average policy whenever the iterations double."""
    # CFR walks the same tree again and again, so OpenSpiel's cache of it saves most of the time.
    solver = cfr.CFRPlusSolver(pyspiel.load_game(f"cached_tree(game={openspiel.load_game(rules)})"))
    for done in range(1, iterations + 1):
        solver.evaluate_and_update_policy()
        if done.bit_count() == 1 or done == iterations:
            agent = openspiel.PolicyAgent(solver.average_policy(), "CFR+")
            print(f"CFR+ after {done}: NashConv {exploitability(agent, rules).nash_conv:.3f}")
    return agent


class Ismcts(openspiel.BotAgent):
    """Information set Monte Carlo tree search with random rollouts, for its own points.

    Args:
        simulations: Simulations for each decision.
        exploration: UCT's constant, in points.
    """

    def __init__(self, simulations: int = 100, exploration: float = 30.0) -> None:
        def make_bot(game: Any, player: int, seed: int) -> Any:
            rng = np.random.RandomState(seed)
            rollouts = mcts.RandomRolloutEvaluator(random_state=rng)
            bot = ismcts.ISMCTSBot(game, rollouts, exploration, simulations, random_state=rng)
            # Its own sampler takes no seed, so its games would not repeat.
            bot.set_resampler(lambda state, seat: state.resample_from_infostate(seat, rng.rand))
            return bot

        super().__init__(make_bot, "ISMCTS")


def show_match(agent: Any, opponent: str, rules: Rules, games: int) -> None:
    # A spot check would run some of the searches a second time.
    summary = match(agent, opponent, rules=rules, games=games, spot_checks=0).summary()
    margin = "{mean:+.1f} [{low:+.1f}, {high:+.1f}]".format(**summary["margin"])
    print(f"{agent.name} against {opponent} ({rules}): margin {margin} in {summary['games']} games")


def main(iterations: int = 16, simulations: int = 100, hand_size: int = 3, games: int = 20) -> None:
    """Runs CFR+ for some `iterations`, and ISMCTS for `games` rounds against each baseline."""
    show_match(solve_with_cfr(iterations), "rule", TINY, 3000)
    for opponent in ("rule", "heuristic"):
        show_match(Ismcts(simulations), opponent, Rules(schedule=(hand_size,)), games)


if __name__ == "__main__":
    tyro.cli(main)
