"""Extreme in words: its decisions, seals and penalties, and its rules with the costs in force."""

# This guide is only ever given Extreme's views, so its methods ask for those.
# mypy: disable-error-code="override, dict-item"

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from wizard_env.cards import BID, NO_BID, PLAY, RETURN
from wizard_env.games.extreme import game
from wizard_env.games.extreme.game import BLACK, RED, SEALS, SUITS, VOCABULARY, WHITE, seal_costs
from wizard_env.games.extreme.observation import ExtremeView
from wizard_env.rules import Rules
from wizard_env.support.arrays import Ints
from wizard_env.support.text import counted
from wizard_env.text import guide
from wizard_env.text.guide import Choice, Explainer, Explanation, Guide, Paragraph, Pile, Rulebook
from wizard_env.text.phrases import Seats, capitalized, listed, sentences

_SEAL_WORDS = (*VOCABULARY.suits.words, *SEALS[WHITE:])  # [seal] its colour
_COLOUR = dict(zip(SEALS, _SEAL_WORDS, strict=True))  # the same by its name


class ExtremeGuide(Guide):
    examples = "red, done, r7, red 7"
    tasks: ClassVar[Mapping[int, str]] = {BID: "take seals", PLAY: "play", RETURN: "return a seal"}
    about_bids = "A bid is the number of seals taken, and is made if the round brings no penalty."
    pieces = "seals", "middle", "black_wizard"
    last_bid_action = "done"

    # Decisions

    def explainers(self) -> Mapping[int, Explainer]:
        return {BID: self._explain_seals, PLAY: self._explain_play, RETURN: self._explain_return}

    def _explain_seals(self, view: ExtremeView, seats: Seats) -> Explanation:
        costs = seal_costs(view.rules)
        why = (
            "Take a seal for each trick that you expect to win in that colour. Each one left over "
            f"costs {costs[RED]}. A trick that no seal fits brings a black seal, which costs "
            f"{costs[BLACK]}."
        )
        return Explanation("seals", "take seals", why)

    def _explain_play(self, view: ExtremeView, seats: Seats) -> Explanation:
        kind, cause = guide.explain_following(view)
        me = view.seat[0]
        if _black_wizard(view) == me:
            cost = -game.points(view.seals, view.black_wizard, view.rules)[0, me]
            less = ", and 1 less for each black seal that others get" if cost else ""
            stake = f"Your Black Wizard now costs {cost}{less}."
            return Explanation(f"{kind} as the Black Wizard", "play", sentences(cause, stake))
        price = f"brings a black seal, which costs {seal_costs(view.rules)[BLACK]}"
        if not view.middle[0, BLACK]:
            price = "costs nothing, as the black seals are gone"
        if view.seals[0, me, :BLACK].any():
            stake = f"Win tricks that fit your seals, to be rid of them. Any other trick {price}."
        else:
            stake = f"You have no seal to give back, so a trick {price}."
        return Explanation(kind, "play", sentences(cause, stake))

    def _explain_return(self, view: ExtremeView, seats: Seats) -> Explanation:
        led, best = _SEAL_WORDS[view.follow[0]], VOCABULARY.cards[view.best[0]]
        costs = seal_costs(view.rules)
        trumped = " with red" * int(best[0] == SUITS[RED] and view.follow[0] != RED)
        why = (
            f"You won a {led} trick{trumped}, so you give back one seal that fits it. At the "
            f"round's end each coloured seal that you still hold costs {costs[RED]}, and each "
            f"white one {costs[WHITE]}."
        )
        return Explanation("return", "give back a seal", why)

    def choice(self, view: ExtremeView, action: str, seats: Seats) -> Choice:
        match action.split():
            case ["done"]:
                if count := view.seals[0, view.seat[0]].sum():
                    return Choice(f"Confirm {counted(count, 'seal')}", "no more seals")
                note = "With no seals, you predict that you will win no trick."
                return Choice("Take no seals", "no seals", note=note, confirm="take no seals")
            case ["black", "wizard"]:
                note, words = _black_wizard_note(view.rules), "the Black Wizard"
                return Choice("Black Wizard", words, note=note, confirm=f"take {words}")
            case ["seal", seal, "from", places]:
                source = f"from {seats.name(_robbed(view, places))}"
                return Choice(source, f"a {_COLOUR[seal]} seal {source}", emblem=seal)
            case ["seal" | "return", seal]:
                return Choice(_COLOUR[seal], f"a {_COLOUR[seal]} seal", emblem=seal)
        return super().choice(view, action, seats)

    def refusal(self, view: ExtremeView, action: str) -> str:
        phase, full = view.phase[0], view.seals[0, view.seat[0]].sum() == view.hand_size[0]
        match action.split():
            case ["black", "wizard"] if phase == BID:
                free = _black_wizard(view) is None
                return "it goes with no seals" if free else "another player has it"
            case ["seal", *_] if phase == BID and full:
                return "you have a seal for every trick"
            case ["seal", _] if phase == BID:
                return "none is left, and no other player holds one"
            case ["seal", *_] if phase == BID:
                return "the colour must have run out, and that player must hold one"
            case ["return", seal] if phase == RETURN:
                held = view.seals[0, view.seat[0], SEALS.index(seal)]
                return "it does not fit this trick" if held else "you don't hold it"
        return super().refusal(view, action)

    def piles(self, view: ExtremeView) -> list[Pile]:
        if view.phase[0] != BID or not view.legal.any():
            return []
        legal, middle = VOCABULARY.legal_names(view.legal[0]), view.middle[0]
        piles = []
        for seal, letter in enumerate(SUITS):
            action, colour = f"seal {letter}", _SEAL_WORDS[seal]
            robberies = [name for name in legal if name.startswith(f"{action} from")]
            supply, note = f"{middle[seal]} left", _seal_note(view.rules, seal)
            if robberies:
                gets = "gets a white seal" if middle[WHITE] else "gets nothing, as no white is left"
                supply = "run out"
                note = f"{colour.title()} has run out: any more come from a player, who {gets}."
            piles.append(Pile(action, robberies, colour, letter, supply, note))
        return piles

    # What has happened

    def move(self, before: ExtremeView, action: str, after: ExtremeView, seats: Seats) -> str:
        mover, words = int(before.to_act[0]), self.choice(before, action, seats).words
        match action.split():
            case ["done"]:
                held = _seals_in_words(after.seals[0, mover])
                return f"{seats.does(mover, 'settle')} on {held}."
            case ["black", "wizard"]:
                return f"{seats.does(mover, 'take')} {words}, and so no seals."
            case ["seal", _, "from", places]:
                robbed = _robbed(before, places)
                paid = after.seals[0, robbed, WHITE] > before.seals[0, robbed, WHITE]
                gets = "a white seal for it" if paid else "nothing, as no white seal is left"
                return f"{seats.does(mover, 'take')} {words}. {seats.does(robbed, 'get')} {gets}."
            case ["seal", _]:
                return f"{seats.does(mover, 'take')} {words}."
            case ["return", _]:
                return f"{seats.does(mover, 'give')} back {words}."
        return f"{seats.does(mover, 'play')} {words}."

    def trick(self, before: ExtremeView, after: ExtremeView, top: int, seats: Seats) -> str:
        outcome = super().trick(before, after, top, seats)
        if after.phase[0] == RETURN:
            return outcome
        if _black_wizard(after) == top:
            return f"{outcome} The Black Wizard pays nothing for it."
        if after.seals[0, top, BLACK] == before.seals[0, top, BLACK]:
            return f"{outcome} No seal fits, but the black ones are gone, so it costs nothing."
        gets, cost = seats.does(top, "get", opening=False), seal_costs(after.rules)[BLACK]
        return f"{outcome} No seal fits, so {gets} a black seal, which costs {cost}."

    def notes(self, view: ExtremeView, seats: Seats) -> list[str]:
        if view.plays[0] >= view.rules.players:
            return []
        notes, holder = _tell_losses(view, seats), _black_wizard(view)
        if holder is not None and holder != view.seat[0]:
            notes.append(
                f"{seats.does(holder, 'hold')} the Black Wizard, which has no seals and gains from "
                "the others' black ones."
            )
        return notes

    def bid(self, view: ExtremeView, seat: int) -> str:
        seals = view.seals[0, seat]
        if _black_wizard(view) == seat:
            return "Black Wizard"
        to_come = view.bids[0, seat] == NO_BID and not seals.any()
        return "no seals yet" if to_come else _seals_in_words(seals)

    def supply(self, view: ExtremeView) -> str:
        free = ", and the Black Wizard" * (_black_wizard(view) is None)
        return f"Spare in the middle: {_seals_in_words(view.middle[0])}{free}."

    def all_bids(self, view: ExtremeView) -> tuple[str, str]:
        taken = view.predicted[0].sum()
        return "Seals taken", f"{taken} for {counted(view.hand_size[0], 'trick')}"

    def result(self, end: ExtremeView, seat: int) -> str:
        seals = end.seals[0]
        if _black_wizard(end) == seat:
            return f"Black Wizard, others got {seals[:, BLACK].sum()} black"
        return f"{_seals_in_words(seals[seat])} left"

    # In brief

    def deed(
        self, before: ExtremeView, action: str, after: ExtremeView, names: Sequence[str]
    ) -> str:
        match action.split():
            case ["done"]:
                return "takes no more seals"
            case ["black", "wizard"]:
                return "takes the Black Wizard"
            case ["seal", suit]:
                return f"takes a seal: {suit}"
            case ["seal", suit, "from", places]:
                return f"takes a seal: {suit} from {names[_robbed(before, places)]}"
            case ["return", seal]:
                return f"returns a seal: {seal}"
        return f"plays {action}"

    def remarks(self, view: ExtremeView, names: Sequence[str]) -> list[str]:
        facts = view.details(0)
        held = zip(names, facts["seals"], strict=True)
        lines = [f"{name}'s seals: {' '.join(seals)}" for name, seals in held if seals]
        if facts["black_wizard"] is not None:
            lines.append(f"{names[facts['black_wizard']]} has the Black Wizard.")
        middle = (f"{n} {seal}" for seal, n in zip(SEALS, view.middle[0], strict=True))
        return [*lines, f"In the middle: {', '.join(middle)}"]

    def on_standing(self, view: ExtremeView, names: Sequence[str]) -> list[str]:
        return self.remarks(view, names)[:-1]  # the last remark is about the middle

    def legend(self, view: ExtremeView, names: Sequence[str]) -> str:
        if not any(" from " in name for name in view.rules.vocabulary.legal_names(view.legal[0])):
            return ""
        left = [*names[view.seat[0] + 1 :], *names[: view.seat[0]]]
        return ", ".join(f"from {places} is {name}" for places, name in enumerate(left, 1))

    # The rules

    def rulebook(self, rules: Rules) -> Rulebook:
        aim = (
            "Predict the colours of the tricks that you will win, and avoid all other tricks. "
            "Mistakes cost points, so the total nearest to 0 after "
            f"{counted(len(rules.hand_sizes), 'round')} wins."
        )
        taking = (
            "From the dealer's left, everyone takes a seal for each trick that they expect to win, "
            "or none, or the Black Wizard if it is free. A colour that has run out is taken from "
            "another player, who gets a white seal for it while any is left."
        )
        playing = (
            "The player to the dealer's left leads first, and later the winner of each trick. "
            "Everyone must follow the colour led if they can. Red is always trump: the highest red "
            "card takes the trick, or else the highest of the colour led."
        )
        returning = (
            "The winner gives back one seal that fits the trick, or else gets a black seal while "
            "any is left."
        )
        seals = [Paragraph(_seal_note(rules, seal), emblem=name) for seal, name in enumerate(SEALS)]
        return {
            "The aim": [Paragraph(aim)],
            "Taking seals": [Paragraph(taking)],
            "A trick": [Paragraph(playing), Paragraph(returning)],
            "The seals": [*seals, Paragraph(f"{_black_wizard_note(rules)} It never earns points.")],
        }

    def piece_notes(self, rules: Rules) -> dict[str, str]:
        notes = {name: _seal_note(rules, seal) for seal, name in enumerate(SEALS)}
        return notes | {"black wizard": _black_wizard_note(rules)}


