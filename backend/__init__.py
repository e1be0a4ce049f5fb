"""Runs IR on NumPy, counts what it copies and allocates, and evaluates ops for folding."""

from lastuse.backend.folding import fold
from lastuse.backend.limits import Limits
from lastuse.backend.parameters import read_archive
from lastuse.backend.runner import Outcome, run_calls, run_module
from lastuse.backend.signature import random_inputs

__all__ = ["Limits", "Outcome", "fold", "random_inputs", "read_archive", "run_calls", "run_module"]
