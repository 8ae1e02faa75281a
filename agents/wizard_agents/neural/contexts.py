"""MOVED"""

from wizard_agents.neural.fast.products import one_thread as one_thread
from wizard_agents.neural.runtime import eval_mode as eval_mode
from wizard_agents.neural.runtime import explain_out_of_memory as explain_out_of_memory
from wizard_agents.neural.runtime import freed_memory_kept as freed_memory_kept
