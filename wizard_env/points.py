"""What a round pays by bid and tricks: the named scorings, and a user's table or function.

`Rules` keeps a scoring as text, which is a name or a table such as "10 0/0 11". Text is hashable,
and is what a flag and a parameter of an OpenSpiel game can hold.
"""

import hashlib
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from itertools import product
from math import comb, sqrt
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from wizard_env.cards import MAX_HAND
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.errors import WizardError, check_choice

Formula: TypeAlias = Callable[[int, int], float]
if TYPE_CHECKING:
    Scoring: TypeAlias = str | Sequence[Sequence[int]] | Ints | Formula
else:
    Scoring = str  # The flags are made from this type, and a flag is text.

# Files store these names, so a formula must never change.
NAMED: dict[str, Formula] = {
    "standard": lambda bid, tricks: 20 + 10 * bid if bid == tricks else -10 * abs(bid - tricks),
    "oh_hell": lambda bid, tricks: tricks + 10 * (bid == tricks),
    "quadratic": lambda bid, tricks: 10 + tricks**2 if bid == tricks else -((bid - tricks) ** 2),
}
MAX_POINTS = np.iinfo(np.int16).max  # Score sheets and rows of results hold them in 16 bits.
_MAX_SIDE = MAX_HAND + 3  # The Cloud can raise the highest bid twice.
_WHOLE = _MAX_SIDE, MAX_HAND + 1  # the shape of a table that suits all rules


class Points:
    """A scoring as a table, and all that follows from the table alone.

    Attributes:
        table: `[bid, tricks]` the points of a round. It is read-only.
        name: The scoring's name, or for a user's table a short hash of it.
        unit: The greatest common divisor of the points, and so of all totals.
    """

    def __init__(self, text: str) -> None:
        is_named = text in NAMED
        self.table: Ints = np.array(_tabulated(NAMED[text], _WHOLE) if is_named else _rows_in(text))
        self.table.flags.writeable = False
        self.name = text if is_named else f"table-{hashlib.sha256(text.encode()).hexdigest()[:6]}"
        self.unit = int(np.gcd.reduce(self.table, None)) or 1

    def agrees_with(self, other: "Points") -> bool:
        """Whether both pay the same for all bids and tricks that both tables have."""
        bids, tricks = map(min, self.table.shape, other.table.shape)
        return np.array_equal(self.table[:bids, :tricks], other.table[:bids, :tricks])

    @cached_property
    def is_standard(self) -> bool:
        """Whether it pays as the printed rules do."""
        return self.agrees_with(points_of("standard"))

    def scale(self, hand_sizes: Sequence[int], players: int) -> float:
        """How widely the points of these rounds vary, as a multiple of the standard scoring's."""
        if self.is_standard:
            return 1
        own, standard = (
            sum(points.usual(size, players)[1] for size in hand_sizes)
            for points in (self, points_of("standard"))
        )
        is_flat = own < 1e-9
        return 1 if is_flat else float(f"{sqrt(own / standard):.2g}")

    def usual(self, hand_size: int, players: int) -> tuple[float, float]:
        """The mean and the variance of a fair player's points in one round."""
        probs = _usual_outcomes(hand_size, players)
        paid = self.table[: hand_size + 1, : hand_size + 1]
        mean = (probs * paid).sum()
        return mean, (probs * (paid - mean) ** 2).sum()

    def check_shape(self, bids: int, tricks: int) -> None:
        """Refuses a table that lacks points for up to so many `bids` and `tricks`."""
        rows, columns = self.table.shape
        if rows <= bids or columns <= tricks:
            raise WizardError(
                f"the scoring table needs a row for each bid from 0 to {bids} and a column for "
                f"each number of tricks from 0 to {tricks}, and its shape is {rows} by {columns}"
            )


points_of = lru_cache(maxsize=256)(Points)
"""The `Points` of a scoring's text, as `as_text` gives it."""


@cache
def _usual_outcomes(size: int, players: int) -> Floats:
    """[bid, tricks] rough probabilities for a player who makes about two bids in three."""
    counts, share = np.arange(size + 1), 1 / players
    bids = np.array([comb(size, n) * share**n * (1 - share) ** (size - n) for n in range(size + 1)])
    odds = 0.25 ** np.abs(counts[:, None] - counts)
    return bids[:, None] * odds / odds.sum(1, keepdims=True)


