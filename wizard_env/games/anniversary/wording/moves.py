"""The special cards' decisions and moves in brief, with cards by their short names."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from wizard_env.cards import DECLARE, GIVE, NO_BID, PASS, SHIFT, TAKE
from wizard_env.games.base.wording.moves import BaseWording
from wizard_env.view import View


class AnniversaryWording(BaseWording):
    tasks: ClassVar[Mapping[int, str]] = {
        **BaseWording.tasks,
        DECLARE: "declare the card",
        PASS: "pass a card to the left",
        SHIFT: "move the bid by one",
        GIVE: "put a card into the trick",
        TAKE: "take a card from the trick",
    }

    def deed(self, before: View, action: str, after: View, names: Sequence[str]) -> str:
        phase, mover, cards = before.phase[0], before.to_act[0], before.rules.vocabulary.cards
        if phase == DECLARE:
            return f"declares the {cards[before.history[0, before.plays[0]]]} {action}"
        deeds = {
            PASS: f"passes {action if mover == before.seat[0] else 'a card'}",
            SHIFT: f"moves the {'bid in secret' if after.bids[0, mover] == NO_BID else action}",
            GIVE: f"puts {action} into the trick",
            TAKE: f"takes {action} from the trick",
        }
        return deeds.get(phase) or super().deed(before, action, after, names)

    def on_dealing(self, view: View, names: Sequence[str]) -> list[str]:
        """Only the Werewolf can have caused a remark so early."""
        return view.remarks(0, names)
