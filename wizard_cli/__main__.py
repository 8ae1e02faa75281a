"""`python -m wizard_cli`, which is how torchrun starts the command."""

import sys

from wizard_cli import main

if __name__ == "__main__":
    sys.exit(main())
