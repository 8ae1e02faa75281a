import pytest

from helpers import every_game
from wizard_env import NO_SUIT, Rules, WizardError


@every_game
def test_every_action_is_read_in_any_case_and_spacing(rules):
    for number, name in enumerate(rules.action_names):
        for typed in (name, name.upper(), f" {name.lower()} ", name.replace(" ", "")):
            assert rules.vocabulary.action_number(typed) == number


@pytest.mark.parametrize("name", ["bid -1", "bid 1 0", "R", "R0", "R14", "7", "", None, 7])
def test_what_is_no_action_is_refused(name):
    with pytest.raises(WizardError, match="is not an action of the base game"):
        Rules().vocabulary.action_number(name)


def test_violet_is_a_suit_like_any_other():
    extreme, base = Rules(edition="extreme").vocabulary, Rules().vocabulary
    violet = extreme.read_trump("Violet")
    assert (extreme.suits.word(violet), extreme.suits.letter(violet)) == ("violet", "V")
    assert violet != extreme.suits.none
    assert (base.suits.word(NO_SUIT), base.suits.letter(NO_SUIT)) == ("none", None)
