"""Programs of about `ops` ops, in the shapes on which an analysis of loops could turn quadratic."""

BUFFER = "memref<?xi32>"
TENSOR = "tensor<?xi32>"
_LOOP = "scf.for %i = %c0 to %n step %c1"


def _main(*lines, before=""):
    body = "\n".join(lines)
    return f"""{before}
func.func @main(%n: index, %x: i32, %t: {TENSOR}, %flag: i1) {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc(%n) : {BUFFER}
  %b0 = memref.alloc(%n) : {BUFFER}
  %v0 = arith.addi %x, %x : i32
{body}
  return
}}"""


def _update(k, place):
    return f"""%old{k} = {place.replace("@", "load ")}
      %new{k} = arith.addi %old{k}, %x : i32
      {place.replace("@", f"store %new{k}, ")}"""


def long_body(ops):
    chain = (f"%v{k + 1} = arith.divsi %v{k}, %x : i32" for k in range(ops))
    return _main(f"{_LOOP} {{", *chain, f"memref.store %v{ops}, %a[%i] : {BUFFER}", "}")


def deep_nest(ops):
    """The reader limits nesting, so a long program has several nests."""
    depth, lines = min(ops // 20, 500), []
    for level in range(depth):
        lines.append(f"scf.for %i{level} = %c0 to %n step %c1 {{")
        for k in range(level * 4, level * 4 + 4):
            lines.append(f"%v{k + 1} = arith.addi %v{k}, %x : i32")
            lines.append(f"%w{k} = memref.load %a[%i{level // 2}] : {BUFFER}")
            lines.append(f"%u{k} = arith.addi %w{k}, %v{k} : i32")
            lines.append(f"memref.store %u{k}, %b0[%i{level}] : {BUFFER}")
    return _main(*[*lines, "}" * depth] * (ops // (20 * depth)))


def many_loops(ops):
    update = f"memref.@%a[%i] : {BUFFER}"
    inner = (f"scf.for %j = %c0 to %n step %c1 {{ {_update(k, update)} }}" for k in range(ops // 5))
    return _main(f"{_LOOP} {{", *inner, "}")


def many_cells(ops):
    updates = (_update(k, f"affine.@%a[{k}] : {BUFFER}") for k in range(ops // 3))
    return _main("affine.for %i = 0 to %n {", *updates, "}")


def one_cell(ops):
    updates = (_update(k, f"memref.@%a[%c0] : {BUFFER}") for k in range(ops // 3))
    return _main(f"{_LOOP} {{", *updates, "}")


def unknown_cells(ops):
    indices = (f"%k{k} = arith.remui %n, %n : index" for k in range(ops // 4))
    updates = (_update(k, f"memref.@%a[%k{k}] : {BUFFER}") for k in range(ops // 4))
    return _main(*indices, f"{_LOOP} {{", *updates, "}")


def _chain(ops, link):
    links = (
        f"%b{k + 1} = {link.format(f'%b{k}')}\n%w{k} = memref.load %b{k + 1}[%c0] : {BUFFER}"
        for k in range(ops // 2)
    )
    return _main(f"{_LOOP} {{", *links, f"memref.store %x, %a[%i] : {BUFFER}", "}")


def view_chain(ops):
    return _chain(ops, f"memref.subview {{}}[0] [%n] [1] : {BUFFER} to {BUFFER}")


def select_chain(ops):
    return _chain(ops, f"arith.select %flag, {{}}, %a : {BUFFER}")


def _carrying(count, type, initial, step):
    starts = ", ".join(f"%s{k} = {initial}" for k in range(count))
    types, ends = ", ".join([type] * count), ", ".join(f"%e{k}" for k in range(count))
    head = f"%r:{count} = {_LOOP} iter_args({starts}) -> ({types}) {{"
    return _main(head, *map(step, range(count)), f"scf.yield {ends} : {types}", "}")


def carried_buffers(ops):
    def step(k):
        turned = f"%e{k} = memref.cast %s{(k + 1) % (ops // 4)} : {BUFFER} to {BUFFER}"
        return f"{turned}\n{_update(k, f'memref.@%s{k}[%c0] : {BUFFER}')}"

    return _carrying(ops // 4, BUFFER, "%a", step)


def carried_tensors(ops):
    def step(k):
        return f"""%old{k} = tensor.extract %s{k}[%c0] : {TENSOR}
          %new{k} = arith.addi %old{k}, %x : i32
          %e{k} = tensor.insert %new{k} into %s{k}[%c0] : {TENSOR}"""

    return _carrying(ops // 3, TENSOR, "%t", step)


def carried_slices(ops):
    part = "tensor<2xi32>"

    def link(k):
        where = f"%t{k}[{2 * k}] [2] [1]"
        return f"""%old{k} = tensor.extract_slice {where} : {TENSOR} to {part}
          %new{k} = tensor.insert %x into %old{k}[%c0] : {part}
          %t{k + 1} = tensor.insert_slice %new{k} into {where} : {part} into {TENSOR}"""

    head = f"%r = {_LOOP} iter_args(%t0 = %t) -> {TENSOR} {{"
    return _main(head, *map(link, range(ops // 3)), f"scf.yield %t{ops // 3} : {TENSOR}", "}")


def tensor_chain(ops):
    """Each link is invariant, and is overwritten in the loop."""
    links = (
        f"""%t{k + 1} = arith.addi %t{k}, %t : {TENSOR}
        %u{k} = tensor.insert %x into %t{k + 1}[%i] : {TENSOR}"""
        for k in range(ops // 2)
    )
    return _main(f"%t0 = arith.addi %t, %t : {TENSOR}", f"{_LOOP} {{", *links, "}")


def call_chain(ops):
    def function(k, body):
        return f"func.func private @f{k}(%p: {BUFFER}, %q: {BUFFER}, %x: i32) {{\n{body}\nreturn }}"

    def calling(k, buffers):
        return f"""affine.for %i = 0 to 4 {{
          func.call @f{k}({buffers}, %x) : ({BUFFER}, {BUFFER}, i32) -> ()
          %w = affine.load {buffers.split()[1]}[0] : {BUFFER} }}"""

    last = ops // 6
    functions = [function(k, calling(k + 1, "%p, %q")) for k in range(last)]
    functions.append(function(last, f"affine.store %x, %p[0] : {BUFFER}"))
    return _main(calling(0, "%a, %b0"), before="\n".join(functions))


def many_branches(ops):
    branches = (
        f"""scf.if %flag {{ %w{k} = memref.load %a[%c0] : {BUFFER}
          memref.store %w{k}, %b0[%i] : {BUFFER} }}"""
        for k in range(ops // 4)
    )
    return _main(f"{_LOOP} {{", *branches, "}")


def many_exits(ops):
    checks = (
        f'cf.assert %flag, "no"\n%v{k + 1} = arith.divsi %x, %x : i32' for k in range(ops // 2)
    )
    return _main(f"{_LOOP} {{", *checks, "}")


def no_loop(ops):
    return _main(*(f"%v{k + 1} = arith.addi %v{k}, %x : i32" for k in range(ops)))


def small_loop(ops):
    """One loop in a long function."""
    chain = (f"%v{k + 1} = arith.addi %v{k}, %x : i32" for k in range(ops))
    return _main(*chain, f"{_LOOP} {{", _update(0, f"memref.@%a[%c0] : {BUFFER}"), "}")


SHAPES = [
    long_body,
    deep_nest,
    many_loops,
    many_cells,
    one_cell,
    unknown_cells,
    view_chain,
    select_chain,
    carried_buffers,
    carried_tensors,
    carried_slices,
    tensor_chain,
    call_chain,
    many_branches,
    many_exits,
    small_loop,
]
