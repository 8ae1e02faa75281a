"""The base game's rules for a new player, with the options that are in force."""

import numpy as np

from wizard_env.games.base.scoring import points
from wizard_env.games.guide import Paragraph, Rulebook
from wizard_env.games.phrases import listed, sentences
from wizard_env.rules import Rules
from wizard_env.support.text import counted

_EXACT, _EXACT_ONE, _MISSED = points(np.array([0, 1, 0]), np.array([0, 1, 1])).tolist()
SCORING = (
    f"An exact bid scores {_EXACT}, plus {_EXACT_ONE - _EXACT} a trick; "
    f"each trick over or under costs {-_MISSED}."
)
SECRET_BIDS = {
    "open": "",
    "hidden": "Bids stay secret until all have bid.",
    "delayed": "Bids stay secret until the round is over.",
}
_DEALER_BID = {
    "free": "",
    "no_even_sum": "The dealer may not make the bids add up to the number of tricks.",
    "championship": "With more than one card each, the dealer may not make the bids add up to "
    "the number of tricks.",
    "canadian": "A dealer who is alone in the lead may not make the bids add up to the number of "
    "tricks, except by bidding 0.",
}
_WIZARD = "A Wizard beats every suit, and the first Wizard beats later ones."
_JESTER = "A Jester loses to every suit. Among Jesters alone, the first wins."


def rulebook(rules: Rules) -> Rulebook:
    sizes = rules.hand_sizes
    aim = (
        "In each round, predict how many tricks you will win, and then win exactly that many. "
        f"The highest total after {counted(len(sizes), 'round')} wins."
    )
    deal = f"The cards dealt to each player, by round: {listed([str(size) for size in sizes])}."
    bids = sentences(
        "From the dealer's left, everyone bids a number of tricks.",
        _DEALER_BID[rules.dealer_bid],
        SECRET_BIDS[rules.bids],
        "In a one-card round you bid seeing every card but your own." * rules.clairvoyance,
    )
    following = (
        "The player to the dealer's left leads first, and later the winner of each trick. Everyone "
        "plays one card, and must follow the suit led if they can. The highest trump takes the "
        "trick, or else the highest card of the suit led."
    )
    book = {
        "The aim": [Paragraph(aim), Paragraph(SCORING)],
        "A round": [Paragraph(deal), Paragraph(_trump(rules)), Paragraph(bids)],
        "A trick": [Paragraph(following)],
    }
    if rules.wizards or rules.jesters:
        always = (
            "These may be played at any time. After a led Wizard there is no suit to follow; after "
            "a led Jester, the next card decides."
        )
        book["Wizards and Jesters"] = [
            *[Paragraph(_WIZARD, card="W")] * (rules.wizards > 0),
            *[Paragraph(_JESTER, card="J")] * (rules.jesters > 0),
            Paragraph(always),
        ]
    return book


def _trump(rules: Rules) -> str:
    if rules.schedule == "maximus":
        return "All cards are dealt, and each round has a fixed trump, or none."
    wizard = "the dealer names it" if rules.turned_wizard == "dealer_names" else "there is none"
    return (
        f"The next card is turned, and its suit is trump. After a Wizard {wizard}. After a Jester, "
        "or with no card left to turn, the round has no trump."
    )
