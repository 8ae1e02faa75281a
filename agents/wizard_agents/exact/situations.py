"""The decisions in which a best response gains most."""

from typing import NamedTuple

import numpy as np

from wizard_agents.exact.sequence_form import Responses, SequenceForm
from wizard_agents.hosting.turn import Turn
from wizard_env.tree import GameTree

_ROUNDING = 1e-12  # a smaller gain is a tie


class Situation(NamedTuple):
    """One information state. Its lists are by position, and cards and actions are names."""

    position: int
    """Whose decision it is: from 1, which bids first, to the dealer's."""
    hand: list[str]
    turned: str | None
    trump: str | None
    shown: list[str | None]
    """The others' cards that clairvoyance shows."""
    bids: list[int | None]
    played: list[str]
    """The round's cards so far, in order."""
    policy: dict[str, float]
    """The probabilities of the actions that the agent takes."""
    best: str
    """The best response's action."""
    probability: float
    """That the situation arises in a round, at a table of the agent."""
    gain: float
    """Its part of NashConv: `probability` times what `best` earns above the agent's choice, when
    the best response makes the seat's later choices after either."""


def costliest(
    tree: GameTree, form: SequenceForm, responses: Responses, count: int
) -> list[Situation]:
    """Up to `count` situations with a gain, the largest first."""
    (gaining,) = (responses.gains > _ROUNDING).nonzero()
    rows = gaining[np.argsort(-responses.gains[gaining].round(12), kind="stable")[:count]]
    if not rows.size:
        return []
    states, names, situations = form.states[rows], tree.rules.action_names, []
    view = tree.replay(states["history"]).view()
    turns = (Turn(view, table, 0) for table in range(len(view)))
    for row, state, turn in zip(rows, states, turns, strict=True):
        choices = form.sequences[state["first"] : state["first"] + state["width"]]
        probs = choices["reach"] / form.sequences["reach"][state["parent"]]
        situation = Situation(
            position=turn.seat + 1,
            hand=turn.hand,
            turned=turn.turned,
            trump=turn.trump,
            shown=turn.shown,
            bids=turn.bids,
            played=[card for trick in (*turn.played, turn.trick) for _, card in trick],
            policy={name: p for name, p in zip(turn.legal, probs.tolist(), strict=True) if p},
            best=names[responses.actions[row]],
            probability=float(state["probability"]),
            gain=float(responses.gains[row]),
        )
        situations.append(situation)
    return situations
