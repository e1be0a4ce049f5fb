"""Runs a module's initializers and then its entry function, and reports what happened."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

import lastuse.backend.ops  # noqa: F401 (registers the translators)
from lastuse.backend.boundary import conform, same_bits, to_argument
from lastuse.backend.limits import Limits
from lastuse.backend.machine import Machine
from lastuse.backend.parameters import Parameters
from lastuse.backend.signature import Parameter, find_entry
from lastuse.backend.signature import parameters as entry_parameters
from lastuse.backend.translate import call
from lastuse.backend.values import (
    DONATED,
    HEAP,
    Array,
    BufferView,
    Handle,
    MemRef,
    ReadOnlyTrap,
    Trap,
    contents,
)
from lastuse.ir.core import Operation
from lastuse.ir.dialects import func
from lastuse.ir.module import Module
from lastuse.ir.types import Type
from lastuse.support.errors import LastuseError


@dataclass(frozen=True)
class Outcome:
    #: A scalar is an array of rank 0, and a resource an array of bytes. Handles are left out.
    results: list[Array]
    copies: int
    copied_bytes: int
    allocations: int
    peak_bytes: int
    #: No argument has changed, other than those that the program owns.
    inputs_intact: bool
    #: The op behind each allocation that was neither freed, returned nor left in a global.
    leaks: list[Operation]
    #: The positions of memref results that the caller does not own: each is borrowed, or part of
    #: a buffer, or shares its storage with an earlier result.
    borrowed_results: list[int]
    #: What each argument holds after the run. One that is unchanged may be a view of the input.
    arguments: list[Array]


def run_module(
    module: Module,
    entry: str = "main",
    inputs: Sequence[Any] = (),
    *,
    overwrite_resources: bool,
    overwrite_tensors: bool = False,
    donate: Collection[int] = (),
    limits: Limits = Limits(),
    parameters: Parameters | None = None,
) -> Outcome:
    """Run `entry` on `inputs`, which are never changed themselves.

    Unless told to overwrite them, each write to a stream resource or tensor goes to a copy.
    Raises LastuseError, with the place, for wrong inputs and for a program that traps.
    """
    function = find_entry(module, entry)
    listed = entry_parameters(function)
    owned = {i for i, p in enumerate(listed) if i in donate or _is_writable(function, p)}

    def attempt(given: list[Array], copied: Collection[int]) -> Outcome:
        machine = Machine(
            module,
            limits,
            overwrite_resources=overwrite_resources,
            overwrite_tensors=overwrite_tensors,
            parameters=parameters,
        )
        arguments = _arguments(listed, given, owned, copied)
        return _outcome(
            machine, _run(machine, function, listed, arguments), given, arguments, owned
        )

    try:
        with np.errstate(all="ignore"), _deep_recursion():
            given = _conformed(listed, inputs, donate)
            # Few programs write their borrowed inputs, and copying weights takes as long as using
            # them. So lend the inputs read-only, and start again with copies if that fails.
            try:
                return attempt(given, owned)
            except LastuseError as error:
                if not isinstance(error.__cause__, ReadOnlyTrap) or len(owned) == len(given):
                    raise
            return attempt(given, range(len(given)))
    except Trap as trap:
        raise module.error(function, f"@{func.function_name(function)}: {trap}") from None
    except LastuseError as error:
        # The traceback has frames for every call and region that the program was inside.
        raise error.with_traceback(None) from error.__cause__


def run_calls(
    module: Module,
    entry: str,
    inputs: Sequence[Any],
    calls: int,
    donate: Collection[int] = (),
    limits: Limits = Limits(),
    parameters: Parameters | None = None,
) -> list[Outcome]:
    """Run the reference several times, each with the globals and arguments that the last left.

    Only a donated argument is given afresh.
    """
    function = find_entry(module, entry)
    listed, outcomes, state = entry_parameters(function), list[Outcome](), None
    with np.errstate(all="ignore"), _deep_recursion():
        given = first = _conformed(listed, inputs, donate)
        for _ in range(calls):
            machine = Machine(
                module,
                limits,
                overwrite_resources=False,
                overwrite_tensors=False,
                parameters=parameters,
            )
            machine.globals.update(state or {})
            arguments = _arguments(listed, given, set(donate), range(len(given)))
            returned = _run(machine, function, listed, arguments, initialize=state is None)
            state = dict(machine.globals)
            outcomes.append(_outcome(machine, returned, given, arguments, set(donate)))
            given = [
                first[at] if at in donate else it for at, it in enumerate(outcomes[-1].arguments)
            ]
    return outcomes


@contextmanager
def _deep_recursion() -> Iterator[None]:
    """The limit on call depth bounds recursion instead. Python's own calls use no C stack."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, 1 << 30))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)


