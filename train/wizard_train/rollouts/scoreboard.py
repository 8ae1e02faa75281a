"""How the learner does against each opponent in training, and how often it meets each next."""

from collections.abc import Mapping, Sequence

import numpy as np

from wizard_agents.seating import OPEN
from wizard_agents.specs.syntax import shown_names
from wizard_env.support.arrays import Floats, Ints
from wizard_train.config import SELF

_STEP = 0.1  # An update moves an average win rate this far towards its own.
_FLOOR = 0.2  # Each opponent keeps this part of its share, so that its win rate stays up to date.


class Scoreboard:
    """Compares the points of each pair of a learner's seat and an opponent's seat in a round.

    Args:
        specs: The opponents, but for the learner itself.

    Attributes:
        win_rates: [opponent] The learner's moving average against each, which starts at a half.
    """

    def __init__(self, specs: Sequence[str]) -> None:
        self._specs = list(specs)
        self._prefixes = [f"training/{name}" for name in shown_names(specs).values()]
        self.win_rates: Floats = np.full(len(specs), 0.5)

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
            f"{self._prefixes[opponent]}/{name}": float(total)
            for name, values in columns.items()
            for opponent, total in enumerate(np.bincount(met, values, len(self._specs)))
        }

    def note(self, metrics: Mapping[str, float]) -> dict[str, float]:
        """Takes in an update's `tally`, and returns the `metrics` with means in place of sums."""
        means, total = dict(metrics), sum(metrics[f"{it}/share"] for it in self._prefixes)
        for opponent, prefix in enumerate(self._prefixes):
            lead, wins, pairs = (
                means.pop(f"{prefix}/{it}") for it in ("lead", "win_rate", "share")
            )
            means[f"{prefix}/share"] = pairs and pairs / total
            if pairs:
                means |= {f"{prefix}/lead": lead / pairs, f"{prefix}/win_rate": wins / pairs}
                self.win_rates[opponent] += _STEP * (wins / pairs - self.win_rates[opponent])
        return means

    def prioritised(self, shares: Mapping[str, float], exponent: float) -> Floats:
        """[share] The `shares`, with those of the opponents times (1 - win rate) ** `exponent`.

        This is prioritised fictitious self-play. Self-play keeps its share of the tables.
        """
        result = np.array(list(shares.values()))
        is_other = np.array([spec != SELF for spec in shares])
        if exponent and is_other.any():
            usual = result[is_other]
            losing = 1 - self.win_rates[[self._specs.index(it) for it in shares if it != SELF]]
            weights = usual * (losing / losing.max()) ** exponent
            result[is_other] = _FLOOR * usual + (1 - _FLOOR) * usual.sum() * weights / weights.sum()
        return result
