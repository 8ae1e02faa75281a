"""Extreme's rules for a new player, with the costs that are in force."""

from wizard_env.games.extreme.cards import BLACK, RED, SEALS, VOCABULARY, WHITE
from wizard_env.games.extreme.scoring import seal_costs
from wizard_env.games.guide import Paragraph, Rulebook
from wizard_env.rules import Rules
from wizard_env.support.text import counted

SEAL_WORDS = (*VOCABULARY.suits.words, *SEALS[WHITE:])
"""[seal] its colour."""


def seal_note(rules: Rules, seal: int) -> str:
    """What a seal predicts, and what it costs."""
    colour, cost = SEAL_WORDS[seal], seal_costs(rules)[seal]
    if seal == BLACK:
        return f"A black seal comes with a trick that none of your seals fits. It costs {cost}."
    fits = {RED: "predicts a trick that you win with a red card", WHITE: "fits any trick"}
    meaning = fits.get(seal, f"predicts a trick that you win when {colour} is led")
    return f"A {colour} seal {meaning}. It costs {cost} if it is left over."


def black_wizard_note(rules: Rules) -> str:
    return (
        "The Black Wizard takes no seals, and pays for no trick. It costs "
        f"{rules.black_wizard}, less 1 for each black seal that the others get."
    )


def rulebook(rules: Rules) -> Rulebook:
    aim = (
        "Predict the colours of the tricks that you will win, and avoid all other tricks. Mistakes "
        "cost points, so the total nearest to 0 after "
        f"{counted(len(rules.hand_sizes), 'round')} wins."
    )
    taking = (
        "From the dealer's left, everyone takes a seal for each trick that they expect to win, or "
        "none, or the Black Wizard if it is free. A colour that has run out is taken from another "
        "player, who gets a white seal for it while any is left."
    )
    playing = (
        "The player to the dealer's left leads first, and later the winner of each trick. Everyone "
        "must follow the colour led if they can. Red is always trump: the highest red card takes "
        "the trick, or else the highest of the colour led."
    )
    returning = (
        "The winner gives back one seal that fits the trick, or else gets a black seal while any "
        "is left."
    )
    return {
        "The aim": [Paragraph(aim)],
        "Taking seals": [Paragraph(taking)],
        "A trick": [Paragraph(playing), Paragraph(returning)],
        "The seals": [
            *(Paragraph(seal_note(rules, seal), emblem=name) for seal, name in enumerate(SEALS)),
            Paragraph(f"{black_wizard_note(rules)} It never earns points."),
        ],
    }
