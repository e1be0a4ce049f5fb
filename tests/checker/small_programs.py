"""Every program of a few ops on the two buffers `a` and `b`, with at most one branch or loop.

A branch or loop counts as an op, and passes both buffers on. Programs that differ only by
exchanging the two buffers are given once. `@main` takes the number of iterations, or 0 or 1 for a
branch, and returns a digest of what it has read.
"""

from itertools import combinations, count, product

from lastuse.frontend.parser import parse_generic
from lastuse.ir.module import Module, Source

_RESOURCE, _MEMREF = "!stream.resource<staging>", "memref<2xi32>"

#: Each op is a verb, the buffer that it takes, and the one that it defines or a word's offset.
ALPHABETS = {
    # Who shares storage with whom.
    "names": [
        *(("write", x, y) for x, y in product("ab", "ab")),
        *(("alias", x, y) for x, y in ("ab", "ba")),
        *(("read", x, 0) for x in "ab"),
    ],
    # Which word is spoilt, and what a copy keeps.
    "words": [
        *((verb, x, y) for verb in ("write", "write_second", "copy") for x, y in ("ab", "ba")),
        *(("read", x, at) for x, at in product("ab", (0, 4))),
    ],
    "frees": [
        *((verb, x, x) for verb in ("allocate", "free") for x in "ab"),
        *(("alias", x, y) for x, y in ("ab", "ba")),
        *(("read", x, 0) for x in "ab"),
    ],
}


def shapes(alphabet, most):
    """Each is a list of ops, and None or a kind of control with the positions that bound its parts."""
    for length in range(1, most + 1):
        for ops in product(ALPHABETS[alphabet], repeat=length):
            verbs = {verb.partition("_")[0] for verb, _, _ in ops}
            if ops[0][1] != "a" or not (verbs >= {"read", "write"} or "free" in verbs):
                continue
            yield ops, None
            if length < most:
                for start, end in combinations(range(length + 1), 2):
                    yield ops, ("for", start, end, end)
                    yield from ((ops, ("if", start, at, end)) for at in range(start + 1, end + 1))


def paths(shape):
    """Each op can move a buffer only one step, so further iterations repeat what four have shown."""
    return {None: [0], "if": [0, 1], "for": [0, 1, 2, 3, 4]}[shape[1] and shape[1][0]]


def module_of(alphabet, shape):
    text = _Writer(_MEMREF if alphabet == "frees" else _RESOURCE).function(*shape)
    return Module(parse_generic(text, "small.mlir").root, Source("small.mlir", text))


class _Writer:
    """`self.state` has the current SSA names of the two buffers and of the digest."""

    def __init__(self, type_):
        self.type, self.lines, self.numbers = type_, [], count()
        self.types = f"{type_}, {type_}, i32"

    def emit(self, name, operands, signature, properties=""):
        result = f"%v{next(self.numbers)}"
        lead = "" if signature.endswith("()") else f"{result} = "
        self.lines.append(f'{lead}"{name}"({", ".join(operands)}) {properties} : {signature}')
        return result

    def constant(self, number, type_):
        return self.emit(
            "arith.constant", [], f"() -> {type_}", f"<{{value = {number} : {type_}}}>"
        )

    def arithmetic(self, name, left, right):
        return self.emit(f"arith.{name}", [left, right], "(i32, i32) -> i32")

    def function(self, ops, control):
        self.index = {n: self.constant(n, "index") for n in (0, 1, 4, 8)}
        self.factor = self.constant(31, "i32")
        self.state = {"a": self.new(1), "b": self.new(2), "digest": self.constant(5, "i32")}
        kind, start, middle, end = control or (None, 0, 0, 0)
        self.run(ops[:start])
        if kind:
            self.control(kind, ops[start:middle], ops[middle:end])
        self.run(ops[end:])
        self.emit("func.return", [self.state["digest"]], "(i32) -> ()")
        head = '"func.func"() <{function_type = (index) -> i32, sym_name = "main"}> ({'
        return "\n".join([head, "^bb0(%n: index):", *self.lines, "}) : () -> ()"])

    def new(self, number):
        if self.type == _MEMREF:
            groups = "<{operandSegmentSizes = array<i32: 0, 0>}>"
            return self.emit("memref.alloc", [], f"() -> {_MEMREF}", groups)
        operands = [self.constant(number, "i32"), self.index[8]]
        return self.emit("stream.async.splat", operands, f"(i32, index) -> {_RESOURCE}")

    def control(self, kind, first, second):
        before, number = self.state, next(self.numbers)
        if kind == "for":
            operands = [self.index[0], "%n", self.index[1], *before.values()]
            types, inside = f"index, index, index, {self.types}", {k: f"%{k}_in" for k in before}
            arguments = f"%i: index, %a_in: {self.type}, %b_in: {self.type}, %digest_in: i32"
            parts = [(f"^bb0({arguments}):", inside, first)]
        else:
            operands, types = [self.emit("arith.index_cast", ["%n"], "(index) -> i1")], "i1"
            parts = [("", before, first), ("}, {", before, second)]
        self.lines.append(f'%r{number}:3 = "scf.{kind}"({", ".join(operands)}) ({{')
        for head, state, ops in parts:
            self.lines.append(head)
            self.state = dict(state)
            self.run(ops)
            self.emit("scf.yield", self.state.values(), f"({self.types}) -> ()")
        self.lines.append(f"}}) : ({types}) -> ({self.types})")
        self.state = {key: f"%r{number}#{at}" for at, key in enumerate(before)}

    def run(self, ops):
        state, index, type_ = self.state, self.index, self.type
        for verb, taken, other in ops:
            buffer = state[taken]
            if verb == "alias":
                state[other] = buffer
            elif verb == "allocate":
                state[other] = self.new(0)
            elif verb == "free":
                self.emit("memref.dealloc", [buffer], f"({type_}) -> ()")
            elif verb == "copy":
                signature = f"({type_}, index, index) -> {type_}"
                operands = [buffer, index[8], index[8]]
                state[other] = self.emit("stream.async.transfer", operands, signature)
            elif verb == "read":
                self.digest(self.load(buffer, other))
            else:
                # Each write leaves a word that no other has left.
                self.digest(self.factor)
                operands = [buffer, index[8], index[4 * (verb != "write")], state["digest"]]
                signature = f"({type_}, index, index, i32) -> {type_}"
                state[other] = self.emit("stream.async.store", operands, signature)

    def load(self, buffer, offset):
        if self.type == _MEMREF:
            return self.emit("memref.load", [buffer, self.index[0]], f"({_MEMREF}, index) -> i32")
        operands = [buffer, self.index[8], self.index[offset]]
        return self.emit("stream.async.load", operands, f"({_RESOURCE}, index, index) -> i32")

    def digest(self, word):
        scaled = self.arithmetic("muli", self.state["digest"], self.factor)
        self.state["digest"] = self.arithmetic("addi", scaled, word)
