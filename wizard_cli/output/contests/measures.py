"""What each measure of a contest means, in the words that stand under its table."""

from collections.abc import Sequence

from wizard_env import Rules

_DEFINITIONS = {
    "win_share": "Win share: the share of games won, with ties split.",
    "score": "Score: points a game.",
    "margin": "Margin: the score less the mean of the other seats' scores.",
    "accuracy": "Bids made: the share of rounds with exactly as many tricks as were bid.",
    "rating": "Rating: on the Elo scale, where 400 more means odds of 10 to 1 to finish ahead.",
    "illegal": "Illegal answers: those that named no legal move.",
    "replaced": "Moves replaced: random legal moves that were played in their place.",
    "differed": (
        "Not repeated: how often the bot did not repeat its moves when a few games were played "
        "again in fresh processes."
    ),
    "difference": "Margin ahead: the first's margin a game less the second's.",
    "p": "p: how likely so large a difference is between equal entrants.",
    "games_needed": "Games to settle: the size of a contest that would show it with 80% power.",
    "mean_bid": "Bid and Tricks: the means of a round.",
    "bias": "Bias: the bid less the tricks taken.",
    "over": "Too high and Too low: the shares of rounds with a missed bid above, and below, the "
    "tricks taken.",
    "otherwise": "Missed otherwise: the share with a missed bid that equals the tricks taken.",
}


def defined(columns: Sequence[str], *rules: Rules) -> str:
    """The definitions of these columns under the `rules`. A self-evident column has none."""
    definitions = dict(_DEFINITIONS)
    if special := {it.edition: text for it in rules if (text := it.spec.wording.about_bids)}:
        sentences = (f"In the {edition} edition: {text}" for edition, text in special.items())
        definitions["accuracy"] = (
            f"Bids made: the share of rounds in which the bid was made. {' '.join(sentences)}"
        )
    return " ".join(definitions[column] for column in columns if column in definitions)
