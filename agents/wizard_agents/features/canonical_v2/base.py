"""The encoders of the base game and of its special cards: version 1, with the new groups added."""

import numpy as np

from wizard_agents.compiling import compiled
from wizard_agents.counting.base import Counts, count_cards
from wizard_agents.counting.clues import CLUE, Clues, gather_clues
from wizard_agents.counting.specials import STAND_IN, SpecialCount
from wizard_agents.features.canonical_v1 import anniversary, base_choices, base_table
from wizard_agents.features.canonical_v1.base import sort_suits
from wizard_agents.features.canonical_v1.base_choices import describe_choice
from wizard_agents.features.canonical_v1.base_table import describe_table
from wizard_agents.features.canonical_v2 import inference, players
from wizard_agents.features.canonical_v2.inference import describe_clues, describe_threats
from wizard_agents.features.canonical_v2.players import describe_players
from wizard_agents.features.layout import Encoder
from wizard_env import NO_SUIT, View
from wizard_env.support.arrays import Array, Floats, Ints

_TABLE = inference.TABLE + base_table.FIELDS + players.FIELDS
_CHOICE = base_choices.FIELDS + inference.CHOICE


def _encode(view: View, rows: Ints, actions: Ints) -> tuple[Floats, Floats]:
    history = view.observations[:, view.layout.slices["history"]]
    return _describe(view, count_cards(view), history, rows, actions)


def _describe_stand_ins(count: SpecialCount, rows: Ints, actions: Ints) -> tuple[Floats, Floats]:
    history = STAND_IN[count.view.meanings].astype(np.int8)
    return _describe(count.view, count.stand_ins, history, rows, actions)


def _describe(
    view: View, counts: Counts, history: Ints, rows: Ints, actions: Ints
) -> tuple[Floats, Floats]:
    table, table_records = _TABLE.zeros(len(counts))
    choices, choice_records = _CHOICE.zeros(len(rows))
    leaders = view.observations[:, view.layout.slices["leaders"]]
    # Each array has one type and layout, so that the loop is compiled only once.
    played = np.array(history, order="C"), np.array(leaders, order="C")
    room = np.zeros((len(counts), view.rules.players), CLUE), np.full(NO_SUIT + 1, NO_SUIT)
    options = base_table.options_of(view.rules)
    records = table_records, choice_records
    _describe_all(counts, *played, players.sheets_of(view), options, rows, actions, *room, *records)
    return table, choices


@compiled
def _describe_all(
    counts: Counts,
    history: Ints,
    leaders: Ints,
    sheets: players.Sheets,
    options: base_table.Options,
    rows: Ints,
    actions: Ints,
    clues: Clues,
    places: Ints,
    tables: Array,
    choices: Array,
) -> None:
    """Fills the records `tables` and `choices`. `clues` and `places` are room to work in."""
    choice = 0
    for table in range(len(counts)):
        count, found = counts[table], clues[table]
        sort_suits(count, places)
        gather_clues(count, history[table], leaders[table], found)
        describe_table(count, places, options, tables[table])
        describe_clues(count, found, places, tables[table])
        describe_players(count, sheets, table, tables[table])
        while choice < len(rows) and rows[choice] == table:
            describe_choice(count, places, actions[choice], choices[choice])
            describe_threats(count, found, actions[choice], choices[choice])
            choice += 1


ENCODER = Encoder(_TABLE, _CHOICE, base_table.OPTIONAL.size + players.FIELDS.size, _encode)
WITH_SPECIAL_CARDS = anniversary.around(ENCODER, _describe_stand_ins)
