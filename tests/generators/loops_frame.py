"""What stands around a random loop nest: its buffers, its callees, and the calls that run it."""

BUFFER = "memref<8xi32>"
TENSOR = "tensor<8xi32>"
SIZES = ("%n", "%m")

CONSTANTS = "\n".join(
    f"  %c{k} = arith.constant {k} : index\n  %k{k} = arith.constant {k} : i32" for k in range(4)
)
CALLEES = f"""
memref.global "private" @shared : {BUFFER} = dense<[9, 8, 7, 6, 5, 4, 3, 2]>
func.func private @peek(%b: {BUFFER}) -> i32 {{
  %v = affine.load %b[1] : {BUFFER}
  return %v : i32
}}
func.func private @poke(%b: {BUFFER}) -> i32 {{
  %v = affine.load %b[1] : {BUFFER}
  %w = arith.addi %v, %v : i32
  affine.store %w, %b[1] : {BUFFER}
  return %v : i32
}}
func.func private @tick(%x: i32) -> i32 {{
  %g = memref.get_global @shared : {BUFFER}
  %v = func.call @poke(%g) : ({BUFFER}) -> i32
  return %v : i32
}}
func.func private @square(%x: i32) -> i32 {{
  %v = arith.muli %x, %x : i32
  return %v : i32
}}
func.func private @same(%b: {BUFFER}) -> {BUFFER} {{
  return %b : {BUFFER}
}}
func.func private @numbered(%first: i32) -> {BUFFER} {{
  %b = memref.alloc() : {BUFFER}
  affine.for %i = 0 to 8 {{
    %k = arith.index_cast %i : index to i32
    %v = arith.addi %k, %first : i32
    affine.store %v, %b[%i] : {BUFFER}
  }}
  return %b : {BUFFER}
}}
"""
_TAIL = "memref<6xi32, strided<[1], offset: 2>>"
_LOCALS = {
    "%own": (
        BUFFER,
        f"memref.alloca() : {BUFFER}\n  linalg.fill ins(%x : i32) outs(%own : {BUFFER})",
    ),
    "%made": (BUFFER, f"func.call @numbered(%x) : (i32) -> {BUFFER}"),
    "%global": (BUFFER, f"memref.get_global @shared : {BUFFER}"),
    "%tail": (_TAIL, f"memref.subview %a[2] [6] [1] : {BUFFER} to {_TAIL}"),
    "%either": (BUFFER, f"arith.select %flag, %a, %b : {BUFFER}"),
    "%again": (BUFFER, f"func.call @same(%b) : ({BUFFER}) -> {BUFFER}"),
}


def frame(rng):
    """The buffers that the nest may use, and a function from its text and results to a program."""
    chosen = rng.sample(list(_LOCALS), rng.randint(1, 3))
    definitions = "\n".join(f"  {name} = {_LOCALS[name][1]}" for name in chosen)
    buffers = [("%a", BUFFER), ("%b", BUFFER), *((name, _LOCALS[name][0]) for name in chosen)]
    pairs = rng.choice([["%p, %q"], ["%p, %q"], ["%p, %q", "%p, %p"], ["%p, %q", "%g, %q"]])
    sizes = [(3, 2), (0, 2), (2, 0), (rng.randrange(4), rng.randrange(4))]
    signature = f"({BUFFER}, {BUFFER}, index, index, i32, {TENSOR}) -> (i32, {TENSOR})"
    calls = "\n".join(
        f"  %r{k + 1}, %t{k + 1} = func.call @nest({pairs[k % len(pairs)]}, %c{n}, %c{m}, %r{k}, %t{k}) : {signature}"
        for k, (n, m) in enumerate(sizes)
    )
    # What a local buffer holds at the end shows in a result.
    local = next((name for name in chosen if name in ("%own", "%made")), "%a")

    def text(nest, total, tensor):
        return f"""{CALLEES}
func.func private @nest(%a: {BUFFER}, %b: {BUFFER}, %n: index, %m: index, %x: i32, %t: {TENSOR}) -> (i32, {TENSOR}) {{
{CONSTANTS}
  %flag = arith.cmpi slt, %n, %m : index
{definitions}
{nest}
  %all = vector.load {local}[%c0] : {BUFFER}, vector<8xi32>
  %sum = vector.reduction <add>, %all, {total} : vector<8xi32> into i32
  return %sum, {tensor} : i32, {TENSOR}
}}
func.func @main() -> (i32, i32, i32, i32, {TENSOR}, {BUFFER}, {BUFFER}, {BUFFER}) {{
{CONSTANTS}
  %r0 = arith.constant 5 : i32
  %t0 = arith.constant dense<[1, 2, 3, 4, 5, 6, 7, 8]> : {TENSOR}
  %p = func.call @numbered(%k1) : (i32) -> {BUFFER}
  %q = func.call @numbered(%r0) : (i32) -> {BUFFER}
  %g = memref.get_global @shared : {BUFFER}
{calls}
  return %r1, %r2, %r3, %r4, %t4, %p, %q, %g : i32, i32, i32, i32, {TENSOR}, {BUFFER}, {BUFFER}, {BUFFER}
}}
"""

    return buffers, text
