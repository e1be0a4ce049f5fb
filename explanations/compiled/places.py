"""Where the ops of a compiled module stand in the user's files, and what its buffers are called."""

import linecache
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from lastuse.explanations.findings.finding import Mark
from lastuse.explanations.findings.given import OP_NAME
from lastuse.frontend.locations import Frame, location_parts, user_frame
from lastuse.frontend.translator import BYTECODE_MAGIC
from lastuse.ir.core import Operation, Value
from lastuse.ir.dialects import control, func, stream
from lastuse.ir.module import Module

#: Starts the name by which a location leads from a command back to the op that it was made of.
TAG = "lastuse.op."

_OWN_ROLES = ("copy", "allocation")
_LONGEST_LINE = 400
_OPS_FOLLOWED = 256
_BARRIERS = ("stream.timepoint.barrier", "stream.async.barrier", "util.optimization_barrier")
_SAME_CONTENTS = frozenset({stream.CAST, stream.CLONE, stream.TRANSFER, stream.AWAIT, *_BARRIERS})
#: The user wrote none of these. Exporters give them the place of some other op, or of the export.
_AT_THE_BORDER = frozenset(
    {stream.IMPORT, stream.EXPORT, stream.AWAIT, "util.global.load", "util.global.store"}
    | {"stream.timepoint.barrier", *func.RETURNS, *func.FUNCTIONS}
)
#: JAX's name for what it adds itself, at the line that lowers the function.
_THE_EXPORT = re.compile(r"jit\([^/]*\)")
#: Turbine's name for a buffer that it knows no name of.
_UNNAMED_BUFFER = re.compile(r"constant_((?:\d+_)*)_?torch\.(\w+)(?:\$\d+)?")


