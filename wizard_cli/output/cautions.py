"""Sentences that a reader must see before trusting a contest's figures."""

from collections.abc import Mapping

import pandas as pd

from wizard_agents.arena import Results
from wizard_env.support.text import counted

_CHECKPOINTS = (
    "This compares checkpoints, not methods: another training seed may rank them otherwise. "
    "To compare methods, train several seeds of each with `wizard sweep`."
)


def about(*contests: Results) -> list[str]:
    """All cautions about a contest, or about its several conditions together."""
    answers = pd.concat(results.answers() for results in contests).groupby("bot", sort=False).sum()
    lines = about_answers(answers.to_dict("index"))
    return lines + [_CHECKPOINTS] * (len(contests[0].settings.get("trained", ())) > 1)


def about_answers(answers: Mapping[str, Mapping[str, int]]) -> list[str]:
    """The cautions about users' bots, from their rows of `Results.answers` by name."""
    lines = []
    for name, counts in answers.items():
        if counts["differed"]:
            lines.append(
                f"Warning: {name} failed the spot check. A fresh copy answered "
                f"{counts['differed']:,} of {counted(counts['rechecked'], 'decision')} "
                "differently, so it keeps something between calls, looks across tables, or draws "
                "its own random numbers. On duplicate deals, the first two can show it the others' "
                "cards, so these figures may not measure skill. "
                "Make it a `Player`, or play with --sealed."
            )
        elif counts["unchecked"]:
            lines.append(
                f"{name} could not be spot-checked, as no fresh copy of it would run. If it keeps "
                "anything between calls, make it a `Player`, or play with --sealed."
            )
        if counts["illegal"]:
            lines.append(
                f"{name} gave {counted(counts['illegal'], 'illegal answer')} in "
                f"{counted(counts['decisions'], 'decision')}: {counts['retried']:,} asked again, "
                f"and {counts['replaced']:,} replaced by a random legal move."
            )
    return lines
