"""`lastuse verify`."""

from typing import Unpack

from lastuse.analysis.solver import Solver
from lastuse.explanations.findings.finding import Finding
from lastuse.explanations.findings.given import merged_lines
from lastuse.explanations.passes.hazards import Verification, verify_module
from lastuse.ir.module import Module
from lastuse.ir.module import Source as Text
from lastuse.session.program import BadCases, Options, Source, open_session


def verify(
    source: Source, *, split_input_file: bool = False, **options: Unpack[Options]
) -> Verification:
    """Check that a program, run in place as it stands, reads what it would under value semantics.

    It may be stream IR, tensor IR with or without One-Shot's in-place marks, or memref IR.
    """

    def work(module: Module, solver: Solver) -> tuple[Text, list[Finding]]:
        found = verify_module(module, solver)
        return module.source, found.hazards + found.uncertified

    with open_session(split_input_file, **options) as session:
        cases = [case for case in session.each_case(source, work) if case]
        findings = [finding for _, found in cases for finding in found]
        verification = Verification(findings, merged_lines(text for text, _ in cases))
        if session.errors:
            raise BadCases(session.errors, [verification])
    return verification
