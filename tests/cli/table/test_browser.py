"""The table in a real Chromium."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from crowded_tables import NAMES
from helpers import SAMPLES
from wizard_cli.table import coach, server
from wizard_cli.table.room import Room
from wizard_cli.table.session import GameSession
from wizard_env import Phase, Rules, load_records
from wizard_env.text.phrases import card_words

MOVES = "[data-action]:enabled"


def seated(folder, rules, seed, until=lambda view: True):
    """A game of people, played with the last legal move `until` a moment; and the mover's link."""
    session = GameSession.new(folder, rules, NAMES[: rules.players], [], seed)
    session.save()
    while not until(session.tables.view()):
        session.move(rules.vocabulary.legal_names(session.tables.mask()[0])[-1])
    link = f"/seat/{session.manifest.seats[session.mover or 0].token}"
    return session, server.table_app(session), link


def post(page, session, seat, route, **body):
    """Makes a request as the person in another seat."""
    site = page.url.partition("/seat/")[0]
    assert page.request.post(
        f"{site}/seat/{session.manifest.seats[seat].token}/{route}", data=body
    ).ok


def play_on(page, session, until):
    """Makes everyone's last legal move through the server."""
    while not until():
        action = session.rules.vocabulary.legal_names(session.tables.mask()[0])[-1]
        post(page, session, session.mover, "move", step=session.step, action=action)


def actions(session):
    return [move.action for move in session.record.moves]


def test_seals_can_be_changed_until_they_are_confirmed(visiting, tmp_path):
    session, app, link = seated(tmp_path, Rules(edition="extreme", players=3), 1)
    with visiting(app, link) as page:
        red, done = page.locator("[data-action='seal R']"), page.locator("[data-action=done]")
        places = [button.bounding_box() for button in (red, done)]
        done.tap()
        expect(page.locator("#explain")).to_contain_text("Tap it again to take no seals.")
        red.dblclick()
        for _ in range(3):
            page.tap("[data-action='seal G']")
        expect(done).to_have_text("Confirm 5 seals")
        expect(page.locator("#explain")).to_contain_text("when green is led")
        assert [button.bounding_box() for button in (red, done)] == places
        page.tap("[data-less='seal R']")
        expect(done).to_have_text("Confirm 4 seals")
        page.reload()
        expect(done).to_have_text("Confirm 4 seals")
        assert actions(session) == []
        done.tap()
        expect(page.locator("#said")).to_have_text("You settle on 1 red and 3 green seals.")
        assert actions(session) == ["seal R", *["seal G"] * 3, "done"]

        robbed = session.names[session.record.moves[0].seat]
        page.goto(page.url.replace(link, f"/seat/{session.manifest.seats[session.mover].token}"))
        page.tap("[data-action='seal G']")
        expect(page.locator("#explain")).to_contain_text("who gets a white seal")
        page.get_by_role("button", name=f"from {robbed}").tap()
        done.tap()
        expect(page.locator("body")).to_have_attribute("data-step", "7")
        assert actions(session)[5:] == ["seal G from 2", "done"]
        page.tap(".plate [data-card=white]")
        expect(page.locator("#explain")).to_contain_text("A white seal fits any trick.")
        page.tap("[data-card='black wizard']")
        expect(page.locator("#explain")).to_contain_text("pays for no trick")


def test_a_hint_follows_the_draft_and_hides_no_note(visiting, tmp_path, monkeypatch):
    monkeypatch.setattr(coach, "_costs", lambda view: {"black wizard": coach._Cost(0)})
    session, _, _ = seated(tmp_path, Rules(edition="extreme", players=5, schedule=(5,)), 1)
    session.move(*["seal G"] * 3, "done")
    link = f"/seat/{session.manifest.seats[session.mover].token}"
    with visiting(server.table_app(session), link) as page:
        advice = page.locator("#advice")
        page.tap("[data-action='seal R']")
        page.tap("[data-action='seal G']")
        expect(page.locator("#explain")).to_contain_text("Green has run out")
        page.tap("#hint")
        expect(advice).to_contain_text(
            "Put back a red seal, and take the Black Wizard.", timeout=60_000
        )
        expect(page.locator("#explain")).to_contain_text("Green has run out")
        page.tap("[data-less='seal R']")
        expect(advice).to_contain_text("Hint. Take the Black Wizard.")
        expect(page.locator(".advised")).to_have_attribute("data-action", "black wizard")


