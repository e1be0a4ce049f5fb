"""Programs of any size whose shapes are hard on an analysis of ownership.

Each shape takes a dialect, `TENSORS` or `STREAMS`, and roughly how many ops it is to have.
"""

from typing import NamedTuple


class Dialect(NamedTuple):
    """Templates for one line each. `{0}` is the result, and `{1}` the buffer that it comes from."""

    type: str
    head: str
    new: str
    read: str
    write: str
    view: str
    cut: str
    fill_part: str
    paste: str


_TENSOR = "tensor<?xi32>"
TENSORS = Dialect(
    _TENSOR,
    "",
    f"{{0}} = tensor.generate %size {{{{ ^bb0(%at: index): tensor.yield %one : i32 }}}} : {_TENSOR}",
    f"{{0}} = tensor.extract {{1}}[%c0] : {_TENSOR}\nvector.print {{0}} : i32",
    f"{{0}} = tensor.insert %one into {{1}}[%c0] : {_TENSOR}",
    f"{{0}} = tensor.extract_slice {{1}}[0] [%size] [1] : {_TENSOR} to {_TENSOR}",
    f"{{0}} = tensor.extract_slice {{1}}[{{2}}] [4] [1] : {_TENSOR} to tensor<4xi32>",
    "{0} = linalg.fill ins(%one : i32) outs({1} : tensor<4xi32>) -> tensor<4xi32>",
    f"{{0}} = tensor.insert_slice {{3}} into {{1}}[{{2}}] [4] [1] : tensor<4xi32> into {_TENSOR}",
)

_RESOURCE = "!stream.resource<*>"
_WHOLE, _PART = f"{_RESOURCE}{{{{%size}}}}", f"{_RESOURCE}{{{{%c4}}}}"
_ENDS = "{0}_low = arith.constant {2} : index\n{0}_high = arith.constant {4} : index\n"
STREAMS = Dialect(
    _RESOURCE,
    "stream.executable private @kernels {\n  stream.executable.export public @read\n}\n",
    f"{{0}} = stream.async.splat %one : i32 -> {_WHOLE}",
    f"{{0}} = stream.async.dispatch @kernels::@read({{1}}[%c0 to %size for %size]) : ({_WHOLE}) -> {_WHOLE}",
    f"{{0}} = stream.async.fill %one, {{1}}[%c0 to %c4 for %c4] : i32 -> {{1}} as {_WHOLE}",
    f"{{0}} = stream.async.clone {{1}} : {_WHOLE} -> {_WHOLE}",
    f"{_ENDS}{{0}} = stream.async.slice {{1}}[{{0}}_low to {{0}}_high] : {_WHOLE} -> {_PART}",
    f"{{0}} = stream.async.fill %one, {{1}}[%c0 to %c4 for %c4] : i32 -> {{1}} as {_PART}",
    f"{_ENDS}{{0}} = stream.async.update {{3}}, {{1}}[{{0}}_low to {{0}}_high] : {_PART} -> {{1}} as {_WHOLE}",
)

_ARGUMENTS, _PASSED, _TYPES = "%size: index, %flag: i1", "%size, %flag", "index, i1"
_CONSTANTS = [
    *(f"%c{n} = arith.constant {n} : index" for n in (0, 1, 4)),
    "%one = arith.constant 1 : i32",
]


def _function(d, name, lines, result):
    """`@main` starts from a new `%x0`, and any other function takes it."""
    head = (
        [f"func.func @main({_ARGUMENTS}) -> {d.type} {{", *_CONSTANTS, d.new.format("%x0")]
        if name == "main"
        else [f"func.func private @{name}({_ARGUMENTS}, %x0: {d.type}) -> {d.type} {{", *_CONSTANTS]
    )
    return "\n".join([*head, *lines, f"return {result} : {d.type}", "}\n"])


def _main(d, lines, result, *others):
    return "".join([d.head, *others, _function(d, "main", lines, result)])


def _call(d, result, name, argument):
    return f"{result} = func.call @{name}({_PASSED}, {argument}) : ({_TYPES}, {d.type}) -> {d.type}"


def _part(template, result, source, k, piece=""):
    return template.format(result, source, 4 * k, piece, 4 * k + 4)


def write_chain(d, ops):
    n = ops // 3
    links = (
        [d.read.format(f"%r{k}", f"%x{k}"), d.write.format(f"%x{k + 1}", f"%x{k}")]
        for k in range(n)
    )
    return _main(d, [line for link in links for line in link], f"%x{n}")


def slice_chain(d, ops):
    """Cuts a slice, fills it and pastes it back, each at its own offset."""
    n, lines = ops // 3, []
    for k in range(n):
        lines.append(_part(d.cut, f"%s{k}", f"%x{k}", k))
        lines.append(d.fill_part.format(f"%f{k}", f"%s{k}"))
        lines.append(_part(d.paste, f"%x{k + 1}", f"%x{k}", k, f"%f{k}"))
    return _main(d, lines, f"%x{n}")


def many_slices(d, ops):
    """Cuts all the slices of one buffer first."""
    n = ops // 3
    lines = [_part(d.cut, f"%s{k}", "%x0", k) for k in range(n)]
    lines += (d.fill_part.format(f"%f{k}", f"%s{k}") for k in range(n))
    lines += (_part(d.paste, f"%x{k + 1}", f"%x{k}", k, f"%f{k}") for k in range(n))
    return _main(d, lines, f"%x{n}")


