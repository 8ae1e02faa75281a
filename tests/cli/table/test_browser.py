"""The table in a real Chromium."""

import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile

import pytest
from playwright.sync_api import expect

from crowded_tables import NAMES
from helpers import SAMPLES
from wizard_cli.table import server
from wizard_cli.table.room import Room
from wizard_cli.table.session import GameSession
from wizard_env import Phase, Rules, load_records
from wizard_env.text.phrases import card_words

MOVES = "[data-action]:enabled"
NAME = "<img src=x>&amp;"


@contextmanager
def serving(*arguments):
    """Yields the process and its links."""
    command = [sys.executable, "-m", "wizard_cli", *map(str, arguments), "--web", "--no-browser"]
    command.append("--no-hints-ahead")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            lines = takewhile(lambda line: not line.startswith("Ctrl-C"), process.stdout)
            yield process, [line.split()[-1] for line in lines if "http://" in line]
        finally:
            process.kill()


def visit(browser, link):
    page = browser.new_page(viewport={"width": 390, "height": 844}, reduced_motion="reduce")
    page.add_init_script("localStorage.setItem('wizard-pace', '0')")
    page.faults = []
    page.on("pageerror", lambda error: page.faults.append(error))
    page.on("request", lambda r: r.url.startswith(link[:22]) or page.faults.append(r.url))
    page.goto(link)
    return page


def play(pages, turns=None):
    """By keyboard on the first page and by mouse on the others, to the end or for some turns."""
    while turns != 0 and not all(page.is_visible("#ending") for page in pages):
        for page in pages:
            if page.locator(MOVES).count():
                step = page.get_attribute("body", "data-step")
                if page is pages[0]:
                    page.keyboard.press("ArrowRight")
                    page.keyboard.press("Enter")
                else:
                    page.mouse.click(1, 200)  # Two quick clicks in one place would be one move.
                    page.locator(MOVES).last.click()
                expect(page.locator("body")).not_to_have_attribute("data-step", step)
                turns = turns and turns - 1
                break


def test_two_people_and_two_bots_finish_a_game_across_a_reload_and_a_restart(browser, tmp_path):
    flags = ["--out", tmp_path, "--port", 0, "--opponents", "rule", "--schedule", 1, 2, 3]
    with serving("play", *flags, "--names", "Ann", NAME) as (_, links):
        assert all(link.startswith("http://127.0.0.1:") for link in links)
        pages = [visit(browser, link) for link in links]
        play(pages, 3)
        pages[1].reload()
        play(pages, 4)
    expect(pages[0].locator("#alert")).to_contain_text("No connection")

    with serving("play", "--resume", tmp_path) as (process, again):
        assert again == links
        for page in pages:
            expect(page.locator("#alert")).to_be_hidden()
        play(pages)
        (game,) = load_records(tmp_path)
        assert game.finished
        assert game.names[1] == NAME
        for page in pages:
            page.keyboard.press("s")
            totals = page.locator("tfoot td").all_inner_texts()
            assert tuple(int(total.replace("\u2212", "-")) for total in totals) == game.scores
            assert NAME in page.inner_text("thead")
            assert not page.locator("img").count()
            assert not page.faults
        pages[0].keyboard.press("Escape")
        pages[0].click("#show-replay")
        expect(pages[0].locator("#facts")).to_contain_text("1 of 3")
        for page in pages:
            page.close()
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130


def seated(folder, rules, seed, until=lambda view: True):
    """A game of people, played with the last legal move `until` a moment; and the mover's link."""
    session = GameSession.new(folder, rules, NAMES[: rules.players], [], seed)
    session.save()
    while not until(session.tables.view()):
        session.move(rules.vocabulary.legal_names(session.tables.mask()[0])[-1])
    link = f"/seat/{session.manifest.seats[session.mover or 0].token}"
    return session, server.table_app(session), link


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
        expect(page.locator("#explain")).not_to_contain_text("every suit")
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
    made = next(action for seat, action in session.record.moves[-9:] if seat == 0)
    better = next(card for card in session.record.rounds[0].deal.hands[0] if card != made)
    line = {"round": 1, "decision": "1", "action": made, "better": better, "told": "It cost."}

    async def review(*_):
        return {"lines": [line], "note": ""}

    monkeypatch.setattr(Room, "review", review)
    with visiting(app, link) as page:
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
