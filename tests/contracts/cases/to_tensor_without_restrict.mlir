// RUN: lastuse opt to_tensor_without_restrict.mlir -p bufferize | mlir-opt-22 --one-shot-bufferize=allow-unknown-ops
// WANT: One-Shot Bufferize accepts the output, as it accepts this input. It supports only to_tensor with `restrict` (BufferizationOps.td, OneShotAnalysis.cpp)
func.func @main(%x: tensor<4xf32>) -> tensor<4xi32> {
  %bits = tensor.bitcast %x : tensor<4xf32> to tensor<4xi32>
  return %bits : tensor<4xi32>
}