def as_text(given: Any) -> str:
    """A name, or a table as text or as rows, in the one spelling that `Rules` keeps."""
    if isinstance(given, str):
        if not re.match(r"\W*\d|(\D*\d){4}", given):  # No name has the digits of a table.
            check_choice("scoring", given, NAMED)
            return given
        text, given = given, _rows_in(given)
        if _has_labels(given, is_csv="[" not in text and bool(re.search("[,\n]", text))):
            raise WizardError(
                "the scoring table seems to have labels in its first row or column; remove them. "
                'If they are points, write the table with spaces and slashes, as in "10 1/0 11"'
            )
    if isinstance(given, list | tuple) and all(isinstance(row, list | tuple) for row in given):
        for bid, row in enumerate(given):
            if len(row) != len(given[0]):
                raise WizardError(
                    f"the scoring table's row for a bid of {bid}, {row}, has another length than "
                    f"its first row, {given[0]}"
                )
    cells = np.array([])
    with suppress(ValueError):  # Numpy refuses some ragged arrays, and makes a list of the others.
        cells = np.array(given, object)
    if cells.ndim != 2 or not 2 <= min(cells.shape) <= max(cells.shape) <= _MAX_SIDE:
        raise WizardError(
            f"a scoring is a name ({', '.join(NAMED)}), a function of the bid and the tricks, or a "
            f"table: 2 to {_MAX_SIDE} rows, one for each bid, that all have 2 to {_MAX_SIDE} "
            "points, one for each number of tricks"
        )
    rows = _tabulated(lambda bid, tricks: cells[bid, tricks], (len(cells), cells.shape[1]))
    return "/".join(" ".join(map(str, row)) for row in rows)


def name_of(given: Any) -> str:
    """The name or hash of a scoring. A function or a faulty table is shown as it is."""
    with suppress(WizardError):
        return points_of(as_text(given)).name
    return str(given)


def tabulate(formula: Formula, bids: int, tricks: int) -> str:
    """The text of a function's table, for at least so many `bids` and `tricks`."""
    formula = cache(formula)
    rows = _tabulated(formula, (bids + 1, tricks + 1))
    # With the whole table, these rules can be changed to any others. But it is no fault if the
    # function fails for hands that they never deal.
    with suppress(WizardError):
        rows = _tabulated(formula, _WHOLE)
    return as_text(rows)


def _rows_in(text: str) -> list[list[Any]]:
    """The cells of a typed table, or of CSV as spreadsheets save it."""
    text = text.lstrip("\ufeff").strip("\r\n")
    # With a line for each row, a semicolon parts the cells, as it does in much of Europe.
    lines = re.split(r"[/\])\r\n]" if "\n" in text else r"[/\]);]", text)
    lines = [re.sub(r"^[\s,]*[\[(][\s\[(]*|[\s,;]+$", "", line) for line in lines]
    rows = (re.split("[,;]", line) if re.search("[,;]", line) else line.split() for line in lines)
    return [list(map(_cell, row)) for row in rows if row]


def _cell(text: str) -> int | str:
    text = text.strip().strip('"')
    return int(text) if re.fullmatch(r"[-+]?\d{1,18}", text) else text


def _has_labels(rows: list[list[Any]], is_csv: bool) -> bool:
    """Whether a table begins with a word or a gap, or is CSV that numbers its rows or columns."""
    top, side = rows[0], [row[0] for row in rows]
    if isinstance(top[0], str) and not re.match(r"[-+]?\d*\.\d", top[0]):  # A fraction is no label.
        return True

    def counts(cells: list[Any]) -> bool:
        return len(cells) > 1 and cells == list(range(len(cells)))

    # Labels on only one side make a square table a line longer.
    one_side = counts(top) if len(side) > len(top) else len(top) > len(side) and counts(side)
    return is_csv and (one_side or (counts(top[1:]) and counts(side[1:])))


def _tabulated(formula: Formula, shape: tuple[int, int]) -> list[list[int]]:
    rows: list[list[int]] = [[] for _ in range(shape[0])]
    for bid, tricks in product(*map(range, shape)):
        case = f"bid={bid}, tricks={tricks}"
        try:
            paid: Any = formula(bid, tricks)
        except Exception as error:
            raise WizardError(f"the scoring function raised {error!r} for {case}") from error
        is_number = isinstance(paid, Real) and not isinstance(paid, bool)
        if not (is_number and -MAX_POINTS <= paid <= MAX_POINTS and paid == int(paid)):
            raise WizardError(
                f"a scoring's points must be whole numbers from -{MAX_POINTS:,} to "
                f"{MAX_POINTS:,}, not {paid!r} for {case}"
            )
        rows[bid].append(int(paid))
    return rows
