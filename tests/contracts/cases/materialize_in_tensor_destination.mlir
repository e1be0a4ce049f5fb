// RUN: lastuse opt materialize_in_tensor_destination.mlir -p bufferize
// WANT: %out receives %x, as with One-Shot Bufferize. materialize_in_destination (BufferizationOps.td) guarantees that the data ends up in the buffer of its destination
func.func @main(%x: tensor<4xf32>, %out: memref<4xf32>) {
  %dest = bufferization.to_tensor %out restrict writable : memref<4xf32> to tensor<4xf32>
  %r = bufferization.materialize_in_destination %x in %dest : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}
