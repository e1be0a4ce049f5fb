// A tensor is built from invariant values inside the loop, read, and then overwritten. If it is built
// once before the loop and still overwritten in place, later iterations read changed data.
// RESULT: [24]
// MAX-COPIES: 0
// PEER: mlir-opt 22 empty-tensor elimination + One-Shot + buffer-loop-hoisting: correct, no copy (the report's sparse pipeline was not run)

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c6 = arith.constant 6 : index
  %v0 = arith.constant 0 : i32
  %v1 = arith.constant 1 : i32
  %v2 = arith.constant 2 : i32
  %v3 = arith.constant 3 : i32
  %sum = scf.for %i = %c0 to %c6 step %c1 iter_args(%acc = %v0) -> i32 {
    %table = tensor.from_elements %v1, %v2, %v3 : tensor<3xi32>
    %at = arith.remui %i, %c3 : index
    %old = tensor.extract %table[%at] : tensor<3xi32>
    %set = tensor.insert %acc into %table[%at] : tensor<3xi32>
    %first = tensor.extract %set[%c0] : tensor<3xi32>
    %both = arith.addi %old, %first : i32
    %next = arith.addi %acc, %both : i32
    scf.yield %next : i32
  }
  return %sum : i32
}
