// An outer forall of one iteration whose full slice has been folded away: the inner forall starts
// from the shared output itself, and its result is pasted back whole.
// RESULT: [[7, 10, 9, 12]]
// MAX-COPIES: 0
// PEER: mlir-opt 22 empty-tensor elimination + One-Shot: correct, 0 copies, 1 allocation

func.func @main() -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %v7 = arith.constant 7 : i32
  %v9 = arith.constant 9 : i32
  %init = tensor.from_elements %v7, %v9, %v7, %v9 : tensor<4xi32>
  %res = scf.forall (%group) in (1) shared_outs(%o = %init) -> tensor<4xi32> {
    %inner = scf.forall (%lane) in (4) shared_outs(%p = %o) -> tensor<4xi32> {
      %cell = tensor.extract_slice %p[%lane] [1] [1] : tensor<4xi32> to tensor<1xi32>
      %old = tensor.extract %cell[%c0] : tensor<1xi32>
      %k = arith.index_cast %lane : index to i32
      %new = arith.addi %old, %k : i32
      %set = tensor.insert %new into %cell[%c0] : tensor<1xi32>
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %set into %p[%lane] [1] [1] : tensor<1xi32> into tensor<4xi32>
      }
    }
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %inner into %o[0] [4] [1] : tensor<4xi32> into tensor<4xi32>
    }
  }
  return %res : tensor<4xi32>
}
