// RUN: lastuse check memref_through_barrier.mlir
// WANT: ok. util.optimization_barrier returns its operand (UtilOps.td)
func.func @main(%x: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %a = tensor.splat %x : tensor<4xi32>
  %m = bufferization.to_buffer %a read_only : tensor<4xi32> to memref<4xi32>
  %n = util.optimization_barrier %m : memref<4xi32>
  %v = memref.load %n[%c1] : memref<4xi32>
  return %v : i32
}
