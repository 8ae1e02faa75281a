"""An agent alone against each table of the champion's model card, as Markdown.

python benchmarks/model_card.py champion [WORKERS]
"""

import sys

from wizard_agents.arena import match
from wizard_env import Rules

GAMES, SEED = 10_000, 2028
TABLES = [
    ("rule", Rules()),
    ("heuristic", Rules()),
    *((style, Rules()) for style in ("counter", "hoarder", "sharer")),
    *(("heuristic", Rules(players=players)) for players in (3, 5, 6)),
]
OPTIONS = [
    ("counter", Rules(players=6)),
    ("heuristic", Rules(dealer_bid="no_even_sum")),
    ("heuristic", Rules(bids="hidden")),
]
COLUMNS = {"win_share": ".1%", "score": ".0f", "margin": "+.0f", "accuracy": ".1%"}


def main(agent: str, workers: str = "1") -> None:
    print(
        "| Against | Rules | Games | Win share | Score | Margin | Bids made |\n" + "|---" * 7 + "|"
    )
    for opponent, rules in TABLES + OPTIONS:
        games = GAMES if (opponent, rules) in TABLES else GAMES // 5
        results = match(agent, opponent, rules=rules, games=games, seed=SEED, workers=int(workers))
        summary = results.summary()
        cells = [f"{results.games:,}"] + [
            "{} [{}, {}]".format(*(format(value, style) for value in summary[name].values()))
            for name, style in COLUMNS.items()
        ]
        print(f"| `{opponent}` | {rules} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
