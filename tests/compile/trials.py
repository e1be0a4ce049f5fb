"""Compiles random programs, many to a module, and compares what IREE's runtime does with NumPy."""

import multiprocessing
import re
import signal
import tempfile
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

import lastuse
from tests.compile.running import VMVX, Instance, stock_module, stock_schedule
from tests.compile.schedule import kept_schedule
from tests.generators.models.oracle import calls
from tests.generators.models.shrinking import simpler
from tests.generators.models.stablehlo import StableHlo
from tests.generators.models.torch import Torch

PRINTERS = {"stablehlo": StableHlo, "torch": Torch}
#: A loop whose counter is overwritten may never end.
SECONDS_TO_RUN = 60
_OF_THE_MODULE = ("compile", "crash")


class Outcome(NamedTuple):
    #: None, or one of: compile, crash, module, run, result, alias, mutation, borrowed, later.
    fault: str | None
    detail: str = ""
    #: `stream.cmd.copy` and `slow_memcpy` dispatches in the function, each counted once, if asked for.
    copies: int = 0


def text_of(programs):
    return "".join(PRINTERS[program.dialect](program).text() for program in programs)


def donation(programs):
    """The options that give away the arguments of the one program that asks for it."""
    for program in programs:
        if positions := [at for at, a in enumerate(program.body.arguments) if a in program.donated]:
            return {"entry": program.name, "donate": positions}
    return {}


def _faults(program, instance):
    """Call a function several times. Buffers that the caller keeps are refilled and used again."""
    buffers, earlier = {}, []
    for call, (given, wanted, mutated) in enumerate(calls(program)):
        for argument, array in given.items():
            if call and not program.gives_away(argument):
                buffers[argument].to_host()[...] = array
            else:
                buffers[argument] = instance.to_device(array)
        results = instance.call(program.name, *buffers.values())
        held = {argument: buffer.to_host() for argument, buffer in buffers.items()}
        for at, (result, right) in enumerate(zip(results, wanted, strict=True)):
            yield "result", f"call {call}, result {at}", result.to_host(), right
        for argument, array in held.items():
            place = f"call {call}, argument {argument}"
            if argument in program.aliases:
                yield "alias", place, array, wanted[program.aliases[argument]]
            elif argument in mutated:
                yield "mutation", place, array, mutated[argument]
            elif not program.gives_away(argument):
                yield "borrowed", place, array, given[argument]
        yield from (("later", place, result.to_host(), right) for place, result, right in earlier)
        reused = [array for argument, array in held.items() if not program.gives_away(argument)]
        for at, (result, right) in enumerate(zip(results, wanted, strict=True)):
            if not any(np.shares_memory(result.to_host(), array) for array in reused):
                earlier.append((f"result {at} of call {call}, after a later call", result, right))


def _run(program, instance):
    try:
        for fault, place, found, right in _faults(program, instance):
            if not np.array_equal(found, right):
                return Outcome(fault, f"{place}: {found.tolist()}, not {right.tolist()}"[:600])
    except (RuntimeError, ValueError, IndexError) as error:
        return Outcome("run", str(error)[:600])
    return Outcome(None)


def _copies(scheduled):
    counts, name = Counter(), None
    for line in scheduled.splitlines():
        if function := re.match(r"  util\.(?:func \w+ @(\w+)|initializer)", line):
            name = function[1]
        counts[name] += bool(re.match(r" *stream\.cmd\.(copy|dispatch.*slow_memcpy)", line))
    return counts


def _compile_and_run(programs, flags, counting, stock):
    warnings.filterwarnings("ignore", "donating")
    text = text_of(programs).encode()
    try:
        if stock:
            scheduled = stock_schedule(text, flags)
            vmfb = stock_module(scheduled.encode(), [*flags, "--compile-from=stream"])
        else:
            with tempfile.TemporaryDirectory() as folder:
                keep = folder if counting else None
                vmfb = lastuse.compile(text, flags=flags, keep=keep, **donation(programs)).vmfb
                scheduled = kept_schedule(Path(folder)) if counting else ""
    except Exception as error:
        return [Outcome("compile", f"{type(error).__name__}: {error}"[:600])] * len(programs)
    signal.alarm(SECONDS_TO_RUN)
    copies, outcomes, instance = _copies(scheduled), [], None
    for program in programs:
        # A device that has failed once refuses all later work.
        instance = instance or Instance(vmfb)
        outcomes.append(_run(program, instance)._replace(copies=copies[program.name]))
        instance = None if outcomes[-1].fault == "run" else instance
    signal.alarm(0)
    return outcomes


def _blamed(programs, message):
    """The program that a message names, or at whose line it points, in a list that may be empty."""
    if line := re.search(r"<\w+>:(\d+):", message):
        ends = accumulate(text_of([program]).count("\n") for program in programs)
        return [
            program for program, end in zip(programs, ends, strict=True) if end >= int(line[1])
        ][:1]
    return [program for program in programs if re.search(rf"{program.name}(?!\d)", message)][:1]


class Trials:
    """Works in a child process, so that a crash or a hang is an outcome like any other."""

    def __init__(self, target=VMVX, counting=False):
        # These two save a third of IREE's time, which is nearly all of the time.
        self.flags = [*target, "--verify=false", "--iree-opt-const-eval=false"]
        self.counting, self._pool = counting, None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._pool:
            self._pool.shutdown()

    def _together(self, programs, stock):
        self._pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            return self._pool.submit(
                _compile_and_run, programs, self.flags, self.counting, stock
            ).result()
        except BrokenProcessPool:
            self._pool = None
            return [Outcome("crash", "the process died, or did not finish")] * len(programs)

    def outcomes(self, programs, stock=False):
        """Each program with its outcome. A module that fails as a whole is split."""
        found = self._together(programs, stock)
        if len(programs) == 1 or found[0].fault not in _OF_THE_MODULE:
            yield from zip(programs, found, strict=True)
            return
        suspects = _blamed(programs, found[0].detail) or programs[: len(programs) // 2]
        others = [program for program in programs if program not in suspects]
        explained = False
        for part in (suspects, others):
            for program, outcome in self.outcomes(part, stock):
                explained |= outcome.fault in (*_OF_THE_MODULE, "module")
                if program is others[-1] and not explained:
                    # No function fails alone, so the last one answers for them all.
                    outcome = found[0]._replace(fault="module")
                yield program, outcome

    def outcome(self, program, stock=False):
        return self._together([program], stock)[0]

    def shrunk(self, program, fault, stock=False):
        """A program with the same kind of fault, none of whose simpler neighbours has it."""
        size = 1 if program.donated or fault in _OF_THE_MODULE else 12
        candidates = [replace(each, name=f"small{n}") for n, each in enumerate(simpler(program))]
        for at in range(0, len(candidates), size):
            for candidate, outcome in self.outcomes(candidates[at : at + size], stock):
                if outcome.fault == fault:
                    return self.shrunk(candidate, fault, stock)
        return replace(program, name="main")
