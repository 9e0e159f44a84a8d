"""Runs the package from its folder: `python3 scripts/rebuttal`."""

import os
import sys

if not __package__:
    # Python put this folder on the path, where our `mcp` and `report` would pose as top-level.
    sys.path[0] = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))

from rebuttal.cli import main

sys.exit(main())
