#!/usr/bin/env python3
"""Prints the verdict of a reply: parse_verdict.py FILE | - | --text TEXT"""

import os
import sys

launcher = os.path.join(os.path.dirname(os.path.realpath(__file__)), "run_rebuttal.sh")
os.execvp("sh", ["sh", launcher, "_parse_verdict", *sys.argv[1:]])
