"""The base game's decisions and moves in brief, with cards by their short names."""

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from wizard_env.cards import BID, NO_BID, PLAY, TRUMP
from wizard_env.games.wording import Wording
from wizard_env.view import View


class BaseWording(Wording):
    tasks: ClassVar[Mapping[int, str]] = {TRUMP: "name trump", BID: "bid", PLAY: "play"}

    def deed(self, before: View, action: str, after: View, names: Sequence[str]) -> str:
        if before.phase[0] != BID:
            return f"{'names' if before.phase[0] == TRUMP else 'plays'} {action}"
        secret = after.bids[0, before.to_act[0]] == NO_BID
        return f"bids {'in secret' if secret else action.split()[-1]}"

    def ends_bid(self, action: str) -> bool:
        return bool(re.fullmatch(r"bid \d+", action))