def test_a_special_card_explains_itself_before_it_is_played(visiting, tmp_path):
    rules = Rules(specials=("juggler",), players=3, ranks=2, wizards=0, jesters=0, schedule=(2,))
    juggler = rules.action_names.index("Juggler")
    session, app, link = seated(tmp_path, rules, 1, lambda view: view.legal[0, juggler])
    with visiting(app, link) as page:
        step, card = session.step, page.locator("[data-action=Juggler]")
        card.tap()
        expect(page.locator("#explain")).to_contain_text("everyone passes a card to the left")
        assert session.step == step
        card.tap()
        expect(page.locator("#prompt")).to_have_text("Your turn to name the Juggler's suit.")
        # The second half of a double click finds the next decision's button, and must do nothing.
        page.locator("[data-action='as R']").dispatch_event("click", {"detail": 2})
        page.tap("[data-action='as G']")
        expect(page.locator("#trick")).to_contain_text("as green")
        assert actions(session)[step:] == ["Juggler", "as G"]
        page.tap("#show-rules")
        expect(page.locator("#dialog .rule").first).to_contain_text("The Juggler is a 7½")


def test_a_double_tap_makes_no_move_in_the_next_decision(visiting, tmp_path):
    rules = Rules(players=3, schedule=(20,))
    session = GameSession.new(tmp_path, rules, ["Ann"], ["random"] * 2, 2)
    while session.mover or session.tables.phase[0] != Phase.PLAY:
        session.move(rules.vocabulary.legal_names(session.tables.mask()[0])[0])
    session.save()
    with visiting(server.table_app(session), f"/seat/{session.manifest.seats[0].token}") as page:
        page.wait_for_selector(MOVES)
        held = int(session.tables.view(seat=0).hand.sum())
        # The taps have their times stamped on them, so that a slow machine changes nothing.
        tap = """(time) => {
            const tap = new PointerEvent("click", { bubbles: true, detail: 1 });
            Object.defineProperty(tap, "timeStamp", { value: time });
            document.querySelector("[data-action]:enabled").dispatchEvent(tap);
        }"""
        for time, played in ((0, 1), (350, 1), (700, 1), (1500, 2)):
            page.evaluate(tap, time)
            expect(page.locator("#hand button.slot")).to_have_count(held - played)
            page.wait_for_selector(MOVES)
        assert session.tables.view(seat=0).hand.sum() == held - 2


@pytest.mark.parametrize(
    ("card", "phase", "warning"),
    [("witch", Phase.GIVE, "is lost and does nothing"), ("juggler", Phase.PASS, "does nothing")],
)
def test_a_card_given_away_does_nothing(visiting, tmp_path, card, phase, warning):
    rules = Rules(specials=(card,), players=3, ranks=1, wizards=4, jesters=4, schedule=(4,))
    session, app, link = seated(tmp_path, rules, 1, lambda view: view.phase[0] == phase)
    with visiting(app, link) as page:
        given = page.locator("#hand [data-card]").first
        given.tap()
        expect(page.locator("#explain")).to_contain_text(warning)
        note = rules.spec.guide.card_notes(rules)[given.get_attribute("data-card")]
        expect(page.locator("#explain")).to_contain_text(f"If kept: {note}")
        page.tap("#show-last")
        expect(page.locator("#dialog-body")).to_contain_text(f"The {card.title()} ")
        page.keyboard.press("Escape")
        if phase == Phase.GIVE:
            given.tap()
            on_felt = page.locator("#trick [data-action]").first
            taken = on_felt.get_attribute("data-action")
            on_felt.tap()
            expect(page.locator("#said")).to_contain_text("out of the trick")
            assert actions(session)[-1] == taken


