"""One round of the base game as the OpenSpiel game `python_wizard`. Importing this registers it.

A state is a history of `GameTree` and, once the cards are dealt, one of the engine's tables.
Players are positions: player 0 bids first, and the last one deals.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from math import prod
from typing import TYPE_CHECKING, Any, Self, get_args

import numpy as np

from wizard_env.cards import BID, MAX_PLAYERS, MIN_PLAYERS, NO_BID, NO_CARD, OVER, UNDECIDED
from wizard_env.determinization import deal_worlds, retrace
from wizard_env.rules import GAMES, OPTIONS, Rules, checked_rules, require_feature
from wizard_env.support.arrays import Floats, Ints
from wizard_env.support.errors import IllegalActionError, WizardError, check_choice, require
from wizard_env.tables import Tables
from wizard_env.tree import GameTree, Payoff, payoffs, require_one_round
from wizard_env.view import View

if TYPE_CHECKING:
    import pyspiel
else:
    pyspiel = require("pyspiel", "openspiel")

NAME = "python_wizard"
_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
# The editions' own options are left out. `edition` is not among them, and is refused by name.
_LEFT_OUT = {"schedule", *(name for game in GAMES.values() for name in game.options)}
_RULE_OPTIONS = {name: usual for name, usual in OPTIONS.items() if name not in _LEFT_OUT}
_PARAMETERS: dict[str, Any] = _RULE_OPTIONS | {"hand_size": 5, "reward": "points"}


def _game_type(reward: str) -> Any:
    kinds = pyspiel.GameType
    return kinds(
        short_name=NAME,
        long_name="Python Wizard",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM if reward == "margin" else kinds.Utility.GENERAL_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=MAX_PLAYERS,
        min_num_players=MIN_PLAYERS,
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_PARAMETERS,
    )


class Observer:
    """What a player knows, from its `View`. Players see nothing until the last card is dealt.

    Args:
        tree: The round.
        perfect_recall: Whether it shows the order of all cards played, or only of this trick's.

    Attributes:
        tensor: All fields, one after another.
        dict: Each field by name, as a view of `tensor`. Its cards are those that the deck has.
    """

    def __init__(self, tree: GameTree, perfect_recall: bool) -> None:
        self._recall, self._rules = perfect_recall, tree.rules
        self._cards = tree.deck.nonzero()[0]
        players, cards, counts = tree.rules.players, len(self._cards), tree.hand_size + 1
        shapes = {
            "player": (players,),
            "to_act": (players,),
            "hand": (cards,),
            "turned": (cards,),
            "trump": (UNDECIDED + 1,),
            "shown": (players, cards),
            "bids": (players, counts),
            "tricks": (players, counts),
            "played": (cards,),
            "trick": (players, cards),
        }
        if not tree.rules.clairvoyance:
            del shapes["shown"]
        if perfect_recall:
            shapes["history"] = (tree.hand_size, players, cards)
        self.tensor = np.zeros(sum(map(prod, shapes.values())), np.float32)
        parts = np.split(self.tensor, np.cumsum([prod(shape) for shape in shapes.values()])[:-1])
        self.dict = {n: part.reshape(shapes[n]) for n, part in zip(shapes, parts, strict=True)}

    def set_from(self, state: Any, player: int) -> None:
        """Fills the tensor. Every field is one-hot, but for the counts in `hand` and `played`."""
        self.tensor[:], fields = 0, self.dict
        fields["player"][player] = 1
        if state.is_chance_node():
            return
        view, players = state.view(player), self._rules.players
        counts = np.arange(fields["bids"].shape[1])
        fields["to_act"][view.to_act[0]] = view.phase[0] != OVER
        fields["hand"][:] = view.hand[0, self._cards]
        fields["played"][:] = view.played[0, self._cards]
        fields["turned"][:] = view.turned[0] == self._cards
        fields["trump"][view.trump[0]] = 1
        fields["bids"][:] = view.bids[0, :, None] == counts
        fields["tricks"][:] = view.tricks[0, :, None] == counts
        if "shown" in fields:
            fields["shown"][:] = view.shown[0, :, None] == self._cards
        plays = np.arange(view.plays[0])
        seats, cards = view.history_seats[0, plays], view.history[0, plays, None] == self._cards
        start = len(plays) - len(plays) % players  # of this trick
        fields["trick"][seats[start:]] = cards[start:]
        if self._recall:
            fields["history"][plays // players, seats] = cards

    def string_from(self, state: Any, player: int) -> str:
        """The same as text. It leaves out the round's number and the totals, as the tensor does."""
        if state.is_chance_node():
            return f"player {player}"
        view: View = state.view(player)
        names, players = view.rules.vocabulary, self._rules.players
        plays = [names.cards[card] for card in view.history[0].tolist() if card != NO_CARD]
        parts: dict[str, list[Any]] = {
            "player": [player],
            "hand": names.card_names(view.hand[0]),
            "turned": [names.card_name(view.turned[0]) or "-"],
            "trump": [names.suits.word(view.trump[0])],
            "bids": ["-" if bid == NO_BID else bid for bid in view.bids[0].tolist()],
            "to act": ["-" if state.is_terminal() else state.current_player()],
        }
        if "shown" in self.dict:
            parts["shown"] = [names.card_name(card) or "-" for card in view.shown[0].tolist()]
        if self._recall:
            parts["played"] = plays
        else:
            parts["tricks"] = view.tricks[0].tolist()
            parts["gone"] = names.card_names(view.played[0])
            parts["trick"] = plays[len(plays) - len(plays) % players :]
        return "; ".join(" ".join([name, *map(str, words)]) for name, words in parts.items())