def _seal_note(rules: Rules, seal: int) -> str:
    """What a seal predicts, and what it costs."""
    colour, cost = _SEAL_WORDS[seal], seal_costs(rules)[seal]
    if seal == BLACK:
        return f"A black seal comes with a trick that none of your seals fits. It costs {cost}."
    fits = {RED: "predicts a trick that you win with a red card", WHITE: "fits any trick"}
    meaning = fits.get(seal, f"predicts a trick that you win when {colour} is led")
    return f"A {colour} seal {meaning}. It costs {cost} if it is left over."


def _black_wizard_note(rules: Rules) -> str:
    return (
        "The Black Wizard takes no seals, and pays for no trick. It costs "
        f"{rules.black_wizard}, less 1 for each black seal that the others get."
    )


def _tell_losses(view: ExtremeView, seats: Seats) -> list[str]:
    """Sentences on the seals taken from the view's seat. They hold until one is given back."""
    me = int(view.seat[0])
    lost = np.zeros_like(view.seals[0, me])
    lost[:WHITE] = view.predicted[0, me] - view.seals[0, me, :WHITE]
    if not lost.any():
        return []
    whites = view.seals[0, me, WHITE]
    paid = f"got {counted(whites, 'white seal')}" if whites else "no white seal was left"
    robbed = f"{seats.name(me)} lost {_seals_in_words(lost)} in the bidding, and {paid}."
    fits = ["A white seal fits any trick."] if whites else []
    return [capitalized(robbed) if me == seats.you else robbed, *fits]


def _black_wizard(view: ExtremeView) -> int | None:
    return view.details(0)["black_wizard"]


def _robbed(view: ExtremeView, places: str) -> int:
    """The seat that many places to the left of the seat to act."""
    return int(view.to_act[0] + int(places)) % view.rules.players


def _seals_in_words(counts: Ints) -> str:
    """`[seal]` counts as in "2 red and 1 white seal"."""
    held = [(count, colour) for count, colour in zip(counts, _SEAL_WORDS, strict=True) if count]
    if not held:
        return "no seals"
    noun = "seal" if held[-1][0] == 1 else "seals"
    return f"{listed([f'{count} {colour}' for count, colour in held])} {noun}"
