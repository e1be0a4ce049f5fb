"""Counts the `stream.cmd.copy` that each model has after `lastuse compile`, and after IREE alone."""

import lastuse
from tests.compile.running import GENERIC_CPU, stock_schedule
from tests.compile.schedule import copies_in
from tests.support import MODELS


def count(model):
    """Ours, and IREE's."""
    source = model / "tensor.mlir"
    ours = lastuse.compile(source, flags=[*GENERIC_CPU, "--compile-to=stream"]).vmfb.decode()
    return len(copies_in(ours)), len(copies_in(stock_schedule(source, GENERIC_CPU)))


def main():
    for model in MODELS:
        ours, theirs = count(model)
        print(f"{model.name:20} lastuse {ours:3}  IREE {theirs:3}")


if __name__ == "__main__":
    main()