class WizardGame(pyspiel.Game):
    """The game. Its parameters are the base game's rule options, `hand_size` and `reward`."""

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        params = _PARAMETERS | dict(params or {})
        options = {name: params[name] for name in _RULE_OPTIONS}
        rules, reward = Rules(schedule=(params["hand_size"],), **options), params["reward"]
        require_feature(rules, "determinization", "the OpenSpiel game")
        check_choice("reward", reward, get_args(Payoff))
        tree = GameTree(rules)
        possible = rules.points.table[: tree.hand_size + 1, : tree.hand_size + 1]
        low, high = float(possible.min()), float(possible.max())
        is_zero_sum = reward == "margin"
        info = pyspiel.GameInfo(
            num_distinct_actions=len(rules.action_names),
            max_chance_outcomes=len(tree.deck),
            num_players=rules.players,
            min_utility=low - high if is_zero_sum else low,
            max_utility=high - low if is_zero_sum else high,
            utility_sum=0.0 if is_zero_sum else None,
            max_game_length=tree.most_moves,
        )
        super().__init__(_game_type(reward), info, params)
        self.rules, self.reward, self.tree = rules, reward, tree

    def __reduce__(self) -> tuple[Any, ...]:
        # OpenSpiel's own pickle would not import this module, nor keep the attributes.
        return WizardGame, (self.get_parameters(),)

    def new_initial_state(self) -> "WizardState":
        return WizardState(self, self.tree)

    def max_chance_nodes_in_history(self) -> int:
        return self.tree.deal_length

    def make_py_observer(self, kind: Any = None, params: Any = None) -> Observer | None:
        """An observer for one player's information state, or for its present observation.

        For any other `kind` the answer is None, by which OpenSpiel knows that there is none.
        """
        if isinstance(kind, dict):  # Without a kind, OpenSpiel passes the parameters first.
            kind, params = None, kind
        own = pyspiel.PrivateInfoType.SINGLE_PLAYER
        if params:
            raise WizardError(f"the observers of {NAME} take no parameters")
        if kind is not None and not (kind.public_info and kind.private_info == own):
            return None
        return Observer(self.tree, perfect_recall=kind is not None and kind.perfect_recall)


