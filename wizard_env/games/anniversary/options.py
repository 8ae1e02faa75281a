"""MOVED"""

from wizard_env.games.anniversary.game import cloud_at_once as cloud_at_once
from wizard_env.games.anniversary.game import special_cards as special_cards
