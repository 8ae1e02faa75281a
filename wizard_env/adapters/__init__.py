"""The engine behind the interfaces of other libraries. Adapters hold no rules."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wizard_env.adapters.aec import WizardEnv


def env(**options: Any) -> "WizardEnv":
    """A PettingZoo AEC environment. It takes any field of `Rules` as a keyword, and these:

    Args:
        rules: All the rules at once, as a `Rules` or a dict.
        episode: "game", or "round" for a single round of a random hand size.
        reward: What a round pays each seat. "points" are its own, and "margin" is those less the
            mean of the others'. "bid" is 1 for a bid made, and "win" is 1 for winning the episode.
        on_illegal: "raise", or "substitute" to play the first legal action and flag it in `infos`.
        render_mode: "ansi", "human" or "rgb_array".
    """
    from wizard_env.adapters.aec import WizardEnv  # Only its users wait for PettingZoo to load.

    return WizardEnv(**options)
