"""`heuristic` for every edition."""

from wizard_agents.agent import Chooser
from wizard_agents.bots.anniversary import AnniversaryBot
from wizard_agents.bots.extreme import ExtremeBot
from wizard_agents.bots.heuristic import HeuristicBot
from wizard_env import View, games
from wizard_env.support.arrays import Floats, Ints

_BOTS: dict[str, Chooser] = {
    games.BASE.name: HeuristicBot(),
    games.ANNIVERSARY.name: AnniversaryBot(),
    games.EXTREME.name: ExtremeBot(),
}


class AnyEditionBot(Chooser):
    """The `heuristic` agent, which passes each decision to the bot of the game being played."""

    name = HeuristicBot.name
    _interchangeable = True

    def choose(self, view: View, noise: Floats) -> Ints:
        return _BOTS[view.rules.spec.name].choose(view, noise)
