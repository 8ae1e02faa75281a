"""What an edition changes in the rule options: the deck, the rounds, and what may combine."""

import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from wizard_env import cards
from wizard_env._types import Ints
from wizard_env.anniversary import cards as anniversary
from wizard_env.errors import WizardError, check_choice, check_int
from wizard_env.extreme import cards as extreme

if TYPE_CHECKING:
    from wizard_env.rules import Rules

Edition = Literal["base", "20", "25", "30", "extreme"]
Family = Literal["base", "anniversary", "extreme"]
CloudTiming = Literal["edition", "at_once", "round_end"]

_OF_EXTREME = ("seal_penalty", "black_wizard")
OPTIONS = ("edition", "specials", "cloud", *_OF_EXTREME)
VOCABULARIES = {
    "base": cards.VOCABULARY,
    "anniversary": anniversary.VOCABULARY,
    "extreme": extreme.VOCABULARY,
}


def family(rules: "Rules") -> Family:
    if rules.edition == "extreme":
        return "extreme"
    return "base" if rules.edition == "base" and not rules.specials else "anniversary"


def title(rules: "Rules") -> str:
    if rules.specials:
        return f"the game with {', '.join(special_cards(rules))}"
    names = {"base": "the base game", "extreme": "Wizard Extreme"}
    return names.get(rules.edition, f"the {rules.edition}-year edition")


def require_base(rules: "Rules", who: str) -> None:
    if rules.family != "base":
        raise WizardError(f"{who} is for the base game only, not for {title(rules)}")


def same_cards(first: "Rules", second: "Rules") -> bool:
    """Extreme's deck grows with the table, and still counts as one."""
    extreme_ = first.family == second.family == "extreme"
    return extreme_ or np.array_equal(first.deck, second.deck)


def special_cards(rules: "Rules") -> tuple[str, ...]:
    return tuple(map(str.title, rules.specials)) or anniversary.EDITIONS.get(rules.edition, ())


def cloud_at_once(rules: "Rules") -> bool:
    return rules.edition == "30" if rules.cloud == "edition" else rules.cloud == "at_once"


def deck(rules: "Rules", base: list[int]) -> Ints:
    """[card] copies, given those of the base game's cards."""
    if rules.family == "extreme":
        ranks = np.arange(extreme.RANKS) < extreme.RANKS_BY_PLAYERS[rules.players]
        return np.tile(ranks, len(extreme.SUITS)).astype(np.int8)
    added = special_cards(rules)
    return np.array([*base, *(name in added for name in anniversary.SPECIALS if added)], np.int8)


def schedule(rules: "Rules") -> tuple[int, ...]:
    """The edition's own standard schedule, if it has one."""
    if rules.family != "extreme":
        return ()
    return (extreme.HAND_SIZE,) * extreme.ROUNDS_BY_PLAYERS[rules.players]


def settle(rules: "Rules") -> dict[str, Any]:
    """The editions' options, each checked and in one spelling."""
    given: Any = rules.edition
    edition = str(given).lower() if isinstance(given, Integral | str) else given
    check_choice("edition", edition, get_args(Edition))
    check_choice("cloud", rules.cloud, get_args(CloudTiming))
    listed: Any = [rules.specials] if isinstance(rules.specials, str) else rules.specials
    if not isinstance(listed, Iterable) or isinstance(listed, Mapping):
        raise WizardError(f"specials are a list of names, such as ['bomb'], not {listed!r}")
    names = [word for entry in listed for word in re.findall(r"[^\s,]+", str(entry).lower())]
    known = [name.lower() for name in anniversary.SPECIALS]
    for name in names:
        check_choice("special card", name, known)
    return {
        "edition": edition,
        "specials": tuple(name for name in known if name in names),
        "seal_penalty": check_int("seal_penalty", rules.seal_penalty, 2, 3),
        "black_wizard": check_int("black_wizard", rules.black_wizard, 4, 5),
    }


def check(rules: "Rules") -> None:
    """Refuses options that do not go together."""
    changes, added = rules.changes(), special_cards(rules)
    if rules.family == "extreme":
        if rules.players not in extreme.RANKS_BY_PLAYERS:
            raise WizardError(f"Wizard Extreme is for 3 to 5 players, not {rules.players}")
        for name, value in changes.items():
            own_sizes = name == "schedule" and not isinstance(value, str)
            if name not in ("players", "edition", *_OF_EXTREME) and not own_sizes:
                raise WizardError(f"{name}={value!r} conflicts with Wizard Extreme")
        return
    for name in changes.keys() & _OF_EXTREME:
        raise WizardError(f"{name} is an option of Wizard Extreme, not of {title(rules)}")
    if "cloud" in changes and "Cloud" not in added:
        raise WizardError(f"cloud={rules.cloud!r} needs the Cloud, which {title(rules)} lacks")
    if ("Dragon" in added) != ("Fairy" in added):
        raise WizardError("the Dragon and the Fairy go together: use both or neither")
    if added and (rules.clairvoyance or changes.get("schedule") == "maximus"):
        option = "clairvoyance" if rules.clairvoyance else "the Maximus schedule"
        raise WizardError(f"special cards conflict with {option}")
