import json
import re
import socket
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest
from fastapi.testclient import TestClient

from wizard_cli.table import coach, server
from wizard_cli.table.session import RECORD, GameSession
from wizard_env import Phase, Rules, WizardError, load_records

SEED = 0x5EED_0123_4567_89AB_CDEF


@contextmanager
def table(folder, rules, bots=(), **options):
    """Yields the session, a client, and each person's path."""
    people = [f"P{n}" for n in range(rules.players - len(bots))]
    session = GameSession.new(folder, rules, people, bots, SEED)
    session.save()
    with TestClient(server.table_app(session, **options)) as client:
        yield session, client, [f"/seat/{seat.token}" for seat in session.manifest.seats]


def legal(session):
    return session.rules.vocabulary.legal_names(session.tables.mask()[0])


def words_in(sent):
    """The words of an answer, with a card in words, such as "red 7", by its short name."""
    spoken = r"\b(red|yellow|green|blue|violet) (\d+)"
    text = re.sub(spoken, lambda card: card[1][0].upper() + card[2], json.dumps(sent), flags=re.I)
    return set(re.findall(r"\w+", text))


def move(session, client, paths, action):
    sent = client.post(
        f"{paths[session.mover]}/move", json={"step": session.step, "action": action}
    )
    assert sent.status_code == 204


@pytest.mark.parametrize(
    "options",
    [
        {"schedule": (3, 2), "bids": "hidden"},
        {"schedule": (1, 1), "clairvoyance": True},
        {"schedule": (4, 4, 4), "ranks": 2, "edition": "30", "bids": "delayed", "players": 3},
        {"schedule": (3, 2), "edition": "extreme"},
    ],
    ids=str,
)
def test_a_seat_is_sent_no_card_or_bid_that_it_may_not_know(tmp_path, options):
    rules, rng, me = Rules(**options), np.random.default_rng(0), 1
    cards = set(rules.vocabulary.cards) - {"W", "J"}  # copies of these cannot be told apart
    with table(tmp_path, rules) as (session, client, paths):
        known, after, checked = {}, "", 0
        while True:
            # What the seat may know of each round: what it holds, and all that is laid open.
            deal, held = session.record.rounds[-1].deal, session.tables.privileged().hands[0]
            phase, view = session.tables.phase[0], session.tables.view(seat=me)
            visible = np.delete(held, me, 0).sum(0) if rules.clairvoyance else held[me]
            visible = held.sum(0) if rules.clairvoyance and phase >= Phase.PLAY else visible
            seen = known.setdefault(deal.round, {deal.turned})
            seen |= {
                *rules.vocabulary.card_names(visible),
                rules.vocabulary.card_name(view.turned[0]),
            }

            news = client.get(f"{paths[me]}/news{after}").json()
            assert not re.search(f"{SEED}|{SEED:x}|{session.record.noise_key:x}|/seat", str(news))
            for end in news["rounds"]:
                assert words_in(end) & cards <= known[end["round"]]
            for scene in news["scenes"]:
                # This sentence names the Cloud because the seat does not know where it is.
                plain = json.loads(json.dumps(scene).replace("unless the Cloud changes it", ""))
                assert words_in(plain) & cards <= known[scene["round"]]
                if scene["phase"] in {"open": (), "hidden": ("bid",)}.get(
                    rules.bids, ("bid", "play", "pass")
                ):
                    assert not re.search(r"P[023] (bids \d|moves the bid [ud])", scene["told"])
                    assert not re.search(r"\d", str(np.delete(scene["bids"], me)))
                checked += 1
            if session.mover is None:
                break
            assert client.get(f"{paths[me]}/replay").status_code == 409
            assert client.get(f"{paths[me]}/review").status_code == 409
            after, action = f"?after={session.step}", str(rng.choice(legal(session)))
            if phase != Phase.PASS:
                seen.add(action)
            move(session, client, paths, action)
        assert checked > session.step
        assert client.get(f"{paths[me]}/replay").json()["scenes"][-1]["moment"] == "end"


