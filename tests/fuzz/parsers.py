"""Fuzzes the parsers that we wrote: `python -m tests.fuzz.parsers generic|datalog SECONDS`.

Any input must either be read or raise LastuseError, and each target returns which. A failing input
is saved under `build/fuzz/`.
"""

import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
LONGEST_INPUT = 3000

GENERIC_WORDS = """\
"builtin.module"|"func.func"|"func.return"|"func.call"|"scf.for"|"scf.if"|"scf.yield"|"scf.while"
"cf.br"|"cf.cond_br"|^bb1|%0#1|%0:2 = |({|})|}, {|<{|}>| -> | loc(|#a = |!t = |dense<|array<i32:
tensor<?x|affine_map<(d0)[s0] -> (|affine_set<(d0) : (| floordiv |>= 0|0x| : bf16|@a::@b"""
DATALOG_WORDS = """\
.decl |.type |.comp |.init |.override |.input |.output |.include |.once|.plan | :- | <: |count : {
max x : {|sum |number|symbol|overridable|inline|eqrel|nil|as(|cat(|range(|!=|<=| band |/*|*/|///|0x"""

EXTRA_GENERIC = """\
#map = affine_map<(d0)[s0] -> (d0 * 2 + s0 mod 3, -d0 floordiv 4)>
!t = memref<4x?xf32, strided<[?, 1], offset: ?>, 1>
%0:2 = "a.b"() <{m = #map, s = affine_set<(d0) : (d0 - 1 >= 0)>}> {d = dense<[1.0, 2.0]> : tensor<2xf32>, h = 0x7FC0 : bf16, k = {u, "q" = @a::@b}} : () -> (!t, (i1) -> complex<f32>) loc("f":1:2)
"a.c"(%0#0) ({
^bb0(%a: vector<[4]xi8> loc(unknown)):
  "cf.br"()[^bb1] : () -> ()
^bb1:
  "a.end"() {n = array<i64: -1, 2>} : () -> ()
}, {
}) : (!t) -> ()
"""
DATALOG_SEEDS = [
    '.decl big(op: Op, n: number)\n.output big\nbig(op, n) :- op_name(op, "scf.for"), n = count : { operand(op, _, _) }, n > 2 + 1.\n',
    ".type Size <: number\n.comp A { .decl r(x: Size) overridable\nr(1). }\n.comp B : A { .override r\nr(x + 1) :- r(x), (x < 3 ; x = -2). }\n.init b = B\n.output b.r\n",
    "/// Doc.\n.decl free(op: Op)\n.decl deep(n: number)\nfree(op) :- op_line(op, _), !loop(op).\ndeep(m) :- m = max l : { op_line(_, l) }. /* c */\n",
]
# Our own rules take too long to load for each input.
SMALL_RULES = {
    "schema.dl": ".once\n.type Op <: number\n.decl op_name(op: Op, name: symbol)\n.decl op_line(op: Op, line: number)\n.decl loop(op: Op)\n.decl operand(op: Op, i: number, v: number)\n.input op_name, op_line, loop, operand\n",
    "public.dl": ".once\n",
    "variants/default.dl": '.once\n.include "../schema.dl"\n.comp Default {}\n',
}


def read_generic(data):
    """What the reader does with text that no translator has seen, and what passes ask of it."""
    from lastuse.frontend.nesting import NestingLimits, check_nesting
    from lastuse.frontend.parser import parse_generic
    from lastuse.frontend.printer import print_generic
    from lastuse.frontend.units import select_units
    from lastuse.frontend.verifier import verify
    from lastuse.frontend.weights import lift_weights
    from lastuse.ir.attributes import entries, parse_attribute
    from lastuse.ir.module import Module, Source
    from lastuse.support.errors import LastuseError

    try:
        select_units(data, "fuzz", split=True)
        data = lift_weights(data)[0]
        check_nesting(data, "fuzz", NestingLimits(brackets=32))
        text = data.decode(errors="replace")
        root = parse_generic(text, "fuzz").root
        verify(Module(root, Source("fuzz", text), translatable=False))
    except LastuseError:
        return False
    for op in root.walk():
        for attribute in (*entries(op.properties).values(), *entries(op.attributes).values()):
            with suppress(ValueError):
                parse_attribute(attribute)
    again = parse_generic(print_generic(root), "printed").root
    assert [op.name for op in again.walk()] == [op.name for op in root.walk()]
    return True


def read_datalog(folder, data):
    """Load `data` as a user's rules, on top of SMALL_RULES."""
    from lastuse.datalog.build import build
    from lastuse.datalog.sources import Sources
    from lastuse.support.errors import LastuseError

    # An include must not lead out of the folder.
    if b"include" in data and (b"/" in data or b"\\" in data):
        return False
    (folder / "mine.dl").write_bytes(data)
    try:
        build(Sources(folder / "rules"), "default", [folder / "mine.dl"])
    except LastuseError:
        return False
    return True


def write_small_rules(folder):
    for name, text in SMALL_RULES.items():
        (folder / "rules" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "rules" / name).write_text(text)


def generic_seeds():
    from lastuse.frontend.printer import print_generic
    from lastuse.frontend.reader import read_module

    paths = sorted((ROOT / "tests" / "cases").rglob("*.mlir"))
    modules = (read_module(path.read_bytes(), path.name) for path in paths)
    return [EXTRA_GENERIC, *(print_generic(module.root) for module in modules)]


def main(parser, seconds):
    import atheris

    with atheris.instrument_imports(include=["lastuse"]):
        import lastuse.datalog.build
        import lastuse.frontend.reader  # noqa: F401

    folder = ROOT / "build" / "fuzz" / parser
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    if parser == "generic":
        seeds, words, target = generic_seeds(), GENERIC_WORDS, read_generic
    else:
        write_small_rules(folder)
        seeds, words, target = DATALOG_SEEDS, DATALOG_WORDS, partial(read_datalog, folder)
    for number, seed in enumerate(seed for seed in seeds if len(seed) <= LONGEST_INPUT):
        (folder / "corpus" / f"seed{number}").write_text(seed)
    listed = words.replace("\n", "|").split("|")
    spelled = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in listed)
    (folder / "words").write_text("".join(f'"{word}"\n' for word in spelled))
    flags = {
        "max_total_time": seconds,
        "max_len": LONGEST_INPUT,
        "timeout": 10,
        "verbosity": 0,
        "print_final_stats": 1,
        "dict": folder / "words",
        "artifact_prefix": f"{folder}/",
    }
    arguments = [f"-{name}={value}" for name, value in flags.items()]
    atheris.Setup([sys.argv[0], *arguments, str(folder / "corpus")], target)
    atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("generic", "datalog"):
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]))
