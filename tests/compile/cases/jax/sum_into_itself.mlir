// a.at[2].set(a.sum()). After emplacement a dispatch takes one value twice and ties the second; IREE's custom
// syntax cannot say which, so the tie moves to the first when the text is read back.
// DONATED: []
// ARGS: [[3, 4, 5, 6]]
// RESULT: [[3, 4, 18, 6]]
// PEER: IREE: correct

func.func public @main(%arg0: tensor<4xi32>) -> tensor<4xi32> {
  %z = stablehlo.constant dense<0> : tensor<i32>
  %s = stablehlo.reduce(%arg0 init: %z) applies stablehlo.add across dimensions = [0] : (tensor<4xi32>, tensor<i32>) -> tensor<i32>
  %r = stablehlo.reshape %s : (tensor<i32>) -> tensor<1xi32>
  %c = stablehlo.constant dense<2> : tensor<i32>
  %w = stablehlo.dynamic_update_slice %arg0, %r, %c : (tensor<4xi32>, tensor<1xi32>, tensor<i32>) -> tensor<4xi32>
  return %w : tensor<4xi32>
}
