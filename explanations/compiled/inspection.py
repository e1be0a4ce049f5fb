"""Compiles a model as far as its commands, and keeps the way from each back to its cause."""

import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from lastuse.analysis.donations import UnusedDonation
from lastuse.analysis.journal import Decision
from lastuse.analysis.sizes import byte_size
from lastuse.compiler import traffic
from lastuse.compiler.pipeline import Compilation, Uncertified
from lastuse.explanations.compiled.places import TAG, Places, history
from lastuse.explanations.compiled.trace import Trace
from lastuse.explanations.findings.given import Position, position
from lastuse.frontend.entry import entry_functions
from lastuse.frontend.locations import location_parts
from lastuse.ir.core import Operation
from lastuse.ir.dialects import func, stream
from lastuse.ir.dialects.arith import constant_integer
from lastuse.ir.module import Module
from lastuse.ir.syntax import STRING, unquote

#: Gives the shapes of example arguments for a function, or None.
Examples = Callable[[Operation], Sequence[Sequence[int]] | None]

ASYNC_COPY = "stream.async.copy"
_COPIES = frozenset({stream.CLONE, stream.SLICE, stream.TRANSFER, ASYNC_COPY})
_NAME = re.compile(rf"loc\(({STRING})\)")


class Inspection:
    """`names` are those of the entry function's arguments, for a model that does not state them.

    With an `output`, the compilation goes on to its end, and writes the module there.
    """

    #: The module with its copies in place, and the module of commands that IREE makes of it.
    placed: Module
    scheduled: Module

    def __init__(
        self,
        compilation: Compilation,
        model: Path,
        examples: Examples,
        names: Sequence[str] = (),
        output: Path | None = None,
    ) -> None:
        self.compilation, self._examples = compilation, examples
        self._tagged: list[Operation] = []
        self._traces: dict[str, Trace] = {}
        #: The functions whose dynamic sizes come from example inputs.
        self.sized_by_examples: set[str] = set()
        compilation.on_placed, compilation.on_commands = self._tag, self._keep
        with warnings.catch_warnings():
            # The explanation says both, and more.
            warnings.simplefilter("ignore", UnusedDonation)
            warnings.simplefilter("ignore", Uncertified)
            if output:
                compilation.run(model, output)
            else:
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
            self.sized_by_examples |= set() if shapes is None else {name}
            varying: set[str] = set()
            while (trace := Trace(self.scheduled, function, shapes, self._unread, varying)).changed:
                varying |= trace.changed
            self._traces[name] = trace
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
    def has_merged_state(self) -> bool:
        """IREE keeps globals that lie in one allocation under the name of one of them."""
        return not _state(self.placed) <= _state(self.scheduled)

    @cached_property
    def decisions(self) -> dict[Operation, Decision]:
        """What our passes said of the copies and updates of `placed`."""
        journal = self.compilation.solver.journal or []
        found = {each.made or each.op: each for each in journal if each.kind == "kept_copy"}
        # The others stand beside a load or an import, or have been made anew in named storage.
        copies = {op for op in self._tagged if op.name in _COPIES}
        waiting: dict[Position, list[Decision]] = defaultdict(list)
        for each in journal:
            if each.kind == "kept_copy" and (each.made or each.op) not in copies:
                waiting[position(each.op)].append(each)
        for op in (op for op in self._tagged if op in copies and op not in found):
            here = waiting[position(op)]
            if fit := next((each for each in here if each.bytes == _copied_bytes(op)), None):
                found[op] = fit
                here.remove(fit)
        found = {op: each for op, each in found.items() if op in copies}
        return found | {each.op: each for each in journal if each.kind == "kept_update"}


def _state(module: Module) -> set[str | None]:
    variables = (op for op in module.root.body if op.name == "util.global")
    return {op.attr_text("sym_name") for op in variables if "<variable>" in op.properties}


def _copied_bytes(op: Operation) -> int | None:
    return constant_integer(op.operands[-1]) if op.name == ASYNC_COPY else byte_size(op.result)
