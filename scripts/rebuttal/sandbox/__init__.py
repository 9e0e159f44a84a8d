"""Runs scripts on throwaway copies of a project, only ever inside a sandbox that has been tried."""

from rebuttal.sandbox.canary import Unavailable
from rebuttal.sandbox.copies import Version
from rebuttal.sandbox.process import Run, throwaway
from rebuttal.sandbox.runs import run_all, serving

__all__ = ["Run", "Unavailable", "Version", "run_all", "serving", "throwaway"]
