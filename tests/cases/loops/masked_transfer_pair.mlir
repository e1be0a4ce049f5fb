// The tail of a row is accumulated under one invariant mask. The masked read and write can both leave
// the loop.
// RESULT: [8, 1]
// PEER: mlir-opt 22 hoist_redundant_vector_transfers: correct, hoists nothing

func.func @main() -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %v0 = arith.constant 0 : i32
  %v1 = arith.constant 1 : i32
  %buf = memref.alloc() : memref<4xi32>
  linalg.fill ins(%v1 : i32) outs(%buf : memref<4xi32>)
  %mask = vector.create_mask %c3 : vector<4xi1>
  scf.for %i = %c0 to %c3 step %c1 {
    %acc = vector.mask %mask { vector.transfer_read %buf[%c0], %v0 {in_bounds = [true]} : memref<4xi32>, vector<4xi32> } : vector<4xi1> -> vector<4xi32>
    %new = arith.addi %acc, %acc : vector<4xi32>
    vector.mask %mask { vector.transfer_write %new, %buf[%c0] {in_bounds = [true]} : vector<4xi32>, memref<4xi32> } : vector<4xi1>
  }
  %in = memref.load %buf[%c2] : memref<4xi32>
  %out = memref.load %buf[%c3] : memref<4xi32>
  memref.dealloc %buf : memref<4xi32>
  return %in, %out : i32, i32
}
