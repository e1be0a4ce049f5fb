// An accumulator tile is a subview of a buffer with an alignment promise. Nothing else touches it, so
// the read and the write can both leave the loop.
// RESULT: [8]
// PEER: mlir-opt 22 hoist_redundant_vector_transfers: correct, hoists nothing

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %v0 = arith.constant 0 : i32
  %v1 = arith.constant 1 : i32
  %buf = memref.alloc() : memref<8xi32>
  linalg.fill ins(%v1 : i32) outs(%buf : memref<8xi32>)
  %aligned = memref.assume_alignment %buf, 4 : memref<8xi32>
  %tile = memref.subview %aligned[2] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 2>>
  scf.for %i = %c0 to %c3 step %c1 {
    %acc = vector.transfer_read %tile[%c0], %v0 {in_bounds = [true]} : memref<4xi32, strided<[1], offset: 2>>, vector<4xi32>
    %new = arith.addi %acc, %acc : vector<4xi32>
    vector.transfer_write %new, %tile[%c0] {in_bounds = [true]} : vector<4xi32>, memref<4xi32, strided<[1], offset: 2>>
  }
  %r = memref.load %buf[%c3] : memref<8xi32>
  memref.dealloc %buf : memref<8xi32>
  return %r : i32
}
