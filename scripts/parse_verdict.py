#!/usr/bin/env python3
"""Prints the verdict of a reply: parse_verdict.py FILE | - | --text TEXT"""

import sys

from rebuttal.cli.verdict import main

sys.exit(main())
