#!/usr/bin/env python3
"""The same as `rebuttal allowance`."""

import sys

from rebuttal.cli import main

sys.exit(main(["allowance", *sys.argv[1:]]))
