"""MOVED"""

from wizard_env.games.extreme.observation import ExtremeView as ExtremeView
