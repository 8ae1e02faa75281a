"""What follows from the options `edition`, `specials` and `cloud`."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from wizard_env.games.anniversary.cards import EDITIONS, SPECIALS
from wizard_env.games.base import options as base
from wizard_env.rules import Rules
from wizard_env.support.arrays import Ints
from wizard_env.support.checks import check_choice
from wizard_env.support.errors import WizardError


def read_options(rules: Rules) -> dict[str, Any]:
    """`specials` as lower-case names in the cards' order, however they were listed."""
    listed: Any = [rules.specials] if isinstance(rules.specials, str) else rules.specials
    if not isinstance(listed, Iterable) or isinstance(listed, Mapping):
        raise WizardError(f"specials are a list of names, such as ['bomb'], not {listed!r}")
    names = [word for entry in listed for word in re.findall(r"[^\s,]+", str(entry).lower())]
    known = [name.lower() for name in SPECIALS]
    for name in names:
        check_choice("special card", name, known)
    return {"specials": tuple(name for name in known if name in names)}


def special_cards(rules: Rules) -> tuple[str, ...]:
    """The names of the special cards in the deck."""
    return tuple(map(str.title, rules.specials)) or EDITIONS.get(rules.edition, ())


def cloud_at_once(rules: Rules) -> bool:
    """Whether the Cloud moves a bid right after its trick, and not at the round's end."""
    return rules.edition == "30" if rules.cloud == "edition" else rules.cloud == "at_once"


def title(rules: Rules) -> str:
    if rules.specials:
        return f"the game with {', '.join(special_cards(rules))}"
    return f"the {rules.edition}-year edition"


def deck(rules: Rules) -> Ints:
    """[card] the copies of each card."""
    added = special_cards(rules)
    return np.array([*base.deck(rules), *(name in added for name in SPECIALS)], np.int8)


def lacks_the_cloud(rules: Rules) -> str:
    return f"cloud={rules.cloud!r} needs the Cloud, which {rules.title} lacks"


def check(rules: Rules) -> None:
    """Refuses options that do not go together."""
    added = special_cards(rules)
    if rules.cloud != "edition" and "Cloud" not in added:
        raise WizardError(lacks_the_cloud(rules))
    if ("Dragon" in added) != ("Fairy" in added):
        raise WizardError("the Dragon and the Fairy go together: use both or neither")
    if rules.clairvoyance or rules.schedule == "maximus":
        option = "clairvoyance" if rules.clairvoyance else "the Maximus schedule"
        raise WizardError(f"special cards conflict with {option}")
    base.check(rules)
