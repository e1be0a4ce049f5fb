"""A shorthand for stream programs, and ways to run what `form-streams` makes of them."""

import re

from lastuse.backend import random_inputs, run_module
from lastuse.ir.dialects.func import EXECUTABLES
from tests.support import optimized, parse, printed

EXECUTE = "stream.async.execute"
ANY, STAGING, VARIABLE = (f"!stream.resource<{name}>" for name in ("*", "staging", "variable"))
CONSTANTS = "\n".join(
    [f"%c{n} = arith.constant {n} : index" for n in (0, 1, 2, 4, 8)]
    + [f"%i{n} = arith.constant {n} : i32" for n in range(10)]
    + ["%true = arith.constant true"]
)
#: Every resource has two words. `%r = splat %i1 on a` runs on the device `@a`.
_SHORTHANDS = {
    r"(%\w+) = splat (%\w+)": r"\1 = stream.async.splat ON \2 : i32 -> R{%c8}",
    r"(%\w+) = clone (%\w+)": r"\1 = stream.async.clone ON \2 : R{%c8} -> R{%c8}",
    r"(%\w+) = fill (%\w+), (%\w+)": r"\1 = stream.async.fill ON \3, \2[%c0 to %c4 for %c4] : i32 -> \2 as R{%c8}",
    r"(%\w+) = view (%\w+)": r"\1 = stream.resource.subview \2[%c0] : R{%c8} -> R{%c8}",
    r"(%\w+) = barrier (%\w+)": r"\1 = stream.async.barrier \2 : R{%c8}",
    r"(%\w+) = publish (%\w+)": rf"\1 = stream.async.cast \2 : R{{%c8}} -> {VARIABLE}{{%c8}}",
    r"(%\w+) = adopt (%\w+)": rf"\1 = stream.async.cast \2 : {VARIABLE}{{%c8}} -> R{{%c8}}",
    r"(%\w+) = download (%\w+)": rf"\1 = stream.async.transfer ON \2 : R{{%c8}} -> {STAGING}{{%c8}}",
    r"(%\w+) = upload (%\w+)": rf"\1 = stream.async.transfer ON \2 : {STAGING}{{%c8}} -> R{{%c8}}",
    r"(%\w+) = load (%\w+)": rf"\1 = stream.async.load \2[%c0] : {STAGING}{{%c8}} -> i32",
    r"(%\w+) = store (%\w+), (%\w+)": rf"\1 = stream.async.store \3, \2[%c0] : i32 -> \2 as {STAGING}{{%c8}}",
    r"(%\w+) = read (%\w+)": rf"\1_host = stream.async.transfer ON \2 : R{{%c8}} -> {STAGING}{{%c8}}"
    rf" \1 = stream.async.load \1_host[%c0] : {STAGING}{{%c8}} -> i32",
}


def expand(text):
    """MLIR for a program in shorthand. Each function starts with the constants."""
    lines = []
    for line in text.splitlines():
        line, _, device = line.strip().partition(" on ")
        for short, long in _SHORTHANDS.items():
            if match := re.fullmatch(short, line):
                line = match.expand(long)
        line = line.replace("ON ", f"on(#hal.device.promise<@{device}>) " if device else "")
        lines.append(re.sub(r"\bR\b", ANY, line))
        if line.startswith("util.func") and line.endswith("{"):
            lines.append(CONSTANTS)
    return "\n".join(lines)


def main(body, results, before="", arguments=""):
    """A module whose @main has this body, and returns the i32 `results`."""
    types = ", ".join(["i32"] * results.count("%"))
    ending = f"util.return {results} : {types}" if results else "util.return"
    return expand(
        f"{before}\nutil.func public @main({arguments}) -> ({types}) {{\n{body}\n{ending}\n}}"
    )


def formed(source, **options):
    """The result of `form-streams`, printed and read again, so it has been verified."""
    return parse(printed(optimized(source, ["form-streams"], **options)))


def regions(module):
    return [op for op in module.root.walk(EXECUTABLES) if op.name == EXECUTE]


def shapes(module):
    """For each region, the last word of the names of its ops."""
    return [[op.name.split(".")[-1] for op in region.body][:-1] for region in regions(module)]


def delay_streams(module):
    """Run each region as late as its timepoint allows, as an asynchronous device may.

    Of two regions that one op waits for, the earlier now runs last.
    """
    timeline = (EXECUTE, "stream.timepoint.join")
    for op in reversed([op for op in module.root.walk(EXECUTABLES) if op.name in timeline]):
        users = {user for value in op.results for user, _ in value.uses}
        users |= {outer for user in users for outer in user.ancestors()}
        anchor = op.next
        while anchor.next and anchor not in users:
            anchor = anchor.next
        op.move_before(anchor)
    return module


def results(module, in_place=True, seed=0):
    inputs = random_inputs(module, "main", seed)
    outcome = run_module(module, "main", inputs, overwrite_resources=in_place)
    return [result.tolist() for result in outcome.results]
