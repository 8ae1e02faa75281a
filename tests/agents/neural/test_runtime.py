import platform
import subprocess
import sys

import pytest

# Other tests leave holes in the heap, so this one needs a new process.
RESIDENT_MEGABYTES = """
import sys
from pathlib import Path
from unittest.mock import Mock
sys.modules["torch"] = Mock()  # It takes seconds to load, and has no part in this.
import numpy as np
from wizard_agents.neural.runtime import freed_memory_kept

def report():
    print(int(Path("/proc/self/statm").read_text().split()[1]) * 4096 >> 20)

report()
with freed_memory_kept():
    blocks = [np.ones(10 << 20, np.uint8) for _ in range(20)]
    del blocks
    report()
report()
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it sets glibc's allocator")
def test_freed_memory_is_kept_for_reuse_and_returned_afterwards():
    printed = subprocess.check_output([sys.executable, "-c", RESIDENT_MEGABYTES], text=True)
    before, inside, after = map(int, printed.split())
    assert inside > before + 150
    assert after < before + 50
