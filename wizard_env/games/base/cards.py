"""The names of the cards and actions. Their numbers are public, and so in `wizard_env.cards`."""

from wizard_env import cards
from wizard_env.vocabulary import Suits, Vocabulary

SUITS = Suits(cards.SUITS, cards.SUIT_WORDS, cards.NO_SUIT)
SYNONYMS = {
    **dict.fromkeys(("wizard", "zauberer", "z"), "w"),
    **dict.fromkeys(("jester", "narr", "n"), "j"),
    **dict.fromkeys(("nt", "notrump", "keine", "keiner"), "none"),
    **dict.fromkeys(("kein", "ohne"), "no"),
    "trumpf": "trump",
}
VOCABULARY = Vocabulary(
    SUITS,
    cards.CARD_NAMES,
    cards.ACTION_NAMES[cards.CARDS :],
    "the base game, such as 'R7', 'W' or 'bid 2'",
    SYNONYMS,
    american=True,
)
