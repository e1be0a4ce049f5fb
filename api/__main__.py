"""`python -m lastuse`."""

import sys

from lastuse.cli import main

if __name__ == "__main__":
    sys.exit(main())
