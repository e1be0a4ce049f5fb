// RUN: lastuse check to_tensor_before_indirect_call.mlir
// WANT: ok, and the result 1, as with func.call (docs/bufferize.md)
memref.global "private" @g : memref<1xi32> = dense<1>
func.func private @bump() {
  %c0 = arith.constant 0 : index
  %x = arith.constant 9 : i32
  %g = memref.get_global @g : memref<1xi32>
  memref.store %x, %g[%c0] : memref<1xi32>
  return
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %g = memref.get_global @g : memref<1xi32>
  %t = bufferization.to_tensor %g restrict : memref<1xi32> to tensor<1xi32>
  %f = func.constant @bump : () -> ()
  func.call_indirect %f() : () -> ()
  %v = tensor.extract %t[%c0] : tensor<1xi32>
  return %v : i32
}
