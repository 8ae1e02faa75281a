"""What the Cloud has done to a bid and may still do, as far as one seat's view tells."""

from wizard_env.games.anniversary.cards import CLOUD, VAMPIRE, WEREWOLF
from wizard_env.games.guide import trick_so_far
from wizard_env.view import View

CANCELLED = "The Bomb is in the trick, so nobody takes it and no bid moves."


def in_trick(view: View, card: str) -> bool:
    """Whether a card of the trick in progress counts as `card`."""
    return any(meaning and meaning.split()[0] == card for _, meaning in trick_so_far(view))


def moves_owed(view: View, seat: int) -> int:
    """How often `seat`, whose bid the view shows, has taken the Cloud and has yet to move it."""
    return view.details(0)["clouds"].count((seat, 0))


def moved(bid: int, moves: int) -> list[int]:
    """What `bid` can become in that many moves. A bid of 0 can only go up."""
    bids = {bid}
    for _ in range(moves):
        bids = {new for old in bids for new in (old - 1, old + 1) if new >= 0}
    return sorted(bids)


def may_join_trick(view: View) -> bool:
    """Whether the seat that is to play, or a later one, might add the Cloud to the trick."""
    players, turned, unseen = view.rules.players, view.turned[0], view.unseen[0]
    to_come = view.hand[0] + unseen * (view.plays[0] % players < players - 1)
    can_be_copied = turned == CLOUD or (turned == WEREWOLF and unseen[CLOUD])
    return bool(to_come[CLOUD] or (to_come[VAMPIRE] and can_be_copied))
