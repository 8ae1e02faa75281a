import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

from helpers import SAMPLES, SHORT, every_game, finish, moments, position
from wizard_env import Rules, Tables, WizardError, load_records, record, save_records, to_arrays
from wizard_env.records import files

SAMPLE = SAMPLES / "record-v1.jsonl"


@every_game
def test_records_survive_a_file_and_replay_to_the_same_result(brief, tmp_path):
    tables = finish(Tables(2, brief))
    save_records(games := record(tables), tmp_path / "games.jsonl")
    assert load_records(tmp_path / "games.jsonl") == games
    assert (games[1].replay().observe() == tables.observe([1])).all()


def test_a_whole_game_survives_a_file(tmp_path):
    save_records(games := record(finish(Tables(1, Rules(players=6)))), tmp_path / "games.jsonl")
    assert load_records(tmp_path / "games.jsonl") == games


def test_any_moment_and_any_given_deal_can_be_saved(tmp_path):
    tables = Tables(1, SHORT)
    games = [record(tables)[0] for _ in moments(tables)]
    odd = position(["R1 R2", "G1 G2", "W J"], "W", scores=[10, 0, -20], schedule=(1, 3))
    games += [replace(record(finish(odd))[0], names=("Zoë", "a\nb", ""), note="x")]
    games += record(finish(Tables(3, Rules(schedule=(2, 2, 1)), hand_sizes=[2, 2, 1])))
    save_records(games, tmp_path / "games.jsonl")
    assert load_records(tmp_path / "games.jsonl") == games


def test_the_version_1_sample_opens():
    (game,) = load_records(SAMPLE)
    assert (game.scores, game.names) == ((50, 50, 20), ("one", "two", "three"))
    assert game.replay().scores.tolist() == [[50, 50, 20]]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: ("\n" + text.replace("\n", " \n\n")).encode(),
        lambda text: text.lower().replace("bid ", "BID ").rstrip().encode(),
    ],
)
def test_files_as_people_save_them(save, tmp_path):
    (tmp_path / "game.jsonl").write_bytes(save(SAMPLE.read_text()))
    assert load_records(tmp_path / "game.jsonl") == load_records(SAMPLE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "line 1: wizard-record version 2 is newer than version 1"),
        ("[1, 2]", "[2, 2]", "line 5: .* not the schedule's first"),
        ("[1, 2]", "[1, 2, 3]", "line 9: the game is finished after 2 of 3 rounds"),
        ('"names"', '"scores": [5, 0, 0], "names"', "line 1: a score is a multiple of 10"),
        ('"players": 3', '"players": 7', "line 1: players must be"),
        ('["G9"], ["J"]', '["R5"], ["J"]', "line 2: the deal has 2 of R5"),
        ('[0, "bid 1"], [1, "bid 0"]', '[1, "bid 1"], [0, "bid 0"]', "line 3: .* seat 0 is to act"),
        (
            '"round": 2, "dealer": 0',
            '"round": 2, "dealer": 1',
            "line 5: expected round 2, dealt by seat 0",
        ),
        (
            '[2, "B3"], [0, "B2"]',
            '[2, "G1"], [0, "B2"]',
            "line 7: seat 2 may not play 'G1'; legal: B3",
        ),
        ('[0, "B2"]', '[0, "B22"]', "line 7: 'B22' is not an action"),
        ('[0, "B2"]', '"B2"', "line 7: moves are"),
        ("[50, 50, 20]", "[50, 50, 90]", r"line 9: the moves give the scores \[50, 50, 20\]"),
        ('"finished": true', '"finished": false', "line 9: the moves finish the game"),
        ('"turned": "W"', '"turnd": "W"', "line 5: .*did you mean 'turned'"),
    ],
)
def test_an_edited_record_is_refused_with_its_line(old, new, message, tmp_path):
    assert old in SAMPLE.read_text()
    (tmp_path / "game.jsonl").write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(WizardError, match=message):
        load_records(tmp_path / "game.jsonl")


def test_a_record_that_is_cut_or_lacks_any_line_is_refused(tmp_path):
    text = SAMPLE.read_text().rstrip()
    lines = text.split("\n")
    cuts = [text[:end] for end in range(0, len(text), 7)]
    for broken in cuts + ["\n".join(lines[:i] + lines[i + 1 :]) for i in range(len(lines))]:
        (tmp_path / "game.jsonl").write_text(broken)
        with pytest.raises(WizardError, match=r"line \d+: "):
            load_records(tmp_path / "game.jsonl")