def test_a_refused_request_changes_nothing(tmp_path):
    with table(tmp_path, Rules(schedule=(2,), turned_wizard="no_trump")) as (
        session,
        client,
        paths,
    ):
        first = paths[session.mover]
        move(session, client, paths, "bid 1")
        path, good = f"{paths[session.mover]}/move", {"step": 1, "action": "bid 0"}
        before = (tmp_path / RECORD).read_text()
        for status, where, request in [
            (409, f"{first}/move", {"json": good}),
            (409, path, {"json": good | {"step": 0}}),
            (409, path, {"json": good | {"action": "bid 3"}}),
            (409, path, {"json": good | {"action": "bot.py:bot"}}),
            (413, path, {"json": good | {"action": "x" * 5000}}),
            (422, path, {"json": good | {"agent": "rule"}}),
            (422, path, {"json": good | {"step": True}}),
            (422, path, {"content": b"\xff{", "headers": {"content-type": "application/json"}}),
            (415, path, {"content": json.dumps(good)}),
            (404, "/seat/wr\u00f6ng/move", {"json": good}),
            (403, path, {"json": good, "headers": {"origin": "http://elsewhere.test"}}),
            (403, path, {"json": good, "headers": {"origin": "null"}}),
            (409, f"{first}/name", {"json": {"name": "\x1b[2J"}}),
            (409, f"{paths[0]}/name", {"json": {"name": "p1"}}),
        ]:
            assert client.post(where, **request).status_code == status, (where, request)
        assert (tmp_path / RECORD).read_text() == before
        own = {"origin": "http://testserver"}
        assert [client.post(path, json=good, headers=own).status_code for _ in "12"] == [204, 409]
        assert len(load_records(tmp_path)[0].moves) == 2


@pytest.mark.parametrize(("route", "fields"), [("move", "step and action"), ("name", "name")])
def test_the_token_is_checked_before_the_body(tmp_path, route, fields):
    malformed = (422, f"Expected {fields}.")
    with table(tmp_path, Rules()) as (_, client, paths):
        for kind, body, (status, detail) in [
            ("text/plain", b"{}", (415, "Send JSON.")),
            ("application/json", b" " * 1025, (413, "A request has at most 1024 bytes.")),
            *(("application/json", bad, malformed) for bad in (b"", b"{", b"[]", b"\xff", b"null")),
        ]:
            request = {"content": body, "headers": {"content-type": kind}}
            answer = client.post(f"{paths[0]}/{route}", **request)
            assert (answer.status_code, answer.json()) == (status, {"detail": detail})
            assert client.post(f"/seat/wrong/{route}", **request).status_code == 404


def test_a_move_that_cannot_be_saved_is_not_made(tmp_path):
    with table(tmp_path, Rules()) as (session, client, paths):
        (tmp_path / RECORD).unlink()
        (tmp_path / RECORD).mkdir()
        body = {"step": 0, "action": legal(session)[0]}
        assert "could not save" in client.post(f"{paths[session.mover]}/move", json=body).text
        assert "could not save" in client.post(f"{paths[0]}/name", json={"name": "Bo"}).text
        assert session.names[0] == "P0"
        assert (session.step, legal(session)[0]) == (0, body["action"])


def test_a_failing_bot_stops_the_game_without_showing_its_cards(tmp_path, capsys):
    (tmp_path / "bot.py").write_text("def bot(turn):\n    raise KeyError(turn.hand)")
    with table(tmp_path, Rules(), [f"{tmp_path}/bot.py:bot"] * 3) as (session, client, paths):
        if session.mover == 0:
            move(session, client, paths, legal(session)[0])
        while not (trouble := client.get(f"{paths[0]}/news").json()["trouble"]):
            pass
        assert "KeyError" not in trouble
        assert "KeyError" in capsys.readouterr().err


def test_the_host_reads_an_error_of_several_lines_as_lines(tmp_path, monkeypatch, capsys):
    def fail(*_):
        raise WizardError("It broke.\nIts last words: \x1b[2J")

    with table(tmp_path, Rules()) as (session, client, paths):
        monkeypatch.setattr(session, "rename", fail)
        client.post(f"{paths[0]}/name", json={"name": "Bo"})
    assert capsys.readouterr().err == "wizard: It broke.\nIts last words: \\x1b[2J\n"


