"""An agent alone against each table of the champion's model card, as Markdown.

    python benchmarks/model_card.py AGENT [WORKERS [PART ...]]

The parts are strong, weak and editions; all are played unless some are named.
"""

import sys
from pathlib import Path

from wizard_agents.arena import match
from wizard_env import Rules

GAMES, SEED = 10_000, 2028
HERE = Path(__file__).parent
OPTIONS = [{"players": n} for n in (4, 3, 5, 6)] + [
    {"dealer_bid": "no_even_sum"},
    {"bids": "hidden"},
]
BOTS = ["rule", "heuristic", "counter", "hoarder", "sharer"]
NETWORKS = [str(HERE / f"{name}.safetensors") for name in ("weak", "self_play")]
PARTS = {
    "strong": [("champion-v1", Rules(**options)) for options in OPTIONS],
    "weak": [(opponent, Rules()) for opponent in BOTS + NETWORKS],
    "editions": [("heuristic", Rules(edition=name)) for name in ("20", "25", "30", "extreme")],
}
COLUMNS = {"win_share": ".1%", "margin": "+.1f", "accuracy": ".1%"}


def main(spec: str, workers: str = "1", *parts: str) -> None:
    print("| Against | Rules | Win share | Margin | Bids made |\n" + "|---" * 5 + "|")
    for part in parts or PARTS:
        for opponent, rules in PARTS[part]:
            played = match(
                spec, opponent, rules=rules, games=GAMES, seed=SEED, workers=int(workers)
            )
            summary = played.summary()
            cells = [
                "{} [{}, {}]".format(*(format(value, style) for value in summary[name].values()))
                for name, style in COLUMNS.items()
            ]
            print(f"| `{Path(opponent).stem}` | {rules} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
