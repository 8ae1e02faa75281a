"""Trains the champion's three judges, each into a folder of DIR with a copy of its network.

python train/champion_judges.py DIR
"""

import sys
from itertools import product
from pathlib import Path
from typing import Any

from wizard_env import Rules
from wizard_train import train_judge

OPTIONS: list[dict[str, Any]] = [
    {"players": 3},
    {"players": 3, "bids": "hidden"},
    {"players": 3, "dealer_bid": "no_even_sum"},
    {"dealer_bid": "no_even_sum"},
    {"bids": "hidden", "clairvoyance": True},
    {"bids": "delayed", "turned_wizard": "no_trump"},
    {"schedule": "maximus"},
    {"players": 5},
    {"players": 5, "bids": "delayed"},
    {"players": 5, "clairvoyance": True},
    {"players": 5, "dealer_bid": "championship", "schedule": "tournament"},
    {"players": 6},
    {"players": 6, "bids": "hidden"},
    {"players": 6, "dealer_bid": "canadian"},
]
TABLES: list[dict[str, Any]] = [
    {},
    {},
    {"players": 3},
    {"players": 5, "dealer_bid": "no_even_sum"},
    {"players": 6, "bids": "hidden"},
]
BASE = [Rules()] * 9 + [Rules(**options) for options in OPTIONS]
ANNIVERSARY = [
    Rules.from_dict(it | {"edition": year}) for it in TABLES for year in ("20", "25", "30")
]
EXTREME = [
    Rules(edition="extreme", players=players, seal_penalty=penalty, black_wizard=cost)
    for players, penalty, cost in product((3, 4, 5), (2, 3), (4, 5))
]
GUESTS = ["heuristic-v1", "rule-v1", "fair-v1", "naive-v1(careless=0.3, jitter=1)", "champion-v1"]

if __name__ == "__main__":
    for rules, decisions, players in (
        (BASE, 1_400_000, GUESTS),
        (ANNIVERSARY, 600_000, GUESTS[:1] * 2),
        (EXTREME, 700_000, GUESTS[:1] * 2),
    ):
        out = Path(sys.argv[1], rules[0].family)
        train_judge("champion-v2", rules, decisions=decisions, players=players, out=out)
