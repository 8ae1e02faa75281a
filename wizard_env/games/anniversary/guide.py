"""The special cards in words: what each does, and the decisions and moves that it brings."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from wizard_env.cards import DECLARE, GIVE, NO_BID, NO_CARD, NO_SUIT, PASS, PLAY, SHIFT, TAKE, TRUMP
from wizard_env.games.anniversary import game
from wizard_env.games.anniversary.game import CLOUD, SPECIALS, VAMPIRE, VOCABULARY, WEREWOLF
from wizard_env.games.base.guide import BaseGuide, suit_word
from wizard_env.rules import Rules
from wizard_env.support.text import counted
from wizard_env.text import guide
from wizard_env.text.guide import Choice, Explainer, Explanation, Paragraph, Rulebook
from wizard_env.text.phrases import LETTERS, Seats, card_words, listed, sentences
from wizard_env.view import View

_NOTES = {
    "Dragon": "The Dragon beats every card, even a Wizard, but loses to the Fairy.",
    "Fairy": "The Fairy is lower than a Jester, but wins if the Dragon is in the trick.",
    "Bomb": "The Bomb voids its trick: nobody takes it, and whoever would have won it leads next.",
    "Werewolf": "The Werewolf is never played. Before the bids, its holder swaps it for the turned "
    "card and names trump, or no trump.",
    "Juggler": "The Juggler is a 7½ of the suit that you name. After its trick, unless that is the "
    "last, everyone passes a card to the left.",
    "Cloud": "The Cloud is a 9¾ of the suit that you name. Whoever takes its trick must move their "
    "bid up or down by one, {when}.",
    "Shapeshifter": "The Shapeshifter is a Wizard or a Jester, as you choose when you play it.",
    "Witch": "The Witch loses the trick. Then, unless it was the last, you must give up a card of "
    "your hand and take another out of that trick.",
    "Vampire": "The Vampire is a copy of the face-up card, with its effect. If that is the "
    "Werewolf, it turns and copies the next card, which also sets trump anew.",
}
_IN_GENERAL = (
    "A special card may be played at any time. When led, the Dragon acts as a Wizard, and the "
    "Fairy, the Bomb and the Witch as Jesters. When one of those three is turned there is no "
    "trump; after any other special card the dealer names it.",
    "After a trick the Juggler acts first, then the Cloud, and then the Witch. The Bomb cancels "
    "only the Cloud.",
)
_CANCELLED = "The Bomb is in the trick, so nobody takes it and no bid moves."
_GIVEN_UP = "The card that you give up is lost and does nothing."
_PASSED = "The card that you pass leaves your hand and does nothing now."


class AnniversaryGuide(BaseGuide):
    tasks: ClassVar[Mapping[int, str]] = {
        **BaseGuide.tasks,
        DECLARE: "declare the card",
        PASS: "pass a card to the left",
        SHIFT: "move the bid by one",
        GIVE: "put a card into the trick",
        TAKE: "take a card from the trick",
    }

    # Decisions

    def explainers(self) -> Mapping[int, Explainer]:
        return {
            **super().explainers(),
            DECLARE: self._explain_declare,
            PASS: self._explain_pass,
            SHIFT: self._explain_shift,
            GIVE: self._explain_give,
            TAKE: self._explain_take,
        }

    def _explain_trump(self, view: View, seats: Seats) -> Explanation:
        # Only the Vampire's player names trump after the bids. A seat always knows its own bid.
        if view.bids[0, view.seat[0]] != NO_BID:
            why = (
                "Your Vampire met the face-up Werewolf, so it turned the next card, "
                f"{_face_up(view)}, and copies it. The suit that you name is trump from this trick "
                "to the end of the round."
            )
            return Explanation("Vampire's trump", "name a new trump", why)
        if (facts := view.details(0))["werewolf"] is not None:
            why = (
                "You were dealt the Werewolf, and have swapped it for the turned card, "
                f"{card_words(view.rules, facts['first_turned'])}. "
                "So you choose the suit that beats the others in this round, or no trump."
            )
            return Explanation("Werewolf's trump", "name trump for the Werewolf", why)
        return super()._explain_trump(view, seats)

    def _explain_declare(self, view: View, seats: Seats) -> Explanation:
        card, last = _card_to_declare(view), view.hand[0].sum() == 0
        is_copy = view.history[0, view.plays[0]] == VAMPIRE
        copying = f"Your Vampire copies the {card}." if is_copy else ""
        ask = f"name the {card}'s suit"
        if card == "Juggler":
            passing = "After this trick everyone passes a card to the left."
            effect = "Nothing is passed after the last trick." if last else passing
            why = f"The Juggler counts as a 7½ of the suit that you name. {effect}"
        elif card == "Cloud":
            when = "" if game.cloud_at_once(view.rules) else " at the round's end"
            moving = f"Whoever takes this trick must move their bid by one{when}."
            effect = _CANCELLED if _in_trick(view, "Bomb") else moving
            why = f"The Cloud counts as a 9¾ of the suit that you name. {effect}"
        else:
            ask = f"choose the {card}'s shape"
            why = f"As a Wizard the {card} beats every suit; as a Jester it loses to every suit."
            if against_wizard := self._against_wizard(view):
                why = f"The {card} counts as a Wizard or as a Jester. {against_wizard}"
        return Explanation(f"declare the {card}", ask, sentences(copying, why))

    def _explain_pass(self, view: View, seats: Seats) -> Explanation:
        receiver, sender = map(seats.name, _neighbours(view))
        why = (
            "The Juggler was in the trick, so everyone passes a card to the left, face down. "
            f"Yours goes to {receiver}, and you get one from {sender}."
        )
        return Explanation("pass", f"pass a card to {receiver}", why)

    def _explain_shift(self, view: View, seats: Seats) -> Explanation:
        me = view.seat[0]
        bid, won, left = view.bids[0, me], view.tricks[0, me], view.hand[0].sum()
        to_come = f"with {counted(left, 'trick')} to come" if left else "and no trick is left"
        again = "You took it twice, so the new bid moves once more."
        why = sentences(
            f"You took a trick with the Cloud in it, so your bid of {bid} must move by one.",
            "A bid of 0 can only go up." * int(bid == 0),
            again if _moves_owed(view, me) > 1 else "The new bid counts in place of the old.",
            f"You have won {won}, {to_come}.",
        )
        return Explanation("shift", "move your bid for the Cloud", why)

    def _explain_give(self, view: View, seats: Seats) -> Explanation:
        cause = "The trick is over, and the Witch makes you swap."
        why = f"{cause} {_GIVEN_UP} In return you take one of the trick's other cards."
        return Explanation("give", "give up a card for the Witch", why)

    def _explain_take(self, view: View, seats: Seats) -> Explanation:
        why = (
            "The card that you take for the Witch joins your hand, to be played again. "
            "The trick's result does not change."
        )
        return Explanation("take", "take a card from the trick", why)

    def _name_suitless(self, rules: Rules, cards: list[str]) -> str:
        if sum(card in SPECIALS for card in cards) < 2:
            return super()._name_suitless(rules, cards)
        plain = [card_words(rules, card) for card in cards if card in LETTERS]
        return listed([*plain, "a special card"], "or")

    def _against_wizard(self, view: View) -> str:
        if _in_trick(view, "Bomb"):
            return "The Bomb is in the trick, so even a Wizard wins nothing."
        if _in_trick(view, "Dragon"):
            return "The Dragon is in the trick, so a Wizard would lose."
        return super()._against_wizard(view)

    def _stake(self, view: View) -> str:
        me = view.seat[0]
        bid, won, owed = view.bids[0, me], view.tricks[0, me], _moves_owed(view, me)
        if _in_trick(view, "Cloud") and not _in_trick(view, "Bomb"):
            cause, moves = "If you take this trick, the Cloud moves", owed + 1
        elif owed:
            cause, moves = "The Cloud has yet to move", owed
        else:
            return super()._stake(view)
        bids = listed(list(map(str, _moved(bid, moves))), "or")
        return f"You have won {won}. {cause} your bid of {bid} to {bids}."

    def _one_too_many(self, view: View) -> str:
        if _in_trick(view, "Bomb"):
            return "Nobody takes this trick, so it cannot put you over your bid."
        if _cloud_may_join(view):
            return "Winning this trick would put you over your bid, unless the Cloud changes it."
        return super()._one_too_many(view)

    def _final_bids(self, view: View, seat: int) -> list[int]:
        return _moved(view.bids[0, seat], _moves_owed(view, seat))

    def refusal(self, view: View, action: str) -> str:
        if view.phase[0] == TAKE and action in VOCABULARY.cards:
            return "it is not one of the trick's other cards"
        return super().refusal(view, action)

    def choice(self, view: View, action: str, seats: Seats) -> Choice:
        match action.split():
            case ["trump", "none"]:
                return Choice("no trump", "no trump")
            case ["as", letter]:
                word = suit_word(view.rules, letter)
                if letter in LETTERS:
                    return Choice(word, f"as a {word}")
                return Choice(word, f"as {word}", emblem=letter)
            case ["bid", "up" | "down" as way]:
                bid = view.bids[0, view.seat[0]] + (1 if way == "up" else -1)
                return Choice(f"{way.title()} to {bid}", f"{way} to {bid}")
        choice, phase = super().choice(view, action, seats), view.phase[0]
        if phase == PASS:
            receiver = seats.name(_neighbours(view)[0])
            return choice._replace(note=_PASSED, confirm=f"pass {choice.words} to {receiver}")
        if phase == GIVE:
            return choice._replace(note=_GIVEN_UP, confirm=f"give up {choice.words}")
        if action in SPECIALS:
            return choice._replace(confirm=f"{'take' if phase == TAKE else 'play'} {choice.words}")
        return choice

    # What has happened

    def move(self, before: View, action: str, after: View, seats: Seats) -> str:
        phase, mover = before.phase[0], int(before.to_act[0])
        words = self.choice(before, action, seats).words
        if phase == DECLARE:
            card, shape = _card_to_declare(before), words.removeprefix("as ")
            return f"{seats.does(mover, 'make')} the {card} {shape}."
        if phase == PASS:
            me, receiver = before.seat[0], seats.name((mover + 1) % before.rules.players)
            card = words if mover == me else "a card"
            told = f"{seats.does(mover, 'pick')} {card} to pass to {receiver}."
            if after.phase[0] == PASS:
                return told
            got = card_words(after.rules, after.details(0)["received"][-1])
            return f"{told} {seats.does(me, 'get')} {got} from {seats.name(_neighbours(after)[1])}."
        if phase == SHIFT:
            bid = after.bids[0, mover]
            where = "in secret" if bid == NO_BID else f"{action.split()[-1]} to {bid}"
            return f"{seats.does(mover, 'move')} the bid {where}, for the Cloud."
        if phase == GIVE:
            return f"{seats.does(mover, 'give')} up {words} for the Witch's swap."
        if phase == TAKE:
            given = card_words(after.rules, after.details(0)["given"])
            return f"{seats.does(mover, 'take')} {words} out of the trick, in exchange for {given}."
        told = super().move(before, action, after, seats)
        if action != "Vampire":
            return told
        if after.turned[0] == before.turned[0]:
            return f"{told} It copies the face-up card, {_face_up(after)}."
        turns = f"As the Werewolf was face up, it turns and copies {_face_up(after)}."
        return sentences(told, turns, _new_trump(after))

    def trick(self, before: View, after: View, top: int, seats: Seats) -> str:
        facts, players = after.details(0), after.rules.players
        cards = _counted_as(after, after.plays[0] // players - 1)
        goes_on = after.plays[0] < after.hand_size[0] * players
        if "Bomb" in cards:
            leads = f"{seats.does(top, 'lead')} next." if goes_on else ""
            outcome = sentences("The Bomb voids the trick, so nobody takes it.", leads)
        else:
            tamed = "The Fairy beats the Dragon." * ({"Fairy", "Dragon"} <= cards)
            outcome = sentences(tamed, super().trick(before, after, top, seats))
        effects = []
        if after.phase[0] == PASS:
            effects.append("The Juggler makes everyone pass a card.")
        if len(facts["clouds"]) > len(before.details(0)["clouds"]):
            when = " at the round's end" * int(goes_on and not game.cloud_at_once(after.rules))
            effects.append(f"The Cloud makes {seats.name(top)} move the bid{when}.")
        if "Witch" in cards and goes_on:
            effects.append(f"The Witch makes {seats.name(facts['witch'])} swap a card.")
        return sentences(outcome, *effects)

    def swap(self, view: View, trick: int) -> guide.Swap | None:
        facts = view.details(0)
        if facts["given"] and "Witch" in _counted_as(view, trick):
            return guide.Swap(facts["witch"], facts["given"], facts["taken"])
        return None

    def notes(self, view: View, seats: Seats) -> list[str]:
        facts, notes = view.details(0), []
        naming = view.phase[0] == TRUMP and view.legal.any()  # then the explanation says it
        if facts["werewolf"] is not None and view.history[0, 0] == NO_CARD and not naming:
            got = card_words(view.rules, facts["first_turned"])
            holder = seats.name(facts["werewolf"])
            notes.append(f"The Werewolf let {holder} take the turned card, {got}, and name trump.")
        had_werewolf = facts["werewolf"] is not None or facts["first_turned"] == "Werewolf"
        if had_werewolf and view.turned[0] != WEREWOLF and not naming:
            notes.append(f"The Vampire turned {_face_up(view)}. {_new_trump(view)}")
        if view.phase[0] == PLAY and not game.cloud_at_once(view.rules):
            notes += [
                f"The Cloud makes {seats.name(seat)} move the bid at the round's end."
                for seat, _ in facts["clouds"]
            ]
        return notes

    def why_no_trump(self, view: View) -> str:
        if view.trump[0] == NO_SUIT and view.turned[0] == WEREWOLF:
            return "Werewolf's call"
        return super().why_no_trump(view)

    # In brief

    def deed(self, before: View, action: str, after: View, names: Sequence[str]) -> str:
        phase, mover, cards = before.phase[0], before.to_act[0], before.rules.vocabulary.cards
        if phase == DECLARE:
            return f"declares the {cards[before.history[0, before.plays[0]]]} {action}"
        deeds = {
            PASS: f"passes {action if mover == before.seat[0] else 'a card'}",
            SHIFT: f"moves the {'bid in secret' if after.bids[0, mover] == NO_BID else action}",
            GIVE: f"puts {action} into the trick",
            TAKE: f"takes {action} from the trick",
        }
        return deeds.get(phase) or super().deed(before, action, after, names)

    def on_dealing(self, view: View, names: Sequence[str]) -> list[str]:
        """Only the Werewolf can have caused a remark so early."""
        return self.remarks(view, names)

    def remarks(self, view: View, names: Sequence[str]) -> list[str]:
        facts, players, lines = view.details(0), view.rules.players, []
        if (holder := facts["werewolf"]) is not None:
            lines.append(f"{names[holder]} took {facts['first_turned']} for the Werewolf.")
        plays = view.plays[0]
        for play in range(max(plays // players - 1, 0) * players, plays):
            name, meaning = VOCABULARY.cards[view.history[0, play]], facts["meanings"][play]
            if name != meaning:
                lines.append(f"The {name} counts as {meaning.removeprefix(f'{name} ')}.")
        for number, card in enumerate(facts["passed"]):
            got = "".join(f" and got {card}" for card in facts["received"][number : number + 1])
            lines.append(f"{names[view.seat[0]]} passed {card}{got}.")
        moved = {0: "", 1: " and moved the bid up", -1: " and moved the bid down"}
        lines += [f"{names[seat]} won the Cloud{moved[shift]}." for seat, shift in facts["clouds"]]
        if facts["given"]:
            took = f" and took {facts['taken']}" if facts["taken"] else ""
            lines.append(f"{names[facts['witch']]} gave {facts['given']}{took} with the Witch.")
        return lines

    # The rules

    def rulebook(self, rules: Rules) -> Rulebook:
        """The special cards come first, as most players of an edition know the base game."""
        when = "at once" if game.cloud_at_once(rules) else "at the round's end"
        cards = [Paragraph(_NOTES[it].format(when=when), it) for it in game.special_cards(rules)]
        return {"Special cards": [*cards, *map(Paragraph, _IN_GENERAL)], **super().rulebook(rules)}

    def changed_card_notes(self, view: View) -> dict[str, str]:
        notes, has_cloud = {}, view.hand[0, CLOUD] or view.turned[0] == CLOUD
        if has_cloud and _in_trick(view, "Bomb"):
            notes["Cloud"] = f"The Cloud is a 9¾ of the suit that you name. {_CANCELLED}"
        if not view.hand[0, VAMPIRE] or view.turned[0] == NO_CARD:
            return notes
        if view.turned[0] == WEREWOLF:
            note = (
                "The Werewolf is face up, so the Vampire turns the next card of the deck and "
                "copies it. That card also sets trump anew, from this trick on."
            )
            return notes | {"Vampire": note}
        copies = f"The Vampire copies the face-up card, {_face_up(view)}."
        effect = (self.card_notes(view.rules) | notes).get(VOCABULARY.cards[view.turned[0]], "")
        return notes | {"Vampire": sentences(copies, effect)}


def _counted_as(view: View, trick: int) -> set[str]:
    """What the cards of the finished trick of this number count as, such as "Cloud"."""
    players = view.rules.players
    meanings = view.details(0)["meanings"][trick * players :][:players]
    return {meaning.split()[0] for meaning in meanings}


def _face_up(view: View) -> str:
    return card_words(view.rules, VOCABULARY.cards[view.turned[0]])


def _new_trump(view: View) -> str:
    """Trump, after a Vampire has turned a new card."""
    if view.phase[0] == TRUMP:
        return "Trump is to be named anew."
    if VOCABULARY.suits.letter(view.trump[0]):
        return f"Trump is now {VOCABULARY.suits.word(view.trump[0])}."
    return "Now there is no trump."


def _card_to_declare(view: View) -> str:
    """The card that is being declared, which for the Vampire is the one that it copies."""
    played = view.history[0, view.plays[0]]
    return VOCABULARY.cards[view.turned[0] if played == VAMPIRE else played]


def _neighbours(view: View) -> tuple[int, int]:
    """The seat that gets this seat's passed card, and the one whose card it gets."""
    me, players = int(view.seat[0]), view.rules.players
    return (me + 1) % players, (me - 1) % players


def _in_trick(view: View, card: str) -> bool:
    """Whether a card of the trick in progress counts as `card`."""
    return any(meaning and meaning.split()[0] == card for _, meaning in guide.trick_so_far(view))


def _moves_owed(view: View, seat: int) -> int:
    """How often `seat`, whose bid the view shows, has taken the Cloud and has yet to move it."""
    return view.details(0)["clouds"].count((seat, 0))


def _moved(bid: int, moves: int) -> list[int]:
    """What `bid` can become in that many moves. A bid of 0 can only go up."""
    bids = {bid}
    for _ in range(moves):
        bids = {new for old in bids for new in (old - 1, old + 1) if new >= 0}
    return sorted(bids)


def _cloud_may_join(view: View) -> bool:
    """Whether the seat that is to play, or a later one, might add the Cloud to the trick."""
    players, turned, unseen = view.rules.players, view.turned[0], view.unseen[0]
    to_come = view.hand[0] + unseen * (view.plays[0] % players < players - 1)
    can_be_copied = turned == CLOUD or (turned == WEREWOLF and unseen[CLOUD])
    return bool(to_come[CLOUD] or (to_come[VAMPIRE] and can_be_copied))
