"""Runs scripts on throwaway copies of a project, only ever inside a sandbox that has been tried."""

from rebuttal.sandbox.canary import Unavailable
from rebuttal.sandbox.copies import Version
from rebuttal.sandbox.folders import throwaway
from rebuttal.sandbox.probing import probe
from rebuttal.sandbox.process import Execution
from rebuttal.sandbox.runs import Job, Runner, runner, serving

__all__ = [
    "Execution",
    "Job",
    "Runner",
    "Unavailable",
    "Version",
    "probe",
    "runner",
    "serving",
    "throwaway",
]