def load_game(rules: Rules, reward: Payoff = "points") -> WizardGame:
    """The OpenSpiel game, as `pyspiel.load_game("python_wizard", ...)` gives it.

    Args:
        rules: The base game, with a schedule of one round.
        reward: What the returns are: the round's "points", or its "margin", which is zero-sum.
    """
    rules = checked_rules(rules)
    require_feature(rules, "determinization", "the OpenSpiel game")
    require_one_round(rules, "the OpenSpiel game")
    return game_of_round(rules, rules.hand_sizes[0], reward)


def unwrapped(game: object) -> WizardGame | None:
    """The `python_wizard` that `game` is, or that it keeps in a `cached_tree`, if any."""
    if isinstance(game, pyspiel.Game) and game.get_type().short_name == "cached_tree":
        params = dict(game.get_parameters()["game"])
        return WizardGame(params) if params.pop("name") == NAME else None
    return game if isinstance(game, WizardGame) else None


@lru_cache(maxsize=256)
def game_of_round(rules: Rules, hand_size: int, reward: Payoff) -> WizardGame:
    """The game of those rounds of `rules` that have this hand size."""
    options = {name: getattr(rules, name) for name in _RULE_OPTIONS}
    # `Rules` refuses clairvoyance where it has no effect.
    options["clairvoyance"] &= hand_size == 1
    return WizardGame(options | {"hand_size": hand_size, "reward": reward})


class _Node:
    """A history and its table.

    OpenSpiel deep-copies a state for almost every move that it tries, so copies share their table
    until one of them moves.
    """

    def __init__(self, tree: GameTree, tables: Tables | None = None) -> None:
        self.tree, self.player = tree, _CHANCE
        self.cards: tuple[int, ...] = ()
        self.moves: tuple[int, ...] = ()
        self._tables = tables  # if given, it has the cards that are about to be dealt
        self._is_shared = False
        self._views: dict[int, View] = {}  # by player

    def __deepcopy__(self, memo: object) -> Self:
        self._is_shared = True
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _views={})
        return twin

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_tables": None, "_views": {}}

    @property
    def tables(self) -> Tables:
        if self._tables is None:
            if len(self.cards) < self.tree.deal_length:
                raise WizardError("the cards are still being dealt")
            self._tables = self.tree.replay(np.array([self.cards + self.moves]))
            self._is_shared = False
        return self._tables

    def view(self, player: int) -> View:
        if player not in self._views:
            self._views[player] = self.tables.view(seat=None if player == self.player else player)
        return self._views[player]

    def apply(self, action: int) -> None:
        if self.player == _TERMINAL:
            raise IllegalActionError("the round is over")
        if self.player == _CHANCE:
            deck = self.tree.deck
            if not 0 <= action < len(deck) or self.cards.count(action) >= deck[action]:
                raise IllegalActionError(f"card {action} is not left in the deck")
            self.cards += (action,)
            if len(self.cards) < self.tree.deal_length:
                return
        else:
            if self._is_shared:
                self._tables, self._is_shared = self.tables.select([0]), False
            self.tables.step([action])
            self.moves, self._views = (*self.moves, action), {}
        self.player = _TERMINAL if self.tables.done[0] else int(self.tables.seat[0])


