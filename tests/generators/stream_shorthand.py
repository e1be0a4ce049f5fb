"""A shorthand for small stream programs, so that a test shows only who uses which buffer.

    func @f %p -> 1 {            a private function with one result
      %q = write %p              a dispatch that overwrites every word, and depends on the old one
      return %q
    }
    %a = new                     lines outside functions are the body of @main
    %b = call @f %a
    see %a                       adds the contents to the result, and cannot move

`FORMS` has the rest. Any other line is MLIR, in which `R` is the type of a resource. Buffers have
16 bytes unless they are slices, and ranges are `low:high` in bytes. Globals declare themselves.

The first argument of @main is the path: each branch takes one bit of it, and each `for` two bits,
as its number of iterations. The other arguments are the `%viewN` that the program names.
Those, and `%handle`, are buffer views.
"""

import re

from tests.generators.stream_kernels import executable

R = "!stream.resource<*>"
STAGED, EXTERNAL = "!stream.resource<staging>", "!stream.resource<external>"
TENSOR, VIEW = "tensor<4xi32>", "!hal.buffer_view"

_CONSTANTS = " ".join(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 4, 8, 12, 16))
_HELPERS = f"""
util.global private mutable @path : i64
util.global private mutable @seen = 0 : i32
util.func private @choose(%options: i64) -> index {{
  %path = util.global.load @path : i64
  %choice = arith.remui %path, %options : i64
  %rest = arith.divui %path, %options : i64
  util.global.store %rest, @path : i64
  %index = arith.index_cast %choice : i64 to index
  util.return %index : index
}}
util.func private @flip() -> i1 {{
  %two = arith.constant 2 : i64
  %choice = util.call @choose(%two) : (i64) -> index
  %bit = arith.index_cast %choice : index to i1
  util.return %bit : i1
}}
util.func private @trips() -> index {{
  %four = arith.constant 4 : i64
  %choice = util.call @choose(%four) : (i64) -> index
  util.return %choice : index
}}
util.func private @pin(%size: index) -> index {{
  util.return %size : index
}}
util.func private @digest(%data: {STAGED}, %size: index) {{
  {_CONSTANTS}
  %factor = arith.constant 31 : i32
  %before = util.global.load @seen : i32
  %after = scf.for %at = %c0 to %size step %c4 iter_args(%sum = %before) -> i32 {{
    %word = stream.async.load %data[%at] : {STAGED}{{%size}} -> i32
    %scaled = arith.muli %sum, %factor : i32
    %next = arith.addi %scaled, %word : i32
    scf.yield %next : i32
  }}
  util.global.store %after, @seen : i32
  util.return
}}"""


def expand(*programs):
    """The module for a program. Of several, the second has `@main_1`, and so on."""
    parts = [_Expansion(f"_{n}" if n else "").module(text) for n, text in enumerate(programs)]
    kernels = sorted(set(re.findall(r"::@(\w+)", "".join(parts))))
    return "\n".join([*parts, *map(executable, kernels), _HELPERS]) + "\n"


def _values(text):
    return re.findall(r"%\w+", text or "")


def _type(value):
    return VIEW if re.match("%view|%handle", value) else R


def _types(values):
    return ", ".join(map(_type, values))


def _typed(values):
    return f"{', '.join(values)} : {_types(values)}" if values else ""


def _declared(values):
    return ", ".join(f"{value}: {_type(value)}" for value in values)


def _edge(text):
    label, values = text.split()[0], _values(text)
    return f"{label}({_typed(values)})" if values else label


