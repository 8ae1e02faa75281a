"""MOVED"""

from wizard_env.names.vocabulary import MAX_TEXT as MAX_TEXT
from wizard_env.names.vocabulary import Suits as Suits
from wizard_env.names.vocabulary import Vocabulary as Vocabulary
from wizard_env.names.vocabulary import clean as clean
