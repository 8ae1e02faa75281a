"""A game told move by move. All that a seat is told comes from its views."""

from collections.abc import Sequence

from wizard_env.cards import NO_SEAT
from wizard_env.render.text import Trick, tricks_of
from wizard_env.tables import Tables
from wizard_env.view import View


def advance(table: Tables, action: str) -> Tables:
    """Makes a move at a single table. Returns a copy that stops if this has ended the round.

    The table itself deals on at once, so only the copy shows a round's last trick.
    """
    number, still = table.rules.vocabulary.action_number(action), table.select([0])
    table.step([number])
    still.end_with_this_round()
    still.step([number])
    return still


def deed(before: View, action: str, after: View, names: Sequence[str]) -> str:
    """A move as a sentence, from one seat's views around it."""
    what = before.rules.spec.wording.deed(before, action, after, names)
    if after.turned[0] != before.turned[0]:
        what += f" and turns {after.rules.action_names[after.turned[0]]}"
    return f"{names[before.to_act[0]]} {what}"


def last_trick(view: View) -> tuple[Trick, int]:
    """The latest full trick, if any, and the seat whose card was on top."""
    finished, trick = tricks_of(view)
    on_top = view.to_act[0] if view.winner[0] == NO_SEAT else view.winner[0]
    return finished[-1] if finished else [], trick[0][0] if trick else int(on_top)


def ends_trick(before: View, after: View) -> bool:
    """Whether the move between these two views was a trick's last card."""
    return after.plays[0] > before.plays[0] and after.plays[0] % after.rules.players == 0
