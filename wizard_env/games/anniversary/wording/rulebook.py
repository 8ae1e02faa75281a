"""What each special card does, for a new player."""

from wizard_env.games.anniversary.options import cloud_at_once, special_cards
from wizard_env.games.base.wording import rulebook as base
from wizard_env.games.guide import Paragraph, Rulebook
from wizard_env.rules import Rules

_NOTES = {
    "Dragon": "The Dragon beats every card, even a Wizard, but loses to the Fairy.",
    "Fairy": "The Fairy is lower than a Jester, but wins if the Dragon is in the trick.",
    "Bomb": "The Bomb voids its trick: nobody takes it, and whoever would have won it leads next.",
    "Werewolf": "The Werewolf is never played. Before the bids, its holder swaps it for the turned "
    "card and names trump, or no trump.",
    "Juggler": "The Juggler is a 7½ of the suit that you name. After its trick, unless that is the "
    "last, everyone passes a card to the left.",
    "Cloud": "The Cloud is a 9¾ of the suit that you name. Whoever takes its trick must move their "
    "bid up or down by one, {when}.",
    "Shapeshifter": "The Shapeshifter is a Wizard or a Jester, as you choose when you play it.",
    "Witch": "The Witch loses the trick. Then, unless it was the last, you must give up a card of "
    "your hand and take another out of that trick.",
    "Vampire": "The Vampire is a copy of the face-up card, with its effect. If that is the "
    "Werewolf, it turns and copies the next card, which also sets trump anew.",
}
_IN_GENERAL = (
    "A special card may be played at any time. When led, the Dragon acts as a Wizard, and the "
    "Fairy, the Bomb and the Witch as Jesters. When one of those three is turned there is no "
    "trump; after any other special card the dealer names it.",
    "After a trick the Juggler acts first, then the Cloud, and then the Witch. The Bomb cancels "
    "only the Cloud.",
)


def card_note(rules: Rules, card: str) -> str:
    return _NOTES[card].format(when="at once" if cloud_at_once(rules) else "at the round's end")


def rulebook(rules: Rules) -> Rulebook:
    """The special cards come first, as most players of an edition know the base game."""
    cards = [Paragraph(card_note(rules, card), card=card) for card in special_cards(rules)]
    return {"Special cards": [*cards, *map(Paragraph, _IN_GENERAL)], **base.rulebook(rules)}
