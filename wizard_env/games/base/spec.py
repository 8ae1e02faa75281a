"""The parts of the base game, put together."""

from wizard_env.games.base import options
from wizard_env.games.base.cards import VOCABULARY
from wizard_env.games.base.game import BaseGame
from wizard_env.games.base.observation import observe
from wizard_env.games.base.state import BaseState
from wizard_env.games.base.view import BaseView
from wizard_env.games.base.wording.guide import BaseGuide
from wizard_env.games.base.wording.moves import BaseWording
from wizard_env.rules import Rules
from wizard_env.spec import GameSpec

SPEC: GameSpec[Rules] = GameSpec(
    name="base",
    label="the base game",
    vocabulary=VOCABULARY,
    options=(),
    is_chosen=lambda rules: True,
    check=options.check,
    title=lambda rules: "the base game",
    deck=options.deck,
    deck_name="the deck",
    dealt_at_most=options.deck_size,
    hand_sizes=options.hand_sizes,
    state=BaseState,
    game=BaseGame,
    observe=observe,
    view=BaseView,
    wording=BaseWording(),
    guide=BaseGuide(),
    reward_scale=40,
    supports=frozenset({"determinization"}),
)
