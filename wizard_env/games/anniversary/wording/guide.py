"""The special cards' choices and effects, explained to a person at the table."""

from collections.abc import Mapping

from wizard_env.cards import DECLARE, GIVE, NO_BID, NO_CARD, NO_SUIT, PASS, PLAY, SHIFT, TAKE, TRUMP
from wizard_env.games.anniversary.cards import CLOUD, SPECIALS, VAMPIRE, VOCABULARY, WEREWOLF
from wizard_env.games.anniversary.options import cloud_at_once
from wizard_env.games.anniversary.wording import clouds, decisions
from wizard_env.games.anniversary.wording.rulebook import rulebook
from wizard_env.games.base.wording.guide import BaseGuide, suit_word
from wizard_env.games.guide import Choice, Explainer, Explanation, Rulebook, Swap
from wizard_env.games.phrases import LETTERS, Seats, card_words, listed, sentences
from wizard_env.rules import Rules
from wizard_env.view import View


class AnniversaryGuide(BaseGuide):
    def explainers(self) -> Mapping[int, Explainer]:
        return {
            **super().explainers(),
            DECLARE: lambda view, seats: decisions.declare(view, seats, self._against_wizard(view)),
            PASS: decisions.pass_card,
            SHIFT: decisions.shift,
            GIVE: decisions.give,
            TAKE: decisions.take,
        }

    def _explain_trump(self, view: View, seats: Seats) -> Explanation:
        if decisions.bids_are_made(view):
            return decisions.vampire_trump(view, seats)
        if view.details(0)["werewolf"] is not None:
            return decisions.werewolf_trump(view, seats)
        return super()._explain_trump(view, seats)

    def _name_suitless(self, rules: Rules, cards: list[str]) -> str:
        if sum(card in SPECIALS for card in cards) < 2:
            return super()._name_suitless(rules, cards)
        plain = [card_words(rules, card) for card in cards if card in LETTERS]
        return listed([*plain, "a special card"], "or")

    def _against_wizard(self, view: View) -> str:
        if clouds.in_trick(view, "Bomb"):
            return "The Bomb is in the trick, so even a Wizard wins nothing."
        if clouds.in_trick(view, "Dragon"):
            return "The Dragon is in the trick, so a Wizard would lose."
        return super()._against_wizard(view)

    def _stake(self, view: View) -> str:
        me = view.seat[0]
        bid, won, owed = view.bids[0, me], view.tricks[0, me], clouds.moves_owed(view, me)
        if clouds.in_trick(view, "Cloud") and not clouds.in_trick(view, "Bomb"):
            cause, moves = "If you take this trick, the Cloud moves", owed + 1
        elif owed:
            cause, moves = "The Cloud has yet to move", owed
        else:
            return super()._stake(view)
        bids = listed(list(map(str, clouds.moved(bid, moves))), "or")
        return f"You have won {won}. {cause} your bid of {bid} to {bids}."

    def _one_too_many(self, view: View) -> str:
        if clouds.in_trick(view, "Bomb"):
            return "Nobody takes this trick, so it cannot put you over your bid."
        if clouds.may_join_trick(view):
            return "Winning this trick would put you over your bid, unless the Cloud changes it."
        return super()._one_too_many(view)

    def _final_bids(self, view: View, seat: int) -> list[int]:
        return clouds.moved(view.bids[0, seat], clouds.moves_owed(view, seat))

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
            receiver = seats.name(decisions.neighbours(view)[0])
            return choice._replace(
                note=decisions.PASSED, confirm=f"pass {choice.words} to {receiver}"
            )
        if phase == GIVE:
            return choice._replace(note=decisions.GIVEN_UP, confirm=f"give up {choice.words}")
        if action in SPECIALS:
            return choice._replace(confirm=f"{'take' if phase == TAKE else 'play'} {choice.words}")
        return choice

    def move(self, before: View, action: str, after: View, seats: Seats) -> str:
        phase, mover = before.phase[0], int(before.to_act[0])
        words = self.choice(before, action, seats).words
        if phase == DECLARE:
            card, shape = decisions.card_to_declare(before), words.removeprefix("as ")
            return f"{seats.does(mover, 'make')} the {card} {shape}."
        if phase == PASS:
            return _tell_pass(before, words, after, seats)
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
        return sentences(told, _tell_copy(before, after)) if action == "Vampire" else told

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
            when = " at the round's end" * int(goes_on and not cloud_at_once(after.rules))
            effects.append(f"The Cloud makes {seats.name(top)} move the bid{when}.")
        if "Witch" in cards and goes_on:
            effects.append(f"The Witch makes {seats.name(facts['witch'])} swap a card.")
        return sentences(outcome, *effects)

    def swap(self, view: View, trick: int) -> Swap | None:
        facts = view.details(0)
        if facts["given"] and "Witch" in _counted_as(view, trick):
            return Swap(facts["witch"], facts["given"], facts["taken"])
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
            turned = card_words(view.rules, VOCABULARY.cards[view.turned[0]])
            notes.append(f"The Vampire turned {turned}. {_new_trump(view)}")
        if view.phase[0] == PLAY and not cloud_at_once(view.rules):
            notes += [
                f"The Cloud makes {seats.name(seat)} move the bid at the round's end."
                for seat, _ in facts["clouds"]
            ]
        return notes

    def why_no_trump(self, view: View) -> str:
        if view.trump[0] == NO_SUIT and view.turned[0] == WEREWOLF:
            return "Werewolf's call"
        return super().why_no_trump(view)

    def rulebook(self, rules: Rules) -> Rulebook:
        return rulebook(rules)

    def changed_card_notes(self, view: View) -> dict[str, str]:
        notes, has_cloud = {}, view.hand[0, CLOUD] or view.turned[0] == CLOUD
        if has_cloud and clouds.in_trick(view, "Bomb"):
            notes["Cloud"] = f"The Cloud is a 9¾ of the suit that you name. {clouds.CANCELLED}"
        if not view.hand[0, VAMPIRE] or view.turned[0] == NO_CARD:
            return notes
        if view.turned[0] == WEREWOLF:
            note = (
                "The Werewolf is face up, so the Vampire turns the next card of the deck and "
                "copies it. That card also sets trump anew, from this trick on."
            )
            return notes | {"Vampire": note}
        turned = VOCABULARY.cards[view.turned[0]]
        copies = f"The Vampire copies the face-up card, {card_words(view.rules, turned)}."
        effect = (self.card_notes(view.rules) | notes).get(turned, "")
        return notes | {"Vampire": sentences(copies, effect)}


