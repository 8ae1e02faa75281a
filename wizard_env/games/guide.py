"""MOVED"""

from wizard_env.text.guide import Choice as Choice
from wizard_env.text.guide import Explainer as Explainer
from wizard_env.text.guide import Explanation as Explanation
from wizard_env.text.guide import Guide as Guide
from wizard_env.text.guide import Mark as Mark
from wizard_env.text.guide import Paragraph as Paragraph
from wizard_env.text.guide import Pile as Pile
from wizard_env.text.guide import Rulebook as Rulebook
from wizard_env.text.guide import Swap as Swap
from wizard_env.text.guide import explain_following as explain_following
from wizard_env.text.guide import trick_so_far as trick_so_far
