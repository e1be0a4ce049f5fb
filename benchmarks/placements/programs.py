"""Small random programs in shorthand, in which the only question is what to copy where.

Every read is of a whole buffer and cannot move, and no buffer can be made again, so an optimiser
has no means that the search lacks. What a write makes is read at once: a write whose result
nothing reads could do without its copy by accident.
"""

import random

_STATEMENTS = {
    "write": 8, "see": 4, "new": 2, "select": 1, "if": 3, "for": 3, "while": 1, "diamond": 1,
    "cycle": 1, "call": 3, "load": 1, "store": 1, "update": 1,
}  # fmt: skip
_NESTING = ("if", "for", "while", "diamond", "cycle", "call")


def program(rng: random.Random, size: int = 7) -> str:
    """A program of up to `size` statements, not counting those that observe or yield."""
    return _Writer(rng, size).main()


class _Writer:
    """Each statement is given the buffers in scope, and adds those that it defines."""

    def __init__(self, rng: random.Random, budget: int) -> None:
        self.rng, self.budget = rng, budget
        self.lines: list[str] = []
        self.functions: list[str] = []
        self.callees: list[tuple[str, int, int]] = []
        self.names = self.depth = self.regions = 0
        self.has_global = rng.random() < 0.3

    def main(self) -> str:
        scope: list[str] = []
        self.define(scope, self.rng.choice(["new", "new", "new", "import %view0"]))
        while self.budget > 0:
            self.statement(scope)
        for value in scope:
            if self.rng.random() < 0.25:
                self.emit(f"see {value}")
        if self.has_global:
            self.emit(f"see {self.define(scope, 'load @g')}")
        return "\n".join([*self.functions, *self.lines]) + "\n"

    def emit(self, *words: str) -> None:
        self.lines.append("  " * self.depth + " ".join(filter(None, words)))

    def fresh(self, count: int, stem: str = "%v") -> list[str]:
        self.names += count
        return [f"{stem}{self.names - n}" for n in reversed(range(count))]

    def define(self, scope: list[str], text: str) -> str:
        scope += self.fresh(1)
        self.emit(scope[-1], "=", text)
        return scope[-1]

    def pick(self, scope: list[str], count: int = 1) -> list[str]:
        """Recent buffers more often than old ones, and at times the same one twice."""
        if count and not scope:
            self.define(scope, "new")
        weights = [2**place for place in range(len(scope))]
        return self.rng.choices(scope, weights, k=count) if count else []

    def statement(self, scope: list[str]) -> None:
        self.budget -= 1
        kinds = {
            kind: weight
            for kind, weight in _STATEMENTS.items()
            if self.has_global or kind not in ("load", "store", "update")
            if self.depth < 2 or kind not in _NESTING
            if not self.regions or kind not in ("diamond", "cycle")
        }
        getattr(self, "_" + self.rng.choices(list(kinds), list(kinds.values()))[0])(scope)

    def body(self, scope: list[str], end: str, count: int, *, region: bool = True) -> list[str]:
        """Some statements, and then `end` with `count` buffers. Returns what is then in scope."""
        scope = list(scope)
        self.depth, self.regions = self.depth + 1, self.regions + region
        for _ in range(self.rng.randint(0, 3)):
            if self.budget > 0:
                self.statement(scope)
        self.emit(end.format(" ".join(self.pick(scope, count))).replace("  ", " ").strip())
        self.depth, self.regions = self.depth - 1, self.regions - region
        return scope

    def width(self) -> int:
        return self.rng.choice([0, 1, 1, 1, 2])

    def _new(self, scope: list[str]) -> None:
        self.define(scope, self.rng.choice(["new", "new", "constant"]))

    def _write(self, scope: list[str]) -> None:
        self.emit("see", self.define(scope, f"write {self.pick(scope)[0]}"))

    def _see(self, scope: list[str]) -> None:
        self.emit("see", *self.pick(scope))

    def _select(self, scope: list[str]) -> None:
        self.define(scope, " ".join(["select", *self.pick(scope, 2)]))

    def _load(self, scope: list[str]) -> None:
        self.define(scope, "load @g")

    def _store(self, scope: list[str]) -> None:
        self.emit("store", *self.pick(scope), "@g")

    def _update(self, scope: list[str]) -> None:
        self._write([self.define(scope, "load @g")])
        scope.append(self.lines[-1].split()[-1])
        if self.budget > 0 and self.rng.random() < 0.5:
            self.statement(scope)
        self._store(scope)

    def _if(self, scope: list[str]) -> None:
        results = self.fresh(self.width())
        self.emit(*results, "=" * bool(results), "if {")
        for end in ("} else {", "}"):
            self.body(scope, "yield {}", len(results))
            self.emit(end)
        scope += results

    def loop_head(self, scope: list[str], kind: str, count: int) -> tuple[list[str], list[str]]:
        initial, results, carried = self.pick(scope, count), self.fresh(count), self.fresh(count)
        bindings = ", ".join(map(" = ".join, zip(carried, initial, strict=True)))
        self.emit(*results, "=" * bool(results), kind, bindings, "{")
        return carried, results

    def _for(self, scope: list[str]) -> None:
        carried, results = self.loop_head(scope, "for", self.width())
        self.body(scope + carried, "yield {}", len(carried))
        self.emit("}")
        scope += results

    def _while(self, scope: list[str]) -> None:
        tested, results = self.loop_head(scope, "while", self.width() or 1)
        self.emit("  condition", *tested)
        carried = self.fresh(len(tested))
        self.emit("} do", *carried, "{")
        self.body(scope + carried, "yield {}", len(carried))
        self.emit("}")
        scope += results

    def label(self, name: str, arguments: list[str]) -> None:
        self.emit(" ".join([name, *arguments]) + ":")

    def _diamond(self, scope: list[str]) -> None:
        *arms, join = self.fresh(3, "^b")
        joined = self.fresh(self.width())
        self.emit("goto", " or ".join(arms))
        for arm in arms:
            self.label(arm, [])
            self.body(scope, f"goto {join} {{}}", len(joined), region=False)
        self.label(join, joined)
        scope += joined

    def _cycle(self, scope: list[str]) -> None:
        head, done = self.fresh(2, "^b")
        carried = self.fresh(self.width())
        self.emit("goto", head, *self.pick(scope, len(carried)))
        self.label(head, carried)
        end = f"goto {head} {{}} or {done}"
        scope[:] = self.body(scope + carried, end, len(carried), region=False)
        self.label(done, [])

    def _call(self, scope: list[str]) -> None:
        known = self.callees and self.rng.random() < 0.5
        name, parameters, count = self.rng.choice(self.callees) if known else self.callee()
        arguments, results = self.pick(scope, parameters), self.fresh(count)
        self.emit(*results, "=" * bool(results), "call", name, *arguments)
        scope += results

    def callee(self) -> tuple[str, int, int]:
        caller = self.lines, self.depth, self.regions
        self.lines, self.depth, self.regions = [], 0, 0
        (name,), parameters, count = self.fresh(1, "@f"), self.fresh(self.width()), self.width()
        self.emit("func", name, *parameters, f"-> {count} {{")
        if self.rng.random() < 0.2:
            parameters += self.recursion(name, parameters, count)
        self.body(parameters, "return {}", count, region=False)
        self.functions += [*self.lines, "}"]
        self.callees.append((name, self.lines[0].count("%"), count))
        self.lines, self.depth, self.regions = caller
        return self.callees[-1]

    def recursion(self, name: str, parameters: list[str], count: int) -> list[str]:
        scope, results, deeper = list(parameters), self.fresh(count), self.fresh(count)
        self.depth += 1
        self.emit(*results, "=" * bool(count), "if {")
        call = " ".join([*deeper, "=" * bool(count), "call", name, "{}"])
        self.body(scope, call, len(parameters))
        self.emit("  yield", *deeper)
        self.emit("} else {")
        self.body(scope, "yield {}", count)
        self.emit("}")
        self.depth -= 1
        return results
