// An accumulator is read and written through one reshape, and also read through another reshape of the
// same buffer. The pair must stay in the loop.
// RESULT: [8]
// PEER: mlir-opt 22 hoist_redundant_vector_transfers: correct, hoists nothing

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %v0 = arith.constant 0 : i32
  %v1 = arith.constant 1 : i32
  %buf = memref.alloc() : memref<2x2xi32>
  linalg.fill ins(%v1 : i32) outs(%buf : memref<2x2xi32>)
  %flat = memref.collapse_shape %buf [[0, 1]] : memref<2x2xi32> into memref<4xi32>
  scf.for %i = %c0 to %c3 step %c1 {
    %deep = memref.expand_shape %buf [[0], [1, 2]] output_shape [2, 1, 2] : memref<2x2xi32> into memref<2x1x2xi32>
    %acc = vector.transfer_read %flat[%c0], %v0 {in_bounds = [true]} : memref<4xi32>, vector<2xi32>
    %same = vector.transfer_read %deep[%c0, %c0, %c0], %v0 {in_bounds = [true]} : memref<2x1x2xi32>, vector<2xi32>
    %new = arith.addi %acc, %same : vector<2xi32>
    vector.transfer_write %new, %flat[%c0] {in_bounds = [true]} : vector<2xi32>, memref<4xi32>
  }
  %r = memref.load %buf[%c0, %c1] : memref<2x2xi32>
  memref.dealloc %buf : memref<2x2xi32>
  return %r : i32
}