def test_names_errors_and_the_last_round_show_at_once(visiting, tmp_path, monkeypatch):
    session, app, link = seated(
        tmp_path, Rules(schedule=(1, 2)), 1, lambda view: view.round[0] == 2
    )
    with visiting(app, link) as page:
        page.tap("#show-options")
        page.fill("[name=player]", session.names[session.mover - 1])
        page.keyboard.press("Enter")
        expect(page.locator("#rename output")).to_contain_text("cannot both be called")
        page.fill("[name=player]", "Cy")
        expect(page.locator("#rename output")).to_be_empty()
        page.keyboard.press("Enter")
        expect(page.locator(".plate.me")).to_contain_text("Cy")
        expect(page.locator(".plate.me .you")).to_be_visible()

        page.tap("#show-last")
        expect(page.locator("#dialog-title")).to_have_text("Last trick of round 1")
        shown = [card.get_attribute("aria-label") for card in page.locator("#dialog .card").all()]
        played = [move.action for move in session.record.rounds[0].moves[-4:]]
        assert shown == [card_words(session.rules, card).removeprefix("a ") for card in played]
        page.get_by_role("button", name="Close").tap()

        monkeypatch.setattr(Room, "hint", lambda *_: 1 / 0)
        page.tap("#hint")
        expect(page.locator("#advice")).to_contain_text("Something went wrong at the table")
        page.route("**/move", lambda route: route.fulfill(status=502, body="<html>"), times=1)
        page.locator(MOVES).first.tap()
        expect(page.locator("#alert")).to_contain_text("could not answer (error 502)")
        page.locator(MOVES).last.tap()
        expect(page.locator("#alert")).to_be_hidden()

        page.goto(page.url[:-5])
        expect(page.get_by_role("alert")).to_contain_text("It may be cut off")


def test_a_review_shows_the_moment_and_a_reload_keeps_it(visiting, tmp_path, monkeypatch):
    rules = Rules(schedule=(3,), players=3)
    session, app, link = seated(tmp_path, rules, 3, lambda view: view.phase[0] == Phase.OVER)
    cards = list(enumerate(session.record.moves))[-9:]
    move, made = next((index, action) for index, (seat, action) in cards if seat == 0)
    better = next(card for card in session.record.rounds[0].deal.hands[0] if card != made)
    line = {"move": move, "better": better, "told": "It cost."}

    async def review(*_):
        return {"lines": [line], "note": ""}

    monkeypatch.setattr(Room, "review", review)
    with visiting(app, link) as page:
        expect(page.locator("#advice")).to_contain_text("Rating ", timeout=60_000)
        page.tap("#show-rating")
        expect(page.locator("#dialog")).to_contain_text("luck for the remaining")
        page.keyboard.press("Escape")
        page.tap("#show-review")
        page.get_by_role("button", name="Show").tap()
        for _ in range(2):
            expect(page.locator("#explain")).to_have_text("It cost.")
            for mark, card in ((".made", made), (".better", better)):
                spoken = card_words(rules, card).removeprefix("a ")
                expect(page.locator(f"#hand {mark} .card")).to_have_attribute("aria-label", spoken)
            page.reload()


def test_a_record_can_be_stepped_through(visiting):
    (game,) = load_records(SAMPLES / "record-v1-30.jsonl")
    with visiting(*server.record_app(replace(game, names=("bot", "bot", "Ann")), None, 3)) as page:
        expect(page.locator(".open .card")).to_have_count(10)
        expect(page.locator("#facts")).to_contain_text("Game 3")
        expect(page.locator(".open .name")).to_have_text(["bot (seat 1)", "Ann (seat 2)"])
        page.keyboard.press("ArrowRight")
        expect(page.locator("#said")).to_have_text("Ann (seat 2) names blue as trump.")
        page.reload()
        expect(page.locator("#said")).to_have_text("Ann (seat 2) names blue as trump.")
        page.keyboard.press("ArrowDown")
        expect(page.locator("#said")).to_have_text("Ann (seat 2) wins.")
        page.goto(f"{page.url.partition('#')[0]}#moment=1")
        expect(page.locator("#said")).to_have_text("Ann (seat 2) names blue as trump.")
        page.tap("#show-result")
        expect(page.locator("#where")).to_have_text("Result")


