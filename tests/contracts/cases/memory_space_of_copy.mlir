// RUN: lastuse opt memory_space_of_copy.mlir -p bufferize --syntax-tool mlir-opt-22
// WANT: both buffers are in memory space 1, as with One-Shot Bufferize. alloc_tensor (BufferizationOps.td): "The memory space is inferred from `copy` if specified"
func.func @main(%v: f32, %i: index) -> f32 {
  %new = bufferization.alloc_tensor() {memory_space = 1 : i64} : tensor<4xf32>
  %filled = linalg.fill ins(%v : f32) outs(%new : tensor<4xf32>) -> tensor<4xf32>
  %copy = bufferization.alloc_tensor() copy(%filled) : tensor<4xf32>
  %e = tensor.extract %copy[%i] : tensor<4xf32>
  return %e : f32
}
