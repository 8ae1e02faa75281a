"""The parts of the anniversary editions, put together."""

from wizard_env.games.anniversary import options
from wizard_env.games.anniversary.cards import VOCABULARY, needs_spare
from wizard_env.games.anniversary.game import AnniversaryGame
from wizard_env.games.anniversary.observation import observe
from wizard_env.games.anniversary.state import AnniversaryState
from wizard_env.games.anniversary.view import AnniversaryView
from wizard_env.games.anniversary.wording.guide import AnniversaryGuide
from wizard_env.games.anniversary.wording.moves import AnniversaryWording
from wizard_env.games.base import options as base
from wizard_env.rules import Rules
from wizard_env.spec import GameSpec

SPEC: GameSpec[Rules] = GameSpec(
    name="anniversary",
    label="the anniversary editions",
    vocabulary=VOCABULARY,
    options=("specials", "cloud"),
    read_options=options.read_options,
    is_chosen=lambda rules: bool(options.special_cards(rules)),
    check=options.check,
    refuse_option=lambda name, rules: options.lacks_the_cloud(rules),
    title=options.title,
    deck=options.deck,
    dealt_at_most=base.deck_size,  # the special cards add no rounds
    hand_sizes=base.hand_sizes,
    reserve=("spare",),  # the card under the turned one, which the Vampire may turn
    needs_reserve=needs_spare,
    state=AnniversaryState,
    game=AnniversaryGame,
    observe=observe,
    view=AnniversaryView,
    wording=AnniversaryWording(),
    guide=AnniversaryGuide(),
    reward_scale=40,
)
