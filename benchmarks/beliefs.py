"""How well drawn worlds locate the hidden cards, and what they cost, one position at a time.

python benchmarks/beliefs.py
"""

import time
from collections.abc import Callable

import numpy as np

from wizard_agents import load
from wizard_agents.arena.intervals import mean_interval
from wizard_agents.beliefs.likelihood import sample_beliefs
from wizard_agents.beliefs.models import COUNTING, LEARNED
from wizard_agents.beliefs.refining import refined_worlds
from wizard_agents.beliefs.worlds import draw_worlds
from wizard_agents.seating import Seating
from wizard_env import Phase, Tables, View
from wizard_env.determinization import unknowns
from wizard_env.support.arrays import Floats

SEED, POSITIONS, WORLDS, ROUNDS = 2036, 2000, 256, 5
CHAMPION = load("champion-v2")


def weighted(view: View, noise: Floats) -> Floats:
    tables, weights, _ = sample_beliefs(view, noise, CHAMPION, WORLDS, WORLDS)
    return np.tensordot(weights[0], tables.privileged().hands, 1)


def drawn(view: View, noise: Floats) -> Floats:
    return draw_worlds(view, LEARNED, WORLDS, noise).privileged().hands.mean(0)


def refined(view: View, noise: Floats) -> Floats:
    return refined_worlds(view, LEARNED, CHAMPION, WORLDS, WORLDS, noise).privileged().hands.mean(0)


# Each method, and the one in how many positions that it is given
METHODS: dict[Callable[[View, Floats], Floats], int] = {drawn: 1, weighted: 5, refined: 5}


def main() -> None:
    """The positions are the champion's choices of card, at a table of champions."""
    tables, random = Tables(200, seed=SEED), np.random.default_rng(SEED)
    seating, views, hands = Seating([CHAMPION], np.zeros((200, 4), np.int64)), [], []
    while not tables.done.all():
        choosing = (tables.phase == Phase.PLAY) & (tables.forced() < 0)
        views.append(tables.view(choosing))
        hands.append(tables.privileged(choosing).hands)
        seating.step(tables)
    rows = random.choice(sum(map(len, views)), POSITIONS, replace=False)
    view = View.join(views).select(rows)
    allowed, noise = unknowns(view).allowed, random.random((POSITIONS, 1))
    truth = np.concatenate(hands)[rows] * allowed
    counting = np.square(COUNTING.unseen_copies(view) - truth).sum((1, 2))

    errors, seconds = np.full((2, len(METHODS), POSITIONS), np.nan)
    for method in METHODS:  # The first call loads the compiled code.
        method(view.select(np.arange(1)), noise[0])
    for row in range(POSITIONS):
        for index, (method, step) in enumerate(METHODS.items()):
            if row % step == 0:
                started = time.process_time()
                copies = method(view.select(np.array([row])), noise[row]) * allowed[row]
                seconds[index, row] = time.process_time() - started
                errors[index, row] = np.square(copies - truth[row]).sum()
    times = np.nanmean(seconds.reshape(len(METHODS), ROUNDS, -1), 2)  # [method, part of the run]
    for method, error, spent in zip(METHODS, errors, times, strict=True):
        kept, ratios = ~np.isnan(error), spent / times[0]
        skill = mean_interval((counting - error)[kept], counting[kept])
        print(
            f"{method.__name__}, {kept.sum():,} positions:",
            "skill {:.3f} [{:.3f}, {:.3f}],".format(*skill),
            f"{1000 * spent.mean():.0f} ms, {ratios.mean():.1f} times the first",
            f"({ratios.min():.1f} to {ratios.max():.1f})",
        )


if __name__ == "__main__":
    main()
