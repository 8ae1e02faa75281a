"""A bare name in something stored keeps the version of its day, when a newer one comes out."""

import json
import shutil

import pytest

from helpers import SAMPLES, SHORT
from train.tiny_runs import same, stop_at, tiny
from wizard_agents import load
from wizard_agents.arena import match, tournament
from wizard_agents.bots.simple import RandomBot
from wizard_agents.specs import registry, versions
from wizard_cli.table.session import GameSession
from wizard_env import WizardError
from wizard_train import resume, train


@pytest.fixture
def later(monkeypatch):
    """A block within which `rule` has a second version, which plays at random."""
    monkeypatch.setitem(registry.BUILT_IN, "rule-v2", RandomBot)
    return lambda: versions.as_in({versions.FIELD: {"rule": 2}})


def test_a_bare_name_means_the_newest_version():
    for name in registry.BARE_NAMES:
        newest = [full for full in registry.BUILT_IN if full.startswith(f"{name}-v")][-1]
        assert registry.with_version(name) == newest


def test_a_run_goes_on_with_the_version_of_its_day(tmp_path, later):
    config = tiny(opponents={"rule+rule": 1}, evaluation={"games": 8, "opponents": ["rule"]})
    whole = train(config, tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(config, tmp_path / "old", progress=stop_at(3))
    with later():
        assert same(resume(tmp_path / "old"), whole)
        new = train(config, tmp_path / "new")
    assert not same(new, whole)
    assert new.manifest()[versions.FIELD] == {"rule": 2}


def test_a_contest_goes_on_with_the_version_of_its_day(wizard, tmp_path, later, quick_reports):
    options = {"rules": SHORT, "games": 16, "chunk": 8}
    contests = {
        "match": lambda out: match("rule", "zero", out=out, **options),
        "tournament": lambda out: tournament(["rule", "zero"], out=out, **options),
    }
    for name, play in contests.items():
        rows = play(name).rows()
        (tmp_path / name / "rows" / "part-0000001.parquet").unlink()
        with later():
            assert play(name).rows().equals(rows)
            assert "rule-v2" in play(f"new {name}").settings["entrants"]
    with later():
        assert "rule-v1" in wizard("tournament --resume tournament --regret-bids 0")


def test_a_saved_game_goes_on_with_the_version_of_its_day(tmp_path, later):
    old = shutil.copytree(SAMPLES / "table-v1", tmp_path / "old")
    with later():
        GameSession.open(old).save()
        assert GameSession.open(old)._agents[0].name == "rule-v1"
        (tmp_path / "new").mkdir()
        GameSession.new(tmp_path / "new", SHORT, ["Ann"], ["rule"] * 3, 1).save()
    assert GameSession.open(tmp_path / "new")._agents[0].name == "rule-v2"


@pytest.mark.parametrize("name", ["champion", "search"])
def test_in_a_released_game_the_bare_name_is_version_1(tmp_path, name):
    manifest = shutil.copytree(SAMPLES / "table-v1", tmp_path / "old") / "table.json"
    manifest.write_text(manifest.read_text().replace('"rule"', f'"{name}"'))
    assert GameSession.open(tmp_path / "old")._agents[0].name == f"{name}-v1"
    assert load(name).name != f"{name}-v1"


def test_a_search_is_named_with_its_networks_version():
    assert load("search-v1(network='champion')").name == "search-v1(network='champion-v2')"
    with versions.as_in({}):
        assert load("search(network='champion')").name == "search-v1(network='champion')"


def test_a_saved_game_of_version_2_opens():
    assert GameSession.open(SAMPLES / "table-v2")._agents[0].name == "rule-v1"


@pytest.mark.parametrize(
    ("stored", "cause"), [({"rule": 9}, "has no rule-v9"), (["rule"], "a version for each name")]
)
def test_a_version_that_is_unknown_or_damaged_is_refused(tmp_path, stored, cause):
    match("rule", "zero", rules=SHORT, games=4, out=tmp_path)
    manifest = json.loads((tmp_path / "results.json").read_text())
    (tmp_path / "results.json").write_text(json.dumps(manifest | {versions.FIELD: stored}))
    with pytest.raises(WizardError, match=cause):
        match("rule", "zero", rules=SHORT, games=4, out=tmp_path)
    assert load("rule").name == "rule-v1"
