"""Random programs in which tensors and memrefs meet, with IREE's own ops, packing and masks.

`@main` returns a digest of all that it reads, and writes its two memrefs. Every promise that it makes is
true: only one op says `restrict` of each memref, and no other tensor shows a memref of which one does.
"""

_HEAD = """!t = tensor<4xi32>
!m = memref<4xi32>
func.func private @poke(%m: !m, %v: i32, %i: index) -> !m {
  memref.store %v, %m[%i] : !m
  return %m : !m
}
func.func private @show(%m: !m) -> !t {
  %t = bufferization.to_tensor %m : !m to !t
  return %t : !t
}
func.func @main(%x: !t, %p: !m, %q: !m, %seed: i32) -> i32 {
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%c3 = arith.constant 3 : index
%three = arith.constant 3 : i32
%at = arith.constant dense<[[2], [0], [3], [1]]> : tensor<4x1xi32>
%no = arith.trunci %seed : i32 to i1
%own = memref.alloc() : !m
linalg.fill ins(%seed : i32) outs(%own : !m)"""
_PUT = "bufferization.materialize_in_destination"


class _Writer:
    def __init__(self, rng):
        self.rng, self.lines, self.digest = rng, [_HEAD], "%seed"
        self.tensors, self.memrefs, self.readable = ["%x"], ["%p", "%own"], []
        #: Only one op may make a tensor of `%q`, or say `restrict` of it.
        self.is_promised = False

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def tensor(self):
        return self.rng.choice(self.tensors[-3:])

    def index(self):
        return f"%c{self.rng.randrange(4)}"

    def observe(self, text):
        word, scaled = self.emit(text), self.emit(f"arith.muli {self.digest}, %three : i32")
        self.digest = self.emit(f"arith.addi {scaled}, {word} : i32")

    def statement(self, depth):
        rng, t, i, v = self.rng, self.tensor(), self.index(), self.digest
        m, written = rng.choice(self.memrefs), rng.choice([*self.memrefs, "%q"])
        match rng.randrange(16 if depth < 2 else 14):
            case 0:
                self.tensors.append(self.emit(f"bufferization.to_tensor {m} : !m to !t"))
            case 1 if not self.is_promised and not depth:
                self.is_promised = True
                if rng.random() < 0.6:
                    self.tensors.append(
                        self.emit("bufferization.to_tensor %q restrict writable : !m to !t")
                    )
                else:
                    self.lines.append(f"{_PUT} {t} in restrict writable %q : (!t, !m) -> ()")
            case 1 | 2:
                self.lines.append(f"{_PUT} {t} in writable {written} : (!t, !m) -> ()")
            case 3:
                self.lines.append(f"memref.store {v}, {written}[{i}] : !m")
            case 4:
                self.observe(f"memref.load {rng.choice([written, *self.readable])}[{i}] : !m")
            case 5:
                self.observe(f"tensor.extract {rng.choice(self.tensors)}[{i}] : !t")
            case 6 | 7:
                self.tensors.append(self.emit(f"tensor.insert {v} into {t}[{i}] : !t"))
            case 8:
                flag, pool = rng.choice([("read_only", self.readable), ("", self.memrefs)])
                pool.append(self.emit(f"bufferization.to_buffer {t} {flag} : !t to !m"))
            case 9:
                text = rng.choice(
                    [
                        f"func.call @poke({m}, {v}, {i}) : (!m, i32, index) -> !m",
                        f"arith.select %no, {m}, {rng.choice(self.memrefs)} : !m",
                        f"util.optimization_barrier {m} : !m",
                    ]
                )
                self.memrefs.append(self.emit(text))
            case 10 | 12 | 13:
                self.tensors.append(self.rearranged(t, m))
            case 11:
                self.tensors.append(self.emit(f"arith.select %no, {t}, {self.tensor()} : !t"))
            case kind:
                self.region(t, depth, is_loop=kind == 14)

    def rearranged(self, t, m):
        other, types = self.tensor(), "!t, tensor<4x1xi32>"
        rows, region = "dimension_map = [0]", "{ ^bb0(%a: i32, %b: i32): %s = arith."
        match self.rng.randrange(9):
            case 0:
                return self.emit(f"func.call @show({m}) : (!m) -> !t")
            case 1:
                return self.emit(
                    f"iree_linalg_ext.scatter {rows} unique_indices(true) ins({other}, %at : {types}) outs({t} : !t) "
                    f"{region}subi %a, %b : i32 iree_linalg_ext.yield %s : i32 }} -> !t"
                )
            case 2:
                return self.emit(f"tensor.gather {t}[%at] gather_dims([0]) : ({types}) -> !t")
            case 3:
                return self.emit(
                    f"iree_linalg_ext.gather {rows} ins({other}, %at : {types}) outs({t} : !t) -> !t"
                )
            case 4:
                return self.emit(
                    f"iree_linalg_ext.sort dimension(0) ins({other} : !t) outs({t} : !t) "
                    f"{region}cmpi slt, %a, %b : i32 iree_linalg_ext.yield %s : i1 }} -> !t"
                )
            case 5:
                total = self.emit("tensor.empty() : tensor<i32>")
                name = f"%v{len(self.lines)}"
                self.lines.append(
                    f"{name}:2 = iree_linalg_ext.scan dimension(0) inclusive(true) ins({other} : !t) outs({t}, {total} : !t, tensor<i32>) "
                    f"{region}addi %a, %b : i32 iree_linalg_ext.yield %s : i32 }} -> !t, tensor<i32>"
                )
                return f"{name}#0"
            case 6:
                return self.emit(
                    f"tensor.scatter {other} into {t}[%at] scatter_dims([0]) unique : (!t, {types}) -> !t"
                )
            case 7:
                return self.masked(other, t)
        tiles, square = "inner_dims_pos = [0] inner_tiles = [2] into", "tensor<2x2xi32>"
        empty = self.emit(f"tensor.empty() : {square}")
        packed = self.emit(f"linalg.pack {other} {tiles} {empty} : !t -> {square}")
        return self.emit(f"linalg.unpack {packed} {tiles} {t} : {square} -> !t")

    def masked(self, source, target):
        lanes, start = "vector<4xi32>", "[%c0]"
        mask = self.emit(f"vector.create_mask {self.index()} : vector<4xi1>")
        read = self.emit(f"vector.transfer_read {source}{start}, %three : !t, {lanes}")
        write = f"vector.transfer_write {read}, {target}{start} : {lanes}, !t"
        return self.emit(f"vector.mask {mask} {{ {write} }} : vector<4xi1> -> !t")

    def region(self, t, depth, is_loop):
        name, digest = f"%r{len(self.lines)}", self.digest
        outer = [list(pool) for pool in (self.tensors, self.memrefs, self.readable)]
        if is_loop:
            carried = f"iter_args({name}t = {t}, {name}d = {digest})"
            self.lines.append(
                f"{name}:2 = scf.for {name}i = %c0 to %c2 step %c1 {carried} -> (!t, i32) {{"
            )
            self.tensors.append(f"{name}t")
            self.digest = f"{name}d"
        else:
            self.lines.append(f"{name}:2 = scf.if %no -> (!t, i32) {{")
        for _ in range(self.rng.randint(1, 3)):
            self.statement(depth + 1)
        self.lines.append(f"scf.yield {self.tensor()}, {self.digest} : !t, i32")
        self.lines.append("}" if is_loop else f"}} else {{ scf.yield {t}, {digest} : !t, i32 }}")
        self.tensors, self.memrefs, self.readable = outer
        self.tensors.append(f"{name}#0")
        self.digest = f"{name}#1"


def program(rng, size=8):
    writer = _Writer(rng)
    for _ in range(size):
        writer.statement(0)
    for name in (*writer.tensors[-rng.randrange(3) :][:2], "%own"):
        verb, type = ("memref.load", "!m") if name == "%own" else ("tensor.extract", "!t")
        for index in range(4):
            writer.observe(f"{verb} {name}[%c{index}] : {type}")
    return "\n".join(
        [*writer.lines, "memref.dealloc %own : !m", f"return {writer.digest} : i32", "}"]
    )
