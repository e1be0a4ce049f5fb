"""Programs of a given size that would show a rule or an edit that is worse than linear."""

TENSOR = "tensor<8xi32>"
BINDING = f"!iree_tensor_ext.dispatch.tensor<readwrite:{TENSOR}>"
WHOLE = "offsets = [0], sizes = [8], strides = [1]"


def function(lines, result, type="i32", name="main"):
    head = f"func.func @{name}(%v0: i32, %c: i1, %n: index, %t0: {TENSOR}) -> {type} {{"
    return "\n".join([head, *lines, f"return {result} : {type}", "}\n"])


def foldable_chain(n):
    steps = [f"%k{i + 1} = arith.addi %k{i}, %k0 : i32" for i in range(n)]
    return function(["%k0 = arith.constant 1 : i32", *steps], f"%k{n}")


def identity_chain(n):
    steps = [f"%v{i + 1} = arith.addi %v{i}, %zero : i32" for i in range(n)]
    return function(["%zero = arith.constant 0 : i32", *steps], f"%v{n}")


def twin_chains(n):
    lines = ["%a0 = arith.muli %v0, %v0 : i32", "%b0 = arith.muli %v0, %v0 : i32"]
    lines += [f"%{s}{i + 1} = arith.muli %{s}{i}, %v0 : i32" for i in range(n // 2) for s in "ab"]
    return function([*lines, f"%r = arith.addi %a{n // 2}, %b{n // 2} : i32"], "%r")


def many_equals(n):
    """Also one value with very many uses."""
    lines = []
    for i in range(n // 2):
        lines += [
            f"%e{i} = arith.muli %v0, %v0 : i32",
            f"%v{i + 1} = arith.addi %v{i}, %e{i} : i32",
        ]
    return function(lines, f"%v{n // 2}")


def dead_chain(n):
    return function([f"%v{i + 1} = arith.muli %v{i}, %v0 : i32" for i in range(n)], "%v0")


def many_functions(n):
    lines = ["%k = arith.constant 2 : i32", "%a = arith.addi %k, %k : i32"]
    lines += ["%b = arith.muli %a, %v0 : i32", "%dead = arith.muli %a, %v0 : i32"]
    return "".join(function(lines, "%b", name=f"f{i}") for i in range(n // 6))


def many_ifs(n):
    lines = ["%true = arith.constant true"]
    for i in range(n // 5):
        lines.append(
            f"%v{i + 1} = scf.if {'%c' if i % 2 else '%true'} -> i32 {{ %e = arith.muli %v0, %v0 : i32"
            f" %s = arith.addi %e, %v{i} : i32 scf.yield %s : i32 }} else {{ scf.yield %v{i} : i32 }}"
        )
    return function(lines, f"%v{n // 5}")


def many_blocks(n):
    lines = []
    for i in range(n // 3):
        lines += [
            f"%e{i} = arith.muli %v0, %v0 : i32",
            f"%v{i + 1} = arith.addi %v{i}, %e{i} : i32",
        ]
        lines += [f"cf.br ^b{i}", f"^b{i}:"]
    return function(lines, f"%v{n // 3}")


def many_slots(n):
    """Each slot is filled from the one before it, and the result is the one in the middle."""
    count = n // 2
    types = ", ".join(["i32"] * count)
    carried = ", ".join(f"%a{i} = %v0" for i in range(count))
    lines = [f"%r:{count} = scf.for %i = %n to %n step %n iter_args({carried}) -> ({types}) {{"]
    lines += [f"%s{i} = arith.muli %a{max(i - 1, 0)}, %v0 : i32" for i in range(count)]
    lines += [f"scf.yield {', '.join(f'%s{i}' for i in range(count))} : {types}", "}"]
    return function(lines, f"%r#{count // 2}")


def view_chain(n):
    steps = [f"%t{i + 1} = tensor.cast %t{i} : {TENSOR} to {TENSOR}" for i in range(n)]
    return function(steps, f"%t{n}", TENSOR)


def slice_updates(n):
    """Nothing to clean up: what `cleanup` costs a program that does not need it."""
    whole, lines = f"tensor<{n}xi32>", []
    for i in range(n // 3):
        lines += [
            f"%s{i} = tensor.extract_slice %w{i}[{i}] [2] [1] : {whole} to tensor<2xi32>",
            f"%f{i} = linalg.fill ins(%v0 : i32) outs(%s{i} : tensor<2xi32>) -> tensor<2xi32>",
            f"%w{i + 1} = tensor.insert_slice %f{i} into %w{i}[{i}] [2] [1] : tensor<2xi32> into {whole}",
        ]
    return function([f"%w0 = tensor.empty() : {whole}", *lines], f"%w{n // 3}", whole)


def _load(name, binding):
    return (
        f"{name} = iree_tensor_ext.dispatch.tensor.load {binding}, {WHOLE} : {BINDING} -> {TENSOR}"
    )


def _store(value, binding):
    return (
        f"iree_tensor_ext.dispatch.tensor.store {value}, {binding}, {WHOLE} : {TENSOR} -> {BINDING}"
    )


def many_captures(n):
    """One dispatch: duplicates of one tensor, constants, distinct scalars, and unused results."""
    count = range(n // 8)
    lines = [f"%k{i} = arith.constant {i} : i32" for i in count]
    lines += [f"%v{i + 1} = arith.muli %v{i}, %v0 : i32" for i in count]
    outer = ", ".join(f"%t0, %k{i}, %v{i}" for i in count)
    types = ", ".join(f"{TENSOR}, i32, i32" for _ in count)
    inner = [f"%b{i}: {BINDING}, %x{i}: i32, %y{i}: i32" for i in count]
    inner += [f"%out{i}: {BINDING}" for i in count]
    lines.append(
        f"%r:{len(count)} = flow.dispatch.workgroups({outer}) : ({types})"
        f" -> ({', '.join(TENSOR for _ in count)}) = ({', '.join(inner)}) {{"
    )
    lines.append(_load("%a0", "%b0"))
    for i in count:
        lines += [
            _load(f"%l{i}", f"%b{i}"),
            f"%s{i} = arith.addi %x{i}, %y{i} : i32",
            f"%p{i} = tensor.splat %s{i} : {TENSOR}",
            f"%m{i} = arith.muli %p{i}, %l{i} : {TENSOR}",
            f"%a{i + 1} = arith.addi %a{i}, %m{i} : {TENSOR}",
            _store(f"%a{i + 1}", f"%out{i}"),
        ]
    return function([*lines, "flow.return }"], f"%r#{count[-1]}", TENSOR)


def many_dispatches(n):
    """Each captures one constant. Every tied result is untouched, so they form one long chain."""
    lines = ["%k = arith.constant 3 : i32", f"%u0 = tensor.empty() : {TENSOR}"]
    for i in range(n // 6):
        lines += [
            f"%t{i + 1}, %u{i + 1} = flow.dispatch.workgroups(%t{i}, %u{i}, %k) : ({TENSOR}, {TENSOR}, i32)"
            f" -> (%t{i}, %u{i}) = (%a: {BINDING}, %b: {BINDING}, %x: i32) {{",
            _load("%l", "%a"),
            f"%p = tensor.splat %x : {TENSOR}",
            f"%m = arith.muli %p, %l : {TENSOR}",
            _store("%m", "%b"),
            "flow.return }",
        ]
    return function(lines, f"%u{n // 6}", TENSOR)


def many_regions(n):
    """Each region uses the next link of one long chain of cheap producers."""
    lines = []
    for i in range(n // 5):
        lines += [
            f"%v{i + 1} = arith.muli %v{i}, %v0 : i32",
            f"%t{i + 1} = flow.dispatch.region -> ({TENSOR}) {{",
            f"%p = tensor.splat %v{i + 1} : {TENSOR}",
            f"%m = arith.muli %p, %t{i} : {TENSOR}",
            f"flow.return %m : {TENSOR} }}",
        ]
    return function(lines, f"%t{n // 5}", TENSOR)


def wide_region(n):
    """One region with very many cheap producers, and as many equal results."""
    count = range(n // 3)
    lines = [f"%k{i} = arith.constant dense<{i}> : {TENSOR}" for i in count]
    types = ", ".join(TENSOR for _ in count)
    lines.append(f"%r:{len(count)} = flow.dispatch.region -> ({types}) {{")
    lines += [f"%t{i + 1} = arith.muli %t{i}, %k{i} : {TENSOR}" for i in count]
    lines.append(f"flow.return {', '.join(f'%t{len(count)}' for _ in count)} : {types} }}")
    return function(lines, f"%r#{count[-1]}", TENSOR)


CLEANUP = [
    foldable_chain,
    identity_chain,
    twin_chains,
    many_equals,
    dead_chain,
    many_functions,
    many_ifs,
    many_blocks,
    many_slots,
    view_chain,
    slice_updates,
]
CLOSURES = [many_captures, many_dispatches, many_regions, wide_region]
