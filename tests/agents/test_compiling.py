import os

import pytest

from helpers import python

LOOP = """
from wizard_agents.compiling import compiled

def helper():
    return {}

@compiled
def loop():
    return helper()
"""
RUN = "import mine; print(mine.loop())"


def test_an_edited_helper_is_compiled_anew(tmp_path):
    for answer in ("1", "22"):
        (tmp_path / "mine.py").write_text(LOOP.format(answer))
        assert python("-c", RUN, cwd=tmp_path).strip() == answer
    assert list(tmp_path.glob("__pycache__/*.nbi"))


@pytest.mark.parametrize(("suffix", "kept"), [("nbi", 0), ("nbc", 100)])
def test_a_cache_file_that_was_cut_short_is_made_again(tmp_path, suffix, kept):
    (tmp_path / "mine.py").write_text(LOOP.format(7))
    python("-c", RUN, cwd=tmp_path)
    (file,) = tmp_path.glob(f"__pycache__/*.{suffix}")
    os.truncate(file, kept)
    assert python("-c", RUN, cwd=tmp_path).strip() == "7"
    assert file.stat().st_size > kept


def test_loops_run_where_nothing_can_be_written(tmp_path):
    (tmp_path / "mine.py").write_text(LOOP.format(1))
    # Permissions would not stop root, but a file in a folder's place stops everybody.
    (blocked := tmp_path / "__pycache__").touch()
    home = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(blocked))
    assert python("-c", RUN, cwd=tmp_path, env=os.environ | home).strip() == "1"
