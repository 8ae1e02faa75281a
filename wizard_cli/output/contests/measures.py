"""What each measure of a contest means, in the words that stand under its table."""

_DEFINITIONS = {
    "win_share": "Win share: the share of games won, with ties split.",
    "score": "Score: points a game.",
    "margin": "Margin: the score less the mean of the other seats' scores.",
    "accuracy": "Bids made: the share of rounds with exactly as many tricks as were bid.",
    "rating": "Rating: on the Elo scale, where 400 more means odds of 10 to 1 to finish ahead.",
    "illegal": "Illegal answers: those that named no legal move.",
    "replaced": "Moves replaced: random legal moves that were played in their place.",
    "differed": "Spot checks failed: decisions that a fresh copy of the bot made differently.",
    "difference": "Margin ahead: the first's margin a game less the second's.",
    "p": "p: how likely so large a difference is between equal entrants.",
    "games_needed": "Games to settle: the size of a contest that would show it with 80% power.",
    "mean_bid": "Bid and Tricks: the means of a round.",
    "bias": "Bias: the bid less the tricks taken.",
    "over": "Too high and Too low: the shares of bids above and below the tricks taken.",
}


def defined(*columns: str) -> str:
    """The definitions of these columns. Those that explain themselves have none."""
    return " ".join(_DEFINITIONS[column] for column in columns if column in _DEFINITIONS)
