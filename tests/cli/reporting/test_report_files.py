"""A report replaces what it wrote, and nothing else."""

import json
import os
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from helpers import SAMPLES
from wizard_agents import report_files
from wizard_agents.report_files import LIST, PAGE
from wizard_cli.commands.report import refresh_reports
from wizard_env import WizardError
from wizard_train import Run
from wizard_train.runs.curves import save_curves

OLD = {PAGE: b"<body>old", "tables/a.csv": b"old", "figures/b.pdf": b"old"}
NEW = {PAGE: b"<body>new", "tables/a.csv": b"new", "tables/c.tex": b"new"}


def contents(folder, but=(LIST,)):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name not in but)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def released_report(folder):
    """A run with the report that release 0.1 wrote of it."""
    for sample in ("run-v1", "report-v0"):
        shutil.copytree(SAMPLES / sample, folder, dirs_exist_ok=True)
    for name in contents(folder):
        os.utime(Path(folder, name), (1e9, 1e9))


def test_a_users_figure_in_a_papers_folder_is_kept_and_their_page_is_refused(wizard):
    Path("paper/figures").mkdir(parents=True)
    Path("paper/figures/standings.pdf").write_text("mine")
    Path("paper/report.html").write_text("mine")
    before = contents("paper")
    assert "overwrite paper/report.html" in wizard(f"report {SAMPLES}/run-v1 --out paper", 1)
    assert contents("paper", but=()) == before
    Path("paper/report.html").unlink()
    wizard(f"report {SAMPLES}/run-v1 --out paper")
    assert Path("paper/figures/standings.pdf").read_text() == "mine"


def test_an_edited_file_is_the_users(tmp_path):
    report_files.replace(tmp_path, OLD)
    (tmp_path / "figures/b.pdf").write_text("mine")
    report_files.replace(tmp_path, NEW)
    assert contents(tmp_path) == NEW | {"figures/b.pdf": b"mine"}
    with pytest.raises(WizardError, match=r"overwrite .*b\.pdf"):
        report_files.replace(tmp_path, OLD)
    assert contents(tmp_path) == NEW | {"figures/b.pdf": b"mine"}


def test_a_kill_at_any_step_mixes_no_reports_and_leaves_no_orphan(tmp_path, monkeypatch):
    def dying(method):
        def step(*arguments, **keywords):
            if next(steps) == last:
                raise KeyboardInterrupt
            return method(*arguments, **keywords)

        return step

    for last in count():
        folder, steps = tmp_path / str(last), count()
        report_files.replace(folder, OLD)
        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(Path, "unlink", dying(Path.unlink))
            patch.setattr(Path, "replace", dying(Path.replace))
            report_files.replace(folder, NEW)
            break
        left = contents(folder)
        assert left.items() <= OLD.items() or left.items() <= NEW.items()
        assert PAGE not in left or left in (OLD, NEW)
        report_files.replace(folder, {PAGE: b"third"})
        assert contents(folder) == {PAGE: b"third"}
    assert last > len(OLD) + len(NEW)


def test_a_stored_list_is_read_and_cannot_name_other_files(tmp_path):
    shutil.copytree(SAMPLES / "report-v1", tmp_path, dirs_exist_ok=True)
    report_files.replace(tmp_path, NEW)
    assert contents(tmp_path) == NEW
    (tmp_path / LIST).write_text((tmp_path / LIST).read_text().replace("tables/", "../"))
    with pytest.raises(WizardError, match=LIST):
        report_files.replace(tmp_path, OLD)
    (tmp_path / LIST).write_text(json.dumps({"my": "notes"}))
    with pytest.raises(WizardError, match="not in the wizard-report format"):
        report_files.replace(tmp_path, OLD)


def test_the_releases_report_is_replaced_in_a_run_folder_only(tmp_path):
    released_report(tmp_path / "run")
    report_files.replace(tmp_path / "run", NEW)
    assert contents(tmp_path / "run") == contents(SAMPLES / "run-v1") | NEW
    shutil.copytree(SAMPLES / "report-v0", tmp_path / "paper")
    with pytest.raises(WizardError, match="would overwrite"):
        report_files.replace(tmp_path / "paper", NEW)


@pytest.mark.parametrize("name", contents(SAMPLES / "report-v0"))
def test_a_users_file_among_those_of_the_release_is_kept(tmp_path, name):
    released_report(tmp_path)
    (tmp_path / name).write_text("mine")
    os.utime(tmp_path / name, (1e9, 1e9))
    with pytest.raises(WizardError, match="would overwrite"):
        report_files.replace(tmp_path, {name: b"new"})


def test_a_later_edit_of_the_releases_table_is_kept(tmp_path):
    released_report(tmp_path)
    table = tmp_path / "tables/evaluation.tex"
    table.write_text(table.read_text().replace("Margin &", "Lead &"))
    report_files.replace(tmp_path, NEW)
    assert "Lead &" in table.read_text()


@pytest.mark.parametrize(
    ("changed", "manifest", "outdated"),
    [
        ("players-3", "conditions.json", {".", "players-3"}),
        ("group/seed-0", "sweep.json", {".", "group", "group/seed-0"}),
        ("a-match", "run.json", {"a-match"}),
    ],
)
def test_a_change_withdraws_the_reports_on_it_at_once(tmp_path, changed, manifest, outdated):
    (tmp_path / manifest).touch()
    places = {".", "other", changed, str(Path(changed).parent)}
    for place in places:
        report_files.replace(tmp_path / place, OLD, is_in_place=True)
    with report_files.outdating_reports(tmp_path / changed):
        for place in places:
            assert (b"out of date" in (tmp_path / place / PAGE).read_bytes()) == (place in outdated)
            assert (tmp_path / place / "tables/a.csv").exists() == (place not in outdated)
        report_files.replace(tmp_path / changed, NEW, is_in_place=True)
    assert set(report_files.withdrawn(tmp_path)) == {tmp_path / place for place in outdated}


def test_a_copy_and_an_edited_file_are_never_withdrawn(tmp_path):
    for name in ("copy", "own"):
        report_files.replace(tmp_path / name, OLD, is_in_place=name == "own")
        (tmp_path / name / PAGE).write_text("<body>mine")
        with report_files.outdating_reports(tmp_path / name):
            pass
    assert contents(tmp_path / "copy") == OLD | {PAGE: b"<body>mine"}
    assert contents(tmp_path / "own") == {PAGE: b"<body>mine"}


def test_the_releases_report_is_withdrawn_and_then_brought_up_to_date(tmp_path):
    released_report(tmp_path)
    with report_files.outdating_reports(tmp_path):
        assert "out of date" in (tmp_path / PAGE).read_text()
    refresh_reports(tmp_path)
    assert "out of date" not in (tmp_path / PAGE).read_text()
    assert (tmp_path / "tables/evaluation.csv").exists()
    assert report_files.withdrawn(tmp_path) == []


def test_curves_replace_only_our_own_picture(tmp_path):
    runs, path = [Run(SAMPLES / "run-v1")], tmp_path / "curve.png"
    path.write_text("mine")
    assert save_curves(runs, path) == save_curves(runs, path) == tmp_path / "curve-2.png"
    assert path.read_text() == "mine"
