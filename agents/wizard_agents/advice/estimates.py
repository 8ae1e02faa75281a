"""What advice and regret share: setting up rollouts, and estimating a mean over their worlds."""

from typing import Any

import numpy as np

from wizard_agents.arena.intervals import ALPHA, Estimate, student
from wizard_agents.beliefs.likelihood import effective_sample_size
from wizard_agents.beliefs.models import LEARNED
from wizard_agents.search.rollouts import MAX_WORLDS, Lookahead
from wizard_agents.seating import remembers
from wizard_agents.specs.beliefs import ModelSpec, load_belief_model
from wizard_agents.specs.loading import Spec, load
from wizard_agents.transfer import warn_of_transfer
from wizard_env import Rules, WizardError
from wizard_env.engine import rng
from wizard_env.rules import require_feature
from wizard_env.support.arrays import Floats
from wizard_env.support.errors import check_int

_DEALT_PER_WORLD = 4


def lookahead(
    rules: Rules,
    agent: Spec,
    worlds: int,
    opponents: Spec | None = None,
    belief_model: ModelSpec | None = None,
) -> Lookahead:
    """Loads the agents and checks the settings that advice and regret share."""
    require_feature(rules, "determinization", "search, and so advice and regret by rollouts,")
    known = None if opponents is None else load(opponents, rules)
    dealt = _DEALT_PER_WORLD * check_int("worlds", worlds, 2, MAX_WORLDS)
    player = load(agent, rules)
    for one in (player, known):
        if one and remembers(one):
            raise WizardError(
                f"{one.name} keeps a memory of its game, so it cannot play out sampled deals, "
                "which start in the middle of a round; name a function, a batched agent or a "
                "built-in one"
            )
    warn_of_transfer([player, known or player], rules)
    usual = None if known else LEARNED
    model = usual if belief_model is None else load_belief_model(belief_model)
    return Lookahead(player, worlds, dealt, known, model if model and model.knows(rules) else None)


def assumptions(ahead: Lookahead) -> dict[str, Any]:
    """Whose play an estimate rests on, for a data frame's `attrs`."""
    opponents = ahead.opponent or ahead.player
    return {"agent": ahead.player.name, "opponents": opponents.name, "worlds": ahead.worlds}


def noise_for(seed: int, count: int) -> Floats:
    """[count] the noise for each of `count` decisions, derived from `seed`."""
    key = rng.stream_key("noise", "advice", check_int("the seed", seed, 0))
    return rng.uniform(rng.draw(key, np.arange(count)))


def weighted_mean(values: Floats, weights: Floats, alpha: float = ALPHA) -> Estimate:
    """The mean of `[world]` values under weights that sum to 1, and its interval."""
    mean, worlds = float(weights @ values), max(float(effective_sample_size(weights)), 2)
    variance = ((weights * (values - mean)) ** 2).sum() * worlds / (worlds - 1)
    reach = student(round(worlds), alpha) * variance**0.5
    return Estimate(mean, mean - reach, mean + reach)
