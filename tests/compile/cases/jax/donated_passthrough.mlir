// Donated state comes back unchanged and rotated, after one new value that is returned twice.
//
//     def f(a, b, c, x):
//         y = x * 2
//         return y, y, c, a, b
//
// DONATED: [0, 1, 2]
// ARGS: [[1, 1, 1, 1], [2, 2, 2, 2], [3, 3, 3, 3], [5, 5, 5, 5]]
// RESULT: [[10, 10, 10, 10], [10, 10, 10, 10], [3, 3, 3, 3], [1, 1, 1, 1], [2, 2, 2, 2]]
// PEER: XLA: correct, 4 copies. IREE: WRONG (the last two results are [10, 10, 10, 10])

module @jit_f attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<4xi32> {tf.aliasing_output = 0 : i32}, %arg1: tensor<4xi32> {tf.aliasing_output = 1 : i32}, %arg2: tensor<4xi32> {tf.aliasing_output = 2 : i32}, %arg3: tensor<4xi32>) -> (tensor<4xi32> {jax.result_info = "result[0]"}, tensor<4xi32> {jax.result_info = "result[1]"}, tensor<4xi32> {jax.result_info = "result[2]"}, tensor<4xi32> {jax.result_info = "result[3]"}, tensor<4xi32> {jax.result_info = "result[4]"}) {
    %c = stablehlo.constant dense<2> : tensor<i32>
    %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<4xi32>
    %1 = stablehlo.multiply %arg3, %0 : tensor<4xi32>
    return %1, %1, %arg2, %arg0, %arg1 : tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>
  }
}
