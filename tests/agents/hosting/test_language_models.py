"""Bots that are slow, read prose, and sometimes answer nonsense."""

import json
import re
import runpy
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import accumulate
from pathlib import Path

import pytest

from helpers import ROOT, SHORT
from wizard_agents import BotError
from wizard_agents.arena import match
from wizard_env import Rules

QUICK = {"rules": SHORT, "games": 8, "spot_checks": 0, "in_process": True}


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
    out = wizard("match bot.py:bot rule --games 4 --schedule 1 2 --illegal replace --in-process")
    assert re.search(r"Illegal answers +Moves replaced", out)
    assert re.search(r"bot.py:bot .* 8 +8\n", out)
    assert out.count("round 1, bot.py:bot answered 'pass'; legal: bid 0, bid 1.") == 1


def test_rejected_answers_are_kept_whole():
    essay = "I would say " * 50
    rejected = match(lambda turn: essay, "rule", retries=1, **QUICK).rejected()
    assert set(rejected["answer"]) == {repr(essay)}
    assert set(rejected["game"]) == set(range(8))


def test_retries_imply_retrying_or_are_refused(wizard):
    assert match(chatty, "rule", retries=2, **QUICK).settings["illegal"] == "retry"
    assert "do not go with" in wizard("match rule rule --retries 3 --illegal replace", status=2)


@pytest.mark.parametrize("concurrency", [1, 3])
def test_a_slow_bot_gets_as_many_calls_at_a_time_as_was_asked_in_all_its_processes(
    write, concurrency
):
    write(
        "bot.py",
        """
        import time
        def bot(turn):
            with open("calls", "a", buffering=1) as log:
                print(1, file=log)
                time.sleep(0.02)
                print(-1, file=log)
            return turn.legal[0]
        """,
    )
    options = QUICK | {"rules": Rules(schedule=(1,)), "in_process": False}
    match("bot.py:bot", "rule", concurrency=concurrency, **options)
    assert max(accumulate(map(int, Path("calls").read_text().split()))) == concurrency


def test_a_silent_bot_is_named(monkeypatch, caplog):
    def dozes(turn):
        time.sleep(0.05 * (turn.seat == 0 and turn.phase == "bid"))
        return turn.legal[0]

    monkeypatch.setattr("wizard_agents.hosting.processes.SILENT_SECONDS", 0.02)
    match(dozes, "rule", concurrency=2, **QUICK)
    assert "Still waiting: dozes has not answered for 0.02 seconds." in caplog.messages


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

    rules = Rules(edition=edition, schedule=(1, 2, 15))
    assert match(reader, "random", **QUICK | {"rules": rules, "games": 4}).games == 4


EXAMPLE = ROOT / "examples/bots/language_model.py"


@pytest.fixture
def endpoint(monkeypatch):
    """A stand-in, whose `reply` maps a request's number and first legal move to status and body."""

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.calls.append((self.path, self.headers["Authorization"], body))
            move = re.search(r"Legal moves: ([^,.]+)", body["messages"][0]["content"])[1]
            status, reply = server.reply(len(server.calls), move)
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After", "0.01")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        server.calls, server.spec = [], f"{EXAMPLE}:bot(model='m', url='{url}', top_k=3)"
        yield server
        server.shutdown()


def test_the_example_waits_for_a_busy_server_and_passes_its_settings_on(endpoint):
    def reply(number, move):
        content = [{"type": "text", "text": move}] if number % 2 else f"Sorry.\n**{move}**"
        busy = 429, {"error": {"message": "wait"}}
        return busy if number == 5 else (200, {"choices": [{"message": {"content": content}}]})

    endpoint.reply = reply
    results = match(endpoint.spec, "rule", skip_forced=True, concurrency=4, **QUICK)
    sent = {(path, key, *sorted(body), body["top_k"]) for path, key, body in endpoint.calls}
    assert sent == {("/v1/chat/completions", "Bearer secret", "messages", "model", "top_k", 3)}
    assert results.rows()["points"].equals(match(first, "rule", **QUICK).rows()["points"])


@pytest.mark.parametrize("status", [200, 400, 401])
def test_the_example_quotes_the_servers_reason(endpoint, status, tmp_path):
    endpoint.reply = lambda *_: (status, {"error": {"message": "no credit is left"}})
    with pytest.raises(BotError, match="no credit is left"):
        match(endpoint.spec, "rule", out=tmp_path, **QUICK)


def test_the_example_reads_a_move_in_ordinary_formatting_and_guesses_at_none():
    move_in, legal = runpy.run_path(str(EXAMPLE))["move_in"], ["R1", "R13", "bid 1"]
    forms = ["{}", "<think>\nR1\n</think>\n\n{}", "<think>hm</think>{}", "```\n{}\n```", '"{}"']
    forms += ["I hold little.\nMove: {}", "{}\n\nThat is safest.", "**Answer:** `{}`.", "- {}"]
    for move in ("R13", "bid 1"):
        assert {move_in(form.format(move.upper()), legal) for form in forms} == {move}
    assert move_in("R13 would lose", legal) == "R13 would lose"
