"""Hints and reviews. They are slow, so they return plain values that a worker process can send."""

from functools import cache
from typing import Any

import numpy as np

from wizard_agents import advice, load
from wizard_agents.advice.regrets import NoChoiceError
from wizard_env import Record, Rules, View, WizardError

_HINT_WORLDS, _REVIEW_WORLDS = 64, 24
_LISTED = 5


@cache
def strongest(rules: Rules) -> str:
    """The strongest built-in agent that can play under `rules` and does not search."""
    try:
        load("champion", rules)
    except WizardError:
        return "heuristic"
    return "champion"


def can_review(rules: Rules) -> bool:
    """Whether expected points and regret can be estimated in this game."""
    return "determinization" in rules.spec.supports


def hint(view: View) -> dict[str, Any]:
    """The best actions, as `lines` of an action and its worth in words, and a `note` on them."""
    agent = strongest(view.rules)
    if not can_review(view.rules):
        action = view.rules.action_names[load(agent).act(view, np.zeros(1))[0]]
        note = "Expected points are for the base game only."
        return {"lines": [(action, f"is what {agent} would do")], "note": note}
    table = advice.advise(view, agent, worlds=_HINT_WORLDS)
    first = table.attrs["recommended"]
    table = table.loc[[first, *table.index.drop(first)]].head(_LISTED)
    lines = [
        (row.Index, f"{row.points:+z.0f} points, give or take {row.points_high - row.points:.0f}")
        for row in table.itertuples()
    ]
    note = (
        f"Expected in this round, if {agent} plays on in every seat. The first is recommended: "
        "it is that agent's own move, unless another clearly gains more on the other players."
    )
    return {"lines": lines, "note": note}


def review(game: Record, seat: int) -> dict[str, Any]:
    """The costliest decisions of `seat` as `lines`, and a `note` on how they were judged."""
    agent = strongest(game.rules)
    try:
        table = advice.regret(game, agent, seat=seat, worlds=_REVIEW_WORLDS)
    except NoChoiceError:
        return {"lines": [], "note": "All your moves were forced, so there is nothing to review."}
    lines = [
        {
            "round": row.round,
            "decision": row.decision,
            "text": f"Round {row.round}, {'trick ' * row.decision.isdigit()}{row.decision}: "
            f"{row.best} was about {row.regret:.0f} points better than {row.action}",
        }
        for row in table[table["regret"] >= 2].nlargest(_LISTED, "regret").itertuples()
    ]
    note = f"Judged by what you knew, if {agent} played on. The largest estimates tend to be high."
    return {"lines": lines, "note": note if lines else "No decision seems to have cost two points."}
