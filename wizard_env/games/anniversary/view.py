"""MOVED"""

from wizard_env.games.anniversary.observation import AnniversaryView as AnniversaryView