def _counted_as(view: View, trick: int) -> set[str]:
    """What the cards of the finished trick of this number count as, such as "Cloud"."""
    players = view.rules.players
    meanings = view.details(0)["meanings"][trick * players :][:players]
    return {meaning.split()[0] for meaning in meanings}


def _tell_pass(before: View, card: str, after: View, seats: Seats) -> str:
    mover, me = int(before.to_act[0]), int(before.seat[0])
    receiver = seats.name((mover + 1) % before.rules.players)
    told = f"{seats.does(mover, 'pick')} {card if mover == me else 'a card'} to pass to {receiver}."
    if after.phase[0] == PASS:
        return told
    got = card_words(after.rules, after.details(0)["received"][-1])
    return (
        f"{told} {seats.does(me, 'get')} {got} from {seats.name(decisions.neighbours(after)[1])}."
    )


def _tell_copy(before: View, after: View) -> str:
    """What a Vampire has become."""
    copied = card_words(after.rules, VOCABULARY.cards[after.turned[0]])
    if after.turned[0] == before.turned[0]:
        return f"It copies the face-up card, {copied}."
    return f"As the Werewolf was face up, it turns and copies {copied}. {_new_trump(after)}"


def _new_trump(view: View) -> str:
    """Trump, after a Vampire has turned a new card."""
    if view.phase[0] == TRUMP:
        return "Trump is to be named anew."
    if VOCABULARY.suits.letter(view.trump[0]):
        return f"Trump is now {VOCABULARY.suits.word(view.trump[0])}."
    return "Now there is no trump."
