// Emplacement ties two results of one dispatch to two ranges of one buffer, and later ops name only the last.
// DONATED: []
// ARGS: [[1, 2], [10, 20]]
// RESULT: [[11, 22, 110, 440], [1, 2, 10, 20]]
// PEER: IREE: correct

func.func public @main(%arg0: tensor<2xi32>, %arg1: tensor<2xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %s = stablehlo.add %arg0, %arg1 : tensor<2xi32>
  %q = stablehlo.multiply %s, %arg1 : tensor<2xi32>
  %w = stablehlo.concatenate %s, %q, dim = 0 : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  %v = stablehlo.concatenate %arg0, %arg1, dim = 0 : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  return %w, %v : tensor<4xi32>, tensor<4xi32>
}