def test_a_replay_steps_by_tricks_and_leads_back_to_the_result(visiting, tmp_path):
    rules = Rules(schedule=(2, 3), players=3)
    session, app, link = seated(tmp_path, rules, 3, lambda view: view.phase[0] == Phase.OVER)
    with visiting(app, link) as page:
        where = page.locator("#where")
        page.tap("#show-replay")
        expect(where).to_have_text("Bidding")
        for expected in ("Trick 1 of 2", "Trick 2 of 2", "Trick 1 of 3"):
            page.keyboard.press("Shift+ArrowRight")
            expect(where).to_have_text(expected)
            expect(page.locator("#trick .card")).to_have_count(3)
        address = page.url
        page.tap("#trick-back")
        expect(where).to_have_text("Trick 2 of 2")
        page.go_back()
        expect(page.locator("#again")).to_be_visible()
        page.goto(address)
        expect(where).to_have_text("Trick 1 of 3")
        post(page, session, 1, "again", step=session.step, level=None)
        page.tap("#show-result")
        expect(page.locator("#awaited")).to_have_text("champion 2 would like another game.")
        assert "#" not in page.url

        page.tap("#again")
        expect(page.locator("#awaited")).to_have_text("Waiting for Maximiliane Oberhauser…")
        page.goto(address)
        expect(where).to_be_visible()
        post(page, session, 2, "again", step=session.step, level=None)
        expect(page.locator("#facts")).to_contain_text("1 of 2")
        expect(where).to_be_hidden()
        page.goto(address)
        expect(page.locator("#alert")).to_contain_text("another game at this table")


def test_the_level_is_chosen_between_games(visiting, tmp_path):
    session = GameSession.new(tmp_path, Rules(schedule=(1,), players=3), ["Ann"], ["rule"] * 2, 1)
    while session.mover is not None:
        session.move(session.rules.vocabulary.legal_names(session.tables.mask()[0])[0])
    with visiting(server.table_app(session), f"/seat/{session.manifest.seats[0].token}") as page:
        expect(page.locator("#level :checked")).to_have_text("The same bots")
        page.select_option("#level", "2")
        page.tap("#again")
        page.wait_for_selector(MOVES)
        expect(page.locator(".plate .name")).to_have_text(["bot 2", "bot 3", "Ann"])
    assert GameSession.open(tmp_path).level == 2


def test_friends_read_which_level_each_has_asked_for(visiting, tmp_path):
    session = GameSession.new(tmp_path, Rules(schedule=(1,), players=3), ["Ann", "Bo"], ["rule"], 1)
    while session.mover is not None:
        session.move(session.rules.vocabulary.legal_names(session.tables.mask()[0])[0])
    with visiting(server.table_app(session), f"/seat/{session.manifest.seats[0].token}") as page:
        awaited = page.locator("#awaited")
        post(page, session, 1, "again", step=session.step, level=2)
        expect(awaited).to_have_text("Bo would like another game at level 2.")
        page.select_option("#level", "3")
        page.tap("#again")
        expect(awaited).to_have_text("You asked for level 3; Bo for level 2. All must agree.")
        post(page, session, 1, "again", step=session.step, level=None)
        expect(awaited).to_contain_text("You asked for level 3; Bo for the same bots.")
        post(page, session, 1, "again", step=session.step, level=3)
        expect(page.locator("#ending")).to_be_hidden(timeout=60_000)
    assert session.level == 3


