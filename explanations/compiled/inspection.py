"""Compiles a model as far as its commands, and keeps the way from each back to its cause."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from lastuse.analysis.journal import Decision
from lastuse.analysis.sizes import byte_size
from lastuse.compiler import traffic
from lastuse.compiler.pipeline import Compilation, Uncertified, UnusedDonation
from lastuse.explanations.compiled.places import TAG, Places, history, source_of
from lastuse.explanations.compiled.trace import Trace
from lastuse.explanations.findings.given import Position, position
from lastuse.frontend.entry import entry_functions
from lastuse.frontend.locations import location_parts
from lastuse.ir.core import Operation
from lastuse.ir.dialects import func, stream
from lastuse.ir.module import Module
from lastuse.ir.syntax import STRING, unquote

#: Gives the shapes of example arguments for a function, or None.
Examples = Callable[[Operation], Sequence[Sequence[int]] | None]

ASYNC_COPY = "stream.async.copy"
_COPIES = frozenset({stream.CLONE, stream.SLICE, stream.TRANSFER, ASYNC_COPY})
_NAME = re.compile(rf"loc\(({STRING})\)")


class Inspection:
    """`names` are those of the entry function's arguments, for a model that does not state them."""

    #: The module with its copies in place, and the module of commands that IREE makes of it.
    placed: Module
    scheduled: Module

    def __init__(
        self, compilation: Compilation, model: Path, examples: Examples, names: Sequence[str] = ()
    ) -> None:
        self.compilation, self._examples = compilation, examples
        self._tagged: list[Operation] = []
        self._traces: dict[str, Trace] = {}
        compilation.on_placed, compilation.on_commands = self._tag, self._keep
        with warnings.catch_warnings():
            # The explanation says both, and more.
            warnings.simplefilter("ignore", UnusedDonation)
            warnings.simplefilter("ignore", Uncertified)
            compilation.run_to_commands(model)
        self.entry = compilation.outcome.entry
        calls, self.startup = traffic.commands(self.scheduled)
        #: The twin with fences is the same function.
        self.calls = {
            name: listed
            for name, listed in calls.items()
            if name.removesuffix("$async") not in calls.keys() - {name}
        }
        #: For each function, the Python name of each argument, or "".
        self.arguments = {
            name: [unquote(m[1]) if (m := _NAME.fullmatch(it)) else "" for it in locations]
            for name, signature in compilation.signatures.items()
            for locations in [signature["argument_locations"]]
        }
        if self.entry and len(names) == len(self.arguments.get(self.entry, ())) > 0:
            self.arguments[self.entry] = list(names)
        self.places = Places(model, compilation.iree.name, self.arguments)
        self.places.add(self.placed)
        self.places.add(self.scheduled)

    def _tag(self, module: Module) -> None:
        """IREE's passes hand locations on, and decide nothing by them."""
        self.placed = module
        for op in module.root.walk(func.EXECUTABLES):
            if op.name.startswith("stream.async."):
                op.origin = f'"{TAG}{len(self._tagged)}"({op.origin or "unknown"})'
                self._tagged.append(op)

    def _keep(self, module: Module) -> None:
        self.scheduled = module

    def placed_op(self, command: Operation) -> Operation | None:
        """The op of `placed` that `command` was made of."""
        first = str(next(location_parts(self.scheduled, command), ""))
        return self._tagged[int(first.removeprefix(TAG))] if first.startswith(TAG) else None

    def trace(self, name: str) -> Trace:
        if name not in self._traces:
            function = entry_functions(self.scheduled, name)[0]
            shapes = self._examples(function) if name == self.entry else None
            self._traces[name] = Trace(self.scheduled, function, shapes, self._unread)
        return self._traces[name]

    def _unread(self, command: Operation) -> list[int]:
        op = self.placed_op(command)
        if op is None or op.name != stream.DISPATCH:
            return []
        found, tied = [], stream.ties(op).values()
        for at, binding in enumerate(stream.bindings(op)):
            if binding.operand in tied:
                chain = list(history(op.operands[binding.operand]))
                maker = chain[0 if stream.is_whole(binding) else -1].producer
                found += [at] * (maker is not None and maker.name == stream.ALLOCA)
        return found

    @cached_property
    def decisions(self) -> dict[Operation, Decision]:
        """What our passes said of the copies and updates of `placed`."""
        journal = self.compilation.solver.journal or []
        found = {each.op: each for each in journal if each.kind == "kept_update"}
        waiting: dict[Position, list[Decision]] = defaultdict(list)
        for each in journal:
            if each.kind == "kept_copy":
                waiting[position(each.op)].append(each)
        copies = [op for op in self._tagged if op.name in _COPIES and waiting[position(op)]]
        # One op, such as a loop, may need several copies. Each goes with the value that it copies.
        for fits in (_copies_value, _has_size):
            for op in copies:
                here = waiting[position(op)]
                if op not in found and (fit := next((d for d in here[::-1] if fits(op, d)), None)):
                    found[op] = fit
                    here.remove(fit)
        return found


def _copies_value(op: Operation, decision: Decision) -> bool:
    source = source_of(op)
    return decision.op is op or (
        source is not None and any(decision.value is it for it in history(source))
    )


def _has_size(op: Operation, decision: Decision) -> bool:
    return op.name != ASYNC_COPY and decision.bytes == byte_size(op.result)
