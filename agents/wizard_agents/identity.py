"""MOVED"""

from wizard_agents.naming import all_labels as all_labels
from wizard_agents.naming import is_guest as is_guest
from wizard_agents.naming import is_labelled as is_labelled
from wizard_agents.naming import is_ours as is_ours
from wizard_agents.naming import is_unchanged as is_unchanged
from wizard_agents.naming import name_by_settings as name_by_settings
from wizard_agents.naming import original_name as original_name
from wizard_agents.naming import set_label as set_label
from wizard_agents.naming import spec_text as spec_text
