"""MOVED"""

from wizard_env.text.phrases import LETTERS as LETTERS
from wizard_env.text.phrases import Seats as Seats
from wizard_env.text.phrases import capitalized as capitalized
from wizard_env.text.phrases import card_words as card_words
from wizard_env.text.phrases import listed as listed
from wizard_env.text.phrases import sentences as sentences
