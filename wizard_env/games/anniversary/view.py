"""What a view adds in a game with special cards."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from wizard_env.cards import NO_CARD, NO_SEAT
from wizard_env.games.anniversary.cards import VOCABULARY, WEREWOLF
from wizard_env.games.anniversary.layout import LAYOUT
from wizard_env.games.anniversary.tricks import MEANING_NAMES
from wizard_env.support.arrays import Ints
from wizard_env.view import View


class AnniversaryView(View):
    """`turned` is the card that is face up now, and `best` is a meaning."""

    layout, suits = LAYOUT, VOCABULARY.suits.letters

    @cached_property
    def meanings(self) -> Ints:
        """[table, play] what each card of `history` counts as; NO_CARD until that is settled."""
        return self._field("meanings").astype(np.int64)

    @cached_property
    def plays(self) -> Ints:
        """[table] how many cards of this round have their meaning."""
        return (self._field("meanings") != NO_CARD).sum(-1, dtype=np.int8).astype(np.int64)

    @cached_property
    def first_turned(self) -> Ints:
        """[table] the card turned at the deal."""
        return self._field("first_turned")[:, 0].astype(np.int64)

    @cached_property
    def werewolf(self) -> Ints:
        """[table] the seat that took `first_turned` for the Werewolf, or NO_SEAT."""
        return self._seats("werewolf")[:, 0]

    @cached_property
    def passed(self) -> Ints:
        """[table, pass] this seat's card, or NO_CARD."""
        return self._field("passed").astype(np.int64)

    @cached_property
    def received(self) -> Ints:
        """[table, pass] the card that it got, or NO_CARD."""
        return self._field("received").astype(np.int64)

    @cached_property
    def witch(self) -> Ints:
        """[table] the seat that played the Witch, or NO_SEAT."""
        return self._seats("witch")[:, 0]

    @cached_property
    def given(self) -> Ints:
        """[table] the card that it put into the trick, or NO_CARD."""
        return self._field("given")[:, 0].astype(np.int64)

    @cached_property
    def taken(self) -> Ints:
        """[table] the card that it took out, or NO_CARD."""
        return self._field("taken")[:, 0].astype(np.int64)

    @cached_property
    def clouds(self) -> Ints:
        """[table, Cloud] the seats that won a trick with the Cloud, then NO_SEAT."""
        return self._seats("clouds")

    @cached_property
    def shifts(self) -> Ints:
        """[table, Cloud] how each moved its bid; 0 if it has yet to, or the bids are secret."""
        return self._field("shifts").astype(np.int64)

    @cached_property
    def unseen(self) -> Ints:
        """[table, card] copies that are in other hands, on their way to one, or undealt."""
        unseen = self.rules.deck - self.hand - self.played
        unseen[np.arange(len(self)), self.turned] -= 1
        unseen[:, WEREWOLF] = 0  # it is never in play
        return unseen

    def details(self, table: int) -> dict[str, Any]:
        name = VOCABULARY.card_name
        meanings = self.meanings[table][self.history[table] != NO_CARD]
        cards = ("first_turned", "given", "taken")
        seats = {key: int(getattr(self, key)[table]) for key in ("werewolf", "witch")}
        clouds = zip(self.clouds[table].tolist(), self.shifts[table].tolist(), strict=True)
        return {
            "meanings": [None if m == NO_CARD else MEANING_NAMES[m] for m in meanings],
            **{key: name(getattr(self, key)[table]) for key in cards},
            **{key: None if seat == NO_SEAT else seat for key, seat in seats.items()},
            "passed": [name(card) for card in self.passed[table] if card != NO_CARD],
            "received": [name(card) for card in self.received[table] if card != NO_CARD],
            "clouds": [(seat, shift) for seat, shift in clouds if seat != NO_SEAT],
        }

    def remarks(self, table: int, names: Sequence[str]) -> list[str]:
        facts, players, lines = self.details(table), self.rules.players, []
        if facts["werewolf"] is not None:
            lines.append(
                f"{names[facts['werewolf']]} took {facts['first_turned']} for the Werewolf."
            )
        plays = self.plays[table]
        for play in range(max(plays // players - 1, 0) * players, plays):
            if (card := self.history[table, play]) != self.meanings[table, play]:
                name = VOCABULARY.cards[card]
                meaning = facts["meanings"][play].removeprefix(f"{name} ")
                lines.append(f"The {name} counts as {meaning}.")
        for number, card in enumerate(facts["passed"]):
            got = "".join(f" and got {card}" for card in facts["received"][number : number + 1])
            lines.append(f"{names[self.seat[table]]} passed {card}{got}.")
        moved = {0: "", 1: " and moved the bid up", -1: " and moved the bid down"}
        lines += [f"{names[seat]} won the Cloud{moved[shift]}." for seat, shift in facts["clouds"]]
        if facts["given"]:
            took = f" and took {facts['taken']}" if facts["taken"] else ""
            lines.append(f"{names[facts['witch']]} gave {facts['given']}{took} with the Witch.")
        return lines
