"""How the learner does against each opponent in training, and how often it meets each next."""

from collections.abc import Mapping, Sequence

import numpy as np

from wizard_agents.seating import OPEN
from wizard_env.support.arrays import Floats, Ints
from wizard_train.config import SELF

_DECAY = 0.9  # An update's results count this much less with each later update.


class Scoreboard:
    """Compares the points of each pair of a learner's seat and an opponent's seat in a round.

    Args:
        specs: The opponents, but for the learner itself.

    Attributes:
        recent: [opponent, 2] The pairs that the learner has won lately, and those it has played.
    """

    def __init__(self, specs: Sequence[str]) -> None:
        self._specs = list(specs)
        self.recent: Floats = np.zeros((len(specs), 2))

    def tally(self, points: Ints, opponents: Ints) -> dict[str, float]:
        """Sums over these rounds. They have the same names in every batch, so they can be averaged.

        Args:
            points: [round, seat] What each seat scored.
            opponents: [round, seat] An index in `specs`, or `OPEN` for the learner.
        """
        is_own = opponents == OPEN
        rounds, own, other = (is_own[:, :, None] & ~is_own[:, None, :]).nonzero()
        leads, met = points[rounds, own] - points[rounds, other], opponents[rounds, other]
        columns = {"lead": leads, "win_rate": (1 + np.sign(leads)) / 2, "share": None}
        return {
            f"training/{spec}/{name}": float(total)
            for name, values in columns.items()
            for spec, total in zip(
                self._specs, np.bincount(met, values, len(self._specs)), strict=True
            )
        }

    def note(self, metrics: Mapping[str, float]) -> dict[str, float]:
        """Takes in an update's `tally`, and returns the `metrics` with means in place of sums."""
        means, prefixes = dict(metrics), [f"training/{spec}" for spec in self._specs]
        total = sum(metrics[f"{prefix}/share"] for prefix in prefixes)
        for prefix, recent in zip(prefixes, self.recent, strict=True):
            lead, wins, pairs = (
                means.pop(f"{prefix}/{it}") for it in ("lead", "win_rate", "share")
            )
            recent[:] = _DECAY * recent + (wins, pairs)
            means[f"{prefix}/share"] = pairs and pairs / total
            if pairs:
                means |= {f"{prefix}/lead": lead / pairs, f"{prefix}/win_rate": wins / pairs}
        return means

    def prioritised(self, shares: Mapping[str, float], exponent: float) -> Floats:
        """[share] The `shares`, with those of the opponents times (1 - win rate) ** `exponent`.

        This is prioritised fictitious self-play. Self-play keeps its share of the tables.
        """
        result = np.array(list(shares.values()))
        is_other = np.array([spec != SELF for spec in shares])
        if exponent and is_other.any():
            wins, pairs = self.recent[[self._specs.index(it) for it in shares if it != SELF]].T
            # One win and one loss are added, so that an opponent who is seldom met comes back.
            losing = 1 - (wins + 1) / (pairs + 2)
            weights = result[is_other] * (losing / losing.max()) ** exponent
            result[is_other] = weights / weights.sum() * result[is_other].sum()
        return result
