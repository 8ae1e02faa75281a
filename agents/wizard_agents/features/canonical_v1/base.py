"""The base game's encoder, which sorts the suits and then describes tables and choices."""

import numpy as np

from wizard_agents.compiling import compiled
from wizard_agents.counting.base import Count, Counts, count_cards, size
from wizard_agents.features.canonical_v1 import base_choices, base_table
from wizard_agents.features.canonical_v1.base_choices import describe_choice
from wizard_agents.features.canonical_v1.base_table import describe_table
from wizard_agents.features.layout import Encoder
from wizard_env import NO_SUIT, Rules, View
from wizard_env.cards import RANKS
from wizard_env.support.arrays import Array, Floats, Ints


def encode(view: View, rows: Ints, actions: Ints) -> tuple[Floats, Floats]:
    return describe(count_cards(view), view.rules, rows, actions)


def describe(counts: Counts, rules: Rules, rows: Ints, actions: Ints) -> tuple[Floats, Floats]:
    """`encode` from counts, so that a game with special cards can pass its stand-ins."""
    table, table_records = base_table.FIELDS.zeros(len(counts))
    choices, choice_records = base_choices.FIELDS.zeros(len(rows))
    places = np.full(NO_SUIT + 1, NO_SUIT)
    options = base_table.options_of(rules)
    _describe_all(counts, options, rows, actions, places, table_records, choice_records)
    return table, choices


@compiled
def _describe_all(
    counts: Counts,
    options: base_table.Options,
    rows: Ints,
    actions: Ints,
    places: Ints,
    tables: Array,
    choices: Array,
) -> None:
    """Fills the records `tables` and `choices`. `places` is room for each `[suit]`'s place."""
    choice = 0
    for table in range(len(counts)):
        count = counts[table]
        sort_suits(count, places)
        describe_table(count, places, options, tables[table])
        while choice < len(rows) and rows[choice] == table:
            describe_choice(count, places, actions[choice], choices[choice])
            choice += 1


def sorted_suits(counts: Counts) -> Ints:
    """[table, place] the suit there."""
    places = np.empty((len(counts), NO_SUIT), np.int64)
    _sort_all(counts, places)
    return places.argsort(1)


@compiled
def _sort_all(counts: Counts, places: Ints) -> None:
    for table in range(len(counts)):
        sort_suits(counts[table], places[table])


def sort_suits(count: Count, places: Ints) -> None:
    """A suit's place is the number of suits that come before it."""
    for suit in range(NO_SUIT):
        key, before = _sort_key(count, suit), 0
        for other in range(NO_SUIT):
            before += _sort_key(count, other) > key
        places[suit] = before


def _sort_key(count: Count, suit: int) -> int:
    """Its bits are trump, length, the ranks held, the ranks unseen and the suit's own order."""
    key = (suit == count.trump) << RANKS | size(count.own[suit])
    key = (key << RANKS | count.own[suit]) << RANKS | count.unseen[suit]
    return key * NO_SUIT - suit


ENCODER = Encoder(base_table.FIELDS, base_choices.FIELDS, base_table.OPTIONAL.size, encode)
