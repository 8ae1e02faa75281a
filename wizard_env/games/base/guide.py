"""The base game in words: its decisions, its moves, and its rules with the options in force."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from wizard_env.cards import BID, NO_BID, NO_CARD, NO_SUIT, PLAY, TRUMP
from wizard_env.rules import Rules
from wizard_env.support.text import counted
from wizard_env.text import guide
from wizard_env.text.guide import Choice, Explainer, Explanation, Guide, Mark, Paragraph, Rulebook
from wizard_env.text.phrases import LETTERS, Seats, capitalized, card_words, listed, sentences
from wizard_env.view import View

_SCORINGS = {
    "standard": "An exact bid scores 20, plus 10 a trick; each trick over or under costs 10.",
    "oh_hell": "Each trick scores 1, and an exact bid 10 more.",
    "quadratic": "An exact bid scores 10, plus the square of its tricks; any other bid costs the "
    "square of the tricks over or under.",
}
_SECRET_BIDS = {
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


class BaseGuide(Guide):
    examples = "2, r7, red 7, 10h, wizard"
    tasks: ClassVar[Mapping[int, str]] = {TRUMP: "name trump", BID: "bid", PLAY: "play"}
    last_bid_action = r"bid \d+"

    def explainers(self) -> Mapping[int, Explainer]:
        return {TRUMP: self._explain_trump, BID: self._explain_bid, PLAY: self._explain_play}

    def _explain_trump(self, view: View, seats: Seats) -> Explanation:
        turned = card_words(view.rules, view.rules.action_names[view.turned[0]])
        why = (
            f"{capitalized(turned)} was turned, so you choose as the dealer. "
            "The suit that you name beats the other suits in this round."
        )
        return Explanation("dealer's trump", "name trump", why)

    def _explain_bid(self, view: View, seats: Seats) -> Explanation:
        size, barred = view.hand_size[0], self.barred(view)
        blind = not view.hand[0].any()
        ask = "Will you win the trick?" if size == 1 else f"How many of {size} tricks will you win?"
        why = sentences(
            "You see every card but your own." * blind,
            ask * _exact_pays_most(view.rules),
            _SCORINGS.get(view.rules.points.name) or _exact_bids(view.rules, size),
            _SECRET_BIDS[view.rules.bids],
            *barred.values(),
        )
        kind = "barred bid" if barred else "blind bid" if blind else f"{view.rules.bids} bid"
        return Explanation(kind, "bid", why)

    def barred(self, view: View) -> dict[str, str]:
        if view.phase[0] != BID or not view.legal.any():
            return {}
        size, legal = view.hand_size[0], view.rules.vocabulary.legal_names(view.legal[0])
        role = "the dealer and the leader" if view.rules.dealer_bid == "canadian" else "the dealer"
        reason = f"the bids must not add up to {counted(size, 'trick')}"
        bids = (f"bid {number}" for number in range(size + 1))
        return {bid: f"As {role} you may not {bid}: {reason}." for bid in bids if bid not in legal}

    def _explain_play(self, view: View, seats: Seats) -> Explanation:
        held = dict.fromkeys(view.rules.vocabulary.card_names(view.hand[0]))
        suitless = [card for card in held if card.isalpha()]
        kind, cause = guide.explain_following(view, self._name_suitless(view.rules, suitless))
        wizard = (self._against_wizard(view) or "A Wizard beats every suit.") * ("W" in held)
        jester = "A Jester loses to every suit." * ("J" in held)
        return Explanation(kind, "play", sentences(cause, wizard, jester, self._stake(view)))

    def _stake(self, view: View) -> str:
        """How the seat's tricks stand against its bid."""
        me = view.seat[0]
        if not _exact_pays_most(view.rules):
            return f"You bid {view.bids[0, me]}, and have {counted(view.tricks[0, me], 'trick')}."
        missing = view.bids[0, me] - view.tricks[0, me]
        if missing > (left := view.hand[0].sum()):
            return f"You are {missing} tricks short of your bid, with only {left} to play."
        if missing > 0:
            return f"You need {counted(missing, 'more trick' if view.tricks[0, me] else 'trick')}."
        if missing == 0:
            return self._one_too_many(view)
        return f"You are {counted(-missing, 'trick')} over your bid."

    def _one_too_many(self, view: View) -> str:
        """What this trick means to a seat that has as many as it bid."""
        return "Winning this trick would put you over your bid."

    def _against_wizard(self, view: View) -> str:
        """Why a Wizard that is played now cannot take the trick, if it cannot."""
        taken = any(meaning == "W" for _, meaning in guide.trick_so_far(view))
        return "A Wizard is already in the trick, so yours would lose." * taken

    def _name_suitless(self, rules: Rules, cards: list[str]) -> str:
        return listed([card_words(rules, card) for card in cards], "or")

    def choice(self, view: View, action: str, seats: Seats) -> Choice:
        match action.split():
            case ["bid", number]:
                return Choice(number, f"a bid of {number}")
            case ["trump", letter]:
                suit = suit_word(view.rules, letter)
                return Choice(suit, f"{suit} as trump", emblem=letter)
        return super().choice(view, action, seats)

    def move(self, before: View, action: str, after: View, seats: Seats) -> str:
        verb, what = _verb_and_object(before, action, after)
        if before.phase[0] != BID:
            what = self.choice(before, action, seats).words
        return f"{seats.does(before.to_act[0], verb)} {what}."

    def deed(self, before: View, action: str, after: View, names: Sequence[str]) -> str:
        verb, what = _verb_and_object(before, action, after)
        return f"{verb}s {what}"

    def why_no_trump(self, view: View) -> str:
        if view.trump[0] != NO_SUIT:
            return ""
        if view.turned[0] == NO_CARD:
            return "fixed by round" if view.rules.schedule == "maximus" else "all cards dealt"
        turned = view.rules.vocabulary.cards[view.turned[0]]
        return f"{LETTERS.get(turned, turned)} turned"

    def bid(self, view: View, seat: int) -> str:
        if (bid := view.bids[0, seat]) != NO_BID:
            return f"bid {bid}"
        # The seats bid in turn from the dealer's left, and the first card is played after that.
        turn, due = (np.array([seat, view.to_act[0]]) - view.dealer[0] - 1) % view.rules.players
        made = turn < due if view.phase[0] == BID else view.phase[0] != TRUMP or view.played.any()
        return "secret bid" if made else "no bid yet"

    def mark(self, view: View, seat: int) -> Mark:
        if view.phase[0] == BID or view.bids[0, seat] == NO_BID:
            return ""
        won, bids = view.tricks[0, seat], self._final_bids(view, seat)
        return "met" if bids == [won] else "over" if won > max(bids) else ""

    def _final_bids(self, view: View, seat: int) -> list[int]:
        """The bids by which `seat` could be scored, if it took no further trick."""
        return [view.bids[0, seat]]

    def all_bids(self, view: View) -> tuple[str, str]:
        bids = view.bids[0]
        label, total = f"Bids for {counted(view.hand_size[0], 'trick')}", bids[bids != NO_BID].sum()
        if (bids != NO_BID).all():
            return label, f"{total} in all"
        return label, f"{total} so far" if view.rules.bids == "open" else "secret"

    def result(self, end: View, seat: int) -> str:
        return f"bid {end.bids[0, seat]}, won {end.tricks[0, seat]}"

    def scoring(self, rules: Rules, hand_size: int) -> list[str]:
        if named := _SCORINGS.get(rules.points.name):
            return [named]
        rows = rules.points.table[: rules.spec.highest_bid(rules, hand_size) + 1, : hand_size + 1]
        return [
            f"The points of a round, for winning 0 to {counted(hand_size, 'trick')}, are these.",
            *(f"After a bid of {bid}: {', '.join(map(str, row))}." for bid, row in enumerate(rows)),
        ]

    def rulebook(self, rules: Rules) -> Rulebook:
        sizes = rules.hand_sizes
        aim = (
            "In each round, predict how many tricks you will win, and then win exactly that many. "
            if _exact_pays_most(rules)
            else "In each round, you bid a number, and score by that bid and the tricks you win. "
        )
        aim += f"The highest total after {counted(len(sizes), 'round')} wins."
        deal = f"The cards dealt to each player, by round: {listed([str(size) for size in sizes])}."
        bids = sentences(
            "From the dealer's left, everyone bids a number of tricks.",
            _DEALER_BID[rules.dealer_bid],
            _SECRET_BIDS[rules.bids],
            "In a one-card round you bid seeing every card but your own." * rules.clairvoyance,
        )
        following = (
            "The player to the dealer's left leads first, and later the winner of each trick. "
            "Everyone plays one card, and must follow the suit led if they can. The highest trump "
            "takes the trick, or else the highest card of the suit led."
        )
        book = {
            "The aim": [Paragraph(aim), *map(Paragraph, self.scoring(rules, max(sizes)))],
            "A round": [Paragraph(deal), Paragraph(_trump_rule(rules)), Paragraph(bids)],
            "A trick": [Paragraph(following)],
        }
        if rules.wizards or rules.jesters:
            always = (
                "These may be played at any time. After a led Wizard there is no suit to follow; "
                "after a led Jester, the next card decides."
            )
            book["Wizards and Jesters"] = [
                *[Paragraph(_WIZARD, card="W")] * (rules.wizards > 0),
                *[Paragraph(_JESTER, card="J")] * (rules.jesters > 0),
                Paragraph(always),
            ]
        return book


