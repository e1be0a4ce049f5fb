// RUN: lastuse opt bufferized_twice.mlir -p bufferize | lastuse check - -p bufferize
// WANT: ok: a second run adds no leak. docs/bufferize.md: bufferize "frees each buffer that it allocates"
func.func @main(%v: f32) -> tensor<4xf32> {
  %address = func.constant @main : (f32) -> tensor<4xf32>
  %t = tensor.splat %v : tensor<4xf32>
  return %t : tensor<4xf32>
}