def many_uses(d, ops):
    uses = (
        [
            d.write.format(f"%w{k}", "%x0"),
            d.read.format(f"%r{k}", f"%w{k}"),
            d.read.format(f"%o{k}", "%x0"),
        ]
        for k in range(ops // 5)
    )
    return _main(d, [line for use in uses for line in use], "%x0")


def view_chain(d, ops):
    lines = [d.view.format(f"%x{k + 1}", f"%x{k}") for k in range(ops)]
    return _main(d, [*lines, d.write.format("%end", f"%x{ops}")], "%end")


def select_chain(d, ops):
    n, lines = ops // 5, []
    for k in range(n):
        lines.append(d.new.format(f"%n{k}"))
        lines.append(f"%x{k + 1} = arith.select %flag, %x{k}, %n{k} : {d.type}")
        lines.append(d.read.format(f"%r{k}", f"%n{k}"))
    return _main(d, lines, f"%x{n}")


def _maybe_write(d, result, source):
    return [
        f"{result} = scf.if %flag -> {d.type} {{",
        d.write.format("%w", source),
        f"scf.yield %w : {d.type}",
        f"}} else {{ scf.yield {source} : {d.type} }}",
    ]


def live_across_ifs(d, ops):
    n = ops // 8
    lines = [d.new.format(f"%v{k}") for k in range(n)]
    lines += (line for k in range(n) for line in _maybe_write(d, f"%u{k}", f"%v{k}"))
    lines += (d.read.format(f"%r{k}", f"%u{k}") for k in range(n))
    return _main(d, lines, "%x0")


def branch_graph(d, ops):
    """Diamonds in a row, with a way back from each to an earlier one."""
    n, lines = ops // 6, [f"cf.br ^join0(%x0 : {d.type})"]
    for k in range(n):
        lines += [
            f"^join{k}(%a{k}: {d.type}):",
            d.read.format(f"%r{k}", f"%a{k}"),
            f"cf.cond_br %flag, ^write{k}, ^join{k + 1}(%a{k} : {d.type})",
            f"^write{k}:",
            d.write.format(f"%w{k}", f"%a{k}"),
            f"cf.cond_br %flag, ^join{k + 1}(%w{k} : {d.type}), ^join{k // 2}(%w{k} : {d.type})",
        ]
    return _main(d, [*lines, f"^join{n}(%end: {d.type}):"], "%end")


def many_functions(d, ops):
    n = ops // 8
    others = (_function(d, f"f{k}", [d.write.format("%w", "%x0")], "%w") for k in range(n))
    return _main(
        d, [_call(d, f"%x{k + 1}", f"f{k}", f"%x{k}") for k in range(n)], f"%x{n}", *others
    )


def call_chain(d, ops):
    n = ops // 8
    others = [_function(d, f"f{n}", [], "%x0")]
    for k in range(n):
        lines = [d.write.format("%w", "%x0"), _call(d, "%r", f"f{k + 1}", "%w")]
        others.append(_function(d, f"f{k}", lines, "%r"))
    return _main(d, [_call(d, "%end", "f0", "%x0")], "%end", *others)


def _loop(d, result, arguments, initials):
    pairs = ", ".join(
        f"{argument} = {initial}" for argument, initial in zip(arguments, initials, strict=True)
    )
    types = ", ".join([d.type] * len(arguments))
    return f"{result} = scf.for {arguments[0]}_i = %c0 to %size step %c1 iter_args({pairs}) -> ({types}) {{"


def loop_nests(d, ops, depth=100):
    """As many nests of `depth` loops as it takes."""
    n, lines = max(ops // (3 * depth), 1), []
    for k in range(n):
        for level in range(depth):
            result, initial = (
                (f"%l{level}", f"%w{level - 1}") if level else (f"%x{k + 1}", f"%x{k}")
            )
            lines += [
                _loop(d, result, [f"%a{level}"], [initial]),
                d.write.format(f"%w{level}", f"%a{level}"),
            ]
        lines.append(f"scf.yield %w{depth - 1} : {d.type} }}")
        lines += (f"scf.yield %l{level} : {d.type} }}" for level in range(depth - 1, 0, -1))
    return _main(d, lines, f"%x{n}")


def many_iter_args(d, ops):
    """Each iteration rotates them all."""
    n = ops // 3
    lines = [d.new.format(f"%v{k}") for k in range(n)]
    lines.append(_loop(d, f"%r:{n}", [f"%a{k}" for k in range(n)], [f"%v{k}" for k in range(n)]))
    lines += (d.write.format(f"%w{k}", f"%a{k}") for k in range(n))
    rotated = ", ".join(f"%w{(k + 1) % n}" for k in range(n))
    return _main(d, [*lines, f"scf.yield {rotated} : {', '.join([d.type] * n)} }}"], "%r#0")


def many_globals(d, ops):
    n, lines = ops // 4, []
    for k in range(n):
        lines.append(f"%g{k} = util.global.load @g{k} : {d.type}")
        lines.append(d.write.format(f"%w{k}", f"%g{k}"))
        lines.append(f"util.global.store %w{k}, @g{k} : {d.type}")
    variables = (f"util.global private mutable @g{k} : {d.type}\n" for k in range(n))
    return _main(d, lines, "%x0", *variables)


SHAPES = [
    write_chain,
    slice_chain,
    many_slices,
    many_uses,
    view_chain,
    select_chain,
    live_across_ifs,
    branch_graph,
    many_functions,
    call_chain,
    loop_nests,
    many_iter_args,
    many_globals,
]
