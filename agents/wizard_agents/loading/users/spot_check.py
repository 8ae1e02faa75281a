"""The spot check: does a fresh copy of a bot, which has seen no other hand, decide the same?"""

from collections import Counter
from contextlib import suppress

import numpy as np

from wizard_agents.loading.users.calls import Bot, Crash, Fault, Request, ask_again
from wizard_agents.loading.users.copies import Copies
from wizard_env import View, WizardError
from wizard_env.support.arrays import Floats, Ints

# A bot's calls may be dear, so a short contest repeats only this share of them, or this many.
_SHARE, _FEWEST = 0.05, 24


class SpotCheck:
    """Keeps a random sample of a bot's decisions, and later puts them to a fresh copy.

    Args:
        copies: Those of the bot. The fresh one starts now, before the bot has seen a card.
        size: The most decisions to ask again in each `run`.
        at_once: How many to ask in one request.
    """

    def __init__(self, copies: Copies, size: int, at_once: int) -> None:
        self._size, self._at_once, self._rules = size, at_once, copies.rules
        self._second_chances = copies.options.second_chances
        self._fresh: Bot | None = None
        with suppress(WizardError):  # An object that cannot be pickled goes unchecked.
            self._fresh = copies.fresh()
        self._start_sample()

    def _start_sample(self) -> None:
        self._kept: list[tuple[View, Floats, Ints]] = []
        self._seen, self._bar = 0, 1.0  # Only a decision whose lot is below the bar can be drawn.

    def note(self, request: Request, actions: Ints) -> None:
        """Offers the sample the bot's [table] `actions`. A negative one is passed over."""
        self._seen += len(actions)
        (rows,) = (_lots(request.noise) < self._bar).nonzero()
        rows = rows[(actions[rows] >= 0) & (request.view.legal[rows].sum(1) > 1)]
        if rows.size:
            self._kept.append((request.view.select(rows), request.noise[rows], actions[rows]))
            if sum(len(chosen) for *_, chosen in self._kept) > 2 * self._size:
                self._kept = [self._lowest(self._size)]
                self._bar = _lots(self._kept[0][1]).max()

    def run(self) -> Counter[str]:
        """Asks the sample again, and starts a new one.

        Returns:
            The decisions that were `rechecked`, those of them that `differed`, and those that
            stayed `unchecked` because no fresh copy would run.
        """
        counts = Counter[str]()
        if not self._kept:
            return counts
        view, noise, actions = self._lowest(min(self._size, max(_FEWEST, int(self._seen * _SHARE))))
        self._start_sample()
        request, starts = Request(view, noise, [], []), range(0, len(view), self._at_once)
        with suppress(WizardError):
            for rows in np.split(np.arange(len(view)), starts[1:]) if self._is_ready() else ():
                counts.update(self._compare(request.select(rows), actions[rows]))
        counts["unchecked"] = len(view) - counts["rechecked"]
        return counts

    def close(self) -> None:
        if self._fresh:
            self._fresh.close()

    def _is_ready(self) -> bool:
        if self._fresh is None or self._fresh.is_closed:
            return False
        self._fresh.describe()
        if self._rules:
            self._fresh.check(self._rules)
        return True

    def _compare(self, request: Request, actions: Ints) -> dict[str, int]:
        assert self._fresh
        try:
            answers = self._fresh.ask(request)
            for _ in range(self._second_chances):
                if answers.illegal:
                    answers = ask_again(self._fresh, request, answers)
            differed = int((answers.actions != actions).sum())
        except Crash:
            raise
        except Fault:  # It answered before, so now it misses something that it had kept.
            differed = 1
        return {"rechecked": len(actions), "differed": differed}

    def _lowest(self, count: int) -> tuple[View, Floats, Ints]:
        """The decisions with the lowest lots. Their order is a random one."""
        views, noises, chosen = zip(*self._kept, strict=True)
        noise, actions = np.concatenate(noises), np.concatenate(chosen)
        rows = _lots(noise).argsort(kind="stable")[:count]
        return View.join(views).select(rows), noise[rows], actions[rows]


def _lots(noise: Floats) -> Floats:
    """[table] a lot for each decision: the noise's low digits, which sway no bot's choice."""
    return noise * 2**20 % 1
