"""What functions take and give beyond their signatures, and who calls them from outside."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache

from lastuse.frontend.entry import entry_functions
from lastuse.frontend.facts.steps.descriptions import Descriptions
from lastuse.frontend.facts.steps.handles import Handles
from lastuse.frontend.facts.steps.names import TIMEPOINT, Names
from lastuse.frontend.numbering import Numbering
from lastuse.frontend.settings import Settings
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import func

#: Stands for the code outside the module, which calls what it can reach, as often as it likes.
OUTSIDE = "outside"


class Functions:
    def __init__(
        self,
        program: Numbering,
        settings: Settings,
        names: Names,
        described: Descriptions,
        handles: Handles,
    ) -> None:
        self._program, self._described, self._names = program, described, names
        self.defined = [op for op in program.ops if op.name in func.FUNCTIONS and func.has_body(op)]
        self.initializers = [op for op in self.defined if op.name == func.INITIALIZER]
        self.entries = entry_functions(program.module, settings.entry)
        self.public = [
            op
            for op in self.defined
            if func.is_public(op) or op in self.entries or op in program.exposed
        ]
        self.slots = cache(_slots)
        #: Nothing calls these, so they are judged as if a caller gave them buffers of their own.
        self.uncalled = set(self._uncalled())
        self.public += sorted(self.uncalled, key=lambda op: op.id)
        #: The globals that each function, or one that it calls, loads or stores.
        self.variables: dict[Hashable, dict[Operation, None]] = defaultdict(dict)
        self._find_variables()
        #: The parameters whose storage the program may overwrite, and those that get a result.
        self.consumed = self._with_callers(handles.consumed)
        self.named = self._with_callers(handles.named)

    def callee(self, op: Operation) -> Operation | None:
        """The function with a body that `op` calls."""
        if op.name not in func.CALLS:
            return None
        callee = self._program.symbols.lookup(op, op.attr("callee"))
        is_defined = callee is not None and callee.name in func.FUNCTIONS and func.has_body(callee)
        return callee if is_defined else None

    def _uncalled(self) -> Iterator[Operation]:
        callees = defaultdict(list)
        for op in self._program.ops:
            if op.name in func.CALLS:
                callees[func.enclosing_function(op)].append(self.callee(op))
        reached: set[Operation | None] = set()
        roots = {*self.public, *self.initializers}
        for root in sorted(
            self.defined, key=lambda f: (f not in roots, f in self._program.callees)
        ):
            if root not in reached and root not in roots:
                yield root
            pending: list[Operation | None] = [root]
            for function in pending:
                if function not in reached:
                    reached.add(function)
                    pending += callees[function]

    def leaves_module(self, op: Operation) -> bool:
        """Whether `op` calls code that we cannot see, which may call ours."""
        return op.name == "func.call_indirect" or (op.name in func.CALLS and not self.callee(op))

    def variable(self, op: Operation) -> Operation | None:
        """The global that `op` loads or stores, if all its accesses are known."""
        if op.name not in ("util.global.load", "util.global.store"):
            return None
        found = self._program.symbols.lookup(op, op.attr("global"))
        if found is None or found in self._program.exposed:
            return None
        if (op.results or op.operands)[0].type.text == TIMEPOINT:
            return found if self._names.is_scheduled else None
        is_known = op in self._described.accesses and found not in self._described.fixed_globals
        return found if is_known else None

    def _find_variables(self) -> None:
        callers: dict[Hashable, set[Hashable]] = defaultdict(set)
        pending: list[tuple[Hashable, Operation]] = []
        for function in self.public:
            callers[function].add(OUTSIDE)
        for op in self._program.ops:
            if variable := self.variable(op):
                pending.append((func.enclosing_function(op), variable))
            elif op.name in func.CALLS or self.leaves_module(op):
                callers[self.callee(op) or OUTSIDE].add(func.enclosing_function(op))
        for user, variable in pending:
            if variable not in self.variables[user]:
                self.variables[user][variable] = None
                pending += [(caller, variable) for caller in callers[user]]

    def _with_callers(self, handles: set[Value]) -> set[Value]:
        """Those handles, and the handles that calls pass for them."""
        passed = defaultdict(list)
        for op in self._program.ops if handles else ():
            if op.name in func.CALLS and (callee := self.callee(op)):
                for given, parameter in zip(op.operands, callee.body.arguments, strict=False):
                    if given.type.text in self._names.handles:
                        passed[parameter].append(self._names.root(given))
        found, pending = set(handles), list(handles)
        for handle in pending:
            pending += set(passed[handle]) - found
            found.update(passed[handle])
        return found


def _slots(function: Operation) -> Sequence[Value]:
    """A value for each result, where the returns meet."""
    signature = function.attr("function_type")
    results = signature.results if signature else ()
    return [Value(type, function, at, f"result {at}") for at, type in enumerate(results)]
