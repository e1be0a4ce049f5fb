"""Tells the user of arguments that were given up in vain."""

import warnings
from collections.abc import Iterable, Mapping

from lastuse.analysis.solver import Solver
from lastuse.frontend.entry import entry_functions
from lastuse.ir.module import Module


class UnusedDonation(UserWarning):
    """An argument was given up, and the module has no use for its storage."""


def warn_of_unused(module: Module, solver: Solver, donated: Mapping[str, Iterable[int]]) -> None:
    """`module` has its copies in place, and `donated` holds the positions for each function."""
    if not any(donated.values()):
        return
    used = set(solver.solve(module, ["used_donation"]).members("used_donation"))
    for name, positions in donated.items():
        for function in entry_functions(module, name)[:1]:
            for index in sorted(positions):
                if function.body.arguments[index] not in used:
                    message = f"donating argument {index} of @{name} has no effect"
                    cause = "nothing is computed in its storage"
                    warnings.warn(f"{message}: {cause}", UnusedDonation, stacklevel=2)