class WizardState(pyspiel.State):
    """A state of the game. Beside OpenSpiel's methods, it has `view` and `tree`."""

    def __init__(self, game: WizardGame, tree: GameTree) -> None:
        super().__init__(game)
        self._node = _Node(tree)

    def view(self, player: int | None = None) -> View:
        """What `player`, by default the one to act, knows once the cards are dealt."""
        return self._node.view(self._node.player if player is None else player)

    @property
    def tree(self) -> GameTree:
        """The round in which `history()` is a path."""
        return self._node.tree

    def current_player(self) -> int:
        return self._node.player

    def is_terminal(self) -> bool:
        return self._node.player == _TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        if self._node.player != _CHANCE:
            raise WizardError("this is not a chance node")
        return list(_outcomes(self._node.tree, self._node.cards))

    def _legal_actions(self, player: int) -> list[int]:
        return self._node.tables.mask()[0].nonzero()[0].tolist()

    def _apply_action(self, action: int) -> None:
        self._node.apply(action)

    def _action_to_string(self, player: int, action: int) -> str:
        return "deal " * (player == _CHANCE) + self._node.tree.rules.action_names[action]

    def returns(self) -> list[float]:
        node = self._node
        if node.player != _TERMINAL:
            return [0.0] * node.tree.rules.players
        paid = node.tables.scores - (node.tree.scores or 0)
        return payoffs(self.get_game().reward, paid)[0].tolist()

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "WizardState":
        """A state that `player` cannot tell from this one. `sampler` gives numbers in [0, 1).

        Every deal that fits is equally likely, and so is every value of a hidden bid.
        """
        node, state = self._node, WizardState(self.get_game(), self._node.tree)
        if node.player == _TERMINAL:  # All has been shown.
            return self.clone()
        if node.player == _CHANCE:  # Nothing has been shown.
            for _ in node.cards:
                cards, probs = zip(*state.chance_outcomes(), strict=True)
                state.apply_action(cards[np.searchsorted(np.cumsum(probs[:-1]), sampler())])
            return state
        view = self.view(player)
        world = deal_worlds(view, 1, sampler())
        state._node = _Node(node.tree, world)
        for card in _cards_of(world, view)[0].tolist():
            state.apply_action(card)
        is_secret = (view.bids[0] == NO_BID).tolist()
        for move in node.moves:
            if is_secret[state.current_player()] and state._node.tables.phase[0] == BID:
                legal = state.legal_actions()
                move = legal[int(sampler() * len(legal))]
            state.apply_action(move)
        return state

    def __str__(self) -> str:
        node, names = self._node, self._node.tree.rules.action_names
        cards, size = [names[card] for card in node.cards], node.tree.hand_size
        dealt = (" ".join(cards[start : start + size]) for start in range(0, len(cards), size))
        return f"Dealt: {' | '.join(dealt)}\nMoves: {', '.join(names[move] for move in node.moves)}"


@lru_cache(maxsize=1 << 14)
def _outcomes(tree: GameTree, cards: tuple[int, ...]) -> Sequence[tuple[int, float]]:
    probs = tree.next_card(np.array([cards], np.int64))[0].tolist()
    return [(card, prob) for card, prob in enumerate(probs) if prob]


def _cards_of(worlds: Tables, view: View) -> Ints:
    """[table, place] the deals of worlds in which no card has been played, in a history's order."""
    held = worlds.privileged().hands
    cards = np.broadcast_to(np.arange(held.shape[-1]), held.shape).ravel().repeat(held.ravel())
    hands = cards.reshape(len(worlds), -1)
    return hands if view.turned[0] == NO_CARD else np.column_stack([hands, view.turned])


def states_of(game: WizardGame, view: View, noise: Floats) -> list[WizardState]:
    """For each table of `view`, a state that its seat cannot tell from the truth.

    The hidden cards are drawn by the `[table]` `noise`, since a view does not hold the real ones.
    The states keep the view's rules, round and totals. All tables must have `game`'s hand size.
    """
    players = view.rules.players
    seats = (view.dealer[:, None] + 1 + np.arange(players)) % players  # [table, position]
    totals = np.take_along_axis(view.scores, seats, 1).tolist()
    positions = (view.seat - view.dealer - 1) % players
    view = View.from_observations(view.observations, view.legal, view.rules, positions)
    worlds, states = deal_worlds(view, 1, noise), []
    deals = _cards_of(worlds, view).tolist()
    for _ in retrace(worlds, view, None):
        pass
    for row, moves in enumerate(worlds.history().actions):
        state = WizardState(game, GameTree(view.rules, int(view.round[row]), tuple(totals[row])))
        for action in (*deals[row], *moves.tolist()):
            state.apply_action(action)
        states.append(state)
    return states


pyspiel.register_game(_game_type(_PARAMETERS["reward"]), WizardGame)
