"""Extreme's decisions, seals and penalties, explained to a person at the table."""

from collections.abc import Mapping
from typing import cast

from wizard_env.cards import BID, NO_BID, PLAY, RETURN
from wizard_env.games.extreme.cards import BLACK, RED, SEALS, SUITS, VOCABULARY, WHITE
from wizard_env.games.extreme.scoring import points, seal_costs
from wizard_env.games.extreme.view import ExtremeView
from wizard_env.games.extreme.wording.robberies import tell_losses
from wizard_env.games.extreme.wording.rulebook import (
    SEAL_WORDS,
    black_wizard_note,
    rulebook,
    seal_note,
)
from wizard_env.games.guide import (
    Choice,
    Explainer,
    Explanation,
    Guide,
    Pile,
    Rulebook,
    card_choice,
    explain_following,
)
from wizard_env.games.phrases import Seats, capitalized, listed, sentences
from wizard_env.rules import Rules
from wizard_env.support.arrays import Ints
from wizard_env.support.text import counted
from wizard_env.view import View


class ExtremeGuide(Guide):
    examples = "red, done, r7, red 7"

    def explainers(self) -> Mapping[int, Explainer]:
        return {BID: _explain_seals, PLAY: _explain_play, RETURN: _explain_return}

    def choice(self, view: View, action: str, seats: Seats) -> Choice:
        match action.split():
            case ["done"]:
                if count := _seals(view)[view.seat[0]].sum():
                    return Choice(f"Confirm {counted(count, 'seal')}", "no more seals")
                note = "With no seals, you predict that you will win no trick."
                return Choice("Take no seals", "no seals", note=note, confirm="take no seals")
            case ["black", "wizard"]:
                note, words = black_wizard_note(view.rules), "the Black Wizard"
                return Choice("Black Wizard", words, note=note, confirm=f"take {words}")
            case ["seal", seal, "from", places]:
                source = f"from {seats.name(_robbed(view, places))}"
                return Choice(source, f"a {_colour(seal)} seal {source}", emblem=seal)
            case ["seal" | "return", seal]:
                return Choice(_colour(seal), f"a {_colour(seal)} seal", emblem=seal)
        return card_choice(view.rules, action)

    def refusal(self, view: View, action: str) -> str:
        phase, full = view.phase[0], _seals(view)[view.seat[0]].sum() == view.hand_size[0]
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
                held = _seals(view)[view.seat[0], SEALS.index(seal)]
                return "it does not fit this trick" if held else "you don't hold it"
        return super().refusal(view, action)

    def piles(self, view: View) -> list[Pile]:
        if view.phase[0] != BID or not view.legal.any():
            return []
        legal, middle = VOCABULARY.legal_names(view.legal[0]), cast(ExtremeView, view).middle[0]
        piles = []
        for seal, letter in enumerate(SUITS):
            action, colour = f"seal {letter}", SEAL_WORDS[seal]
            robberies = [name for name in legal if name.startswith(f"{action} from")]
            supply, note = f"{middle[seal]} left", seal_note(view.rules, seal)
            if robberies:
                gets = "gets a white seal" if middle[WHITE] else "gets nothing, as no white is left"
                supply = "run out"
                note = (
                    f"{capitalized(colour)} has run out: any more come from a player, who {gets}."
                )
            piles.append(Pile(action, robberies, colour, letter, supply, note))
        return piles

    def move(self, before: View, action: str, after: View, seats: Seats) -> str:
        mover, words = int(before.to_act[0]), self.choice(before, action, seats).words
        match action.split():
            case ["done"]:
                held = _seals_in_words(_seals(after)[mover])
                return f"{seats.does(mover, 'settle')} on {held}."
            case ["black", "wizard"]:
                return f"{seats.does(mover, 'take')} {words}, and so no seals."
            case ["seal", _, "from", places]:
                robbed = _robbed(before, places)
                paid = _seals(after)[robbed, WHITE] > _seals(before)[robbed, WHITE]
                gets = "a white seal for it" if paid else "nothing, as no white seal is left"
                return f"{seats.does(mover, 'take')} {words}. {seats.does(robbed, 'get')} {gets}."
            case ["seal", _]:
                return f"{seats.does(mover, 'take')} {words}."
            case ["return", _]:
                return f"{seats.does(mover, 'give')} back {words}."
        return f"{seats.does(mover, 'play')} {words}."

    def trick(self, before: View, after: View, top: int, seats: Seats) -> str:
        outcome = super().trick(before, after, top, seats)
        if after.phase[0] == RETURN:
            return outcome
        if _black_wizard(after) == top:
            return f"{outcome} The Black Wizard pays nothing for it."
        if _seals(after)[top, BLACK] == _seals(before)[top, BLACK]:
            return f"{outcome} No seal fits, but the black ones are gone, so it costs nothing."
        gets, cost = seats.does(top, "get", opening=False), seal_costs(after.rules)[BLACK]
        return f"{outcome} No seal fits, so {gets} a black seal, which costs {cost}."

    def notes(self, view: View, seats: Seats) -> list[str]:
        if view.plays[0] >= view.rules.players:
            return []
        notes, holder = tell_losses(cast(ExtremeView, view), seats), _black_wizard(view)
        if holder is not None and holder != view.seat[0]:
            notes.append(
                f"{seats.does(holder, 'hold')} the Black Wizard, which has no seals and gains "
                "from the others' black ones."
            )
        return notes

    def bid(self, view: View, seat: int) -> str:
        seals = _seals(view)[seat]
        if _black_wizard(view) == seat:
            return "Black Wizard"
        return _seals_in_words(seals) + " yet" * int(
            view.bids[0, seat] == NO_BID and not seals.any()
        )

    def supply(self, view: View) -> str:
        free = ", and the Black Wizard" * (_black_wizard(view) is None)
        return f"Spare in the middle: {_seals_in_words(cast(ExtremeView, view).middle[0])}{free}."

    def all_bids(self, view: View) -> tuple[str, str]:
        taken = cast(ExtremeView, view).predicted[0].sum()
        return "Seals taken", f"{taken} for {counted(view.hand_size[0], 'trick')}"

    def result(self, end: View, seat: int) -> str:
        seals = _seals(end)
        if _black_wizard(end) == seat:
            return f"Black Wizard, others got {seals[:, BLACK].sum()} black"
        return f"{_seals_in_words(seals[seat])} left"

    def rulebook(self, rules: Rules) -> Rulebook:
        return rulebook(rules)