class _Expansion:
    """A method for each form. `self.results` are the names before the `=` of the current line."""

    def __init__(self, suffix):
        self.suffix, self.count = suffix, 0
        self.sizes, self.exports, self.variables = {}, [], {}
        self.results, self.before = [], []
        self.in_function = False

    def module(self, text):
        outside, main = [], []
        for line in text.splitlines():
            self.in_function |= line.startswith("func ")
            is_outside = self.in_function or re.match(r"util\.(func|global) ", line)
            (outside if is_outside else main).append(self.line(line.strip()))
            self.in_function &= line != "}"
        if not re.search(r"^return", text, re.MULTILINE):
            main.append(self.line("return"))
        for name in list(self.variables):
            if not re.search(rf"^util\.global .*{name} ", text, re.MULTILINE):
                outside.append(f"util.global private mutable {name}{self.suffix} : {R}")
            first = " ".join(map(self.line, ["%first = new", f"store %first {name}"]))
            outside.append(f"util.initializer {{ {_CONSTANTS} {first} util.return }}")
        views = sorted(set(re.findall(r"%view\d", text)))
        arguments = ", ".join(["%path: i64", *(f"{view}: {VIEW}" for view in views)])
        head = f"util.func public @main{self.suffix}({arguments}) -> ({self.main_types()}) {{"
        start = f"{_CONSTANTS} util.global.store %path, @path : i64"
        return "\n".join([*outside, head, start, *main, "}"])

    def line(self, text):
        results, statement = re.fullmatch(r"((?:%\w+ )+= )?(.*)", text).groups()
        self.results, self.before = _values(results), []
        for pattern, form in FORMS:
            if found := re.fullmatch(pattern, statement):
                op = form(self, *found.groups())
                assigned = f"{', '.join(self.results)} =" if self.results else ""
                return " ".join(filter(None, [*self.before, assigned, op]))
        return re.sub(r"\bR\b", R, text)

    def emit(self, op):
        self.count += 1
        self.before.append(f"%_{self.count} = {op}")
        return f"%_{self.count}"

    def scalar(self):
        return self.emit(f"arith.constant {7 + self.count} : i32")

    def size(self, value):
        return f"%c{self.sizes.get(value, 16)}"

    def sized(self, value):
        return f"{R}{{{self.size(value)}}}"

    def like(self, value):
        self.sizes[self.results[0]] = self.sizes.get(value, 16)
        return self.sized(value)

    def main_types(self):
        return ", ".join(["i32"] + [VIEW] * len(self.exports))

    def flip(self):
        return self.emit("util.call @flip() : () -> i1")

    def splat(self):
        return f"stream.async.splat {self.scalar()} : i32 -> {R}{{%c16}}"

    def new(self):
        return self.fill(self.emit(self.splat()), 4, 8)

    def constant(self):
        return f"stream.async.constant : {R}{{%c16}} = dense<[1, 2, 3, 4]> : {TENSOR}"

    def import_(self, handle):
        imported = self.emit(
            f"stream.tensor.import {handle} : {VIEW} -> {TENSOR} in {EXTERNAL}{{%c16}}"
        )
        return f"stream.async.cast {imported} : {EXTERNAL}{{%c16}} -> {R}{{%c16}}"

    def export(self, value):
        cast = self.emit(f"stream.async.cast {value} : {R}{{%c16}} -> {EXTERNAL}{{%c16}}")
        op = f"stream.tensor.export {cast} : {TENSOR} in {EXTERNAL}{{%c16}} -> {VIEW}"
        if self.results:
            return op
        self.exports.append(self.emit(op))
        return ""

    def dispatch(self, kernel, *operands, tied=1):
        spans = ", ".join(f"{value}[%c0 to %c16 for %c16]" for value in operands)
        results = [f"{value}{{%c16}}" for value in operands[:tied]]
        results += [f"{R}{{%c16}}"] * (len(self.results) - tied)
        return (
            f"stream.async.dispatch @{kernel}::@{kernel}({spans}, {self.scalar()})"
            f" : ({', '.join(map(self.sized, operands))}, i32) -> ({', '.join(results)})"
        )

    def fill(self, target, low, high):
        span = f"{target}[%c{low} to %c{high} for %c{int(high) - int(low)}]"
        return f"stream.async.fill {self.scalar()}, {span} : i32 -> {target} as {self.like(target)}"

    def update(self, source, target, low, high):
        return (
            f"stream.async.update {source}, {target}[%c{low} to %c{high}]"
            f" : {self.sized(source)} -> {target} as {self.like(target)}"
        )

    def copy(self, source, low, high, target, start, end):
        return (
            f"stream.async.copy {source}[%c{low} to %c{high}], {target}[%c{start} to %c{end}],"
            f" %c{int(high) - int(low)} : {self.sized(source)} -> {target} as {self.like(target)}"
        )

    def part(self, op, source, low, high):
        self.sizes[self.results[0]] = int(high) - int(low)
        types = f"{self.sized(source)} -> {self.sized(self.results[0])}"
        if op == "slice":
            return f"stream.async.slice {source}[%c{low} to %c{high}] : {types}"
        return f"stream.resource.subview {source}[%c{low}] : {types}"

    def duplicate(self, op, source):
        return f"stream.async.{op} {source} : {self.sized(source)} -> {self.like(source)}"

    def observe(self, how, value):
        size = self.size(value)
        if how == "see":
            size = self.emit(f"util.call @pin({size}) : (index) -> index")
        staged = self.emit(f"stream.async.transfer {value} : {R}{{{size}}} -> {STAGED}{{{size}}}")
        return f"util.call @digest({staged}, {size}) : ({STAGED}, index) -> ()"

    def variable(self, name):
        self.variables[name] = None
        return f"{name}{self.suffix} : {R}"

    def if_(self):
        return f"scf.if {self.flip()} -> ({_types(self.results)}) {{"

    def for_(self, bindings):
        trips = self.emit("util.call @trips() : () -> index")
        carried = f" iter_args({bindings}) -> ({_types(self.results)})" if bindings else ""
        return f"scf.for %trip{self.count} = %c0 to {trips} step %c1{carried} {{"

    def while_(self, bindings):
        types = _types(_values(bindings)[::2])
        return f"scf.while ({bindings}) : ({types}) -> ({_types(self.results)}) {{"

    def function(self, name, parameters, count):
        self.sizes.clear()
        signature = f"({_declared(_values(parameters))}) -> ({', '.join([R] * int(count or 0))})"
        return f"util.func private {name}{self.suffix}{signature} {{ {_CONSTANTS}"

    def call(self, name, arguments):
        values = _values(arguments)
        types = f"({_types(values)}) -> ({_types(self.results)})"
        return f"util.call {name}{self.suffix}({', '.join(values)}) : {types}"

    def return_(self, values):
        if self.in_function:
            return f"util.return {_typed(_values(values))}"
        seen = self.emit("util.global.load @seen : i32")
        return f"util.return {', '.join([seen, *self.exports])} : {self.main_types()}"