class Places:
    """`path` has the model, which messages call `name`. `arguments` are named by function."""

    def __init__(self, path: Path, name: str, arguments: Mapping[str, Sequence[str]]) -> None:
        self.name, self.path, self._arguments = name, path, arguments
        self._frames: dict[Operation, Frame | None] = {}
        #: The placed module, and then that of commands. Each has its own aliases of locations.
        self._modules: dict[Operation, Module] = {}
        #: In a file without locations, IREE puts what it adds at the place of the function.
        self._of_functions: set[Frame] = set()

    def add(self, module: Module) -> None:
        self._modules[module.root] = module
        frames = (user_frame(module, op) for op in module.root.body if op.name in func.FUNCTIONS)
        self._of_functions |= {frame for frame in frames if frame and not frame.is_python}

    def frame(self, op: Operation) -> Frame | None:
        """None for an op that stands for nothing that the user wrote."""
        if op not in self._frames:
            is_added = op.name in _AT_THE_BORDER or _is_named_write(op)
            is_added = is_added or bool(_THE_EXPORT.fullmatch(self._name_of(op)))
            frame = None if is_added else user_frame(self._module(op), op)
            self._frames[op] = None if frame in self._of_functions else frame
        return self._frames[op]

    def _parts(self, op: Operation) -> Iterator[Frame | str]:
        return (it for it in location_parts(self._module(op), op) if not str(it).startswith(TAG))

    def _name_of(self, op: Operation) -> str:
        return first if isinstance(first := next(self._parts(op), ""), str) else ""

    def _stack(self, op: Operation) -> list[Frame]:
        frames = (it for it in self._parts(op) if isinstance(it, Frame))
        return [it for it in frames if it.is_python and it.is_users]

    @cached_property
    def _work(self) -> list[Operation]:
        ops = next(iter(self._modules)).walk(func.EXECUTABLES)
        return [op for op in ops if op.name.startswith("stream.async.")]

    @cached_property
    def has_python(self) -> bool:
        return any(frame and frame.is_python for frame in map(self.frame, self._work))

    @cached_property
    def _around_all(self) -> set[Frame]:
        """The lines that every op is called from, such as that of the export."""
        stacks = [set(stack) for stack in map(self._stack, self._work) if stack]
        last = (stack[-1] for stack in map(self._stack, self._work) if len(stack) > 1)
        return {*last, *(set.intersection(*stacks) if stacks else ())}

    def caller(self, op: Operation) -> str:
        """The user's line that calls the function in which `op` stands, or ""."""
        frame, stack = self.frame(op), self._stack(op)
        outer = next((it for it in stack if frame and it[:2] != frame[:2]), None)
        return f"{outer.file}:{outer.line}" if outer and outer not in self._around_all else ""

    def _module(self, op: Operation) -> Module:
        """An op that a pass has erased was in the first."""
        root = [op, *op.ancestors()][-1]
        return self._modules.get(root) or next(iter(self._modules.values()))

    def nearest(self, op: Operation) -> Operation:
        """`op` if it has a place, or else what made its source, or else what uses its result."""
        source = source_of(op)
        earlier = (value.producer for value in history(source) if value.producer) if source else ()
        later = (user for result in op.results for user, _ in result.uses)
        return next((each for each in (op, *earlier, *later) if self.frame(each)), op)

    def mark(self, role: str, label: str, op: Operation, value: str = "") -> Mark:
        frame = self.frame(op)
        if frame is None and role in _OWN_ROLES:
            frame = it if (it := user_frame(self._module(op), op)) in self._of_functions else None
        if frame is None:
            return Mark(role, label, op.name, value, 0, 0, 0, "", self.name)
        text = self._text(frame)
        column, length = frame.column + frame.is_python, frame.end_column - frame.column
        if frame.is_python and length > 0:
            # Python counts bytes.
            before, stretch = (
                len(text.encode()[:end].decode(errors="ignore"))
                for end in (frame.column, frame.end_column)
            )
            column, length = (before + 1, stretch - before) if text else (column, length)
        elif frame.is_python:
            column = max(column, len(text) - len(text.lstrip()) + 1)
            length = len(text.rstrip()) - column + 1
        else:
            length = len(found[0]) if (found := OP_NAME.match(text, column - 1)) else 1
        place = frame.line, column, max(length, 1)
        return Mark(role, label, op.name, value, *place, self.origin(op), frame.file, text)

    def origin(self, op: Operation) -> str:
        """The framework's name for the op, or the place in a library that the user's line calls."""
        first = next(self._parts(op), "")
        if isinstance(first, str):
            return first
        if first.is_python and first != self.frame(op):
            return f"{first.file.rpartition('-packages/')[2]}:{first.line}"
        return ""

    def where(self, op: Operation, seen_from: Operation | None = None) -> str:
        """Such as "on line 7", for a reader who is looking at the file of `seen_from`."""
        if (frame := self.frame(op)) is None:
            if (result := returned_as(op)) is not None:
                return f"at the end of the call, as result {result}"
            is_at_end = _ends_call(op) or op.name in _SAME_CONTENTS or op.parent is None
            return "at the end of the call" if is_at_end else f"by a {op.name} without a place"
        here = self.frame(seen_from) if seen_from else frame
        elsewhere = f" of {Path(frame.file).name}" * (here is None or here.file != frame.file)
        return f"on line {frame.line}{elsewhere}"

    def argument(self, function: str, index: int) -> str:
        names = self._arguments.get(function.removesuffix("$async"), ())
        return f"`{names[index]}`" if names[index:] and names[index] else f"argument {index}"

    def value(self, value: Value, seen_from: Operation | None = None) -> str:
        """The argument or the state that `value` is or updates, or else where it is computed."""
        chain = list(history(value))
        makers = [it.producer for it in chain if it.producer]
        changed = [op for op in makers if op.name not in _SAME_CONTENTS | _AT_THE_BORDER]
        last = chain[-1].producer
        if handle := imported_handle(chain[-1]):
            name = self.argument(func.function_name(handle.block.parent_op), handle.index)
        elif last and last.name == "util.global.load":
            name = global_name(str(last.attr_text("global")), stream.lifetime(chain[-1]))
        else:
            name = ""
        if name and not changed and all(it.producer for it in chain):
            return name
        for link in chain:
            op = link.producer or link.block.parent_op
            if op.name == stream.SLICE and op.operands and link is chain[0]:
                return f"a part of {self.value(op.operands[0], seen_from)}"
            if link.producer is None and op.name in control.SEQUENTIAL_LOOPS and self.frame(op):
                carry = f"carry of the loop {self.where(op, seen_from)}"
                return f"{name} as a {carry}" if name[:1] == "`" else f"a {carry}"
            if op in changed and self.frame(op):
                return f"the array made {self.where(op, seen_from)}"
        return f"the array that starts as {name}" if name else "an array"

    def _text(self, frame: Frame) -> str:
        """A location may name any file, and only Python and the model itself are read."""
        if frame.file == self.name:
            return next(iter(self.model_lines[frame.line - 1 : frame.line]), "")
        if not frame.is_python:
            return ""
        linecache.checkcache(frame.file)
        is_there = frame.file in linecache.cache or Path(frame.file).is_file()
        return (
            linecache.getline(frame.file, frame.line).rstrip()[:_LONGEST_LINE] if is_there else ""
        )

    @cached_property
    def model_lines(self) -> list[str]:
        """Long lines are cut, and bytecode has none."""
        with self.path.open("rb") as file:
            if file.peek(len(BYTECODE_MAGIC)).startswith(BYTECODE_MAGIC):
                return []
            return [line[:_LONGEST_LINE].decode(errors="replace").rstrip() for line in file]