def test_the_limit_is_on_a_line_and_holds_for_writing_too(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE", 1000)
    games, path = record(finish(Tables(20, SHORT))), tmp_path / "games.jsonl"
    save_records(games, path)
    with pytest.raises(WizardError, match="at most 1,000 characters"):
        save_records(replace(games[0], note="x" * 1000), path)
    assert path.stat().st_size > 20_000
    assert load_records(path) == games
    path.write_text("\n" + "x" * 1001)
    with pytest.raises(WizardError, match="line 2: the limit is 1,000 characters"):
        load_records(path)


def test_a_file_of_over_256_mib_opens(tmp_path):
    with (tmp_path / "games.jsonl").open("w") as file:
        file.writelines([*[" " * (1 << 20) + "\n"] * 256, SAMPLE.read_text()])
    assert load_records(tmp_path / "games.jsonl") == load_records(SAMPLE)
    (tmp_path / "games.jsonl").unlink()


def test_a_byte_that_is_not_utf_8_is_named_by_its_line(tmp_path):
    (tmp_path / "games.jsonl").write_bytes(SAMPLE.read_bytes() * 40 + b"Zo\xeb\n")
    with pytest.raises(WizardError, match="line 361: not UTF-8"):
        load_records(tmp_path / "games.jsonl")


@pytest.mark.parametrize("depth", [40, 900, 100_000])
def test_deep_nesting_is_refused(tmp_path, depth):
    nested = SAMPLE.read_text().replace('"players": 3', f'"players": {"[" * depth}{"]" * depth}')
    (tmp_path / "game.jsonl").write_text(nested)
    with pytest.raises(WizardError, match="line 1: nested more than 32 levels"):
        load_records(tmp_path / "game.jsonl")


def test_arrays_show_the_deal_and_can_drop_repeated_games():
    tables = Tables(5, SHORT, games=[7, 7, 8, 7, 8])
    tables.step([54, 55, 54, 54, 54])
    while not tables.done.all():
        tables.step(tables.mask().argmax(1))
    data, distinct = to_arrays(record(tables)), to_arrays(record(tables), repeats=False)
    *_, games, _ = data
    assert len(data) == 7
    assert dict(zip(games, data.deals, strict=True)) == {0: 0, 1: 0, 2: 2, 3: 0, 4: 2}
    assert (pickle.loads(pickle.dumps(data)).deals == data.deals).all()
    for whole, part in zip((*data, data.deals), (*distinct, distinct.deals), strict=True):
        assert np.array_equal(whole[games < 3], part)


def test_arrays_hold_what_each_seat_saw():
    tables = Tables(1, SHORT, seed=4)
    seen = [
        (t.observe()[0], t.mask()[0], t.seat[0], t.scores[0, t.seat[0]]) for t in moments(tables)
    ]
    observations, masks, seats, so_far = map(np.array, zip(*seen, strict=True))
    data = to_arrays(load_records(SAMPLE) + record(tables))
    ours = data.games == 1
    assert (data.observations[ours] == observations).all()
    assert (data.masks[ours] == masks).all()
    assert (data.returns[ours] == tables.scores[0, seats] - so_far).all()
    assert data.masks[np.arange(len(ours)), data.actions].all()
    assert data.round_returns[:3].tolist() == [30, 20, -10]


def test_arrays_name_who_decided():
    named, nameless = record(finish(Tables(2, SHORT)))
    data = to_arrays([nameless, replace(named, names=tuple("abcd"))])
    assert set(data.agents[data.games == 0]) == {""}
    assert list(data.agents[data.games == 1]) == ["abcd"[move.seat] for move in named.moves]


def test_a_path_is_not_taken_for_records():
    with pytest.raises(WizardError, match="load_records"):
        to_arrays("games.jsonl")


def test_null_stands_for_what_is_left_out(tmp_path):
    def loaded(**header):
        lines = [
            {"format": "wizard-record", "version": 1, "rules": {"players": 3}} | header,
            {"round": 1, "dealer": 2, "hands": [["R1"], ["R2"], ["J"]], "turned": "G1"},
            {"finished": False, "scores": None},
        ]
        (path := tmp_path / "game.jsonl").write_text("\n".join(map(json.dumps, lines)))
        return load_records(path)[0]

    assert loaded(note=None, names=None, scores=None, noise_key=None) == loaded()
    game = loaded(names=["Ann", None, 7], note={"sauté": True})
    assert (game.names, game.note) == (("Ann", "Seat 1", "7"), '{"sauté": true}')
