"""Extreme's decisions and moves in brief, with cards by their short names."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from wizard_env.cards import BID, PLAY, RETURN
from wizard_env.games.wording import Wording
from wizard_env.view import View


class ExtremeWording(Wording):
    tasks: ClassVar[Mapping[int, str]] = {BID: "take seals", PLAY: "play", RETURN: "return a seal"}
    about_bids = "A bid is the number of seals taken, and is made if the round brings no penalty."
    pieces = "seals", "middle", "black_wizard"

    def deed(self, before: View, action: str, after: View, names: Sequence[str]) -> str:
        match action.split():
            case ["done"]:
                return "takes no more seals"
            case ["black", "wizard"]:
                return "takes the Black Wizard"
            case ["seal", suit]:
                return f"takes a seal: {suit}"
            case ["seal", suit, "from", places]:
                robbed = names[(before.to_act[0] + int(places)) % len(names)]
                return f"takes a seal: {suit} from {robbed}"
            case ["return", seal]:
                return f"returns a seal: {seal}"
        return f"plays {action}"

    def ends_bid(self, action: str) -> bool:
        return action == "done"

    def on_standing(self, view: View, names: Sequence[str]) -> list[str]:
        return view.remarks(0, names)[:-1]  # the last remark is about the middle

    def legend(self, view: View, names: Sequence[str]) -> str:
        if not any(" from " in name for name in view.rules.vocabulary.legal_names(view.legal[0])):
            return ""
        left = [*names[view.seat[0] + 1 :], *names[: view.seat[0]]]
        return ", ".join(f"from {places} is {name}" for places, name in enumerate(left, 1))