def global_name(symbol: str, lifetime: str) -> str:
    if lifetime == "constant":
        return "a constant"
    name = symbol.lstrip("@").strip('"').removeprefix("__auto.")
    if found := _UNNAMED_BUFFER.fullmatch(name):
        return f"a buffer of {found[1].replace('_', 'x')}{found[2]}"
    return f"the buffer `{name}`"


def returned_as(op: Operation) -> int | None:
    """The position of the result that `op` is, or that it gives without a change."""
    pending = [op]
    for each in islice(pending, _OPS_FOLLOWED):
        handed = (it for it in each.results if it.type.text != "!stream.timepoint")
        for user, index in (use for result in handed for use in result.uses):
            if user.name in func.RETURNS and func.is_public(user.block.parent_op):
                return index
            is_delivery = index > 0 and _is_named_write(user)
            if user.name in (stream.EXPORT, *_SAME_CONTENTS) or is_delivery:
                pending.append(user)
    return None


def source_of(op: Operation) -> Value | None:
    """The resource that a copy, an update or a dispatch that only copies reads."""
    tied = stream.ties(op).values()
    read = (it for at, it in enumerate(op.operands) if at not in tied)
    return next((it for it in read if it.type.kind == "resource"), None)


def history(value: Value) -> Iterator[Value]:
    """`value`, and then what it is a copy or an update of, back to where that first came from."""

    def chain(link: Value | None) -> Iterator[Value]:
        while link is not None:
            yield link
            link = _earlier(link)

    return islice(chain(value), _OPS_FOLLOWED)


def _earlier(value: Value) -> Value | None:
    op = value.producer or value.block.parent_op
    if op.name in control.SEQUENTIAL_LOOPS and op.operands:
        transfers = control.entry_transfers(op)
        starts = (
            start + list(targets).index(value) for start, targets in transfers if value in targets
        )
        return next((op.operands[start] for start in starts), None)
    if value.producer is None or not op.operands:
        return None
    index = value.index if op.name in _SAME_CONTENTS else stream.ties(op).get(value.index)
    return None if index is None else op.operands[index]


def imported_handle(value: Value) -> Value | None:
    """The argument of a public function that `value` is the import of."""
    op = value.producer
    handle = op.operands[0] if op and op.name == stream.IMPORT and op.operands else value
    owner = handle.block.parent_op if handle.producer is None else None
    return handle if owner and owner.name in func.FUNCTIONS and func.is_public(owner) else None


def _is_named_write(op: Operation) -> bool:
    return bool(op.operands and stream.named_import(op))


def _ends_call(op: Operation) -> bool:
    ends = (stream.EXPORT, "stream.timepoint.barrier", "util.global.store", *func.RETURNS)
    return op.name in ends or _is_named_write(op)
