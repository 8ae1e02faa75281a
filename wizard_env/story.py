"""A game told move by move. All that a seat is told comes from its views."""

from collections.abc import Sequence

from wizard_env.cards import BID, NO_BID, NO_SEAT, PASS, SHIFT, Phase
from wizard_env.tables import Tables
from wizard_env.text import Trick, tricks_of
from wizard_env.view import View

_DEEDS = {
    Phase.TRUMP: "names {action}",
    Phase.BID: "bids {last}",
    Phase.PLAY: "plays {action}",
    Phase.DECLARE: "declares the {card} {action}",
    Phase.PASS: "passes {action}",
    Phase.SHIFT: "moves the {action}",
    Phase.GIVE: "puts {action} into the trick",
    Phase.TAKE: "takes {action} from the trick",
    Phase.RETURN: "returns a seal: {last}",
}
_SECRETS = {BID: "bids in secret", PASS: "passes a card", SHIFT: "moves the bid in secret"}
_PREDICTIONS = {"done": "takes no more seals", "black wizard": "takes the Black Wizard"}


def advance(table: Tables, action: str) -> Tables:
    """Makes a move at a single table. Returns a copy that stops if this has ended the round.

    The table itself deals on at once, so only the copy shows a round's last trick.
    """
    number, still = table.rules.vocabulary.action_number(action), table.select([0])
    table.step([number])
    state = still._game.state
    state.last_round[:] = state.round
    still.step([number])
    return still


def deed(before: View, action: str, after: View, names: Sequence[str]) -> str:
    """A move as a sentence, from one seat's views around it."""
    phase, mover = before.phase[0], before.to_act[0]
    secret_bid = before.rules.bids != "open" and after.bids[0, mover] == NO_BID
    words, trick = action.split(), tricks_of(before)[1]
    card = trick[-1][1] if trick else ""
    if mover != before.seat[0] and (phase == PASS or (phase in _SECRETS and secret_bid)):
        what = _SECRETS[phase]
    elif words[0] == "seal":
        robbed = "".join(f" from {names[(mover + int(k)) % len(names)]}" for k in words[3:])
        what = f"takes a seal: {words[1]}{robbed}"
    else:
        what = _PREDICTIONS.get(action) or _DEEDS[phase].format(
            action=action, last=words[-1], card=card
        )
    if after.turned[0] != before.turned[0]:
        what += f" and turns {after.rules.action_names[after.turned[0]]}"
    return f"{names[mover]} {what}"


def last_trick(view: View) -> tuple[Trick, int]:
    """The latest full trick, if any, and the seat whose card was on top."""
    finished, trick = tricks_of(view)
    on_top = view.to_act[0] if view.winner[0] == NO_SEAT else view.winner[0]
    return finished[-1] if finished else [], trick[0][0] if trick else int(on_top)


def ends_trick(before: View, after: View) -> bool:
    return after.plays[0] > before.plays[0] and after.plays[0] % after.rules.players == 0