def _is_writable(function: Operation, parameter: Parameter) -> bool:
    attributes = func.argument_attributes(function, parameter.value.index)
    return bool(attributes.get("bufferization.writable"))


def _conformed(
    listed: list[Parameter], inputs: Sequence[Any], donate: Collection[int]
) -> list[Array]:
    if len(inputs) != len(listed):
        position = min(len(inputs), len(listed))
        problem = "is missing" if position < len(listed) else "is one too many"
        raise Trap(f"arg{position} {problem}: {len(listed)} inputs are needed, {len(inputs)} given")
    for position in donate:
        if not 0 <= position < len(listed):
            raise Trap(f"there is no argument {position} to donate")
    arrays = []
    for position, (given, parameter) in enumerate(zip(inputs, listed, strict=True)):
        try:
            arrays.append(conform(given, parameter.type))
        except Trap as trap:
            raise Trap(f"arg{position} {trap}") from None
    return arrays


def _arguments(
    listed: list[Parameter], given: list[Array], owned: set[int], copied: Collection[int]
) -> list[Any]:
    """One array that is given for two borrowed memrefs of one type makes them alias."""
    arguments = []
    memrefs: dict[tuple[int, Type], MemRef] = {}
    for position, (array, (value, _)) in enumerate(zip(given, listed, strict=True)):
        argument = to_argument(
            array, value.type, writeable=position in copied, owned=position in owned
        )
        if isinstance(argument, MemRef) and position not in owned:
            argument = memrefs.setdefault((id(array), value.type), argument)
        arguments.append(argument)
    return arguments


def _run(
    machine: Machine,
    entry: Operation,
    listed: list[Parameter],
    arguments: list[Any],
    initialize: bool = True,
) -> list[Any]:
    passed = {p.value: argument for p, argument in zip(listed, arguments, strict=True)}
    try:
        machine.initializing = True
        for op in entry.block if initialize else ():
            if op.name == func.INITIALIZER:
                call(machine, op, [])
        machine.initializing = False
        return call(machine, entry, [passed.get(value, Handle()) for value in entry.body.arguments])
    finally:
        # The closures hold the weights, and are in a cycle with the machine.
        machine.functions.clear()


def _outcome(
    machine: Machine, returned: list[Any], given: list[Array], arguments: list[Any], owned: set[int]
) -> Outcome:
    heap = machine.heap
    data = [
        value
        for value in returned
        if value is not None and not isinstance(value, Handle | Operation)
    ]
    held = {v.allocation for v in (*returned, *machine.globals.values()) if isinstance(v, MemRef)}
    final = [np.asarray(contents(argument)) for argument in arguments]
    intact = all(
        position in owned
        or (isinstance(argument, BufferView) and argument.consumed)
        or not final[position].flags.writeable
        or same_bits(final[position], given[position])
        for position, argument in enumerate(arguments)
    )
    machine.globals.clear()
    return Outcome(
        results=[np.require(contents(value), requirements=["C", "W"]) for value in data],
        copies=heap.copies,
        copied_bytes=heap.copied_bytes,
        allocations=heap.allocations,
        peak_bytes=heap.peak_bytes,
        inputs_intact=intact,
        leaks=[leak.op for leak in heap.unfreed if leak not in held and leak.op],
        borrowed_results=list(_borrowed(data)),
        arguments=final,
    )


def _borrowed(results: list[Any]) -> Iterator[int]:
    seen = set()
    for position, result in enumerate(results):
        if isinstance(result, MemRef):
            allocation = result.allocation
            if allocation.kind not in (HEAP, DONATED) or result.partial or allocation in seen:
                yield position
            seen.add(allocation)
