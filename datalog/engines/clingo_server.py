"""The script of the child process that holds clingo. It imports none of lastuse.

Nothing can interrupt clingo's grounder, and it never frees a symbol. A process can be ended.
A request is a list of stages, each a list of program texts that use no relation of a later stage.
The answer is the shown atoms of their one model. `support/serving.py` describes the protocol.
"""

from typing import BinaryIO

import clingo


def _model(stages: list[list[str]]) -> str:
    control = clingo.Control(["--warn=none"])
    for number, texts in enumerate(stages):
        if number:
            # This frees the indices of the stage before, though none of its rows.
            control.solve()
            control.cleanup()
        while texts:
            control.add(f"stage{number}", [], texts.pop(0))
        control.ground([(f"stage{number}", [])])
    with control.solve(yield_=True) as models:
        # One tuple prints five times as fast as its symbols do one by one.
        return str(clingo.Tuple_(next(iter(models)).symbols(shown=True)))


def answer(stages: list[list[str]], text: BinaryIO) -> tuple[str, str] | None:
    try:
        text.write(_model(stages).encode())
    except Exception as error:
        return str(error), type(error).__name__
    return None