def test_a_slow_hint_holds_up_no_other_seat(tmp_path, monkeypatch):
    asked, answer = tmp_path / "asked", tmp_path / "answer"

    def slow(tables, names, draft):
        asked.touch()
        while not answer.exists():
            time.sleep(0.01)
        return {"seat": int(tables.seat[0])}

    monkeypatch.setattr(coach, "hint", slow)
    with table(tmp_path, Rules()) as (session, client, paths):
        seat, hints = session.mover, []
        assert client.get(f"{paths[seat - 1]}/hint").status_code == 409
        asking = threading.Thread(target=lambda: hints.append(client.get(f"{paths[seat]}/hint")))
        asking.start()
        while not asked.exists():
            assert client.get(f"{paths[seat - 1]}/news").status_code == 200
        for _ in range(3):
            move(session, client, paths, legal(session)[0])
        assert not hints
        answer.touch()
        asking.join()
        assert hints[0].json() == {"seat": seat}


def test_asking_again_shares_a_hint_but_not_a_failure(tmp_path, monkeypatch):
    calls = []

    def counting(tables, names, draft):
        calls.append(tables)
        if len(calls) == 1:
            raise WizardError("Not now.")
        return len(calls)

    monkeypatch.setattr(coach, "hint", counting)
    with table(tmp_path, Rules()) as (session, client, paths):
        answers = [client.get(f"{paths[session.mover]}/hint").json() for _ in range(3)]
        assert answers == [{"detail": "Not now."}, 2, 2]
        move(session, client, paths, legal(session)[0])
        assert client.get(f"{paths[session.mover]}/hint").json() == 3
        assert client.get(f"{paths[0]}/rating").status_code == 409  # It reads every hand.


def test_closing_the_table_ends_the_wait_for_a_slow_hint(tmp_path, monkeypatch):
    asked, over, hints = threading.Event(), threading.Event(), []
    monkeypatch.setattr(coach, "hint", lambda *_: (asked.set(), over.wait()))
    with table(tmp_path, Rules()) as (session, client, paths):
        path = f"{paths[session.mover]}/hint"
        (asking := threading.Thread(target=lambda: hints.append(client.get(path)))).start()
        asked.wait()
        client.portal.call(client.app.state.room.close)
        asking.join()
        over.set()
    assert hints[0].json() == {"detail": "The table has closed."}


def test_a_draft_changes_nothing_until_it_is_confirmed_as_a_whole(tmp_path):
    with table(tmp_path, Rules(edition="extreme")) as (session, client, paths):
        seat, draft = session.mover, {"step": 0, "draft": ["seal G", "seal R"]}
        scene = client.post(f"{paths[seat]}/draft", json=draft).json()
        assert scene["details"]["seals"][seat] == ["R", "G"]
        for where, body in [
            (f"{paths[seat - 1]}/draft", draft),
            (f"{paths[seat]}/draft", draft | {"step": 1}),
            (f"{paths[seat]}/draft", draft | {"draft": ["done"]}),
            (f"{paths[seat]}/draft", draft | {"draft": ["seal G"] * 4}),
            (f"{paths[seat]}/move", draft | {"action": "black wizard"}),
            (f"{paths[seat]}/move", {"step": 0, "draft": ["done"], "action": "done"}),
        ]:
            assert client.post(where, json=body).status_code == 409, body
        assert client.get(f"{paths[seat]}/hint?draft=done").status_code == 409
        assert session.step == 0
        assert (
            client.post(f"{paths[seat]}/move", json=draft | {"action": "done"}).status_code == 204
        )
        assert [move.action for move in load_records(tmp_path)[0].moves] == [
            *draft["draft"],
            "done",
        ]
        news = client.get(f"{paths[seat - 1]}/news?after=0").json()
        assert [scene["step"] for scene in news["scenes"]] == [1, 2, 3]


