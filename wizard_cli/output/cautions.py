"""Sentences that a reader must see before trusting a contest's figures."""

from collections.abc import Mapping

import pandas as pd

from wizard_agents.arena import Results
from wizard_agents.hosting.calls import shortened
from wizard_env.support.text import counted

_SHOWN = 3  # rejected answers of each bot
_CHECKPOINTS = (
    "This compares checkpoints, not methods: another training seed may rank them otherwise. "
    "To compare methods, train several seeds of each with `wizard sweep`."
)


def about(*contests: Results) -> list[str]:
    """All cautions about a contest, or about its several conditions together."""
    answers = pd.concat(results.answers() for results in contests).groupby("bot", sort=False).sum()
    lines = about_answers(answers.to_dict("index"))
    rejected = pd.concat(results.rejected() for results in contests)
    for it in rejected.drop_duplicates(["bot", "answer"]).groupby("bot").head(_SHOWN).itertuples():
        where = f"In game {it.game}, round {it.round}"
        lines.append(f"{where}, {it.bot} answered {shortened(it.answer)}; legal: {it.legal}.")
    return lines + [_CHECKPOINTS] * (len(contests[0].settings.get("trained", ())) > 1)


def about_answers(answers: Mapping[str, Mapping[str, int]]) -> list[str]:
    """The cautions about users' bots, from their rows of `Results.answers` by name."""
    lines = []
    for name, counts in answers.items():
        if counts["in_process"]:
            lines.append(f"{name} ran in our process, where it was shown several hands of a deal.")
        if counts["differed"]:
            lines.append(
                f"Warning: {name} failed the spot check. A new copy answered "
                f"{counts['differed']:,} of {counted(counts['rechecked'], 'decision')} "
                "differently, so these games cannot be repeated. It draws its own random numbers, "
                "or keeps something between calls; use turn.rng, or make it a `Player`."
            )
        elif counts["unchecked"]:
            lines.append(f"{name} could not be spot-checked, as a new copy of it failed.")
        if counts["illegal"]:
            lines.append(
                f"{name} gave {counted(counts['illegal'], 'illegal answer')} in "
                f"{counted(counts['decisions'], 'decision')}: {counts['retried']:,} asked again, "
                f"and {counts['replaced']:,} replaced by a random legal move."
            )
    return lines
