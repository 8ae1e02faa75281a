"""The levels, and their shipped margins."""

import numpy as np
import pandas as pd
import pytest

from wizard_agents import levels, load
from wizard_agents.arena import match
from wizard_env import Phase, Rules, Tables, WizardError

SHIPPED = pd.read_csv(levels.SHIPPED, dtype={"edition": str})
MEASURED = [
    Rules(edition=e, players=int(p)) for e, p in SHIPPED.groupby(["edition", "players"]).groups
]


@pytest.mark.parametrize("rules", MEASURED, ids=str)
def test_the_shipped_margins_are_of_these_levels_and_in_order(rules):
    rows = levels.measured_margins(rules).dropna(subset="level")
    assert list(rows["agent"]) == [levels.level_spec(level, rules) for level in levels.LEVELS]
    assert rows["margin"].diff().min() >= 20 * rules.spec.luck
    assert [levels.nearest_level(margin, rules) for margin in rows["margin"]] == list(levels.LEVELS)


def test_the_lowest_level_is_no_stronger_than_rule():
    margins = levels.measured_margins(Rules()).set_index("agent")["margin"]
    assert margins["random-v1"] < margins[levels.level_spec(1, Rules())] < margins["rule-v1"]


def test_the_levels_play_in_order():
    rules = Rules(schedule=(5,))
    specs = [levels.level_spec(level, rules) for level in (1, 3, 5)]
    assert [levels.level_of(load(spec).name, rules) for spec in specs] == [1, 3, 5]
    low, middle = (
        match(it, specs[2], rules=rules, games=400).summary()["margin"] for it in specs[:2]
    )
    assert low["mean"] < middle["mean"] < 0


def test_the_lowest_level_bids_near_the_champion():
    rules = Rules(schedule=(10,), turned_wizard="no_trump")
    view = (tables := Tables(300, rules, seed=1)).view()
    assert (view.phase == Phase.BID).all()
    weak, best = (load(levels.level_spec(it, rules)).act(view, tables.noise()) for it in (1, 5))
    assert 0.2 < np.mean(weak != best) < 0.7
    assert np.mean(abs(weak - best) > 2) < 0.05


def test_other_rules_have_no_margins_and_a_level_in_proportion():
    half = Rules(schedule=(10,) * 6)
    assert levels.measured_margins(half).empty
    margins = levels.measured_margins(Rules()).dropna(subset="level")["margin"]
    assert [levels.nearest_level(margin / 2, half) for margin in margins] == list(levels.LEVELS)
    assert [levels.nearest_level(margin, half) for margin in (-5000, 50)] == [1, 5]


@pytest.mark.parametrize("options", [{"ranks": 5}, {"jesters": 0}, {"scoring": "oh_hell"}])
def test_there_are_no_levels_where_the_champion_does_not_know_the_game(options):
    assert levels.nearest_level(0, Rules(**options)) is None
    with pytest.raises(WizardError, match="full deck and the standard scoring"):
        levels.level_spec(1, Rules(**options))
