"""Bots that are slow, read prose, and sometimes answer nonsense."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from helpers import ROOT, SHORT
from wizard_agents.arena import match
from wizard_env import Rules

QUICK = {"rules": SHORT, "games": 8, "spot_checks": 0}


def first(turn):
    return turn.legal[0]


def chatty(turn):
    return turn.legal[0] if turn.rejection else f"I would play {turn.legal[0]}"


def test_a_bot_that_is_asked_again_plays_its_second_answer():
    results = match(chatty, "rule", illegal="retry", **QUICK)
    counts = results.summary()["answers"]["chatty"]
    assert counts["illegal"] == counts["retried"] == counts["decisions"] >= 8 * 11
    assert counts["replaced"] == 0
    assert results.rows()["points"].equals(match(first, "rule", **QUICK).rows()["points"])


@pytest.mark.parametrize(("illegal", "tries"), [("replace", 1), ("retry", 3)])
def test_a_hopeless_bot_is_replaced_by_random_play(illegal, tries):
    results = match(lambda turn: None, "rule", illegal=illegal, **QUICK)
    (counts,) = results.answers().to_dict("records")
    assert counts["illegal"] == tries * counts["replaced"] == tries * counts["decisions"]
    assert results.rows()["points"].equals(match("random", "rule", **QUICK).rows()["points"])


def test_the_counts_stand_beside_the_bots_figures(write, wizard):
    write("bot.py", "def bot(turn): return 'pass' if turn.phase == 'bid' else turn.legal[0]")
    out = wizard("match bot.py:bot rule --games 4 --schedule 1 2 --illegal replace --spot-checks 0")
    assert re.search(r"Illegal answers +Moves replaced", out)
    assert re.search(r"bot.py:bot .* 8 +8\n", out)


def test_forced_moves_can_be_skipped():
    def chooser(turn):
        assert len(turn.legal) > 1
        return turn.legal[0]

    rows = match(chooser, "rule", skip_forced=True, **QUICK).rows()
    assert rows["points"].equals(match(first, "rule", **QUICK).rows()["points"])


def test_calls_overlap_and_change_no_row():
    together = threading.Barrier(8, timeout=10)

    def waits(turn):
        if turn.phase == "bid" and turn.round == 1:
            together.wait()
        return turn.legal[0]

    rules = Rules(schedule=(1, 3), turned_wizard="no_trump")
    rows = match(waits, "rule", concurrency=8, **QUICK | {"rules": rules}).rows()
    assert rows["points"].equals(match(first, "rule", **QUICK | {"rules": rules}).rows()["points"])


@pytest.mark.parametrize("edition", ["base", "30", "extreme"])
def test_the_text_has_the_hand_and_the_legal_moves(edition):
    def reader(turn):
        text = turn.text()
        assert f"Legal moves: {', '.join(turn.legal)}." in text
        assert all(card in text for card in turn.hand)
        assert json.loads(json.dumps(turn.to_json()))["legal"] == turn.legal
        return turn.rng.choice(turn.legal)

    rules = Rules.from_dict({"edition": edition})
    assert match(reader, "random", **QUICK | {"rules": rules, "games": 4}).games == 4


def test_the_example_plays_through_a_stand_in_endpoint(monkeypatch):
    calls = set()

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            calls.add((self.path, body["model"], self.headers["Authorization"]))
            prompt = body["messages"][0]["content"]
            move = re.search(r"Legal moves: ([^,.]+)", prompt)[1]
            reply = f"Sorry.\n**{move}**" if "not a legal move" in prompt else "Hmm."
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": reply}}]}).encode())

        def log_message(self, *_):
            pass

    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        spec = f"{ROOT}/examples/bots/language_model.py:bot(model='m', url='{url}')"
        results = match(spec, "rule", illegal="retry", skip_forced=True, concurrency=4, **QUICK)
        server.shutdown()
    assert calls == {("/v1/chat/completions", "m", "Bearer secret")}
    assert results.rows()["points"].equals(match(first, "rule", **QUICK).rows()["points"])
