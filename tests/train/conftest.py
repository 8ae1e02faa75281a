import pytest


@pytest.fixture(autouse=True)
def no_plots(request, monkeypatch):
    if "plots" not in request.node.name:
        monkeypatch.setattr("wizard_train.runs.curves.save_curves", lambda *_: None)
