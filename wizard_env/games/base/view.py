"""The view of the base game, which has exactly the fields that `View` documents."""

from wizard_env.cards import SUITS
from wizard_env.games.base.layout import LAYOUT
from wizard_env.view import View


class BaseView(View):
    layout, suits = LAYOUT, SUITS
