"""The engine's speed and memory beside other card environments, as ratios within one run.

    pip install -e ".[bench]" && python benchmarks/engine.py [WORDS]

Play is random, with four players on one core, in CPU time. Dealing, masks and checked steps are
timed; choosing a random action in Python is not. Beside OpenSpiel, both sides play rounds of Oh
Hell with 12 cards. The other peers play their own games. With WORDS, such as "Oh Hell", only the
ratios that have them in a name are measured.
"""

import random
import statistics
import sys
import tracemalloc
from collections.abc import Callable
from functools import partial
from time import process_time
from typing import Any

import numpy as np
import pyspiel

import wizard_env
from wizard_env import Rules

REPEATS = 5
OH_HELL = {"players": 4, "num_tricks_fixed": 12}
WIZARD = Rules()
OUR_OH_HELL = Rules(
    wizards=0, jesters=0, dealer_bid="no_even_sum", scoring="oh_hell", schedule=(12,) * 10
)


class Clock:
    """Counts decisions, and the seconds spent inside `with` blocks."""

    def __init__(self) -> None:
        self.seconds, self.decisions = 0.0, 0

    def __enter__(self) -> None:
        self.seconds -= process_time()

    def __exit__(self, *_: object) -> None:
        self.seconds += process_time()


def our_tables(
    clock: Clock, count: int, observe: bool, rules: Rules = WIZARD, other_work: int = 0
) -> None:
    """Between two steps, `other_work` bytes are rewritten, which empties the CPU's caches."""
    others = np.zeros(other_work, np.uint8)
    rng = np.random.default_rng(0)
    draws = rng.integers(1, 256, (count + 1000, len(rules.action_names)), np.uint8)
    with clock:
        tables = wizard_env.Tables(count, rules, seed=1)
    while playing := int((~tables.done).sum()):
        with clock:
            mask = tables.mask()
            if observe:
                tables.observe()
        actions = (mask * draws[rng.integers(1000) :][:count]).argmax(1)
        others += 1
        with clock:
            tables.step(actions)
        clock.decisions += playing


def aec(clock: Clock, make: Callable[[], Any]) -> None:
    env = make()
    env.reset(seed=0)
    while clock.seconds < 1:
        with clock:
            env.reset()
        for _ in env.agent_iter():
            with clock:
                seen, _, over, _, _ = env.last()
            action = None if over else random.choice(seen["action_mask"].nonzero()[0])
            with clock:
                env.step(action)
            clock.decisions += not over


def open_spiel_native(clock: Clock) -> None:
    game = pyspiel.load_game("oh_hell", OH_HELL)
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(4)]
    while clock.seconds < 1:
        with clock:  # It covers many rounds, so that reading the clock costs the peer nothing.
            for seed in range(clock.decisions, clock.decisions + 100):
                state = game.new_initial_state()
                pyspiel.evaluate_bots(state, bots, seed)
        clock.decisions += 100 * sum(move.player >= 0 for move in state.full_history())


def open_spiel_python(clock: Clock) -> None:
    game = pyspiel.load_game("oh_hell", OH_HELL)
    while clock.seconds < 1:
        with clock:
            state = game.new_initial_state()
        while not state.is_terminal():
            chance = state.is_chance_node()
            with clock:
                legal = state.legal_actions()
                if not chance:
                    state.information_state_tensor()
            action = random.choice(legal)
            with clock:
                state.apply_action(action)
            clock.decisions += not chance


def pettingzoo_holdem(clock: Clock) -> None:
    from pettingzoo.classic.rlcard_envs import texas_holdem

    aec(clock, texas_holdem.env)


def rlcard_bridge(clock: Clock) -> None:
    import rlcard  # The other peers can be measured without it.

    env = rlcard.make("bridge", config={"seed": 0})
    while clock.seconds < 1:
        with clock:
            state, _ = env.reset()
        while not env.is_over():
            action = random.choice(list(state["legal_actions"]))
            with clock:
                state, _ = env.step(action)
            clock.decisions += 1


our_oh_hell = partial(our_tables, count=4096, observe=False, rules=OUR_OH_HELL)
RUNS: dict[str, Callable[[Clock], None]] = {
    "Oh Hell, between other work": partial(our_oh_hell, other_work=64 << 20),
    "Oh Hell": our_oh_hell,
    "OpenSpiel oh_hell in C++": open_spiel_native,
    "Oh Hell, observed": partial(our_oh_hell, observe=True),
    "OpenSpiel oh_hell from Python": open_spiel_python,
    "4,096 tables": partial(our_tables, count=4096, observe=False),
    "4,096 tables, observed": partial(our_tables, count=4096, observe=True),
    "one AEC environment": partial(aec, make=wizard_env.env),
    "PettingZoo texas_holdem": pettingzoo_holdem,
    "RLCard bridge": rlcard_bridge,
    "65,536 tables": partial(our_tables, count=65536, observe=False),
    "65,536 tables, observed": partial(our_tables, count=65536, observe=True),
}
RATIOS = [
    ("Oh Hell, between other work", "OpenSpiel oh_hell in C++"),
    ("Oh Hell", "OpenSpiel oh_hell in C++"),
    ("Oh Hell, observed", "OpenSpiel oh_hell from Python"),
    ("4,096 tables", "Oh Hell"),
    ("one AEC environment", "PettingZoo texas_holdem"),
    ("one AEC environment", "RLCard bridge"),
    ("65,536 tables", "4,096 tables"),
    ("65,536 tables, observed", "4,096 tables, observed"),
]
for _edition in ("20", "25", "30", "extreme"):
    for _observe, _suffix in ((False, ""), (True, ", observed")):
        _name = f"edition {_edition}{_suffix}"
        RUNS[_name] = partial(
            our_tables, count=4096, observe=_observe, rules=Rules.from_dict({"edition": _edition})
        )
        RATIOS.append((_name, f"4,096 tables{_suffix}"))


def rate(run: Callable[[Clock], None]) -> float:
    clock = Clock()
    run(clock)
    return clock.decisions / clock.seconds


def bytes_a_table(count: int = 65536) -> float:
    tracemalloc.start()
    tables = wizard_env.Tables(count)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held / len(tables)


def main(words: str = "") -> None:
    pairs = [pair for pair in RATIOS if any(words in name for name in pair)]
    runs = {name: RUNS[name] for pair in pairs for name in pair}
    # Repeats are interleaved, so that a slow spell of the machine hits both sides of a ratio.
    repeats = [{name: rate(run) for name, run in runs.items()} for _ in range(REPEATS)]
    print(f"Decisions a second, median of {REPEATS}:")
    for name in runs:
        print(f"  {name:34}{statistics.median(rates[name] for rates in repeats):>12,.0f}")
    print("Ratios, median (lowest to highest):")
    for ours, peer in pairs:
        ratios = sorted(rates[ours] / rates[peer] for rates in repeats)
        print(
            f"  {f'{ours} / {peer}':60}{statistics.median(ratios):>7.2f}"
            f"  ({ratios[0]:.2f} to {ratios[-1]:.2f})"
        )
    print(f"State: {bytes_a_table():,.0f} bytes a table")


if __name__ == "__main__":
    main(*sys.argv[1:])