_V, _VS, _RANGE, _EDGE = r"(%\w+)", r"((?: %\w+)*)", r"(\d+):(\d+)", r"(\^\w+(?: %\w+)*)"
FORMS = [
    ("new", _Expansion.new),
    ("splat", _Expansion.splat),
    ("constant", _Expansion.constant),
    (r"import ((?:consume )?%\w+)", _Expansion.import_),
    # Without a result, @main returns the buffer view.
    (f"export {_V}", _Expansion.export),
    (f"write {_V}", lambda e, target: e.dispatch("bump", target)),
    (f"write {_V} {_V}", lambda e, *targets: e.dispatch("bump_both", *targets, tied=2)),
    (f"add {_V} to {_V}", lambda e, source, target: e.dispatch("add_to", target, source)),
    (f"mix {_V} {_V}", lambda e, *sources: e.dispatch("mix", *sources, tied=0)),
    (f"fill {_V} {_RANGE}", _Expansion.fill),
    (f"update {_V} into {_V} {_RANGE}", _Expansion.update),
    (f"copy {_V} {_RANGE} into {_V} {_RANGE}", _Expansion.copy),
    (f"(slice|subview) {_V} {_RANGE}", _Expansion.part),
    (f"(clone|transfer) {_V}", _Expansion.duplicate),
    # A `peek` is a `see` that may run earlier.
    (f"(see|peek) {_V}", _Expansion.observe),
    (r"load (@\w+)", lambda e, name: f"util.global.load {e.variable(name)}"),
    (rf"store {_V} (@\w+)", lambda e, value, g: f"util.global.store {value}, {e.variable(g)}"),
    (f"select {_V} {_V}", lambda e, a, b: f"arith.select {e.flip()}, {a}, {b} : {R}"),
    (r"if \{", _Expansion.if_),
    (r"for (?:(%.*) )?\{", _Expansion.for_),
    (r"while (%.*) \{", _Expansion.while_),
    (f"condition{_VS}", lambda e, values: f"scf.condition({e.flip()}) {_typed(_values(values))}"),
    (rf"\}} do{_VS} \{{", lambda e, values: f"}} do {{ ^body({_declared(_values(values))}):"),
    (f"yield{_VS}", lambda e, values: f"scf.yield {_typed(_values(values))}"),
    (rf"(\^\w+){_VS}:", lambda e, label, values: f"{label}({_declared(_values(values))}):"),
    (f"goto {_EDGE}", lambda e, edge: f"cf.br {_edge(edge)}"),
    (f"goto {_EDGE} or {_EDGE}", lambda e, a, b: f"cf.cond_br {e.flip()}, {_edge(a)}, {_edge(b)}"),
    (rf"func (@\w+){_VS}(?: -> (\d+))? \{{", _Expansion.function),
    (rf"call (@\w+){_VS}", _Expansion.call),
    (f"return{_VS}", _Expansion.return_),
]
