"""Ordinary input that a command must neither refuse nor be slow on."""

import io
import mimetypes
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient

from helpers import SAMPLES, SHORT
from wizard_agents.arena import Results, match
from wizard_cli.table.server import record_app
from wizard_env import Rules, load_records, save_records


def test_a_tilde_is_the_home_folder(wizard, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    monkeypatch.setattr("sys.stdin", io.StringIO())
    wizard("match rule random --games 4 --schedule 2 --records --out=~/m")
    save_records(load_records("~/m"), "~/all.jsonl")
    assert wizard("replay ~/m --game 3") == wizard("replay ~/all.jsonl --game 3")
    wizard("advise --record=~/m --round 1 --seat 0 --agent rule --worlds 2")
    wizard("play --opponents rule --out=~/g")
    wizard("play --resume=~/g")
    assert sorted(path.name for path in home.iterdir()) == ["all.jsonl", "g", "m"]
    assert list(tmp_path.iterdir()) == [home]


def test_numpy_values_are_settings(tmp_path):
    rules = Rules(players=np.int8(3), schedule=np.array([1, 2]), clairvoyance=np.True_)
    numbers = {name: np.int64(3) for name in ("games", "seed", "chunk", "time_limit")}
    results = match("rule", "rule", rules=rules, out=tmp_path, records=np.True_, **numbers)
    assert results.rules == Rules(players=3, schedule=(1, 2), clairvoyance=True)
    assert results.settings["records"] is True


def test_the_largest_chunk_resumes_when_it_was_rounded_up(wizard, quick_reports):
    out = wizard("tournament rule random --games 6 --players 3 --chunk 65536 --schedule 1 --out t")
    assert wizard("tournament --resume t") == out


def test_a_contest_of_millions_of_chunks_starts_at_once(tmp_path, monkeypatch):
    looks, exists = [], Path.exists

    def counting(path):
        looks.append(path)
        assert len(looks) < 1000
        return exists(path)

    def progress(done, total):
        if done:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "exists", counting)
    with pytest.raises(KeyboardInterrupt):
        match("rule", "rule", rules=SHORT, games=10**8, chunk=1, out=tmp_path, progress=progress)
    assert Results(tmp_path).games == 4


def test_one_game_opens_without_the_others_being_read(wizard):
    wizard("match rule random --games 12 --chunk 4 --schedule 2 --records --out m")
    expected = wizard("replay m --game 6")
    first, own, last = sorted(Path("m/records").iterdir())
    first.write_text("damaged")
    last.write_text("damaged")
    own.write_text(own.read_text().replace('"bid ', '"bad ', 1))
    assert wizard("replay m --game 6") == expected
    assert "Game 6 (12 in all)" in expected
    assert "line 3: 'bad" in wizard("replay m --game 4", status=1)


@pytest.mark.parametrize("depth", [900, 100_000])
@pytest.mark.parametrize(
    ("command", "manifest"),
    [("report", "results.json"), ("report", "run.json"), ("play --resume", "table.json")],
)
def test_a_deeply_nested_manifest_is_refused(wizard, command, manifest, depth):
    Path(manifest).write_text("[" * depth + "]" * depth)
    assert f"{manifest}: nested more than" in wizard(f"{command} .", status=1)


def test_scripts_are_served_as_scripts_whatever_the_system_says():
    mimetypes.add_type("text/plain", ".js")
    app, _ = record_app(load_records(SAMPLES / "record-v1.jsonl")[0], None)
    served = TestClient(app).get("/static/main.js")
    assert served.headers["content-type"].startswith("text/javascript")


def test_hand_sizes_may_be_typed_with_commas(wizard):
    command = "match rule random --games 8 --json --schedule"
    assert wizard(f"{command} 1,3") == wizard(f"{command} 1 3")