def test_a_late_rating_has_a_placeholder_and_a_failed_one_is_tried_again(visiting, tmp_path):
    session, app, link = seated(tmp_path, Rules(schedule=(1,), players=3), 1)
    with visiting(app, link) as page:
        held = []
        page.route("**/rating", lambda route: held.append(route))
        with page.expect_request("**/rating"):
            play_on(page, session, lambda: session.mover is None)
        expect(page.locator("#advice")).to_have_text("Going through your decisions…")
        held.pop().abort()
        expect(page.locator("#advice")).to_contain_text("No rating yet.")
        page.route("**/rating", lambda route: route.fulfill(json={"brief": "Fine.", "told": []}))
        post(page, session, 0, "name", name="Cy")
        expect(page.locator("#advice")).to_have_text("Fine.")
        page.unroute("**/rating")


def test_open_dialogs_follow_the_game(visiting, tmp_path):
    session, app, link = seated(tmp_path, Rules(schedule=(1, 1, 1), players=3), 1)
    with visiting(app, link) as page:
        page.tap("#show-sheet")
        play_on(page, session, lambda: len(session.round_ends) == 1)
        expect(page.locator("#dialog tbody tr")).to_have_count(1)
        page.keyboard.press("Escape")
        page.tap("#show-last")
        play_on(page, session, lambda: len(session.round_ends) == 2)
        expect(page.locator("#dialog-title")).to_have_text("Last trick of round 2")


def test_a_hint_outlives_a_new_name_and_hides_no_reason(visiting, tmp_path, monkeypatch):
    async def hint(*_):
        return {"action": "bid 0", "told": ["Bid nothing."], "note": ""}

    monkeypatch.setattr(Room, "hint", hint)
    rules = Rules(schedule=(3,), players=3, dealer_bid="no_even_sum")
    session, app, _ = seated(tmp_path, rules, 1)
    while not rules.spec.guide.barred(session.tables.view()):
        session.move(rules.vocabulary.legal_names(session.tables.mask()[0])[0])
    link = f"/seat/{session.manifest.seats[session.mover].token}"
    with visiting(app, link) as page:
        page.tap("#hint")
        expect(page.locator("#advice")).to_contain_text("Bid nothing.")
        post(page, session, session.mover - 1, "name", name="Cy")
        expect(page.locator("#said")).to_have_text("Cy bids 0.")
        expect(page.locator("#advice")).to_contain_text("Bid nothing.")
        expect(page.locator("#explain")).to_contain_text("you may not bid 3")


def test_a_reload_keeps_the_card_that_the_juggler_brought(visiting, tmp_path):
    rules = Rules(specials=("juggler",), players=3, ranks=3, wizards=0, jesters=0, schedule=(4,))
    session, app, link = seated(tmp_path, rules, 1, lambda view: view.phase[0] == Phase.PASS)
    seat = session.mover
    with visiting(app, link) as page:
        play_on(page, session, lambda: session.tables.phase[0] != Phase.PASS)
        got = card_words(rules, session.tables.view(seat=seat).details(0)["received"][0])
        for _ in range(2):
            expect(page.locator("#said")).to_contain_text(f"You get {got} from")
            new = page.locator("#hand .slot:has(.tag) .card")
            expect(new).to_have_attribute("aria-label", got)
            page.reload()


def test_a_page_that_opens_after_a_resume_shows_what_has_just_happened(visiting, tmp_path):
    rules = Rules(specials=("juggler",), players=3, ranks=3, wizards=0, jesters=0, schedule=(4,))
    session, _, _ = seated(tmp_path, rules, 1, lambda view: view.details(0)["received"])
    link = f"/seat/{session.manifest.seats[session.mover].token}"
    got = card_words(rules, session.tables.view().details(0)["received"][0])
    with visiting(server.table_app(GameSession.open(tmp_path)), link) as page:
        expect(page.locator("#said")).to_contain_text(f"You get {got} from")
        expect(page.locator("#hand .slot:has(.tag) .card")).to_have_attribute("aria-label", got)
        page.tap("#show-last")
        expect(page.locator(".log")).to_contain_text("The Juggler makes everyone pass a card.")
