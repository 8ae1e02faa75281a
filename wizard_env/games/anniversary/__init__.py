"""The 20-, 25- and 30-year editions: the base game with special cards."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from wizard_env.games.anniversary import game as play
from wizard_env.games.anniversary import observation
from wizard_env.games.anniversary.game import SPECIALS, special_cards
from wizard_env.games.anniversary.guide import AnniversaryGuide
from wizard_env.games.base import BaseSpec
from wizard_env.rules import Rules
from wizard_env.support.arrays import Ints
from wizard_env.support.errors import WizardError, check_choice


class AnniversarySpec(BaseSpec):
    """The rounds are those of the base game, as the special cards add none."""

    name, label = "anniversary", "the anniversary editions"
    options, supports = ("specials", "cloud"), ()
    vocabulary, guide = play.VOCABULARY, AnniversaryGuide()
    state, game, view = play.AnniversaryState, play.AnniversaryGame, observation.AnniversaryView
    layout, observe = observation.LAYOUT, staticmethod(observation.observe)

    def is_chosen(self, rules: Rules) -> bool:
        return bool(special_cards(rules))

    def highest_bid(self, rules: Rules, hand_size: int) -> int:
        added = special_cards(rules)
        return hand_size + ("Cloud" in added) * (play.MOST_REPEATS if "Witch" in added else 1)

    def needs_spare(self, cards: Collection[str | None]) -> bool:
        return "Vampire" in cards and "Werewolf" in cards

    def read_options(self, rules: Rules) -> dict[str, Any]:
        """`specials` as lower-case names in the cards' order, however they were listed."""
        listed: Any = [rules.specials] if isinstance(rules.specials, str) else rules.specials
        if not isinstance(listed, Iterable) or isinstance(listed, Mapping):
            raise WizardError(f"specials are a list of names, such as ['bomb'], not {listed!r}")
        names = [word for entry in listed for word in re.findall(r"[^\s,]+", str(entry).lower())]
        known = [name.lower() for name in SPECIALS]
        for name in names:
            check_choice("special card", name, known)
        return {"specials": tuple(name for name in known if name in names)}

    def title(self, rules: Rules) -> str:
        if rules.specials:
            return f"the game with {', '.join(special_cards(rules))}"
        return f"the {rules.edition}-year edition"

    def deck(self, rules: Rules) -> Ints:
        added = special_cards(rules)
        return np.array([*super().deck(rules), *(name in added for name in SPECIALS)], np.int8)

    def check(self, rules: Rules) -> None:
        added = special_cards(rules)
        if rules.cloud != "edition" and "Cloud" not in added:
            raise WizardError(f"cloud={rules.cloud!r} needs the Cloud, which {rules.title} lacks")
        if ("Dragon" in added) != ("Fairy" in added):
            raise WizardError("the Dragon and the Fairy go together: use both or neither")
        if rules.clairvoyance or rules.schedule == "maximus":
            option = "clairvoyance" if rules.clairvoyance else "the Maximus schedule"
            raise WizardError(f"special cards conflict with {option}")
        super().check(rules)
