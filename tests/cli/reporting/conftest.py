import pytest


@pytest.fixture(autouse=True)
def quickly(monkeypatch, request):
    """Figures are made but not rendered, which is the slow part, except in test_figures.py."""
    monkeypatch.setattr("wizard_agents.arena.ratings.RESAMPLES", 3)
    if request.path.name != "test_figures.py":
        monkeypatch.setattr("wizard_cli.reporting.page.render", lambda *_: b"<svg/>")
