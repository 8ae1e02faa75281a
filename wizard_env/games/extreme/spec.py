"""The parts of Wizard Extreme, put together."""

from wizard_env.games.extreme import options
from wizard_env.games.extreme.cards import VOCABULARY
from wizard_env.games.extreme.game import ExtremeGame
from wizard_env.games.extreme.observation import observe
from wizard_env.games.extreme.state import ExtremeState
from wizard_env.games.extreme.view import ExtremeView
from wizard_env.games.extreme.wording.guide import ExtremeGuide
from wizard_env.games.extreme.wording.moves import ExtremeWording
from wizard_env.rules import Rules
from wizard_env.spec import GameSpec

SPEC: GameSpec[Rules] = GameSpec(
    name="extreme",
    label="Wizard Extreme",
    vocabulary=VOCABULARY,
    options=tuple(options.RANGES),
    read_options=options.read_options,
    is_chosen=lambda rules: rules.edition == "extreme",
    check=options.check,
    title=lambda rules: "Wizard Extreme",
    deck=options.deck,
    dealt_at_most=lambda rules: rules.deck_size,
    hand_sizes=options.hand_sizes,
    deck_fits_the_table=True,
    turns_a_card=False,
    state=ExtremeState,
    game=ExtremeGame,
    observe=observe,
    view=ExtremeView,
    wording=ExtremeWording(),
    guide=ExtremeGuide(),
    reward_scale=8,
    luck=0.09,
)