def test_a_name_that_changed_between_two_requests_is_sent_without_a_wait(tmp_path, monkeypatch):
    with table(tmp_path, Rules()) as (_, client, paths):
        revision = client.get(f"{paths[1]}/news").json()["revision"]
        client.post(f"{paths[0]}/name", json={"name": "Cy"})
        monkeypatch.setattr("wizard_cli.table.room._POLL_SECONDS", "a wait would fail on this")
        news = client.get(f"{paths[1]}/news?after=0&revision={revision}").json()
        assert (news["names"][0], len(news["scenes"])) == ("Cy", 1)


def test_another_game_begins_once_all_want_it_at_one_level(tmp_path):
    rules = Rules(players=3, schedule=(1,))
    with table(tmp_path, rules, ["rule"]) as (session, client, paths):

        def again(seat, level=None, **changes):
            body = {"step": session.step, "level": level} | changes
            return client.post(f"{paths[seat]}/again", json=body).status_code

        assert again(0) == 409
        while session.mover is not None:
            if session.mover in session.people:
                move(session, client, paths, legal(session)[0])
        end = session.step
        assert [again(0, 6), again(0, step=end - 1), again(0, "rule")] == [409, 409, 422]
        assert again(0, 3) == 204
        assert client.get(f"{paths[1]}/news").json()["level"] == 3
        assert again(1) == 204
        news = client.get(f"{paths[0]}/news").json()
        assert (news["number"], news["level"]) == (1, 3)
        assert news["wishes"] == [{"seat": 0, "level": 3}, {"seat": 1, "level": None}]
        assert again(0) == 204
        news = client.get(f"{paths[0]}/news?after={end}").json()
        assert (news["number"], news["wishes"], news["rounds"]) == (2, [], [])
        assert news["scenes"][-1]["step"] > end
        assert client.get(f"{paths[0]}/replay").status_code == 409
    assert GameSession.open(tmp_path).step == session.step


@pytest.mark.parametrize(
    ("bids", "moment"), [("hidden", "turn"), ("delayed", "round"), ("open", "")]
)
def test_the_showing_of_secret_bids_is_announced_once(tmp_path, bids, moment):
    with table(tmp_path, Rules(schedule=(2,), bids=bids)) as (session, client, paths):
        while session.mover is not None:
            move(session, client, paths, legal(session)[-1])
        for path in paths:
            shown = client.get(f"{path}/news?after=0").json()["scenes"]
            told = [it["moment"] for it in shown if "bids are now shown: 8 in all" in it["told"]]
            assert told == moment.split()


def test_finished_rounds_are_the_same_after_a_resume(tmp_path):
    with table(tmp_path, Rules(edition="extreme", schedule=(2, 2, 2))) as (session, client, paths):
        while len(session.record.rounds) < 3:
            move(session, client, paths, legal(session)[-1])
        rounds = client.get(f"{paths[0]}/news").json()["rounds"]
    assert [(end["round"], len(end["last"]["cards"])) for end in rounds] == [(1, 4), (2, 4)]
    with TestClient(server.table_app(GameSession.open(tmp_path))) as client:
        assert client.get(f"{paths[0]}/news").json()["rounds"] == rounds


def test_people_get_errors_as_pages_and_programs_as_json(tmp_path):
    with table(tmp_path, Rules()) as (_, client, paths):
        for path, status in [
            (paths[0][:-3], 404),
            ("/seat", 404),
            (f"{paths[0]}/news?after=x", 422),
        ]:
            page, plain = client.get(path, headers={"accept": "text/html"}), client.get(path)
            assert (page.status_code, plain.status_code) == (status, status)
            assert page.headers["content-type"].startswith("text/html")
            assert "It may be cut off" in page.text
            assert "detail" in plain.json()


def test_a_port_in_use_is_named(wizard):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is in use" in wizard(f"play --web --opponents rule --port {port}", 1)
    with pytest.raises(WizardError, match="cannot listen"):
        server.listen("127.0.0.1", 70000)
