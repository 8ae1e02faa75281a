"""Who wins a trick, and which cards may be played to it."""

from wizard_env.cards import RANKS
from wizard_env.engine.tricks import Face, TrickRules, Tricks, number_faces
from wizard_env.games.base.cards import SUITS

WIZARD_FACE, JESTER_FACE = Face(None, 100), Face(None, 0)
FACES = (*number_faces(SUITS, RANKS), WIZARD_FACE, JESTER_FACE)  # by card


def _overtakes(trump: int, best: Face | None, card: Face) -> bool:
    """The first Wizard wins, or else the highest trump, or else the highest of the suit led."""
    if best is None:
        return True
    if best.suit is None or card.suit in (None, best.suit):
        return card.height > best.height
    return card.suit == trump


def _sets_suit(card: Face) -> bool:
    """The first card above a Jester decides what to follow. After a Wizard, that is nothing."""
    return card.height > JESTER_FACE.height


def _breaks_suit(follow: int, card: Face) -> bool:
    """Whoever holds the suit to follow must play it, or a card without a suit."""
    return card.suit not in (None, follow)


TRICK_RULES = TrickRules(_overtakes, _sets_suit, _breaks_suit)
TRICKS = Tricks(TRICK_RULES, SUITS, FACES)
FOLLOW_AFTER, TAKES_LEAD, overtakes = TRICKS.follow_after, TRICKS.takes_lead, TRICKS.overtakes
