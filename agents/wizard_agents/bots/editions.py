"""`heuristic` for every edition."""

from wizard_agents.agent import Chooser
from wizard_agents.bots.anniversary import AnniversaryBot
from wizard_agents.bots.extreme import ExtremeBot
from wizard_agents.bots.heuristic import HeuristicBot
from wizard_env import View
from wizard_env.support.arrays import Floats, Ints

_BOTS = {"base": HeuristicBot(), "anniversary": AnniversaryBot(), "extreme": ExtremeBot()}


class AnyEditionBot(Chooser):
    name = HeuristicBot.name
    _interchangeable = True

    def choose(self, view: View, noise: Floats) -> Ints:
        return _BOTS[view.rules.family].choose(view, noise)