def _exact_pays_most(rules: Rules) -> bool:
    """Whether it is best to win exactly as many tricks as one has bid, whatever the bid."""
    side = max(rules.hand_sizes) + 1
    table = rules.points.table[:side, :side]
    return bool((table >= table.diagonal()[:, None]).sum() == side)


def _exact_bids(rules: Rules, hand_size: int) -> str:
    """The diagonal of a user's table, since the whole would not fit beside a decision."""
    if not _exact_pays_most(rules):
        return "An exact bid need not score most; the rules list the points for each bid."
    paid = listed([str(points) for points in rules.points.table.diagonal()[: hand_size + 1]], "or")
    return f"An exact bid of 0 to {hand_size} scores {paid}; the rules list the other points."


def _verb_and_object(before: View, action: str, after: View) -> tuple[str, str]:
    """A move as far as the viewer may know it, such as "bid" and "2"."""
    if before.phase[0] != BID:
        return "name" if before.phase[0] == TRUMP else "play", action
    return "bid", "in secret" if after.bids[0, before.to_act[0]] == NO_BID else action.split()[-1]


def _trump_rule(rules: Rules) -> str:
    if rules.schedule == "maximus":
        return "All cards are dealt, and each round has a fixed trump, or none."
    wizard = "the dealer names it" if rules.turned_wizard == "dealer_names" else "there is none"
    return (
        f"The next card is turned, and its suit is trump. After a Wizard {wizard}. After a Jester, "
        "or with no card left to turn, the round has no trump."
    )


def suit_word(rules: Rules, letter: str) -> str:
    """The word for the letter of a suit, or of a Wizard or a Jester."""
    suits = rules.vocabulary.suits
    return LETTERS.get(letter) or suits.words[suits.letters.index(letter)]
