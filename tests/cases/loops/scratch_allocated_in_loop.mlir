// A scratch buffer of fixed size is allocated, written, read and freed in each iteration, once
// directly in the loop and once inside a region. Both could be allocated once, before the loop.
// RESULT: [30]
// PEER: mlir-opt 22 buffer-loop-hoisting + deallocation, on the case without its frees: correct, hoists the direct one, 6 allocations. With the frees left in, the hoisting gives a double free

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %v0 = arith.constant 0 : i32
  %sum = scf.for %i = %c0 to %c5 step %c1 iter_args(%acc = %v0) -> i32 {
    %k = arith.index_cast %i : index to i32
    %direct = memref.alloc() : memref<4xi32>
    linalg.fill ins(%k : i32) outs(%direct : memref<4xi32>)
    %a = memref.load %direct[%c1] : memref<4xi32>
    memref.dealloc %direct : memref<4xi32>
    %b = scf.execute_region -> i32 {
      %nested = memref.alloc() : memref<4xi32>
      linalg.fill ins(%a : i32) outs(%nested : memref<4xi32>)
      %x = memref.load %nested[%c0] : memref<4xi32>
      memref.dealloc %nested : memref<4xi32>
      %y = arith.muli %x, %x : i32
      scf.yield %y : i32
    }
    %next = arith.addi %acc, %b : i32
    scf.yield %next : i32
  }
  return %sum : i32
}
