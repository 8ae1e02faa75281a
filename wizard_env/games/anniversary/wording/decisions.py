"""The decisions that special cards bring, each with its cause and its consequence."""

from wizard_env.cards import NO_BID
from wizard_env.games.anniversary.cards import VAMPIRE, VOCABULARY
from wizard_env.games.anniversary.options import cloud_at_once
from wizard_env.games.anniversary.wording import clouds
from wizard_env.games.guide import Explanation
from wizard_env.games.phrases import Seats, card_words, sentences
from wizard_env.support.text import counted
from wizard_env.view import View

GIVEN_UP = "The card that you give up is lost and does nothing."
PASSED = "The card that you pass leaves your hand and does nothing now."


def werewolf_trump(view: View, seats: Seats) -> Explanation:
    got = card_words(view.rules, view.details(0)["first_turned"])
    why = (
        f"You were dealt the Werewolf, and have swapped it for the turned card, {got}. "
        "So you choose the suit that beats the others in this round, or no trump."
    )
    return Explanation("Werewolf's trump", "name trump for the Werewolf", why)


def vampire_trump(view: View, seats: Seats) -> Explanation:
    turned = card_words(view.rules, VOCABULARY.cards[view.turned[0]])
    why = (
        f"Your Vampire met the face-up Werewolf, so it turned the next card, {turned}, and copies "
        "it. The suit that you name is trump from this trick to the end of the round."
    )
    return Explanation("Vampire's trump", "name a new trump", why)


def card_to_declare(view: View) -> str:
    """The card that is being declared, which for the Vampire is the one that it copies."""
    played = view.history[0, view.plays[0]]
    return VOCABULARY.cards[view.turned[0] if played == VAMPIRE else played]


def declare(view: View, seats: Seats, against_wizard: str) -> Explanation:
    """`against_wizard` says why a Wizard cannot take this trick, if it cannot."""
    card, last = card_to_declare(view), view.hand[0].sum() == 0
    copying = f"Your Vampire copies the {card}." * int(view.history[0, view.plays[0]] == VAMPIRE)
    ask = f"name the {card}'s suit"
    if card == "Juggler":
        passing = "After this trick everyone passes a card to the left."
        effect = "Nothing is passed after the last trick." if last else passing
        why = f"The Juggler counts as a 7½ of the suit that you name. {effect}"
    elif card == "Cloud":
        when = "" if cloud_at_once(view.rules) else " at the round's end"
        moving = f"Whoever takes this trick must move their bid by one{when}."
        effect = clouds.CANCELLED if clouds.in_trick(view, "Bomb") else moving
        why = f"The Cloud counts as a 9¾ of the suit that you name. {effect}"
    else:
        ask = f"choose the {card}'s shape"
        why = f"As a Wizard the {card} beats every suit; as a Jester it loses to every suit."
        if against_wizard:
            why = f"The {card} counts as a Wizard or as a Jester. {against_wizard}"
    return Explanation(f"declare the {card}", ask, sentences(copying, why))


def neighbours(view: View) -> tuple[int, int]:
    """The seat that gets this seat's passed card, and the one whose card it gets."""
    me, players = int(view.seat[0]), view.rules.players
    return (me + 1) % players, (me - 1) % players


def pass_card(view: View, seats: Seats) -> Explanation:
    receiver, sender = map(seats.name, neighbours(view))
    why = (
        "The Juggler was in the trick, so everyone passes a card to the left, face down. "
        f"Yours goes to {receiver}, and you get one from {sender}."
    )
    return Explanation("pass", f"pass a card to {receiver}", why)


def shift(view: View, seats: Seats) -> Explanation:
    me = view.seat[0]
    bid, won, left = view.bids[0, me], view.tricks[0, me], view.hand[0].sum()
    to_come = f"with {counted(left, 'trick')} to come" if left else "and no trick is left"
    again = "You took it twice, so the new bid moves once more."
    why = sentences(
        f"You took a trick with the Cloud in it, so your bid of {bid} must move by one.",
        "A bid of 0 can only go up." * int(bid == 0),
        again if clouds.moves_owed(view, me) > 1 else "The new bid counts in place of the old.",
        f"You have won {won}, {to_come}.",
    )
    return Explanation("shift", "move your bid for the Cloud", why)


def give(view: View, seats: Seats) -> Explanation:
    why = (
        f"The trick is over, and the Witch makes you swap. {GIVEN_UP} "
        "In return you take one of the trick's other cards."
    )
    return Explanation("give", "give up a card for the Witch", why)


def take(view: View, seats: Seats) -> Explanation:
    why = (
        "The card that you take for the Witch joins your hand, to be played again. "
        "The trick's result does not change."
    )
    return Explanation("take", "take a card from the trick", why)


def bids_are_made(view: View) -> bool:
    """Trump is named before the bids, except by the Vampire. A seat always knows its own bid."""
    return bool(view.bids[0, view.seat[0]] != NO_BID)