def _explain_seals(view: View, seats: Seats) -> Explanation:
    costs = seal_costs(view.rules)
    why = (
        "Take a seal for each trick that you expect to win in that colour. Each one left over "
        f"costs {costs[RED]}. A trick that no seal fits brings a black seal, which costs "
        f"{costs[BLACK]}."
    )
    return Explanation("seals", "take seals", why)


def _explain_play(view: View, seats: Seats) -> Explanation:
    kind, cause = explain_following(view)
    table, me = cast(ExtremeView, view), view.seat[0]
    if _black_wizard(view) == me:
        cost = -points(table.seals, table.black_wizard, view.rules)[0, me]
        stake = f"Your Black Wizard now costs {cost}" + (
            ", and 1 less for each black seal that others get." if cost else "."
        )
        return Explanation(f"{kind} as the Black Wizard", "play", sentences(cause, stake))
    price = f"brings a black seal, which costs {seal_costs(view.rules)[BLACK]}"
    if not table.middle[0, BLACK]:
        price = "costs nothing, as the black seals are gone"
    if table.seals[0, me, :BLACK].any():
        stake = f"Win tricks that fit your seals, to be rid of them. Any other trick {price}."
    else:
        stake = f"You have no seal to give back, so a trick {price}."
    return Explanation(kind, "play", sentences(cause, stake))


def _explain_return(view: View, seats: Seats) -> Explanation:
    led, best = SEAL_WORDS[view.follow[0]], VOCABULARY.cards[view.best[0]]
    costs = seal_costs(view.rules)
    trumped = " with red" * int(best[0] == SUITS[RED] and view.follow[0] != RED)
    why = (
        f"You won a {led} trick{trumped}, so you give back one seal that fits it. At the round's "
        f"end each coloured seal that you still hold costs {costs[RED]}, and each white one "
        f"{costs[WHITE]}."
    )
    return Explanation("return", "give back a seal", why)


def _seals(view: View) -> Ints:
    """[seat, seal] the seals held."""
    return cast(ExtremeView, view).seals[0]


def _black_wizard(view: View) -> int | None:
    return view.details(0)["black_wizard"]


def _robbed(view: View, places: str) -> int:
    """The seat that many places to the left of the seat to act."""
    return int(view.to_act[0] + int(places)) % view.rules.players


def _colour(seal: str) -> str:
    return SEAL_WORDS[SEALS.index(seal)]


def _seals_in_words(counts: Ints) -> str:
    """`[seal]` counts as in "2 red and 1 white seal"."""
    held = [(count, colour) for count, colour in zip(counts, SEAL_WORDS, strict=True) if count]
    if not held:
        return "no seals"
    noun = "seal" if held[-1][0] == 1 else "seals"
    return f"{listed([f'{count} {colour}' for count, colour in held])} {noun}"
